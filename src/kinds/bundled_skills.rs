//! `bundled_skills`: the marker that stops Hermes from seeding its own skills, and the removal of
//! those that it has seeded.

use std::path::Path;

use std::collections::{BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::deleted_bundled;
use super::skill::{self, Skill};
use crate::base::error::Result;
use crate::fs;
use crate::hermes::bundled::{self, Seeded};
use crate::hermes::{discovery, home};
use crate::model::{Action, Address, KindId, Naming, Profile, Reason, State};
use crate::resource::{
    Adoption, Backup, Candidate, Context, Editing, FileCache, FileEdit, Handler, Inventory, Item,
    Kind, KindInfo, Layering, Level, Location, Need, Observation, Observed, Phase, Resource,
    Resources, Secrets, Section, Subject, Undeclared, WhenDifferent, WhenUndeclared, of_kind,
};
use crate::syntax::schema;
use crate::tree::{File, Tree};

const KIND: &KindId =
    &KindId { word: "bundled_skills", order: 30, naming: Naming::Text, format: 1 };

const INFO: &KindInfo = &KindInfo {
    tag: "marker",
    ids: &[KIND],
    when_different: WhenDifferent::Overwrite,
    when_undeclared: WhenUndeclared::Remove,
    backup: Backup::Copy,
    secrets: Secrets::None,
    adoption: Adoption::Allowed,
};

const SECTION: Section = Section {
    key: "bundled_skills",
    about: "Whether Hermes seeds its own skills; remove also takes unmodified ones away.",
    level: Level::Profile,
    is_droppable: false,
    layering: Layering::merged,
    schema: schema::of::<BundledSkills>,
    read: |node, declarer| {
        let mode: BundledSkills = declarer.reader.parse(node);
        declarer.declare(declarer.address(KIND, ""), node, Ok(mode));
    },
};

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BundledSkills {
    #[default]
    Seed,
    OptOut,
    Remove,
}

impl BundledSkills {
    fn has_marker(self) -> bool {
        self != Self::Seed
    }
}

impl Kind for BundledSkills {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn state(&self) -> State {
        State::of(self.has_marker())
    }

    fn with_state(&self, state: &State) -> Option<Resource> {
        Some(if state.parse()? { Self::OptOut } else { Self::Seed }.into())
    }

    fn summary(&self, _address: &Address) -> String {
        "Hermes seeds no bundled skills".into()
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

    fn show(&self, has_marker: &Value) -> String {
        if *has_marker == true { "opt-out" } else { "seed" }.into()
    }

    fn absent_state(&self) -> Option<State> {
        Some(Self::Seed.state())
    }

    fn rendered(&self, _address: &Address) -> Option<Tree> {
        self.has_marker().then(|| Tree::lone_file(File::plain(bundled::MARKER_TEXT)))
    }
}

pub struct Markers;

impl Handler for Markers {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn decode(&self, json: &str) -> serde_json::Result<Resource> {
        serde_json::from_str::<BundledSkills>(json).map(Resource::from)
    }

    fn sections(&self) -> &'static [Section] {
        &[SECTION]
    }

    fn observe(&self, subject: Subject, context: Context) -> Result<Observation> {
        let path = bundled::marker_path(&context.layout.home(subject.address));
        let mut observation = Observation::of(Some(State::of(fs::exists(&path)?)));
        observation.location = Some(Location::alone(path));
        if removes(subject.desired) && lists_missing_skills(&subject.address.profile, context)? {
            observation.repair = Some(".bundled_manifest lists skills that are gone".into());
        }
        Ok(observation)
    }

    fn stand_in(&self, _address: &Address, _home: &Path, _files: &FileCache) -> Option<Resource> {
        Some(BundledSkills::OptOut.into())
    }

    fn list(&self, _kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        if !fs::exists(&bundled::marker_path(&inventory.home()))? {
            return Ok(Vec::new());
        }
        let item = |address: &Address| Ok(Item::new(address, &[SECTION.key], "opt-out"));
        Ok(vec![inventory.candidate(KIND, "", item)])
    }

    fn find_undeclared(&self, context: Context, observed: &Observed) -> Result<Vec<Undeclared>> {
        let mut profiles = BTreeSet::new();
        for (address, resource) in of_kind(&context.desired.resources, KIND) {
            if removes(Some(resource)) {
                profiles.insert(&address.profile);
            }
        }
        let deleted = of_kind(&context.desired.resources, deleted_bundled::KIND);
        profiles.extend(deleted.map(|(address, _)| &address.profile));
        let mut unwanted = Vec::new();
        for profile in profiles {
            let rejects = |name: &str| is_unwanted(name, profile, context);
            unwanted.extend(skill::unwanted_in(profile, rejects, context, observed)?);
        }
        Ok(unwanted)
    }

    /// Drops the lines of removed skills from `.bundled_manifest`.
    fn edits<'a>(&self, editing: Editing<'a>) -> Result<Vec<FileEdit<'a>>> {
        let mut profiles = BTreeSet::new();
        for change in editing.changes {
            let starts_removing = removes(change.desired) && change.action != Action::Claim;
            if starts_removing || change.reason == Reason::Bundled {
                profiles.insert(&change.address.profile);
            }
        }
        let mut edits = Vec::new();
        for profile in profiles {
            let skills = home::skills_dir(&editing.context.layout.profile_dir(profile));
            let path = bundled::manifest_path(&skills);
            if !fs::exists(&path)? {
                continue;
            }
            let edit = FileEdit::new(path, move |seeded: &mut Seeded| {
                let found = discovery::find(&skills, |_| false)?;
                let present: HashSet<_> = found.into_iter().map(|skill| skill.name).collect();
                seeded.retain(|name| {
                    present.contains(name) || !is_unwanted(name, profile, editing.context)
                });
                Ok(())
            });
            edits.push(edit.in_phase(Phase::Last));
        }
        Ok(edits)
    }
}

