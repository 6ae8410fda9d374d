//! `[volumes]`: a plain directory of skills that several homes read through `external_dirs`.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::skill;
use crate::base::error::{Error, Result};
use crate::fs;
use crate::hermes::hub;
use crate::model::{Address, KindId, Reason, State, VOLUME};
use crate::resource::{
    Adoption, Backup, Candidate, Context, Declarer, Handler, Inventory, Kind, KindInfo, Layering,
    Level, Need, Observation, Owner, Resource, Secrets, Section, Subject, WhenDifferent,
    WhenUndeclared, check_name,
};
use crate::syntax::{FilePath, Node, schema};

const INFO: &KindInfo = &KindInfo {
    tag: "volume",
    ids: &[VOLUME],
    when_different: WhenDifferent::Overwrite,
    when_undeclared: WhenUndeclared::Keep,
    backup: Backup::NotNeeded,
    secrets: Secrets::None,
    adoption: Adoption::ByHand,
};

const SKILL_KEYS: [&str; 2] = ["skills", "collections"];

const SECTION: Section = Section {
    key: "volumes",
    about: "Plain skills directories that homes read through external_dirs.",
    level: Level::Top,
    is_droppable: false,
    layering: |keys| match keys {
        [_volume, section, _name] if SKILL_KEYS.contains(section) => Layering::Package,
        _ => Layering::Merge,
    },
    schema: volume_schema,
    read,
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct VolumeFields {
    /// The directory.
    path: Option<FilePath>,
}

fn volume_schema() -> Value {
    let mut volume = schema::of::<VolumeFields>();
    for key in SKILL_KEYS {
        volume["properties"][key] = schema::section(key);
    }
    schema::named(vec![volume, schema::dropped()])
}

fn read(section: &Node, declarer: &mut Declarer) {
    let reader = declarer.reader;
    for (name, table) in reader.kept_entries(section) {
        reader.check(&table.key_place(), check_name(name));
        let fields: VolumeFields = reader.parse_beside(table, &SKILL_KEYS);
        let earlier_packages = declarer.declared.packages.len();
        skill::read_volume(table, &Owner::Volume(name.to_owned()), declarer);

        let Some(path) = reader.require(table, "path", fields.path).map(PathBuf::from) else {
            continue;
        };
        if reader.check_field(table, "path", refuse_overlap(&path, declarer)).is_none() {
            continue;
        }
        // A skill that left the manifest would be deleted from its own source.
        for package in &declarer.declared.packages[earlier_packages..] {
            let overlaps = |dir: &PathBuf| fs::overlap(dir, &path);
            if !reader.is_for_another_machine && package.local_dir.as_ref().is_some_and(overlaps) {
                let error = Error::new("this source overlaps the volume that it is installed into")
                    .help("move the volume, or drop it and list the source in `external_dirs`");
                reader.fail(&package.place, error);
            }
        }
        declarer.declare(Address::top_level(VOLUME, name), table, Ok(Volume { path }));
    }
}

fn refuse_overlap(path: &Path, declarer: &Declarer) -> Result<()> {
    for (address, declaration) in &declarer.declared.resources {
        if let Some(other) = declaration.resource.volume_path()
            && (other.starts_with(path) || path.starts_with(other))
        {
            return Err(Error::new(format!("this path overlaps that of {address}"))
                .help("give each volume a directory of its own"));
        }
    }
    Ok(())
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Volume {
    path: PathBuf,
}

impl Kind for Volume {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn state(&self) -> State {
        State::of(true)
    }

    fn with_state(&self, _state: &State) -> Option<Resource> {
        Some(self.clone().into())
    }

    fn summary(&self, _address: &Address) -> String {
        self.path.display().to_string()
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

    fn volume_path(&self) -> Option<&Path> {
        Some(&self.path)
    }
}

pub struct Volumes;

impl Handler for Volumes {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn decode(&self, json: &str) -> serde_json::Result<Resource> {
        serde_json::from_str::<Volume>(json).map(Resource::from)
    }

    fn sections(&self) -> &'static [Section] {
        &[SECTION]
    }

    /// Taking a volume's lock makes its directory, so that alone is not yet a volume.
    fn observe(&self, subject: Subject, _context: Context) -> Result<Observation> {
        let Some(volume) = subject.get::<Volume>() else { return Ok(Observation::default()) };
        let state_dir = hub::dir(&volume.path);
        let exists = subject.last.is_some()
            || fs::children(&volume.path)?.iter().any(|child| *child != state_dir);
        Ok(Observation::of(exists.then(|| volume.state())))
    }

    /// To a home, a volume is only an entry of `external_dirs`.
    fn list(&self, _kind: &'static KindId, _inventory: &Inventory) -> Result<Vec<Candidate>> {
        Ok(Vec::new())
    }
}
