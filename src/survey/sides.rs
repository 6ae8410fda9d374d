//! Takes a survey. Each side is made once, and is not changed afterwards.

use std::path::Path;
use std::sync::Arc;

use super::goal::Goal;
use super::observe::{OnUnreadable, observe};
use super::record::{Record, combined_ledger};
use super::{advice, denied, merges, other_manifest, unread};
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::warning::Warning;
use crate::hermes::{home, hub};
use crate::kinds;
use crate::model::{Address, Profile, Request};
use crate::plan::{self, Plan};
use crate::resolve::content::Content;
use crate::resource::{Context, Desired, FileCache, Layout, Ledger, Observed, Secrets};
use crate::secret::{Known, Sealer};
use crate::state::StateDir;
use crate::tree::stat_cache::StatCache;

/// Where to look, and how.
#[derive(Clone, Copy)]
pub struct SurveyOptions<'a> {
    pub root: &'a Path,
    /// What earlier runs saw. Without it, every file is read.
    pub stats: Option<&'a StatCache>,
    pub environment: &'a Environment,
    pub on_unreadable: OnUnreadable,
}

pub struct Survey {
    pub layout: Layout,
    pub home: Record,
    pub volumes: Vec<Record>,
    /// The goal's, sealed with this home's salt.
    pub desired: Desired,
    pub last: Ledger,
    pub observed: Observed,
    /// The goal's, and what the home and its volumes hold.
    pub content: Content,
    pub warnings: Vec<Warning>,
    /// The goal comes from another manifest than the one that manages the home.
    pub has_other_manifest: bool,
    /// Under [`OnUnreadable::Skip`], why some resources were not observed.
    pub unreadable: Vec<Error>,
    files: FileCache,
    known: Known,
}

impl Survey {
    /// Writes nothing but the cache.
    pub fn take(goal: &Goal, options: SurveyOptions) -> Result<Self> {
        let layout = Layout::new(options.root, &goal.desired.resources, options.environment);
        let files = FileCache::default();
        let state_dir = StateDir::home(options.root)?;
        // The state, the status cache and Hermes's lock each grow with the number of skills.
        let (home, ()) = rayon::join(
            || Record::read(state_dir, &layout),
            || {
                read_hub_lock_ahead(goal, options.root, &files);
                options.stats.inspect(|stats| stats.load());
            },
        );
        let home = home?;
        let mut volumes = Vec::new();
        for state_dir in StateDir::volumes(&goal.desired.resources)? {
            volumes.push(Record::read(state_dir, &layout)?);
        }
        let mut last = combined_ledger(&home, &volumes, &layout)?;
        let mut denied = denied::addresses(&goal.desired.deny, &layout)?;
        denied.retain(|address| !last.resources.contains_key(address));
        claim_discarded(goal.desired.discard.iter().chain(&denied), &mut last, &layout, &files);
        let known = known_secrets(goal, options.root, &files)?;
        let mut desired = desired_side(goal, &last, &known);
        desired.discard.extend(denied.iter().cloned());
        check_profile(&goal.request, &desired, &last)?;

        let records = || [&home].into_iter().chain(&volumes);
        let mut trees = goal.content.clone();
        trees.stores = records().map(|record| Arc::new(record.state_dir.store())).collect();
        let context = Context {
            layout: &layout,
            desired: &desired,
            last: &last,
            files: &files,
            known: &known,
            stats: options.stats,
            trees: &trees,
        };
        let (mut observed, unreadable) = observe(context, &goal.request, options.on_unreadable)?;
        for address in &denied {
            if observed.get(address).is_some_and(|observation| observation.state.is_none()) {
                observed.remove(address);
            }
        }
        let not_compared = unread::accept_the_rest(&desired, &last, &mut observed);
        let mut content = trees.clone();
        merges::prepare(&mut observed, &mut content, context, &goal.merges)?;

        let mut warnings = goal.warnings.clone();
        let other_manifest =
            other_manifest::warning(goal, home.latest.manifest.as_deref(), &desired, &last);
        let has_other_manifest = other_manifest.is_some();
        warnings
            .extend(other_manifest.or_else(|| other_manifest::mild_warning(goal, &home.latest)));
        warnings.extend(other_manifest::host_warning(goal, &home.latest));
        warnings.extend(not_compared);
        warnings.extend(records().filter_map(Record::warning));
        warnings.extend(advice::warnings(context, &observed, &content));
        if let Some(stats) = options.stats {
            stats.save();
        }
        Ok(Self {
            layout,
            home,
            volumes,
            desired,
            last,
            observed,
            content,
            warnings,
            has_other_manifest,
            unreadable,
            files,
            known,
        })
    }

