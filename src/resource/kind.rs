//! What every kind of resource must say about itself.

use std::any::Any;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

use super::origin::{Facts, Origin};
use crate::base::error::Result;
use crate::model::{self, Address, KindId, Naming, OnEdit, Profile, Reason, State};
use crate::secret;
use crate::tree::keep::Keep;
use crate::tree::merge::{self, Strategy};
use crate::tree::{self, Digest, Tree};

/// The answers on which somebody's work or secret depends. None has a default, so a kind that
/// leaves one out does not compile.
pub struct KindInfo {
    /// Its name in generations and saved plans. It can never change.
    pub tag: &'static str,
    /// The addresses that resources of this type can have.
    pub ids: &'static [&'static KindId],
    pub when_different: WhenDifferent,
    pub when_undeclared: WhenUndeclared,
    pub backup: Backup,
    pub secrets: Secrets,
    pub adoption: Adoption,
}

/// What happens when the home holds something else than we last applied.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WhenDifferent {
    /// It may be somebody's work, so it takes `--force` or `adopt`.
    Conflict,
    /// It holds nobody's work, and is simply updated.
    Overwrite,
}

/// What happens to a resource that leaves the manifest. One that was edited stays, unless the
/// variant says otherwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WhenUndeclared {
    Remove,
    /// Under `policy.unmanaged = "remove"`, an edited one is removed too.
    RemoveByPolicy,
    /// It gets back the value that we replaced, or is removed if we replaced none.
    RestoreOrRemove,
    /// It gets back the value that it had before it was managed, even if we only claimed that.
    Restore,
    /// It is archived, edited or not. That keeps its text, while leaving it would let it run.
    Archive,
    /// It holds more than we put there, so it stays.
    Keep,
}

/// How content that we did not write is kept when it is overwritten or removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backup {
    /// A copy goes to `.hermesctl/rescued/`.
    Copy,
    /// The same, unless the value is so short that the plan shows all of it.
    CopyIfLong,
    /// The same, but only when it is removed: see [`super::Observation::foreign_record`]. The plan's
    /// line shows all of a value that is replaced.
    CopyIfRemoved,
    /// It stays in its own file, where Hermes no longer reads it: see [`super::Entry::keep_in_file`].
    InPlace,
    /// The plan's line says all that there is to know of it.
    NotNeeded,
}

/// Which parts of its value are sealed before they reach a plan or the state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Secrets {
    /// It has no value that holds text. Files are masked when they are shown, instead.
    None,
    /// Whatever the detector finds inside it.
    Detected,
    /// All of it.
    Whole,
}

/// Whether `adopt` can carry it from a home into the repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Adoption {
    Allowed,
    /// The user makes the same change in the manifest.
    ByHand,
    /// It is a secret, and stays out of the repository.
    Never,
}

/// Something that must be there first. It orders the plan, and a missing one gets a warning.
pub enum Need {
    Resource(Address),
    /// A resource that answers to `name`: see [`Kind::names`].
    Named {
        kind: &'static KindId,
        profile: Profile,
        name: String,
    },
}

impl Need {
    pub fn kind(&self) -> &'static KindId {
        match self {
            Self::Resource(address) => address.kind,
            Self::Named { kind, .. } => kind,
        }
    }
}

/// One declared thing. These methods read no file. Generations and saved plans store the type as
/// JSON, so its fields only ever grow.
pub trait Kind: Stored + Any + Send + Sync {
    fn info(&self) -> &'static KindInfo;

    /// What it is compared by.
    fn state(&self) -> State;

    /// The same declaration with another state: sealed, revealed, or as it was before us.
    fn with_state(&self, state: &State) -> Option<Resource>;

    /// What a new one is, in a few words.
    fn summary(&self, address: &Address) -> String;

    fn needs(&self, address: &Address) -> Vec<Need>;

    /// Whether writing it, for this reason, adds or changes code that Hermes runs.
    fn runs_code(&self, address: &Address, reason: Reason) -> bool;

    /// Whether writing it, or else removing it, may let through what Hermes would have stopped.
    fn loosens(&self, address: &Address, is_removed: bool) -> bool;

    /// Refuses a value that Hermes could not take. It is asked once the secrets are filled in, and
    /// its error must not show them.
    fn check_revealed(&self, _address: &Address) -> Result<()> {
        Ok(())
    }

    /// The lowest format version that holds its fields, where that is above its address's.
    fn format(&self) -> u32 {
        1
    }

    /// One of its states, as a plan shows it.
    fn show(&self, value: &Value) -> String {
        model::shown(value)
    }

    /// The keys that lead to its value in its file. They help the detector of secrets.
    fn keys(&self, _address: &Address) -> Vec<String> {
        Vec::new()
    }

