//! Finds what turns off a skill or plugin that is declared.

use serde_json::Value;

use super::plugin::{self, Plugin, PluginToggle};
use super::setting::Setting;
use super::{list_entry, skill};
use crate::model::Address;
use crate::resource::{Resource, Resources};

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
        _ => other.kind == list_entry::DISABLED && names.contains(&other.name.as_str()),
    };
    let mut own = resources.iter().filter(|(other, _)| other.profile == address.profile);
    own.find(|(other, resource)| disables(other, resource)).map(|(other, _)| other.clone())
}