fn removes(resource: Option<&Resource>) -> bool {
    resource.and_then(Resource::get) == Some(&BundledSkills::Remove)
}

/// Whether the profile is to be without the bundled skill of this name.
fn is_unwanted(name: &str, profile: &Profile, context: Context) -> bool {
    let rejects = |resources: &Resources| {
        removes(resources.get(&Address::new(profile, KIND, "")))
            || resources.contains_key(&Address::new(profile, deleted_bundled::KIND, name))
    };
    // If that one is back after we removed it, this Hermes would seed it again each time.
    let is_insisted_on = name == bundled::ESSENTIAL && rejects(&context.last.resources);
    rejects(&context.desired.resources) && !is_insisted_on
}

/// A line without its skill would keep that skill away after opting in again.
fn lists_missing_skills(profile: &Profile, context: Context) -> Result<bool> {
    let skills_of = |resources| {
        let skills =
            of_kind(resources, skill::KIND).filter(|(address, _)| address.profile == *profile);
        skills.filter_map(|(_, resource)| resource.get::<Skill>()).collect::<Vec<_>>()
    };
    let (desired, last) =
        (skills_of(&context.desired.resources), skills_of(&context.last.resources));
    let managed: HashSet<_> = desired.iter().chain(&last).map(|skill| skill.dir.as_str()).collect();

    let skills = home::skills_dir(&context.layout.profile_dir(profile));
    let others = discovery::find(&skills, |dir| managed.contains(dir))?;
    let mut present: HashSet<_> = others.iter().map(|skill| skill.name.as_str()).collect();
    present.extend(desired.iter().map(|skill| skill.facts.name.as_str()));
    let seeded = context.files.read::<Seeded>(bundled::manifest_path(&skills))?;
    Ok(seeded.names().any(|name| !present.contains(name)))
}
