//! A profile's undeclared skills, as a manifest would declare them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};
use tracing::debug;

use super::kind::{KIND, Skill, builtin};
use super::provenance::{self, Published, entry};
use super::seeded;
use crate::base::error::{Error, ErrorKind, Result};
use crate::fs;
use crate::hermes::bundled::{self, Seeded};
use crate::hermes::discovery::{self, FoundSkill};
use crate::hermes::usage::{self, Usage};
use crate::hermes::{home, hub};
use crate::model::Address;
use crate::resource::{
    BUILTIN_NAME, BUILTIN_SOURCE, Candidate, Inventory, Item, check_name, obstacle,
};
use crate::tree::{Tree, disk, folded};

/// The directories of the skills that a manifest has, by what no second skill may share with one.
#[derive(Default)]
pub struct Taken {
    keys: HashMap<String, String>,
    names: HashMap<String, String>,
}

impl Taken {
    pub fn add(&mut self, key: &str, name: &str, dir: &str) {
        self.keys.insert(folded(key), dir.to_owned());
        self.names.insert(name.to_owned(), dir.to_owned());
    }

    /// The name to list a skill by: its key, unless another has that.
    pub fn name_for<'a>(&self, skill: &'a FoundSkill) -> &'a str {
        if self.keys.contains_key(&folded(skill.key())) { &skill.dir } else { skill.key() }
    }

    pub fn check_free(&self, skill: &FoundSkill) -> Result<()> {
        match self.keys.get(&folded(skill.key())).or(self.names.get(&skill.name)) {
            Some(twin) => {
                Err(Error::new(format!("it has the same name as {twin}"))
                    .help("rename one of them"))
            }
            None => Ok(()),
        }
    }
}

pub fn list(inventory: &Inventory) -> Result<Vec<Candidate>> {
    let (mut taken, mut declared_dirs) = (Taken::default(), HashSet::new());
    for skill in inventory.declared_of(KIND).filter_map(|resource| resource.get::<Skill>()) {
        taken.add(skill.key(), &skill.facts.name, &skill.dir);
        declared_dirs.insert(skill.dir.as_str());
    }

    let root = home::skills_dir(&inventory.home());
    let found = discovery::find(&root, |dir| declared_dirs.contains(dir))?;
    let mut skills = Vec::new();
    for skill in discovery::outermost(&found) {
        let seeded = inventory.files.read::<Seeded>(bundled::manifest_path(&root))?;
        // One that cannot be read fails again below, where that is reported.
        if !seeded::is_unmodified(skill, &seeded, inventory.files).unwrap_or_default() {
            skills.push(skill);
        }
    }
    let mut published = provenance::fetch(&skills, &root, inventory)?;

    let mut candidates = Vec::new();
    for skill in skills {
        let candidate = inventory.candidate(KIND, taken.name_for(skill), |address| {
            taken.check_free(skill)?;
            item(address, skill, &root, published.remove(&skill.dir), inventory)
        });
        if candidate.item.is_ok() {
            taken.add(skill.key(), &skill.name, &skill.dir);
        }
        candidates.push(candidate);
    }
    Ok(candidates)
}

fn item(
    address: &Address,
    skill: &FoundSkill,
    root: &Path,
    published: Option<Published>,
    inventory: &Inventory,
) -> Result<Item> {
    skill.dir.split('/').try_for_each(check_name)?;
    let item = Item::new(address, &["skills", skill.key()], Value::Null);
    if skill.path.is_symlink() && obstacle(root, &skill.dir).is_none() {
        return linked(item, skill, inventory);
    }
    let tree = inventory.read_tree(root, &skill.dir, &[])?;
    let Some(published) = published else { return copied(item, skill, tree, inventory) };
    match published.declare(item.clone(), skill, &tree, inventory) {
        Ok(item) => Ok(item),
        Err(why) => {
            debug!("{address} is copied: {why}");
            let note = match why.kind() {
                ErrorKind::Stale => "copied, since the source has changed",
                ErrorKind::Refused => "copied, since the scan or the policy refuses the source",
                _ => "copied, since the source could not be fetched",
            };
            Ok(Item { note: Some(note), ..copied(item, skill, tree, inventory)? })
        }
    }
}

fn copied(mut item: Item, skill: &FoundSkill, tree: Tree, inventory: &Inventory) -> Result<Item> {
    let learns = is_curated(skill, inventory);
    let source = if skill.key() == BUILTIN_NAME && tree == builtin()? {
        Some(BUILTIN_SOURCE.to_owned())
    } else {
        inventory.check_tree(skill.key(), &tree)?;
        inventory.sources.copy_in_skill(&mut item, skill.category(), learns, tree)?
    };
    item.value = source.map(|source| entry(source, skill.category())).unwrap_or_default();
    if learns {
        if let Value::String(source) = &item.value {
            item.value = json!({ "source": source });
        }
        if item.value.is_object() {
            item.value["learn"] = true.into();
        }
    }
    Ok(item)
}

/// Whether Hermes's background review and curator look after it now.
fn is_curated(skill: &FoundSkill, inventory: &Inventory) -> bool {
    let root = home::skills_dir(&inventory.home());
    let usage = inventory.files.read::<Usage>(usage::path(&root));
    let hub = inventory.files.read::<hub::Entries>(hub::path(&root));
    usage.is_ok_and(|usage| usage.is_agent_made(&skill.name))
        && hub.is_ok_and(|hub| hub.get(skill.key()).is_none())
}

/// A link's source is the directory that it leads to, so the two never differ and the link stays.
/// A new home has no such directory inside itself, so one that is there is copied.
fn linked(mut item: Item, skill: &FoundSkill, inventory: &Inventory) -> Result<Item> {
    let target = fs::resolved(&skill.path);
    let tree = disk::read_exactly(&target, &[".git".to_owned()])?;
    if target.starts_with(fs::resolved(&inventory.layout.root)) {
        return copied(item, skill, tree, inventory);
    }
    let source = inventory.sources.relative(&target).unwrap_or_else(|| {
        item.note = Some("a link, to a directory that other machines need too");
        inventory.portable(&target.to_string_lossy())
    });
    if source.contains('$') {
        return Err(Error::new("a manifest would take the `$` in its target for a variable")
            .help("rename the directory that it leads to"));
    }
    item.value = entry(source, skill.category());
    Ok(item)
}
