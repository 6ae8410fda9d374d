//! The settings and variables that guard Hermes.

use serde_json::Value;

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

/// Whether a setting may let more through once it has this value, or none.
pub fn setting_loosens(name: &str, value: Option<&Value>) -> bool {
    let value = value.map(|value| value.as_str().map_or(value.to_string(), str::to_lowercase));
    if name == "terminal.backend" {
        return value.is_none_or(|backend| backend == "local");
    }
    GUARDS
        .iter()
        .any(|(guard, strict)| *guard == name && (strict.is_none() || value.as_deref() != *strict))
}

pub fn is_guard_variable(name: &str) -> bool {
    GUARD_VARIABLES.iter().any(|end| name.ends_with(end))
}
