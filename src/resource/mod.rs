//! What can be declared. Generations and saved plans store these types, so they only ever grow.

mod address;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub use address::{Address, DEFAULT_PROFILE, Kind, Profile, profile_named};

use crate::base::error::Result;
use crate::hermes::bundles::Bundle;
use crate::hermes::cron::Job;
use crate::hermes::kanban::Task;
use crate::hermes::plugins::Identity;
use crate::scan::Verdict;
use crate::secret;
use crate::source::Trust;
use crate::tree::{self, Digest};

pub type Resources = BTreeMap<Address, Resource>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    Profile {
        description: Option<String>,
    },
    Volume {
        path: PathBuf,
    },
    Tap {
        path: String,
    },
    Marker(BundledSkills),
    Skill(Box<Skill>),
    Plugin(Box<Plugin>),
    /// A plugin that is there without us, and is only turned on or off.
    Switch {
        enabled: bool,
    },
    File {
        digest: Digest,
    },
    Bundle(Bundle),
    Env {
        seal: String,
    },
    /// One leaf of `config.yaml`, with any secrets in it sealed.
    Setting {
        path: Vec<String>,
        value: Value,
    },
    /// One entry of a list in `config.yaml`. The address says which entry of which list.
    Member,
    Cron(Box<Job>),
    /// The declared fields of `board.json`.
    Board(Map<String, Value>),
    Task {
        key: String,
        task: Box<Task>,
    },
}

/// What the desired, the last applied and the observed side of a resource are compared by.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Content(Digest),
    Value(Value),
}

impl State {
    pub fn of(value: impl Serialize) -> Self {
        Self::Value(json!(value))
    }

    pub fn digest(&self) -> Option<Digest> {
        match self {
            Self::Content(digest) => Some(*digest),
            Self::Value(_) => None,
        }
    }

    pub fn value(&self) -> Option<&Value> {
        match self {
            Self::Content(_) => None,
            Self::Value(value) => Some(value),
        }
    }
}

impl Resource {
    pub fn state(&self) -> State {
        match self {
            Self::Skill(skill) => State::Content(skill.digest),
            Self::Plugin(plugin) => State::Content(plugin.digest),
            Self::File { digest } => State::Content(*digest),
            Self::Profile { description } => State::of(description),
            Self::Volume { .. } | Self::Member => State::of(true),
            Self::Tap { path } => State::of(path),
            Self::Marker(mode) => State::of(mode.has_marker()),
            Self::Switch { enabled } => State::of(enabled),
            Self::Bundle(bundle) => State::of(bundle),
            Self::Env { seal } => State::of(seal),
            Self::Setting { value, .. } => State::Value(value.clone()),
            Self::Cron(job) => State::of(job),
            Self::Board(fields) => State::of(fields),
            Self::Task { task, .. } => State::of(task),
        }
    }

    /// The stored tree that restoring it takes.
    pub fn digest(&self) -> Option<Digest> {
        match self {
            Self::Skill(_) | Self::Plugin(_) | Self::File { .. } => self.state().digest(),
            _ => None,
        }
    }

    pub fn set_digest(&mut self, new: Digest) {
        match self {
            Self::Skill(skill) => skill.digest = new,
            Self::Plugin(plugin) => plugin.digest = new,
            Self::File { digest } => *digest = new,
            _ => {}
        }
    }

    pub fn origin(&self) -> Option<&Origin> {
        match self {
            Self::Skill(skill) => Some(&skill.origin),
            Self::Plugin(plugin) => Some(&plugin.origin),
            _ => None,
        }
    }

    pub fn facts(&self) -> Option<&Facts> {
        match self {
            Self::Skill(skill) => Some(&skill.facts),
            Self::Plugin(plugin) => Some(&plugin.facts),
            _ => None,
        }
    }

    pub fn as_skill(&self) -> Option<&Skill> {
        if let Self::Skill(skill) = self { Some(skill) } else { None }
    }

    pub fn as_plugin(&self) -> Option<&Plugin> {
        if let Self::Plugin(plugin) = self { Some(plugin) } else { None }
    }

    /// A task's idempotency key and its fields.
    pub fn as_task(&self) -> Option<(&str, &Task)> {
        if let Self::Task { key, task } = self { Some((key, task)) } else { None }
    }

    /// For a plugin at `key`: how `config.yaml` names it, and whether it is to be on.
    pub fn switch(&self, home: &Path, key: &str) -> Option<(Identity, bool)> {
        match self {
            Self::Plugin(plugin) => Some((Identity::new(key, &plugin.facts.name), plugin.enabled)),
            Self::Switch { enabled } => Some((Identity::of_existing(home, key), *enabled)),
            _ => None,
        }
    }

    /// The names in its directory that are no drift. Hermes's own installer leaves a `.git`.
    pub fn ignored(&self) -> Vec<String> {
        let Self::Plugin(plugin) = self else { return Vec::new() };
        plugin.facts.copies.iter().cloned().chain([".git".to_owned()]).collect()
    }

    /// Whether `other` is something else in the home, and not just declared in another way.
    pub fn is_superseded_by(&self, other: &Self) -> bool {
        let key = |resource: &Self| resource.as_task().map(|(key, _)| key.to_owned());
        let keeps_files = self.digest().is_none() || other.digest().is_some();
        keeps_files && (self.state() != other.state() || key(self) != key(other))
    }

