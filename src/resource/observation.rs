//! The third side that a plan compares: what is in the home.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::kind::Resource;
use crate::base::error::Result;
use crate::model::{Address, State};
use crate::secret::Secret;
use crate::tree::{Digest, Tree, disk};

pub type Observed = BTreeMap<Address, Observation>;

/// What is at one resource's place.
#[derive(Default)]
pub struct Observation {
    /// `None` if nothing is there. Of a shared record, only the fields that are declared.
    pub state: Option<State>,
    /// The state in the terms of the last applied resource, where those differ.
    pub as_last: Option<State>,
    /// The state before it was sealed, where it holds a secret. A kind sets it itself if a change
    /// takes more away than the state shows.
    pub plain: Option<Secret>,
    /// For a file that we render: the digest that we would give its present state, secrets and all.
    pub rendered: Option<Digest>,
    /// For one that has left the manifest: all that its file has of it, unless we wrote all that.
    pub foreign_record: Option<serde_json::Value>,
    pub ownership: Ownership,
    /// Set for a directory or file of its own, which an apply swaps whole.
    pub location: Option<Location>,
    /// The content of a file that is compared by digest, and yet edited in place.
    pub content: Option<Tree>,
    /// The paths in that directory that were made at run time. The state leaves them out.
    pub kept: Vec<String>,
    /// A link can be as desired, but it is never what we wrote, nor an edit of that.
    pub is_link: bool,
    /// Why nothing can be written here, even by force.
    pub blocked: Option<Obstacle>,
    /// What needs to be put right even if the state is as desired.
    pub repair: Option<String>,
    /// For people only: why it is absent, or what else a write will do.
    pub note: Option<String>,
    /// `adopt` takes this kind, and would still refuse this one.
    pub cannot_be_adopted: bool,

    /// Hermes lists such a resource in its hub lock.
    pub belongs_in_hub: bool,
    /// Hermes's own record of the install is missing or out of date.
    pub is_unrecorded: bool,
    /// What that record says we installed. It stands in for a lost state.
    pub recorded: Option<Digest>,

    /// Resources that left the manifest, and whose place this one now declares.
    pub takes_over: Vec<Address>,
    /// It left the manifest, and its place is now declared under this address.
    pub renamed_to: Option<Address>,
    /// The run key of a waiting task that is no longer desired, and that an apply archives.
    pub retires: Option<String>,
    /// Set where `on_edit = "merge"`, and an edit meets an upgrade.
    pub merge: Option<Merge>,
}

/// Whose the thing in the home is, where that is known.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Ownership {
    /// Nothing special is known, so the kind's own rules decide.
    #[default]
    Usual,
    /// It holds nobody's work, such as a skill exactly as Hermes installed it.
    Replaceable,
    /// A field of a profile or board that is declared for the first time. It gives way, with a copy.
    TakenOver,
    /// A task that has started or is over. It is Hermes's now.
    Settled,
    /// Nobody declared it, and the policy has a say in such things.
    Unmanaged,
    /// Nobody declared it, and `enforce.deny` names it.
    Denied,
    /// An unmodified bundled skill, in a home that wants none.
    Unwanted,
    /// It is gone, and was the agent's to remove.
    Removed,
    /// Like `Removed`, and Hermes's curator has it in its archive.
    Archived,
}

#[derive(Clone)]
pub struct Location {
    /// Where it is, or would be.
    pub path: PathBuf,
    /// Where it belongs, if that is somewhere else.
    pub moves_to: Option<PathBuf>,
    /// The directory up to which parents are removed once they are empty.
    pub area: PathBuf,
}

impl Location {
    pub fn new(path: PathBuf, area: PathBuf) -> Self {
        Self { path, moves_to: None, area }
    }

    /// A file whose directory stays when it goes.
    pub fn alone(path: PathBuf) -> Self {
        let area = crate::fs::parent(&path).to_owned();
        Self::new(path, area)
    }
}

pub enum Merge {
    /// The edit and the upgrade together.
    Clean(Tree),
    /// The same, as a person has settled it. It holds whatever `on_edit` says.
    Chosen(Tree),
    /// The paths at which they change the same lines.
    Overlap(Vec<String>),
    /// The upgrade is not cached, and this run may not fetch it.
    AwaitsFetch,
}

impl Observation {
    pub fn of(state: Option<State>) -> Self {
        Self { state, ..Self::default() }
    }

    /// For a file of its own. `state` is what reading it gave, through any link. Whatever is there
    /// and could not be read in that way is somebody's, and is known by its digest.
    pub fn of_file(location: Location, state: Option<State>) -> Result<Self> {
        let is_link = location.path.is_symlink();
        let mut itself = None;
        if is_link || state.is_none() {
            itself = disk::digest(&location.path, &[])?.map(State::Content);
        }
        Ok(Self {
            state: state.or(itself.clone()),
            as_last: if is_link { itself } else { None },
            location: Some(location),
            is_link,
            ..Self::default()
        })
    }

    pub fn digest(&self) -> Option<Digest> {
        self.state.as_ref()?.digest()
    }

    pub fn value(&self) -> Option<&serde_json::Value> {
        self.state.as_ref()?.value()
    }

    pub fn path(&self) -> Option<&Path> {
        self.location.as_ref().map(|location| location.path.as_path())
    }

    /// What is there, if a source could hold exactly that.
    pub fn read(&self) -> Result<Tree> {
        match (&self.content, self.path()) {
            (Some(content), _) => Ok(content.clone()),
            (None, Some(path)) => disk::read_exactly(path, &self.kept),
            (None, None) => Ok(Tree::default()),
        }
    }

    /// Fails where [`Self::read`] would for what is there, such as a link. It reads no file.
    pub fn check_copyable(&self) -> Result<()> {
        match self.path() {
            Some(path) if self.content.is_none() && path.is_dir() => {
                disk::check_plain(path, &self.kept)
            }
            _ => Ok(()),
        }
    }

    /// The digest of the version that was installed, as far as anything records it.
    pub fn base(&self, last: Option<&Resource>) -> Option<Digest> {
        last.and_then(Resource::digest).or(self.recorded)
    }

    /// Whether it is still as `last` was applied.
    pub fn is_as_applied(&self, last: Option<&Resource>) -> bool {
        let applied = match last {
            Some(last) => Some(last.state()),
            None => self.recorded.map(State::Content),
        };
        applied.is_some() && self.as_last.as_ref().or(self.state.as_ref()) == applied.as_ref()
    }
}

/// Why nothing can be written at a resource's place.
#[derive(Clone, Debug)]
pub struct Obstacle {
    /// What stands on the way there, if that is the reason. It may be about to go.
    pub path: Option<PathBuf>,
    pub why: String,
}

impl Obstacle {
    pub fn new(why: String) -> Self {
        Self { path: None, why }
    }

    /// `what` ends the sentence "PATH is …".
    pub fn at(path: &Path, what: &str) -> Self {
        Self { path: Some(path.to_owned()), why: format!("{} is {what}", path.display()) }
    }
}
