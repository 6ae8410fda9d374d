//! Looks at what is in a home. Nothing here writes.

mod advice;
mod boards;
mod files;
mod plugins;
mod profile;
mod settings;
mod skills;
mod strays;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub use advice::warnings;
pub use profile::{ProfileView, secrets_in_home};
pub use skills::obstacle;

use crate::base::error::{Error, Result};
use crate::hermes::kanban::{Board, Dispatcher};
use crate::resource::{
    self, Address, DEFAULT_PROFILE, Desired, Kind, Profile, Resource, Resources, State,
};
use crate::state::Ledger;
use crate::tree::stat_cache::StatCache;
use crate::tree::{Digest, Tree};

/// A resource that is desired, was applied, or both.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub address: &'a Address,
    pub desired: Option<&'a Resource>,
    pub last: Option<&'a Resource>,
}

impl<'a> Subject<'a> {
    pub fn new(address: &'a Address, desired: &'a Resources, last: &'a Resources) -> Self {
        Self { address, desired: desired.get(address), last: last.get(address) }
    }

    /// The desired side, else the last.
    pub fn either(&self) -> Option<&'a Resource> {
        self.desired.or(self.last)
    }
}

/// What is at a resource's place.
#[derive(Default)]
pub struct Found {
    /// `None` if nothing is. Of a shared record, only the fields that are declared.
    pub state: Option<State>,
    /// The state in the terms of the last applied resource, where those differ.
    pub as_last: Option<State>,
    pub standing: Standing,
    /// For a tree or file, where it is, or would be.
    pub path: Option<PathBuf>,
    /// Why nothing can be written here, even by force.
    pub blocked: Option<String>,
    /// What needs mending even if the state is as desired.
    pub repair: Option<String>,
    /// Hermes's own record of the install is missing or out of date.
    pub is_unrecorded: bool,
    /// What that record says we installed. It stands in for a lost state.
    pub recorded: Option<Digest>,
    /// For people: why it is absent, or what else a write will do.
    pub note: Option<String>,
    /// It left the manifest, and its place is now declared under this address.
    pub heir: Option<Address>,
    /// An edit merged with an upgrade, or the paths at which they overlap.
    pub merge: Option<Result<Tree, Vec<String>>>,
    /// All that a merge lacks is the upgrade.
    pub awaits_fetch: bool,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It may be somebody's work.
    #[default]
    Work,
    /// It holds nobody's work: a setting, or something exactly as Hermes installed it.
    Replaceable,
    /// A task that has started or is over. It is Hermes's now.
    Settled,
    /// Nobody declared it, and the policy has a say in such things.
    Unmanaged,
    /// An unmodified bundled skill, in a home that wants none.
    Unwanted,
}

impl Found {
    fn replaceable(state: Option<State>) -> Self {
        Self { state, standing: Standing::Replaceable, ..Self::default() }
    }

    pub fn digest(&self) -> Option<Digest> {
        self.state.as_ref()?.digest()
    }

    /// Whether it is still as `last` was applied.
    pub fn is_as_applied(&self, last: Option<&Resource>) -> bool {
        let applied = last.map(Resource::state).or(self.recorded.map(State::Content));
        applied.is_some() && self.as_last.as_ref().or(self.state.as_ref()) == applied.as_ref()
    }
}

#[derive(Default)]
pub struct Observed {
    pub found: BTreeMap<Address, Found>,
    pub boards: BTreeMap<String, Board>,
    /// Read only if there are boards.
    pub dispatcher: Dispatcher,
}

/// Where each resource belongs.
#[derive(Clone)]
pub struct Layout {
    pub root: PathBuf,
    pub volumes: BTreeMap<String, PathBuf>,
}

impl Layout {
    pub fn new(root: &Path, desired: &Resources) -> Self {
        let volumes =
            resource::volumes(desired).map(|(name, path)| (name.to_owned(), path.clone()));
        Self { root: root.to_owned(), volumes: volumes.collect() }
    }

    pub fn home(&self, address: &Address) -> PathBuf {
        crate::hermes::home::profile_dir(&self.root, address.owner())
    }

    /// The directory that a skill's `dir` starts at.
    pub fn skills(&self, address: &Address) -> PathBuf {
        match self.volumes.get(address.container()).filter(|_| address.kind == Kind::Volume) {
            Some(volume) => volume.clone(),
            None => crate::hermes::home::skills_dir(&self.home(address)),
        }
    }
}

pub struct Observer<'a> {
    layout: &'a Layout,
    desired: &'a Desired,
    last: &'a Ledger,
    stats: &'a StatCache,
    profiles: BTreeMap<Profile, ProfileView>,
}