    /// Every name by which a [`Need::Named`] can mean it.
    fn names(&self) -> Vec<&str> {
        Vec::new()
    }

    /// The state that it has while nothing is there, if that is a state that can be declared.
    fn absent_state(&self) -> Option<State> {
        None
    }

    /// For something that is made once and then runs: the key of this run. Another key is another
    /// thing, even with the same state.
    fn run_key(&self) -> Option<&str> {
        None
    }

    /// For a skill or plugin: where it came from, and what is known of its files.
    fn package(&self) -> Option<(&Origin, &Facts)> {
        None
    }

    fn on_edit(&self) -> OnEdit {
        OnEdit::Stop
    }

    /// How an edit of it is merged with a new version.
    fn merge_strategy(&self) -> Strategy {
        Strategy::STRICT
    }

    /// The edit `ours` and the new version `theirs` together, or the paths at which they conflict.
    fn merge(&self, base: &Tree, ours: &Tree, theirs: &Tree) -> Result<Tree, Vec<String>> {
        merge::merge(base, ours, theirs, self.merge_strategy())
    }

    /// For a file of its own that has no source: the file that we write.
    fn rendered(&self, _address: &Address) -> Option<Tree> {
        None
    }

    /// What else in its directory is no drift, beside what every package keeps.
    fn keep(&self) -> Keep {
        Keep::default()
    }

    /// Its directory below its area, where the address does not say.
    fn dir(&self) -> Option<&str> {
        None
    }

    /// For a volume: its directory.
    fn volume_path(&self) -> Option<&Path> {
        None
    }

    /// What to record for it after a crash, when its content is in place and its other edits may
    /// not be. `None` records it as it is.
    fn after_crash(&self, _last: &Resource) -> Option<Resource> {
        None
    }
}

/// What a [`Resource`] needs of the type inside it. Every kind gets this from its derives.
pub trait Stored {
    fn to_json(&self) -> Value;
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<K: Serialize + PartialEq + Any> Stored for K {
    fn to_json(&self) -> Value {
        json!(self)
    }

    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref::<K>() == Some(self)
    }
}

/// A value of any kind. It is cheap to clone.
#[derive(Clone)]
pub struct Resource(Arc<dyn Kind>);

impl Deref for Resource {
    type Target = dyn Kind;

    fn deref(&self) -> &dyn Kind {
        &*self.0
    }
}

impl PartialEq for Resource {
    fn eq(&self, other: &Self) -> bool {
        (*self.0).equals(&*other.0)
    }
}

impl<K: Kind> From<K> for Resource {
    fn from(kind: K) -> Self {
        Self(Arc::new(kind))
    }
}

impl Resource {
    /// The value, if it is a `K`.
    pub fn get<K: Kind>(&self) -> Option<&K> {
        let any: &dyn Any = &*self.0;
        any.downcast_ref()
    }

    /// The stored tree that restoring it takes.
    pub fn digest(&self) -> Option<Digest> {
        // Only these can have one, and the state of the others costs more to make.
        if self.info().secrets == Secrets::None { self.state().digest() } else { None }
    }

    pub fn origin(&self) -> Option<&Origin> {
        self.package().map(|(origin, _)| origin)
    }

    pub fn facts(&self) -> Option<&Facts> {
        self.package().map(|(_, facts)| facts)
    }

    pub fn holds_secret(&self) -> bool {
        self.info().secrets != Secrets::None && self.state().value().is_some_and(secret::is_sealed)
    }

    /// The same without the hashes in its seals, for what people see and what leaves the machine.
    pub fn masked(&self) -> Resource {
        if !self.holds_secret() {
            return self.clone();
        }
        let masked = self.state().value().map(|value| State::Value(secret::masked(value)));
        masked.and_then(|state| self.with_state(&state)).unwrap_or_else(|| self.clone())
    }

    /// Whether `other` is something else in the home, and not just declared in another way.
    pub fn is_superseded_by(&self, other: &Self) -> bool {
        let keeps_files = self.digest().is_none() || other.digest().is_some();
        keeps_files && (self.state() != other.state() || self.run_key() != other.run_key())
    }

    /// Refuses names that would lead out of the home, as an altered saved plan could hold.
    pub fn check_paths(&self, address: &Address) -> Result<()> {
        let mut paths: Vec<&str> = address.owner().into_iter().chain(self.dir()).collect();
        if matches!(address.kind.naming, Naming::Path | Naming::Inside(_)) {
            paths.push(&address.name);
        }
        if let Some(facts) = self.facts() {
            paths.extend(facts.copies.iter().map(String::as_str));
        }
        paths.into_iter().try_for_each(tree::check_path)
    }
}