    pub fn holds_secret(&self) -> bool {
        match self {
            Self::Env { .. } => true,
            Self::Setting { value, .. } => secret::is_sealed(value),
            _ => false,
        }
    }

    /// Drops the hashes from its seals.
    pub fn mask(&mut self) {
        match self {
            Self::Env { seal } => secret::MASK.clone_into(seal),
            Self::Setting { value, .. } => *value = secret::masked(value),
            _ => {}
        }
    }

    /// Refuses names that would lead out of the home, as an altered saved plan could hold.
    pub fn check_paths(&self, address: &Address) -> Result<()> {
        let is_path = matches!(address.kind, Kind::Plugin | Kind::File | Kind::Board | Kind::Task);
        let copies = self.facts().into_iter().flat_map(|facts| &facts.copies).map(String::as_str);
        let names =
            [address.owner(), is_path.then_some(&address.name), self.as_skill().map(|it| &*it.dir)];
        names.into_iter().flatten().chain(copies).try_for_each(tree::check_path)
    }

    /// Sets a variable or setting to the sealed form of its value.
    pub fn seal(&mut self, plain: &Value, salt: &str) {
        match self {
            Self::Env { seal } => *seal = secret::seal(plain.as_str().unwrap_or_default(), salt),
            Self::Setting { path, value } => {
                *value = secret::seal_setting(path.last().map_or("", String::as_str), plain, salt);
            }
            _ => {}
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    /// Its directory below `skills/` or a volume: the category, if any, then its key.
    pub dir: String,
    pub digest: Digest,
    pub facts: Facts,
    pub origin: Origin,
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_edit: OnEdit,
    #[serde(default, skip_serializing_if = "is_default")]
    pub protect: bool,
}

impl Skill {
    pub fn key(&self) -> &str {
        self.dir.rsplit('/').next().unwrap_or_default()
    }

    /// Whether a bundle, job or task that says `name` means this skill.
    pub fn names(&self) -> [&str; 3] {
        [&self.facts.name, self.key(), &self.dir]
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plugin {
    pub digest: Digest,
    pub facts: Facts,
    pub origin: Origin,
    pub enabled: bool,
}

impl Plugin {
    /// Its clone URL and commit, if it came from git.
    pub fn pin(&self) -> Option<(&str, &str)> {
        self.origin.clone_url.as_deref().zip(self.origin.revision.as_deref())
    }
}

/// What a plan needs to know of a tree without having it. The lock holds these too.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// The name in its frontmatter or `plugin.yaml`.
    pub name: String,
    pub files: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub index_tokens: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub requires_env: Vec<String>,
    /// Each `X` that a plugin has only as `X.example`. The copy is the user's to fill in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub copies: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// Without credentials.
    pub source: String,
    #[serde(rename = "ref", skip_serializing_if = "is_default")]
    pub git_ref: Option<String>,
    /// A commit or a version.
    #[serde(skip_serializing_if = "is_default")]
    pub revision: Option<String>,
    /// A plugin's clone URL, with `#` and its directory if it has one.
    #[serde(skip_serializing_if = "is_default")]
    pub clone_url: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub collection: Option<String>,
    /// Neither is set for a local source, which is the user's own.
    #[serde(skip_serializing_if = "is_default")]
    pub trust: Option<Trust>,
    #[serde(skip_serializing_if = "is_default")]
    pub verdict: Option<Verdict>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnEdit {
    #[default]
    Stop,
    Overwrite,
    Merge,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unmanaged {
    #[default]
    Keep,
    Report,
    Remove,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BundledSkills {
    Seed,
    OptOut,
    Remove,
}

impl BundledSkills {
    pub fn has_marker(self) -> bool {
        self != Self::Seed
    }
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The state to converge on, whether from a manifest, a generation or a saved plan.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Desired {
    pub resources: Resources,
    pub unmanaged: Unmanaged,
    /// The plain values behind the seals.
    #[serde(skip)]
    pub secrets: BTreeMap<Address, Value>,
    /// What is no longer to be ours, and yet stays: a rollback undoes a claim by forgetting it.
    #[serde(skip)]
    pub spared: BTreeSet<Address>,
}

impl Desired {
    /// The policy has no say in a profile that is not declared.
    pub fn unmanaged_in(&self, profile: &Profile) -> Unmanaged {
        let is_declared =
            |name| self.resources.contains_key(&Address::new(&None, Kind::Profile, name));
        if profile.as_ref().is_none_or(is_declared) { self.unmanaged } else { Unmanaged::Keep }
    }

    /// Seals compare equal only under one salt, which is the home's.
    pub fn seal(&mut self, salt: &str) {
        for (address, plain) in &self.secrets {
            if let Some(resource) = self.resources.get_mut(address) {
                resource.seal(plain, salt);
            }
        }
    }
}

/// Each volume's name and path.
pub fn volumes(resources: &Resources) -> impl Iterator<Item = (&str, &PathBuf)> {
    of_kind(resources, Kind::Volume).filter_map(|(address, resource)| match resource {
        Resource::Volume { path } => Some((address.name.as_str(), path)),
        _ => None,
    })
}

pub fn of_kind(resources: &Resources, kind: Kind) -> impl Iterator<Item = (&Address, &Resource)> {
    resources.range(Address::new(&None, kind, "")..).take_while(move |(a, _)| a.kind == kind)
}
