//! `[profiles]`: a named profile's directory and description. What is in it has other kinds.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::inherited;
use crate::base::error::Result;
use crate::fs::{self, FileStyle};
use crate::hermes::home::{self, ProfileYaml};
use crate::model::{self, Address, KindId, PROFILE, Profile, Reason, State};
use crate::resource::{
    Adoption, Advisor, Backup, Candidate, Context, Declarer, Editing, FileEdit, Handler, Inventory,
    Item, ItemShape, Kind, KindInfo, Layering, Level, Need, Observation, Ownership, Phase,
    Resource, Secrets, Section, Subject, WhenDifferent, WhenUndeclared,
};
use crate::syntax::{Node, Trimmed, schema};

const INFO: &KindInfo = &KindInfo {
    tag: "profile",
    ids: &[PROFILE],
    when_different: WhenDifferent::Conflict,
    when_undeclared: WhenUndeclared::Keep,
    backup: Backup::Copy,
    secrets: Secrets::Detected,
    adoption: Adoption::ByHand,
};

const SECTION: Section = Section {
    key: "profiles",
    about: "Named profiles.",
    level: Level::Top,
    is_droppable: false,
    layering: Layering::merged,
    schema: || schema::named(vec![schema::of::<ProfileFields>(), schema::dropped()]),
    read,
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ProfileFields {
    /// What the profile is good at.
    description: Option<Trimmed>,
    /// Start from the top level's declarations.
    inherit: bool,
}

fn read(section: &Node, declarer: &mut Declarer) {
    let reader = declarer.reader;
    for (name, table) in reader.kept_entries(section) {
        let name = name.trim().to_lowercase();
        let address = Address::top_level(PROFILE, &name);
        reader.check(&table.key_place(), home::check_profile_name(&name));
        declarer.refuse_twice(&address, table);
        let other_keys = [declarer.keys_at(Level::Profile), vec!["vars"]].concat();
        let fields: ProfileFields = reader.parse_beside(table, &other_keys);
        if fields.inherit {
            declarer.declared.warnings.extend(inherited::warnings(&name, table, declarer.scope));
        }
        let description = fields.description.map(String::from);
        declarer.declare(address, table, Ok(DeclaredProfile { description }));
        declarer.read_profile(Profile::Named(name), table);
    }
}

/// A profile of which nothing is declared but that it exists.
pub fn bare_profile() -> Resource {
    DeclaredProfile { description: None }.into()
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct DeclaredProfile {
    /// `None` leaves the description to Hermes.
    pub description: Option<String>,
}

impl Kind for DeclaredProfile {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn state(&self) -> State {
        State::of(&self.description)
    }

    fn with_state(&self, state: &State) -> Option<Resource> {
        Some(Self { description: state.parse()? }.into())
    }

    fn summary(&self, _address: &Address) -> String {
        model::shown(&self.description.as_deref().unwrap_or("a new profile").into())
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

pub struct Profiles;

impl Handler for Profiles {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn decode(&self, json: &str) -> serde_json::Result<Resource> {
        serde_json::from_str::<DeclaredProfile>(json).map(Resource::from)
    }

    fn sections(&self) -> &'static [Section] {
        &[SECTION]
    }

    fn observe(&self, subject: Subject, context: Context) -> Result<Observation> {
        if !home::profile_exists(&context.layout.root, &subject.address.name) {
            return Ok(Observation::default());
        }
        let dir = context.layout.home(subject.address);
        let mut observation = Observation::of(Some(State::of(None::<String>)));
        // A description is compared only where one is declared.
        if subject.get::<DeclaredProfile>().is_some_and(|profile| profile.description.is_some()) {
            let file = context.files.read::<ProfileYaml>(home::profile_yaml(&dir))?;
            observation.state = Some(State::of(file.description()));
            if file.description().is_none_or(|description| description.is_empty()) {
                observation.ownership = Ownership::Replaceable;
            } else if subject
                .last_as()
                .is_none_or(|last: &DeclaredProfile| last.description.is_none())
            {
                observation.ownership = Ownership::TakenOver;
            }
        }
        if !home::is_complete(&dir) {
            observation.repair = Some("lacks files that Hermes needs".into());
        }
        Ok(observation)
    }

    fn list(&self, _kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        let Some(name) = inventory.profile.name() else { return Ok(Vec::new()) };
        let file = inventory.files.read::<ProfileYaml>(home::profile_yaml(&inventory.home()));
        let address = Address::top_level(PROFILE, name);
        let item =
            |fields| Item::new(&address, &["profiles", name], fields).shaped(ItemShape::TABLE);
        let description = file.ok().and_then(|file| file.description());
        let described = description.map(|description| item(json!({ "description": description })));
        // A table needs a key to exist in TOML.
        let item = described
            .filter(|item| inventory.check_item(item).is_ok())
            .unwrap_or_else(|| item(json!({ "inherit": false })));
        Ok(vec![Candidate { address, item: Ok(item) }])
    }

    fn check_need(&self, address: &Address, need: &Need, advisor: &mut Advisor) {
        if let Need::Resource(profile) = need
            && !advisor.context.will_have_profile(&Profile::Named(profile.name.clone()))
        {
            let text = format!("no profile is called `{}`, so it will wait", profile.name);
            advisor.warn(address, "missing-profile", text);
        }
    }

    fn edits<'a>(&self, editing: Editing<'a>) -> Result<Vec<FileEdit<'a>>> {
        let mut edits = Vec::new();
        for change in editing.of_kind(PROFILE).filter(|change| change.action.writes()) {
            let Some(desired) = change.desired else { continue };
            let revealed = editing.context.desired.revealed(change.address, desired)?;
            if let Some(description) = revealed.state().parse::<String>() {
                let path = home::profile_yaml(&editing.context.layout.home(change.address));
                let edit = move |file: &mut ProfileYaml| file.set_description(&description);
                let check = move |file: &ProfileYaml| {
                    let now = file.description().filter(|description| !description.is_empty());
                    editing.context.check_as_planned(change, now.map(Value::from))
                };
                edits.push(FileEdit::new(path, edit).checked_by(check).in_phase(Phase::First));
            }
        }
        Ok(edits)
    }

    fn create_dirs(&self, editing: Editing, style: FileStyle) -> Result<Vec<PathBuf>> {
        let layout = editing.context.layout;
        let mut made = Vec::new();
        for change in editing.of_kind(PROFILE).filter(|change| change.action.writes()) {
            let dir = layout.home(change.address);
            fs::create_dirs(&dir, style)?;
            fs::create_if_missing(&home::env_path(&dir), b"", style.private())?;
            fs::remove(&home::tombstone(&layout.root, &change.address.name))?;
            for subdir in home::profile_subdirs(&dir) {
                fs::create_dirs(&subdir, style)?;
            }
            // The profile, `profiles/` and the home may each be new.
            made.extend(dir.ancestors().take(3).map(PathBuf::from));
        }
        Ok(made)
    }
}
