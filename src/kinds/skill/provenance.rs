//! Declares a skill in a home by the source that Hermes had it from, if that still has it.

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Value, json};

use super::kind::KIND;
use crate::base::error::{Error, ErrorKind, Result};
use crate::hermes::bundled::{self, Seeded};
use crate::hermes::discovery::FoundSkill;
use crate::hermes::hash::Hashes;
use crate::hermes::hub;
use crate::model::Address;
use crate::resource::{Inventory, Item, Purpose, check_added_secrets};
use crate::secret::without_credentials;
use crate::source::Source;
use crate::tree::{File, Tree, patch};

/// A skill's source, and what that holds now.
pub struct Published {
    source: String,
    is_bundled: bool,
    tree: Result<Tree>,
}

/// By directory, the sources of the unedited hub skills and of the edited bundled ones.
pub fn fetch(
    skills: &[&FoundSkill],
    root: &Path,
    inventory: &Inventory,
) -> Result<HashMap<String, Published>> {
    let (mut wanted, mut found) = (Vec::new(), Vec::new());
    for skill in skills.iter().filter(|skill| !skill.path.is_symlink()) {
        let seeded = inventory.files.read::<Seeded>(bundled::manifest_path(root))?;
        let (source, is_bundled) = match unedited_source(skill, root, inventory) {
            Some(source) => (without_credentials(&source), false),
            None if seeded.contains(&skill.name) => (format!("bundled/{}", skill.dir), true),
            None => continue,
        };
        wanted.push((Address::new(inventory.profile, KIND, skill.key()), source.clone()));
        found.push((skill.dir.clone(), source, is_bundled));
    }
    let mut published = HashMap::new();
    for ((dir, source, is_bundled), tree) in
        found.into_iter().zip(inventory.upstream.fetch(&wanted)?)
    {
        published.insert(dir, Published { source, is_bundled, tree });
    }
    Ok(published)
}

impl Published {
    /// Declares `present` by this source. The error says why that would not give the same skill.
    pub fn declare(
        self,
        mut item: Item,
        skill: &FoundSkill,
        present: &Tree,
        inventory: &Inventory,
    ) -> Result<Item> {
        let tree = self.tree?;
        if have_same_bytes(&tree, present) && !self.is_bundled || tree == *present {
            item.value = entry(self.source, skill.category());
            return Ok(item);
        }
        // A patch against any other version would also undo what its makers have changed since.
        if !self.is_bundled || !was_seeded_from(&tree, skill, inventory)? {
            return Err(
                Error::new("that has changed since it was installed").of_kind(ErrorKind::Stale)
            );
        }
        check_added_secrets(skill.key(), &tree, present, inventory.known)?;
        let patch = Tree::lone_file(File::plain(patch::create(&tree, present, "")));
        let name = format!("patches/{}.patch", skill.key());
        let patch = inventory.sources.copy_in(&mut item, &name, patch)?;
        item.value = json!({ "source": self.source });
        if !skill.category().is_empty() {
            item.value["category"] = skill.category().into();
        }
        item.value["patches"] = json!([patch]);
        Ok(item)
    }
}

/// Hermes's installer keeps no execute bits.
fn have_same_bytes(one: &Tree, other: &Tree) -> bool {
    one.iter().len() == other.iter().len()
        && one.iter().all(|(path, file)| other.get(path).is_some_and(|it| it.bytes == file.bytes))
}

fn was_seeded_from(tree: &Tree, skill: &FoundSkill, inventory: &Inventory) -> Result<bool> {
    let root = crate::hermes::home::skills_dir(&inventory.home());
    Ok(inventory.files.read::<Seeded>(bundled::manifest_path(&root))?.was(&skill.name, tree))
}

/// Where Hermes installed it from, if it has not been edited since.
fn unedited_source(skill: &FoundSkill, root: &Path, inventory: &Inventory) -> Option<String> {
    if inventory.purpose != Purpose::Import {
        return None;
    }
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

pub fn entry(source: String, category: &str) -> Value {
    if category.is_empty() {
        source.into()
    } else {
        json!({ "source": source, "category": category })
    }
}
