//! A profile's plugins and switches, as a manifest would declare them.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::kind::{KIND, builtin};
use crate::base::error::Result;
use crate::fs;
use crate::hermes::config::{self, Config, List};
use crate::hermes::plugins::{self, EXAMPLE_SUFFIX, Identity, PluginManifest, Provenance};
use crate::model::Address;
use crate::resource::{BUILTIN_NAME, BUILTIN_SOURCE, Candidate, Inventory, Item, Purpose};
use crate::secret::without_credentials;

pub fn list(inventory: &Inventory) -> Result<Vec<Candidate>> {
    let home = inventory.home();
    let config = inventory.files.read::<Config>(config::path(&home))?;
    let mut keys = plugins::installed(&home)?;
    keys.retain(|key| !plugins::is_nix_link(key));
    let identities = keys.iter().map(|key| Identity::of_existing(&home, key));
    let identities = identities.collect::<Result<Vec<_>>>()?;

    let mut candidates = Vec::new();
    for (key, identity) in keys.iter().zip(&identities) {
        candidates.push(inventory.candidate(KIND, key, |address| {
            let mut item = installed_item(address, inventory)?;
            if identity.status(&config) != Some(true) {
                item.value["enabled"] = false.into();
            }
            Ok(item)
        }));
    }

    // What else the two lists name is shipped with Hermes, or installed by pip.
    let listed = [List::EnabledPlugins, List::DisabledPlugins].map(|list| config.members(list));
    for name in IndexSet::<String>::from_iter(listed.concat()) {
        if keys.contains(&name) || identities.iter().any(|identity| identity.is_called(&name)) {
            continue;
        }
        let enabled = Identity::of_existing(&home, &name)?.status(&config) == Some(true);
        let item = |address: &Address| Ok(Item::new(address, &["plugins", &name], enabled));
        candidates.push(inventory.candidate(KIND, &name, item));
    }
    Ok(candidates)
}

fn installed_item(address: &Address, inventory: &Inventory) -> Result<Item> {
    let (home, key) = (inventory.home(), address.name.as_str());
    let mut item = Item::new(address, &["plugins", key], json!({}));
    let records = inventory.files.read::<Provenance>(Provenance::path(&home))?;
    if inventory.purpose == Purpose::Import
        && let Some((url, commit)) = records.get(key)
    {
        item.value = pinned_entry(url, commit);
        return Ok(item);
    }

    // What was copied from an example and filled in is this machine's own.
    let root = plugins::dir(&home);
    let mut ignored = Vec::from(plugins::INSTALLER_FILES.map(String::from));
    for path in fs::children(&root.join(key))? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        ignored.extend(name.strip_suffix(EXAMPLE_SUFFIX).map(str::to_owned));
    }
    let tree = inventory.read_tree(&root, key, &ignored)?;
    PluginManifest::of(&tree)?;
    item.value["source"] = if key == BUILTIN_NAME && tree == builtin()? {
        BUILTIN_SOURCE.into()
    } else {
        inventory.check_tree(key, &tree)?;
        inventory.sources.copy_in(&mut item, &format!("plugins/{key}"), tree)?.into()
    };
    Ok(item)
}

/// `url` is as Hermes records it, with `#` and a directory if it has one.
fn pinned_entry(url: &str, commit: &str) -> Value {
    let (url, dir) = url.split_once('#').unwrap_or((url, ""));
    let mut source = without_credentials(url);
    if source.starts_with("http") && !source.ends_with(".git") {
        source.insert_str(0, "git+");
    }
    let mut entry = json!({ "source": source, "ref": commit });
    if !dir.is_empty() {
        entry["path"] = dir.into();
    }
    entry
}
