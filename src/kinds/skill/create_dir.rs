//! The skills in `skills.create_dir`, where later versions of Hermes put what the agent writes.
//! They are declared as a volume, so that they stay where they are.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::import::Taken;
use super::provenance::entry;
use crate::base::error::{Error, Result};
use crate::fs;
use crate::hermes::config::{self, Config};
use crate::hermes::discovery::{self, FoundSkill};
use crate::hermes::home;
use crate::model::{Address, Profile, VOLUME};
use crate::resource::{Candidate, Inventory, Item, ItemShape, check_name};

/// The profile's volume and its skills. `listed` has the directories that are declared already,
/// since profiles can share one.
pub fn list(inventory: &Inventory, listed: &mut Vec<PathBuf>) -> Result<Vec<Candidate>> {
    let config = inventory.files.read::<Config>(config::path(&inventory.home()))?;
    let setting = config.get(&["skills", "create_dir"]).and_then(Value::as_str).map(str::trim);
    let Some(setting) = setting.filter(|dir| !dir.is_empty()) else { return Ok(Vec::new()) };
    let dir = config.directory(setting);
    let homes = home::all_dirs(&inventory.layout.root)?;
    let skills_dirs: Vec<_> = homes.iter().map(|it| fs::resolved(&home::skills_dir(it))).collect();
    if listed.iter().chain(&skills_dirs).any(|known| dir.starts_with(known)) {
        return Ok(Vec::new());
    }
    if listed.iter().chain(&skills_dirs).any(|known| known.starts_with(&dir))
        || inventory.sources.overlaps(&dir)
    {
        return Err(Error::new(format!(
            "skills.create_dir, {}, overlaps this repository or another directory of skills",
            dir.display()
        ))
        .help("to have its skills copied, give it a directory of its own"));
    }
    let found = discovery::find(&dir, |_| false)?;
    if found.is_empty() {
        return Ok(Vec::new());
    }

    let volume = match inventory.profile {
        Profile::Default => "created".to_owned(),
        Profile::Named(name) => format!("created-{name}"),
    };
    let address = Address::top_level(VOLUME, &volume);
    let fields = json!({ "path": inventory.portable(&dir.to_string_lossy()) });
    let item = Item::new(&address, &["volumes", &volume], fields).shaped(ItemShape::TABLE);
    let mut candidates = vec![Candidate { address, item: Ok(item) }];
    let mut taken = Taken::default();
    for skill in discovery::outermost(&found) {
        let address = Address::top_level(VOLUME, format!("{volume}/{}", taken.name_for(skill)));
        let item = taken.check_free(skill).and_then(|()| copied(&address, skill, &dir, inventory));
        if item.is_ok() {
            taken.add(skill.key(), &skill.name, &skill.dir);
        }
        candidates.push(Candidate { address, item });
    }
    listed.push(dir);
    Ok(candidates)
}

fn copied(
    address: &Address,
    skill: &FoundSkill,
    dir: &Path,
    inventory: &Inventory,
) -> Result<Item> {
    skill.dir.split('/').try_for_each(check_name)?;
    let tree = inventory.read_tree(dir, &skill.dir, &[])?;
    inventory.check_tree(skill.key(), &tree)?;
    let keys = ["volumes", address.container(), "skills", skill.key()];
    let mut item = Item::new(address, &keys, Value::Null);
    let source =
        inventory.sources.copy_in(&mut item, &format!("volumes/{}", address.name), tree)?;
    item.value = entry(source, skill.category());
    Ok(item)
}