impl<'a> Observer<'a> {
    pub fn new(
        layout: &'a Layout,
        desired: &'a Desired,
        last: &'a Ledger,
        stats: &'a StatCache,
    ) -> Self {
        let addresses = desired.resources.keys().chain(last.resources.keys());
        let owners: BTreeSet<_> = addresses.map(Address::owner).chain([None]).collect();
        let view =
            |name: Option<&str>| (name.map(str::to_owned), ProfileView::new(&layout.root, name));
        Self { layout, desired, last, stats, profiles: owners.into_iter().map(view).collect() }
    }

    /// Keeps what was already read of the top level's files.
    pub fn reusing(mut self, top_level: ProfileView) -> Self {
        self.profiles.insert(None, top_level);
        self
    }

    fn view(&self, address: &Address) -> &ProfileView {
        &self.profiles[&address.profile]
    }

    /// Refuses to limit a run to a profile that it knows nothing of.
    pub fn check_profile(&self, profile: &Option<Profile>) -> Result<()> {
        let Some(Some(name)) = profile.as_ref().filter(|it| !self.profiles.contains_key(it)) else {
            return Ok(());
        };
        let known: Vec<_> =
            self.profiles.keys().map(|it| it.as_deref().unwrap_or(DEFAULT_PROFILE)).collect();
        Err(Error::new(format!("the manifest declares no profile `{name}`"))
            .help(format!("add `[profiles.{name}]`, or choose one of {}", known.join(", "))))
    }

    /// Observes what is desired or was applied, and what the policy wants found besides.
    pub fn observe(&self, is_wanted: impl Fn(&Address) -> bool) -> Result<Observed> {
        let (desired, last) = (&self.desired.resources, &self.last.resources);
        let leaving = last.keys().filter(|address| !desired.contains_key(address));
        let subjects = desired.keys().chain(leaving).filter(|address| is_wanted(address));
        let subjects: Vec<_> =
            subjects.map(|address| Subject::new(address, desired, last)).collect();

        let boards = boards::read(self.layout, &subjects)?;
        let look = |subject: &Subject| Ok((subject.address.clone(), self.look(*subject, &boards)?));
        let mut found = subjects.par_iter().map(look).collect::<Result<BTreeMap<_, _>>>()?;
        note_successions(&subjects, &mut found);
        strays::add(self, &mut found)?;
        found.retain(|address, _| is_wanted(address));
        let dispatcher = match boards.is_empty() {
            true => Dispatcher::default(),
            false => Dispatcher::read(&self.layout.root, boards.keys())?,
        };
        Ok(Observed { found, boards, dispatcher })
    }

    fn look(&self, subject: Subject, boards: &BTreeMap<String, Board>) -> Result<Found> {
        let Some(resource) = subject.either() else {
            return Ok(Found::default());
        };
        let (address, view) = (subject.address, self.view(subject.address));
        match resource {
            Resource::Profile { description } => files::profile(self, address, description),
            Resource::Volume { path } => files::volume(subject, path),
            Resource::Tap { path } => settings::tap(view, address, path),
            Resource::Marker(_) => files::marker(view),
            Resource::Skill(skill) => skills::look(self, subject, skill),
            Resource::Plugin(_) | Resource::Switch { .. } => plugins::look(self, subject),
            Resource::File { .. } => files::file(view, subject),
            Resource::Bundle(_) => files::bundle(self, subject),
            Resource::Env { .. } => settings::variable(view, address, &self.last.salt),
            Resource::Setting { path, .. } => settings::setting(self, subject, path),
            Resource::Member => settings::member(view, subject),
            Resource::Cron(job) => settings::job(view, subject, job),
            Resource::Board(fields) => boards::board(self.layout, address, fields),
            Resource::Task { .. } => Ok(boards::task(subject, boards, self.last)),
        }
    }
}

/// Deletions come last, so nothing can be put inside or around what leaves in the same apply.
fn note_successions(subjects: &[Subject], found: &mut BTreeMap<Address, Found>) {
    let leaving = subjects.iter().filter(|it| it.desired.is_none()).filter_map(|subject| {
        let left = found.get(subject.address).filter(|it| it.is_as_applied(subject.last))?;
        Some((left.path.clone()?, subject.address))
    });
    let leaving: BTreeMap<PathBuf, _> = leaving.collect();
    for subject in subjects.iter().filter(|it| it.desired.is_some() && !leaving.is_empty()) {
        let Some(Found { path: Some(path), blocked, .. }) = found.get_mut(subject.address) else {
            continue;
        };
        let around = path.ancestors().skip(1).find_map(|dir| leaving.get(dir));
        let next = leaving.range::<Path, _>((Excluded(&**path), Unbounded)).next();
        let inside = next.filter(|(other, _)| other.starts_with(&path)).map(|(_, it)| it);
        if let Some(leaver) = around.or(inside) {
            *blocked =
                Some(format!("its place is free once {leaver} is deleted; then apply again"));
        }
    }
}
