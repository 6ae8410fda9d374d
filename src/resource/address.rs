//! The name by which plans, `--target` and generations know a resource.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::base::error::Error;
use crate::hermes::config::List;

/// In the order in which they are applied, where nothing else decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Profile,
    Tap,
    Marker,
    /// A volume is `volume.NAME`, and a skill in it `volume.NAME/SKILL`.
    Volume,
    Skill,
    Plugin,
    Soul,
    File,
    Bundle,
    Env,
    Config,
    Trusted,
    External,
    Disabled,
    Cron,
    Board,
    Task,
}

const WORDS: [(Kind, &str); 17] = [
    (Kind::Profile, "profile"),
    (Kind::Tap, "tap"),
    (Kind::Marker, "bundled_skills"),
    (Kind::Volume, "volume"),
    (Kind::Skill, "skill"),
    (Kind::Plugin, "plugin"),
    (Kind::Soul, "soul"),
    (Kind::File, "file"),
    (Kind::Bundle, "bundle"),
    (Kind::Env, "env"),
    (Kind::Config, "config"),
    (Kind::Trusted, "trusted_project_dir"),
    (Kind::External, "external_dir"),
    (Kind::Disabled, "disabled_skill"),
    (Kind::Cron, "cron"),
    (Kind::Board, "board"),
    (Kind::Task, "task"),
];

impl Kind {
    pub fn all() -> impl Iterator<Item = Self> {
        WORDS.iter().map(|(kind, _)| *kind)
    }

    pub fn word(self) -> &'static str {
        WORDS[self as usize].1
    }

    /// Whether `adopt` can carry one into the repository.
    pub fn is_adoptable(self) -> bool {
        !matches!(self, Self::Profile | Self::Env | Self::Board | Self::Task)
    }

    /// The list in `config.yaml` that resources of this kind are members of.
    pub fn list(self) -> Option<List> {
        match self {
            Self::Trusted => Some(List::TrustedProjectDirs),
            Self::External => Some(List::ExternalDirs),
            Self::Disabled => Some(List::DisabledSkills),
            _ => None,
        }
    }
}

/// A named profile, or `None` for the top level.
pub type Profile = Option<String>;

pub const DEFAULT_PROFILE: &str = "default";

pub fn profile_named(name: &str) -> Profile {
    Some(name.trim().to_lowercase()).filter(|name| name != DEFAULT_PROFILE)
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub kind: Kind,
    pub profile: Profile,
    /// Empty for a kind of which a profile has one.
    pub name: String,
}

impl Address {
    pub fn new(profile: &Profile, kind: Kind, name: impl Into<String>) -> Self {
        Self { kind, profile: profile.clone(), name: name.into() }
    }

    /// A key that holds a dot is quoted, as in TOML.
    pub fn of_setting(profile: &Profile, path: &[String]) -> Self {
        let quoted = |key: &String| match key.contains(['.', '"']) {
            true => format!("{key:?}"),
            false => key.clone(),
        };
        Self::new(profile, Kind::Config, path.iter().map(quoted).collect::<Vec<_>>().join("."))
    }

    /// The profile that `-p` counts it under.
    pub fn owner(&self) -> Option<&str> {
        if self.kind == Kind::Profile { Some(&self.name) } else { self.profile.as_deref() }
    }

    /// The volume or board that it is, or is in.
    pub fn container(&self) -> &str {
        self.name.split_once('/').map_or(&self.name, |(container, _)| container)
    }

    /// Its name inside its volume or board.
    pub fn member(&self) -> &str {
        self.name.split_once('/').map_or(&self.name, |(_, member)| member)
    }

    /// Whether `--target` with this address selects `other`: itself, or something inside it.
    pub fn covers(&self, other: &Address) -> bool {
        let separator = if self.kind == Kind::Config { '.' } else { '/' };
        let is_inside = |rest: &str| rest.is_empty() || rest.starts_with(separator);
        match (self.kind, other.kind) {
            (Kind::Profile, _) if other.owner() == Some(&self.name) => true,
            (Kind::Board, Kind::Task) => other.container() == self.name,
            _ if self.kind != other.kind || self.profile != other.profile => false,
            _ => self.name.is_empty() || other.name.strip_prefix(&self.name).is_some_and(is_inside),
        }
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(profile) = &self.profile {
            write!(f, "{profile}:")?;
        }
        f.write_str(self.kind.word())?;
        if self.name.is_empty() { Ok(()) } else { write!(f, ".{}", self.name) }
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (head, name) = text.split_once('.').unwrap_or((text, ""));
        let (profile, word) = head.split_once(':').unwrap_or((DEFAULT_PROFILE, head));
        if word == "collection" {
            return Err(Error::new(
                "a collection has no address; name its skills, as `skill.NAME`",
            ));
        }
        let (kind, _) = WORDS.iter().find(|(_, known)| *known == word).ok_or_else(|| {
            Error::new(format!("`{text}` is not an address such as `skill.pdf` or `work:tap.a/b`"))
        })?;
        Ok(Self { kind: *kind, profile: profile_named(profile), name: name.to_owned() })
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
