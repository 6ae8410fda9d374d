//! The name by which plans, `--target` and generations know a resource.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

use super::kind_id::{KindId, Naming, PROFILE};
use super::profile::Profile;
use crate::base::error::{Error, Result};

/// Such as `skill.pdf` or `work:config.display.skin`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub kind: &'static KindId,
    pub profile: Profile,
    /// Empty for a kind of which a profile has one.
    pub name: String,
}

impl Address {
    pub fn new(profile: &Profile, kind: &'static KindId, name: impl Into<String>) -> Self {
        Self { kind, profile: profile.clone(), name: name.into() }
    }

    /// An address in the default profile.
    pub fn top_level(kind: &'static KindId, name: impl Into<String>) -> Self {
        Self::new(&Profile::Default, kind, name)
    }

    /// The resource that declares a profile. The default profile needs none.
    pub fn of_profile(profile: &Profile) -> Option<Self> {
        profile.name().map(|name| Self::top_level(PROFILE, name))
    }

    /// The name of the profile that `-p` counts it under: `work` also for `profile.work`.
    pub fn owner(&self) -> Option<&str> {
        if self.kind == PROFILE { Some(&self.name) } else { self.profile.name() }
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
        if self.kind == PROFILE && other.owner() == Some(&self.name) {
            return true;
        }
        if other.kind.naming == Naming::Inside(self.kind) {
            return other.container() == self.name;
        }
        if self.kind != other.kind || self.profile != other.profile {
            return false;
        }
        let separator = if self.kind.naming == Naming::Keys { '.' } else { '/' };
        match other.name.strip_prefix(&self.name) {
            Some(rest) => self.name.is_empty() || rest.is_empty() || rest.starts_with(separator),
            None => false,
        }
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(profile) = self.profile.name() {
            write!(f, "{profile}:")?;
        }
        f.write_str(self.kind.word)?;
        if self.name.is_empty() { Ok(()) } else { write!(f, ".{}", self.name) }
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// An address as somebody typed it. `skill.pdf` leaves the profile to `-p`, and
/// `default:skill.pdf` does not.
#[derive(Debug, Clone)]
pub struct TypedAddress {
    kind: &'static KindId,
    profile: Option<Profile>,
    name: String,
}

impl TypedAddress {
    pub fn parse(text: &str, mut kinds: impl Iterator<Item = &'static KindId>) -> Result<Self> {
        let (head, name) = text.split_once('.').unwrap_or((text, ""));
        let (profile, word) = match head.split_once(':') {
            Some((profile, word)) => (Some(Profile::parse(profile)), word),
            None => (None, head),
        };
        if word == "collection" {
            return Err(Error::new(
                "a collection has no address; name its skills, as `skill.NAME`",
            ));
        }
        let Some(kind) = kinds.find(|kind| kind.word == word) else {
            return Err(Error::new(format!(
                "`{text}` is not an address such as `skill.pdf` or `work:tap.a/b`"
            )));
        };
        Ok(Self { kind, profile, name: name.to_owned() })
    }

    /// The address, in the `selected` profile unless it names one itself.
    pub fn within(self, selected: Option<&Profile>) -> Address {
        let profile = match (self.profile, selected) {
            (Some(typed), _) => typed,
            (None, Some(selected)) if self.kind != PROFILE => selected.clone(),
            (None, _) => Profile::Default,
        };
        Address { kind: self.kind, profile, name: self.name }
    }
}
