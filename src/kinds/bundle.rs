//! `[bundles]`: groups of skills that one slash command loads, each a file of its own.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::skill;
use crate::base::error::{Error, Result};
use crate::base::text::some_of;
use crate::hermes::bundles::{self, Bundle, BundleFile};
use crate::model::{Address, KindId, Naming, Reason, State, Unmanaged};
use crate::resource::{
    Adoption, Backup, Candidate, Context, Declarer, FileCache, Handler, Inventory, Item, ItemShape,
    Kind, KindInfo, Layering, Level, Location, Need, Observation, Observed, Ownership, Resource,
    Secrets, Section, Subject, Undeclared, WhenDifferent, WhenUndeclared, of_kind,
};
use crate::syntax::{Name, Node, Trimmed, schema};
use crate::tree::{File, Tree};

const KIND: &KindId = &KindId { word: "bundle", order: 90, naming: Naming::Text, format: 1 };

const INFO: &KindInfo = &KindInfo {
    tag: "bundle",
    ids: &[KIND],
    when_different: WhenDifferent::Conflict,
    when_undeclared: WhenUndeclared::RemoveByPolicy,
    backup: Backup::Copy,
    secrets: Secrets::Detected,
    adoption: Adoption::Allowed,
};

const SECTION: Section = Section {
    key: "bundles",
    about: "Groups of skills that one slash command loads.",
    level: Level::Profile,
    is_droppable: true,
    layering: Layering::merged,
    schema: || schema::named(vec![schema::of::<BundleFields>(), schema::dropped()]),
    read,
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct BundleFields {
    /// Skill names.
    skills: Vec<Name>,
    /// What it is for.
    description: Trimmed,
    /// Text that goes before the skills.
    instruction: Trimmed,
}

fn read(section: &Node, declarer: &mut Declarer) {
    let mut slugs = HashMap::new();
    for (name, table) in declarer.reader.kept_entries(section) {
        let BundleFields { skills, description, instruction } = declarer.reader.parse(table);
        let slug = bundles::slug(name);
        let bundle = match slugs.insert(slug.clone(), name) {
            _ if slug.is_empty() => Err(Error::new(format!("`{name}` gives an empty slug"))
                .help("put an ASCII letter or digit in the name, or Hermes skips the bundle")),
            Some(other) => Err(Error::new(format!("`{name}` and `{other}` are both /{slug}"))
                .help("rename one, or Hermes loads only the first")),
            None if skills.is_empty() => Err(Error::new("this bundle lists no skills")
                .help("add `skills = [\"…\"]`, or Hermes skips the bundle")),
            None => Ok(Bundle {
                skills: skills.into_iter().map(String::from).collect(),
                description: description.into(),
                instruction: instruction.into(),
            }),
        };
        declarer.declare(declarer.address(KIND, name), table, bundle);
    }
}

impl Kind for Bundle {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn state(&self) -> State {
        State::of(self)
    }

    fn with_state(&self, state: &State) -> Option<Resource> {
        state.parse::<Self>().map(Resource::from)
    }

    fn summary(&self, _address: &Address) -> String {
        some_of(self.skills.clone())
    }

    fn needs(&self, address: &Address) -> Vec<Need> {
        skill::needs(&address.profile, &self.skills)
    }

    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        false
    }

    fn loosens(&self, _address: &Address, _is_removed: bool) -> bool {
        false
    }

    fn rendered(&self, address: &Address) -> Option<Tree> {
        Some(Tree::lone_file(File::plain(self.render(&address.name))))
    }
}

/// A profile's bundles, by slug.
fn installed(home: PathBuf, files: &FileCache) -> Result<Arc<BTreeMap<String, BundleFile>>> {
    files.remember(home, bundles::read)
}

pub struct Bundles;

impl Handler for Bundles {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn decode(&self, json: &str) -> serde_json::Result<Resource> {
        serde_json::from_str::<Bundle>(json).map(Resource::from)
    }

    fn sections(&self) -> &'static [Section] {
        &[SECTION]
    }

    fn observe(&self, subject: Subject, context: Context) -> Result<Observation> {
        let (address, home) = (subject.address, context.layout.home(subject.address));
        let installed = installed(home.clone(), context.files)?;
        let file = installed.get(&bundles::slug(&address.name));
        let (path, state) = match file {
            Some(file) => (file.path.clone(), Some(file.bundle.state())),
            None => (bundles::path(&home, &address.name), None),
        };
        let mut observation = Observation::of_file(Location::alone(path), state)?;
        let rendered = file.and_then(|file| file.bundle.rendered(address));
        observation.rendered = rendered.map(|tree| tree.digest());
        if subject.last.is_some() {
            return Ok(observation);
        }
        // Hermes knows a bundle by its slug, so one that is only spelt anew keeps its file.
        for (earlier, last) in of_kind(&context.last.resources, KIND) {
            if earlier.profile == address.profile
                && bundles::slug(&earlier.name) == bundles::slug(&address.name)
            {
                observation.takes_over.push(earlier.clone());
                let found = observation.value().cloned();
                let found =
                    found.map(|value| State::Value(context.seal_like(last, earlier, value)));
                if !observation.is_link && found == Some(last.state()) {
                    observation.ownership = Ownership::Replaceable;
                }
            }
        }
        Ok(observation)
    }

    fn list(&self, _kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        let bundles = installed(inventory.home(), inventory.files)?;
        let candidates = bundles.values().map(|file| {
            inventory.candidate(KIND, &file.name, |address| {
                let item = Item::new(address, &[SECTION.key, &file.name], json!(file.bundle));
                Ok(item.shaped(ItemShape::TABLE))
            })
        });
        Ok(candidates.collect())
    }

    fn find_undeclared(&self, context: Context, observed: &Observed) -> Result<Vec<Undeclared>> {
        let mut undeclared = Vec::new();
        if context.desired.unmanaged == Unmanaged::Keep {
            return Ok(undeclared);
        }
        let known: HashSet<_> = observed
            .keys()
            .filter(|address| address.kind == KIND)
            .map(|address| (address.profile.clone(), bundles::slug(&address.name)))
            .collect();
        for profile in context.desired.profiles() {
            for (slug, file) in &*installed(context.layout.profile_dir(&profile), context.files)? {
                if !known.contains(&(profile.clone(), slug.clone())) {
                    undeclared.push(Undeclared {
                        addresses: vec![Address::new(&profile, KIND, slug)],
                        location: Location::alone(file.path.clone()),
                        ownership: Ownership::Unmanaged,
                        blocked: None,
                        has_namesake: false,
                    });
                }
            }
        }
        Ok(undeclared)
    }

    fn normal_name(&self, name: &str) -> String {
        bundles::slug(name)
    }
}
