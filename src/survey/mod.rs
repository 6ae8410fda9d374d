//! Gathers the three sides that the planner compares: what is desired, was applied, and is there.

mod ledger;
mod merges;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use ledger::Record;

use crate::base::error::Result;
use crate::observe::{self, Layout, Observed, Observer, ProfileView};
use crate::plan::{self, Plan, Request};
use crate::resolve::content::Content;
use crate::resolve::{LockUpdate, Resolved, Unpinned};
use crate::resource::{Address, Desired, Profile};
use crate::state::{Ledger, Site};
use crate::tree::Digest;
use crate::tree::stat_cache::StatCache;

/// What a run converges on: a manifest, an old generation or a saved plan.
pub struct Goal {
    pub desired: Desired,
    pub content: Content,
    pub manifest: Option<PathBuf>,
    pub lock: Option<LockUpdate>,
    /// How the history describes the run.
    pub cause: String,
    /// What to type to run it again.
    pub command: String,
    /// The one profile that the run is about.
    pub profile: Option<Profile>,
    pub request: Request,
    /// What the run leaves alone, whatever state it is in.
    pub frozen: BTreeSet<Address>,
    pub unpinned: Vec<Unpinned>,
    pub warnings: Vec<String>,
}

impl Goal {
    pub fn new(desired: Desired, content: Content, cause: &str) -> Self {
        Self {
            desired,
            content,
            manifest: None,
            lock: None,
            cause: cause.to_owned(),
            command: "apply".to_owned(),
            profile: None,
            request: Request::default(),
            frozen: BTreeSet::new(),
            unpinned: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn of_manifest(path: &Path, resolved: Resolved) -> Self {
        let Resolved { desired, content, lock, unpinned } = resolved;
        let goal = Self::new(desired, content, "apply");
        Self { manifest: Some(path.to_owned()), lock: Some(lock), unpinned, ..goal }
    }

    pub fn includes(&self, address: &Address) -> bool {
        self.profile.as_ref().is_none_or(|profile| address.owner() == profile.as_deref())
            && !self.frozen.contains(address)
    }

    pub fn save_lock(&self) -> Result<()> {
        self.lock.as_ref().map_or(Ok(()), LockUpdate::save)
    }

    /// How the lock would change, a line each.
    pub fn lock_changes(&self) -> &[String] {
        self.lock.as_ref().map_or(&[], |lock| &lock.changes)
    }
}

/// Where to look, and how far to trust what earlier runs saw.
#[derive(Clone, Copy)]
pub struct Vantage<'a> {
    pub root: &'a Path,
    /// Without one, every file is read.
    pub cache_dir: Option<&'a Path>,
}

impl Vantage<'_> {
    fn stats(self) -> StatCache {
        self.cache_dir.map_or_else(StatCache::default, |cache| {
            let home = Digest::of_bytes(self.root.as_os_str().as_encoded_bytes());
            StatCache::load(cache.join("status").join(home.short()))
        })
    }
}

pub struct Survey {
    pub layout: Layout,
    pub home: Record,
    pub volumes: Vec<Record>,
    pub last: Ledger,
    pub observed: Observed,
    pub warnings: Vec<String>,
}

impl Survey {
    /// Writes nothing but the cache. The goal learns the home's salt, and what content it holds.
    pub fn take(goal: &mut Goal, vantage: Vantage) -> Result<Self> {
        let layout = Layout::new(vantage.root, &goal.desired.resources);
        let site = Site::home(vantage.root)?;
        // The state, the status cache and Hermes's lock each grow with the number of skills.
        let (home, (stats, top_level)) = rayon::join(
            || Record::read(site, &layout),
            || (vantage.stats(), ProfileView::with_hub_read(vantage.root)),
        );
        let home = home?;
        let volumes = Site::volumes(&goal.desired.resources)?.into_iter();
        let volumes =
            volumes.map(|site| Record::read(site, &layout)).collect::<Result<Vec<_>>>()?;
        let records = || [&home].into_iter().chain(&volumes);
        let last = ledger::combined(&home, &volumes, &layout);
        goal.content.stores = records().map(|record| record.site.store()).collect();
        goal.desired.seal(&last.salt);
        for unpinned in &goal.unpinned {
            let applied = unpinned.applied(&last.resources);
            goal.desired
                .resources
                .extend(applied.map(|at| (at.clone(), last.resources[at].clone())));
        }

        let observer = Observer::new(&layout, &goal.desired, &last, &stats).reusing(top_level);
        observer.check_profile(&goal.profile)?;
        let mut observed = observer.observe(|address| goal.includes(address))?;
        let mut warnings = goal.warnings.clone();
        warnings.extend(records().filter_map(Record::warning));
        warnings.extend(observe::warnings(&observer, &observed, &goal.content));
        drop(observer);
        stats.save();

        merges::prepare(&mut observed, goal, &last)?;
        Ok(Self { layout, home, volumes, last, observed, warnings })
    }

    pub fn plan<'a>(&'a self, goal: &'a Goal) -> Result<Plan<'a>> {
        plan::plan(&goal.desired, &self.last, &self.observed, &goal.request)
    }

    /// The home's, and then the volumes'.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        [&self.home].into_iter().chain(&self.volumes)
    }

    /// The record of the site that holds the resource's files.
    pub fn record_of(&self, address: &Address) -> &Record {
        self.volumes.iter().find(|record| record.site.holds(address)).unwrap_or(&self.home)
    }
}
