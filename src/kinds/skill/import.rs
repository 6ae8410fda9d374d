//! A profile's undeclared skills, as a manifest would declare them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};

use super::kind::{KIND, Skill, builtin};
use crate::base::error::{Error, Result};
use crate::hermes::bundled::{self, Seeded};
use crate::hermes::discovery::{self, FoundSkill};
use crate::hermes::hash::Hashes;
use crate::hermes::{home, hub};
use crate::model::Address;
use crate::resource::{
    BUILTIN_NAME, BUILTIN_SOURCE, Candidate, Inventory, Item, Purpose, check_name, of_kind,
};
use crate::secret::without_credentials;
use crate::source::Source;
use crate::tree::folded;

/// The directories of the skills that a manifest has, by what no second skill may share with one.
#[derive(Default)]
struct Taken {
    keys: HashMap<String, String>,
    names: HashMap<String, String>,
}

impl Taken {
    fn add(&mut self, key: &str, name: &str, dir: &str) {
        self.keys.insert(folded(key), dir.to_owned());
        self.names.insert(name.to_owned(), dir.to_owned());
    }
}

pub fn list(inventory: &Inventory) -> Result<Vec<Candidate>> {
    let (mut taken, mut declared_dirs) = (Taken::default(), HashSet::new());
    for (address, resource) in of_kind(inventory.declared, KIND) {
        if let Some(skill) = resource.get::<Skill>()
            && address.profile == *inventory.profile
        {
            taken.add(skill.key(), &skill.facts.name, &skill.dir);
            declared_dirs.insert(skill.dir.as_str());
        }
    }

    let root = home::skills_dir(&inventory.home());
    let found = discovery::find(&root, |dir| declared_dirs.contains(dir))?;
    let mut candidates = Vec::new();
    for skill in discovery::outermost(&found) {
        let seeded = inventory.files.read::<Seeded>(bundled::manifest_path(&root))?;
        // One that cannot be read fails again below, where that is reported.
        if seeded.is_unmodified(skill).unwrap_or_default() {
            continue;
        }
        let same_key = taken.keys.get(&folded(skill.key()));
        let name = if same_key.is_some() { &skill.dir } else { skill.key() };
        let twin = same_key.or(taken.names.get(&skill.name));
        let candidate =
            inventory.candidate(KIND, name, |address| match twin {
                Some(twin) => Err(Error::new(format!("it has the same name as {twin}"))
                    .help("rename one of them")),
                None => item(address, skill, &root, inventory),
            });
        if candidate.item.is_ok() {
            taken.add(skill.key(), &skill.name, &skill.dir);
        }
        candidates.push(candidate);
    }
    Ok(candidates)
}

fn item(address: &Address, skill: &FoundSkill, root: &Path, inventory: &Inventory) -> Result<Item> {
    skill.dir.split('/').try_for_each(check_name)?;
    let category = skill.dir.rsplit_once('/').map_or("", |(category, _)| category);
    let tree = inventory.read_tree(root, &skill.dir, &[])?;
    if inventory.purpose == Purpose::Import
        && let Some(source) = unedited_source(skill, root, inventory)
        && let Ok(item) = remote_item(address, &source, category)
    {
        return Ok(item);
    }
    let mut item = Item::new(address, &["skills", skill.key()], Value::Null);
    let source = if skill.key() == BUILTIN_NAME && tree == builtin()? {
        Some(BUILTIN_SOURCE.to_owned())
    } else {
        inventory.check_tree(skill.key(), &tree)?;
        inventory.sources.copy_in_skill(&mut item, category, tree)?
    };
    item.value = source.map(|source| entry(source, category)).unwrap_or_default();
    Ok(item)
}

/// Where Hermes installed it from, if it has not been edited since.
fn unedited_source(skill: &FoundSkill, root: &Path, inventory: &Inventory) -> Option<String> {
    let hub = inventory.files.read::<hub::Entries>(hub::path(root)).ok()?;
    // What we installed may have been patched, and its entry does not say.
    let record = hub.get(skill.key()).filter(|record| record.digest().is_none())?;
    let is_unedited = Hashes::of_dir(&skill.path).ok()?.matches_hub(record.content_hash.as_ref()?);
    if is_unedited { record.spelling() } else { None }
}

/// The declaration of a skill from a remote source.
pub fn remote_item(address: &Address, source: &str, category: &str) -> Result<Item> {
    let source = without_credentials(source);
    match Source::parse(&source, None, None)? {
        Source::Remote(_) => {
            Ok(Item::new(address, &["skills", &address.name], entry(source, category)))
        }
        _ => Err(Error::new(format!("`{source}` is no remote source")).help("declare it by hand")),
    }
}

fn entry(source: String, category: &str) -> Value {
    if category.is_empty() {
        source.into()
    } else {
        json!({ "source": source, "category": category })
    }
}