    pub fn plan(&self, request: &Request) -> Result<Plan<'_>> {
        plan::plan(&self.desired, &self.last, &self.observed, request)
    }

    /// What the kinds are given. The files in it are as the survey read them.
    pub fn context(&self) -> Context<'_> {
        let Self { layout, desired, last, files, known, .. } = self;
        Context { layout, desired, last, files, known, stats: None, trees: &self.content }
    }

    /// The home's, and then the volumes'.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        [&self.home].into_iter().chain(&self.volumes)
    }

    /// The state of the home or volume that holds the resource's files.
    pub fn state_dir_of(&self, address: &Address) -> &StateDir {
        let volume = self.volumes.iter().find(|record| record.state_dir.holds(address));
        &volume.unwrap_or(&self.home).state_dir
    }

    /// The values to mask in diffs: the home's secrets, and every variable that is managed.
    pub fn values_to_mask(&self) -> Result<Known> {
        let mut known = self.files.secrets_in_home(&self.layout.root)?;
        for (address, resource) in self.desired.resources.iter().chain(&self.last.resources) {
            if resource.info().secrets != Secrets::Whole {
                continue;
            }
            if let Some(plain) = self.desired.secrets.get(address) {
                known.add(&address.name, plain.expose().as_str().unwrap_or_default());
            }
            if let Some(value) = self.files.variable(&self.layout.home(address), &address.name) {
                known.add(&address.name, &value);
            }
        }
        Ok(known)
    }
}

/// Has the ledger list what is to be discarded as claimed, so that it is removed with a copy.
fn claim_discarded<'a>(
    addresses: impl Iterator<Item = &'a Address>,
    last: &mut Ledger,
    layout: &Layout,
    files: &FileCache,
) {
    for address in addresses {
        if last.resources.contains_key(address) {
            continue;
        }
        let home = layout.home(address);
        let mut handlers = kinds::handlers_for(address.kind);
        if let Some(stand_in) = handlers.find_map(|handler| handler.stand_in(address, &home, files))
        {
            last.resources.insert(address.clone(), stand_in);
            last.claimed.insert(address.clone());
        }
    }
}

/// A failure waits in the cache for whatever needs the lock.
fn read_hub_lock_ahead(goal: &Goal, root: &Path, files: &FileCache) {
    if goal.desired.resources.values().any(|resource| resource.dir().is_some()) {
        let _ = files.read::<hub::Entries>(hub::path(&home::skills_dir(root)));
    }
}

/// The secrets in the home's `.env` files, and those that the goal is about to put there.
fn known_secrets(goal: &Goal, root: &Path, files: &FileCache) -> Result<Known> {
    let mut known = files.secrets_in_home(root)?;
    for (address, plain) in goal
        .desired
        .secrets
        .iter()
        .filter(|(address, _)| !goal.desired.unread.contains_key(address))
    {
        let resource = goal.desired.resources.get(address);
        if resource.is_some_and(|resource| resource.info().secrets == Secrets::Whole) {
            known.add_if_secret(&address.name, plain.expose().as_str().unwrap_or_default());
        }
    }
    Ok(known)
}

/// A package that is not pinned counts as it was last applied: the stale lock is the drift.
fn desired_side(goal: &Goal, last: &Ledger, known: &Known) -> Desired {
    let mut desired = goal.desired.sealed(&Sealer::new(&last.salt, known));
    unread::assume_as_applied(&mut desired, last);
    for (address, resource) in goal.unpinned.iter().flat_map(|one| one.applied(&last.resources)) {
        desired.resources.insert(address.clone(), resource.clone());
    }
    desired.drop_denied();
    desired
}

/// Refuses to limit a run to a profile that it knows nothing of.
fn check_profile(request: &Request, desired: &Desired, last: &Ledger) -> Result<()> {
    let Some(Profile::Named(name)) = &request.profile else { return Ok(()) };
    let addresses = desired.resources.keys().chain(last.resources.keys());
    let known: std::collections::BTreeSet<_> = addresses.filter_map(Address::owner).collect();
    if known.contains(name.as_str()) {
        return Ok(());
    }
    let known: String = known.iter().map(|name| format!(", {name}")).collect();
    Err(Error::new(format!("the manifest declares no profile `{name}`"))
        .help(format!("add `[profiles.{name}]`, or choose one of {}{known}", Profile::Default)))
}
