//! What a reviewer must not miss: changes that let more through, or that turn something off.

use serde_json::Value;

use super::plugin::{self, Plugin, PluginToggle};
use super::setting::{self, Setting};
use super::{env, skill};
use crate::model::Address;
use crate::resource::{Resource, Resources};

/// Hermes's guards, each with its strictest value. A list has none: any change may loosen it.
const GUARDS: [(&str, Option<&str>); 13] = [
    ("approvals.mode", Some("manual")),
    ("approvals.cron_mode", Some("deny")),
    ("approvals.deny", None),
    ("command_allowlist", None),
    ("hooks_auto_accept", Some("false")),
    ("delegation.subagent_auto_approve", Some("false")),
    ("memory.write_approval", Some("true")),
    ("skills.write_approval", Some("true")),
    ("skills.guard_agent_created", Some("true")),
    ("skills.inline_shell", Some("false")),
    ("security.allow_private_urls", Some("false")),
    ("security.redact_secrets", Some("true")),
    ("security.tirith_enabled", Some("true")),
];
const GUARD_VARIABLES: [&str; 4] =
    ["_ALLOW_ALL_USERS", "_ALLOWED_USERS", "HERMES_YOLO_MODE", "HERMES_ACCEPT_HOOKS"];

/// Whether it may let more through once it is `new`, or once it is no longer declared.
pub fn loosens(address: &Address, new: Option<&Resource>) -> bool {
    if address.kind == setting::KIND {
        let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_lowercase);
        let value = new.and_then(Resource::get::<Setting>).map(|setting| text(&setting.value));
        if address.name == "terminal.backend" {
            return value.is_none_or(|backend| backend == "local");
        }
        return GUARDS.iter().any(|(name, strict)| {
            *name == address.name && (strict.is_none() || value.as_deref() != *strict)
        });
    }
    if address.kind == env::KIND {
        return GUARD_VARIABLES.iter().any(|end| address.name.ends_with(end));
    }
    match address.kind.word {
        "pairing" | "trusted_project_dir" | "external_dir" => new.is_some(),
        "disabled_skill" => new.is_none(),
        _ => false,
    }
}

/// The declaration that keeps Hermes from using a skill or plugin, if there is one.
pub fn switched_off(address: &Address, resources: &Resources) -> Option<Address> {
    if address.kind == plugin::KIND {
        let resource = resources.get(address)?;
        let enabled = resource
            .get::<Plugin>()
            .map(|it| it.enabled)
            .or(resource.get::<PluginToggle>().map(|it| it.enabled));
        return (enabled == Some(false)).then(|| address.clone());
    }
    let skill = resources.get(address).filter(|_| address.kind == skill::KIND)?;
    let names = [address.name.as_str(), &skill.facts()?.name];
    let disables = |other: &Address, resource: &Resource| match resource.get::<Setting>() {
        Some(Setting { value: Value::Array(listed), .. }) if other.name == "skills.disabled" => {
            names.iter().any(|name| listed.contains(&(*name).into()))
        }
        _ => other.kind.word == "disabled_skill" && names.contains(&other.name.as_str()),
    };
    let mut own = resources.iter().filter(|(other, _)| other.profile == address.profile);
    own.find(|(other, resource)| disables(other, resource)).map(|(other, _)| other.clone())
}
