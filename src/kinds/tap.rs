//! `taps`: the GitHub repositories in which Hermes searches for skills.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::hermes::home;
use crate::hermes::taps::{self, Taps};
use crate::model::{Address, KindId, Naming, Reason, State};
use crate::resource::{
    Adoption, Backup, Candidate, Context, Declarations, Declarer, Entry, FileCache, Inventory,
    Item, ItemShape, Kind, KindInfo, Layering, Level, Need, Observation, Phase, Resource, Secrets,
    Section, Subject, WhenDifferent, WhenUndeclared,
};
use crate::syntax::{Node, Reader, Trimmed, schema};

pub const KIND: &KindId = &KindId { word: "tap", order: 20, naming: Naming::Text, format: 1 };

const INFO: &KindInfo = &KindInfo {
    tag: "tap",
    ids: &[KIND],
    when_different: WhenDifferent::Overwrite,
    when_undeclared: WhenUndeclared::RestoreOrRemove,
    backup: Backup::CopyIfRemoved,
    secrets: Secrets::None,
    adoption: Adoption::Allowed,
};

const SECTION: Section = Section {
    key: "taps",
    about: "Repositories in which Hermes searches for skills.",
    level: Level::Profile,
    is_droppable: false,
    layering: |_| Layering::Append { identity: tapped_repo },
    schema: || {
        schema::list(json!({ "anyOf": [schema::text("owner/repo"), schema::of::<TapFields>()] }))
    },
    read,
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct TapFields {
    /// owner/repo
    repo: Option<Trimmed>,
    /// The directory of skills; default skills/.
    path: Option<Trimmed>,
}

/// GitHub's names ignore case.
fn tapped_repo(tap: &Node) -> Option<String> {
    Some(tap.get("repo").unwrap_or(tap).trimmed().ok()?.trim_end_matches('/').to_lowercase())
}

/// A later layer has replaced an earlier one's tap, so two that are left are in one list.
fn read(section: &Node, declarer: &mut Declarer) {
    let mut seen = HashMap::new();
    for node in declarer.reader.items(section) {
        let Some((repo, path)) = read_tap(node, declarer.reader) else { continue };
        let tap = match seen.insert(repo.to_lowercase(), (repo.clone(), path.clone())) {
            Some((other, other_path)) if other != repo || other_path != path => {
                Err(Error::new(format!("`{other}` is in this list already"))
                    .help("keep one: a tap has one spelling and one `path`"))
            }
            _ => Ok(Tap { path }),
        };
        declarer.declare(declarer.address(KIND, &repo), node, tap);
    }
}

/// Its repository and path.
fn read_tap(node: &Node, reader: &Reader) -> Option<(String, String)> {
    let (repo, path) = if node.is_table() {
        let TapFields { repo, path } = reader.parse(node);
        let repo = String::from(reader.require(node, "repo", repo)?);
        (reader.check_field(node, "repo", checked_repo(&repo))?, path.map(String::from))
    } else {
        (reader.check(&node.place, node.trimmed().and_then(|repo| checked_repo(&repo)))?, None)
    };
    Some((repo, taps::normal_path(path.as_deref().unwrap_or(taps::DEFAULT_PATH))))
}

fn checked_repo(typed: &str) -> Result<String> {
    let repo = typed.trim_end_matches('/');
    let is_name = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    match repo.split_once('/') {
        Some((owner, name)) if is_name(owner) && is_name(name) => Ok(repo.to_owned()),
        _ => Err(Error::new("a tap is a GitHub repository")
            .help("write `owner/repo`, with any `path` apart")),
    }
}

/// Each declared tap's repository and path, in any profile.
pub fn declared(declarations: &Declarations) -> Vec<(String, String)> {
    let taps = declarations.resources.iter().filter_map(|(address, declaration)| {
        Some((address.name.clone(), declaration.resource.get::<Tap>()?.path.clone()))
    });
    taps.collect()
}

/// The declaration of the tap at `address`.
pub fn item(address: &Address, path: &str) -> Item {
    let repo = &address.name;
    let value = if path == taps::DEFAULT_PATH {
        json!(repo)
    } else {
        json!({ "repo": repo, "path": path })
    };
    let its_earlier_form = |declared: &Value, repo: &str| {
        let spelling = declared.get("repo").unwrap_or(declared).as_str();
        spelling.is_some_and(|spelling| spelling.eq_ignore_ascii_case(repo))
    };
    Item::new(address, &[SECTION.key], value).shaped(ItemShape::Member { its_earlier_form })
}

/// The address has the repository.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Tap {
    path: String,
}

