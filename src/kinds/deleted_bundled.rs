//! `deleted_bundled_skills`: single bundled skills that Hermes is not to seed. They are owned one by
//! one, in a list to which Hermes's curator also adds.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::skill;
use crate::base::error::Result;
use crate::hermes::bundled::{self, Seeded, Suppressed};
use crate::hermes::{discovery, home};
use crate::model::{Address, KindId, Naming, Reason, State};
use crate::resource::{
    Adoption, Backup, Candidate, Context, Declarer, Entry, FileCache, Inventory, Item, ItemShape,
    Kind, KindInfo, Layering, Level, Need, Resource, Secrets, Section, WhenDifferent,
    WhenUndeclared,
};
use crate::syntax::{Node, schema};

pub const KIND: &KindId =
    &KindId { word: "deleted_bundled_skill", order: 35, naming: Naming::Text, format: 2 };

const INFO: &KindInfo = &KindInfo {
    tag: "deleted_bundled_skill",
    ids: &[KIND],
    when_different: WhenDifferent::Overwrite,
    when_undeclared: WhenUndeclared::Remove,
    backup: Backup::NotNeeded,
    secrets: Secrets::None,
    adoption: Adoption::Allowed,
};

const SECTION: Section = Section {
    key: "deleted_bundled_skills",
    about: "Bundled skills that Hermes does not seed. An unmodified copy is removed.",
    level: Level::Profile,
    is_droppable: false,
    layering: |_| Layering::APPEND,
    schema: || schema::list(json!({ "type": "string" })),
    read,
};

fn read(section: &Node, declarer: &mut Declarer) {
    let reader = declarer.reader;
    for node in reader.items(section) {
        if let Some(name) = reader.check(&node.place, node.not_blank()) {
            let name = name.trim();
            let deleted = Suppressed::check_name(name).map(|()| DeletedSkill);
            declarer.declare(declarer.address(KIND, name), node, deleted);
        }
    }
}

/// The address has the name in its frontmatter.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct DeletedSkill;

impl Kind for DeletedSkill {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn state(&self) -> State {
        State::of(true)
    }

    fn with_state(&self, _state: &State) -> Option<Resource> {
        Some(Self.into())
    }

    fn summary(&self, _address: &Address) -> String {
        "Hermes does not seed it".into()
    }

    fn needs(&self, _address: &Address) -> Vec<Need> {
        Vec::new()
    }

    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        false
    }

    fn loosens(&self, _address: &Address, _is_removed: bool) -> bool {
        false
    }
}

impl Entry for DeletedSkill {
    type File = Suppressed;
    const INFO: &'static KindInfo = INFO;
    const SECTIONS: &'static [Section] = &[SECTION];

    fn paths(address: &Address, context: Context) -> Vec<PathBuf> {
        vec![Suppressed::path(&home::skills_dir(&context.layout.home(address)))]
    }

    fn get(&self, file: &Suppressed, address: &Address) -> Option<Value> {
        file.contains(&address.name).then_some(Value::Bool(true))
    }

    fn set(&self, file: &mut Suppressed, address: &Address, _last: Option<&Self>) -> Result<()> {
        file.add(&address.name);
        Ok(())
    }

    fn remove(&self, file: &mut Suppressed, address: &Address) {
        file.remove(&address.name);
    }

    fn stand_in(_address: &Address, _home: &Path, _files: &FileCache) -> Option<Self> {
        Some(Self)
    }

    /// Those that are listed, and those that Hermes seeded and the user deleted.
    fn list(_kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        let skills = home::skills_dir(&inventory.home());
        let suppressed = inventory.files.read::<Suppressed>(Suppressed::path(&skills))?;
        let seeded = inventory.files.read::<Seeded>(bundled::manifest_path(&skills))?;
        let mut deleted: BTreeSet<_> = suppressed.names().collect();
        if !crate::fs::exists(&bundled::marker_path(&inventory.home()))? {
            deleted.extend(seeded.names());
        }
        // A declared skill's names are known, so it is read only if one of them is in question.
        let unrelated: HashSet<_> = inventory
            .declared_of(skill::KIND)
            .filter(|skill| !skill.names().iter().any(|name| deleted.contains(name)))
            .filter_map(|skill| skill.dir())
            .collect();
        for skill in discovery::find(&skills, |dir| unrelated.contains(dir))? {
            deleted.remove(skill.name.as_str());
            deleted.remove(skill.key());
        }
        let candidates = deleted.into_iter().map(|name| {
            inventory.candidate(KIND, name, |address| {
                Ok(Item::new(address, &[SECTION.key], name).shaped(ItemShape::MEMBER))
            })
        });
        Ok(candidates.collect())
    }
}