impl Kind for Tap {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn state(&self) -> State {
        State::of(&self.path)
    }

    fn with_state(&self, state: &State) -> Option<Resource> {
        Some(Self { path: state.parse()? }.into())
    }

    fn summary(&self, _address: &Address) -> String {
        match self.path.trim_matches('/') {
            "" => "Hermes can search this repository for skills".into(),
            dir => format!("Hermes can search its {dir}/ directory for skills"),
        }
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

impl Entry for Tap {
    type File = Taps;
    const INFO: &'static KindInfo = INFO;
    const SECTIONS: &'static [Section] = &[SECTION];
    /// A tap comes before its skills.
    const PHASE: Phase = Phase::First;

    fn paths(address: &Address, context: Context) -> Vec<PathBuf> {
        vec![taps::path(&home::skills_dir(&context.layout.home(address)))]
    }

    fn get(&self, taps: &Taps, address: &Address) -> Option<Value> {
        taps.get(&address.name, &self.path).map(Value::from)
    }

    fn set(&self, taps: &mut Taps, address: &Address, last: Option<&Self>) -> Result<()> {
        taps.set(&address.name, &last.unwrap_or(self).path, &self.path);
        Ok(())
    }

    fn remove(&self, taps: &mut Taps, address: &Address) {
        taps.remove(&address.name, &self.path);
    }

    /// A tap that we add has a `repo` and a `path`, so any third field is somebody else's.
    fn inspect(
        &self,
        taps: &Taps,
        subject: Subject,
        context: Context,
        observation: &mut Observation,
    ) -> Result<()> {
        if taps.is_misspelt(&subject.address.name, &self.path) {
            observation.repair = Some("Hermes can search it only as `owner/repo`".into());
        }
        if subject.desired.is_none()
            && let Some(record) = taps.record(&subject.address.name, &self.path)
            && (record.len() > 2 || context.is_leaving_and_claimed(subject.address))
        {
            observation.foreign_record = Some(record.clone().into());
        }
        Ok(())
    }

    fn stand_in(address: &Address, home: &Path, files: &FileCache) -> Option<Self> {
        let taps = files.read::<Taps>(taps::path(&home::skills_dir(home))).ok()?;
        Some(Self { path: taps.get(&address.name, taps::DEFAULT_PATH)?.to_owned() })
    }

    fn list(_kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        let taps =
            inventory.files.read::<Taps>(taps::path(&home::skills_dir(&inventory.home())))?;
        let mut first_paths = HashMap::new();
        let mut candidates = Vec::new();
        for (repo, path) in taps.iter() {
            let first_path = first_paths.get(&taps::identity(repo)).cloned();
            if first_path.as_ref() == Some(&path) {
                continue;
            }
            first_paths.entry(taps::identity(repo)).or_insert_with(|| path.clone());
            candidates.push(inventory.candidate(KIND, repo, |address| {
                if first_path.is_some() {
                    return Err(Error::new(format!("it is also tapped at /{path}"))
                        .help("a manifest owns one path"));
                }
                Ok(item(address, &path))
            }));
        }
        Ok(candidates)
    }

    fn normal_name(name: &str) -> String {
        taps::identity(name)
    }
}
