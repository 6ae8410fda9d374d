//! Gets the repositories of a manifest's remote includes, at their pins.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::content::Content;
use super::gate;
use super::include_pins::{is_called, new_pin};
use super::pins::{learn_upstream, want};
use super::resolved::upgrading;
use crate::base::environment::Environment;
use crate::base::error::{Error, IoContext, Result, collect_all};
use crate::fs::{self, FileStyle};
use crate::manifest::{Checkout, Checkouts, Policy};
use crate::repo::lockfile::{LockOnDemand, Lockfile, Pin};
use crate::repo::vendor::Vendor;
use crate::resource::{Package, PackageKind};
use crate::source::{Fetcher, Request};
use crate::tree::installed::{Expected, Installed};
use crate::tree::stat_cache::StatCache;
use crate::tree::{Digest, disk};

/// What one run has settled about its includes, so that each reading of the manifest agrees.
#[derive(Clone, Default)]
pub struct IncludePins {
    /// They take the place of the lock's.
    settled: Arc<Mutex<Vec<Pin>>>,
    /// The names whose pins are to move, or all if the list is empty.
    upgrades: Option<Vec<String>>,
    /// Stands in for a lock that cannot be read, as during a merge.
    lock: Option<Lockfile>,
}

impl IncludePins {
    pub fn upgrading(names: &[String]) -> Self {
        Self { upgrades: Some(names.to_vec()), ..Self::default() }
    }

    pub fn from_lock(lock: Lockfile) -> Self {
        Self { lock: Some(lock), ..Self::default() }
    }
}

pub struct CachedCheckouts<'a> {
    pub manifest: &'a Path,
    pub pins: &'a IncludePins,
    pub cache_dir: Result<PathBuf>,
    pub offline: bool,
    pub environment: &'a Environment,
    /// Asked for only if the manifest has a remote include.
    pub lock: &'a LockOnDemand,
}

impl Checkouts for CachedCheckouts<'_> {
    fn get(&self, include: &Package, policy: &Policy) -> Result<Checkout> {
        let remote = include.remote().ok_or_else(|| Error::new("it is not remote"))?;
        gate::check_source(policy, &include.spelling, remote)?;
        let cache_dir = self.cache_dir.clone()?;
        let mut content = Content::new(
            Fetcher::new(&cache_dir, self.offline, &Default::default(), &[]),
            &cache_dir,
        );
        content.add_pinned_copies(Vendor::beside(self.manifest), self.environment);

        let pin = self.pin(include, policy, &content)?;
        let tree = pin.trees.first().ok_or_else(|| Error::new("its pin has no tree"))?;
        let dir = fs::resolved(&cache_dir).join("includes").join(format!(
            "{}-{}",
            include.name,
            tree.digest.short()
        ));
        if !is_intact(&dir, tree.digest, &content, &cache_dir)? {
            learn_upstream(include, &pin, &mut content);
            copy_out(&content, tree.digest, &dir)?;
        }
        let is_trusted = gate::is_listed_as_trusted(policy, &include.spelling, remote);
        Ok(Checkout {
            revision: pin.revision(),
            digest: tree.digest,
            files: tree.facts().files,
            dir,
            is_trusted,
        })
    }
}

impl CachedCheckouts<'_> {
    fn pin(&self, include: &Package, policy: &Policy, content: &Content) -> Result<Pin> {
        let mut settled = self.pins.settled.lock().unwrap_or_else(PoisonError::into_inner);
        let declared = Pin::declared_by(include);
        if let Some(pin) = settled.iter().find(|pin| pin.selection() == declared.selection()) {
            return Ok(pin.clone());
        }
        let is_upgraded = self.pins.upgrades.as_ref().is_some_and(|names| {
            names.is_empty() || names.iter().any(|name| is_called(include, name))
        });
        let lock = match &self.pins.lock {
            Some(stand_in) => stand_in,
            None => self.lock.get()?,
        };
        if let Some(pin) = lock.pin_of(include).filter(|_| !is_upgraded) {
            return Ok(pin.clone());
        }
        let mut content = content.clone();
        content.fetcher = upgrading(&content.fetcher, policy, [include].into_iter(), lock).into();
        let pin = fetch_latest(include, &content)?;
        settled.push(pin.clone());
        Ok(pin)
    }
}

/// Anything may have happened to a copy in the cache. Its files' statuses usually tell.
fn is_intact(dir: &Path, digest: Digest, content: &Content, cache_dir: &Path) -> Result<bool> {
    let stats = StatCache::new(cache_dir, &format!("include-{}", digest.short()));
    let examined = stats.examine(dir, &Expected::default(), content);
    stats.save();
    // That digest leaves out what a `.gitignore` names.
    match examined {
        Ok(Installed { digest: found, kept }) if kept.is_empty() => Ok(found == Some(digest)),
        _ => Ok(disk::digest(dir, &[])? == Some(digest)),
    }
}

fn fetch_latest(include: &Package, content: &Content) -> Result<Pin> {
    let requests = Vec::from_iter(include.remote().map(|remote| Request {
        remote: remote.clone(),
        want: want(PackageKind::Include, |_| true),
        at: None,
    }));
    let pins = content.caching(|cache| {
        collect_all(content.fetcher.fetch(&requests, |_, fetched| {
            let digest = fetched.tree.digest();
            cache.add(digest, &fetched.tree)?;
            Ok(new_pin(include, fetched.revision, digest, fetched.tree.iter().len()))
        }))
    })?;
    pins.into_iter()
        .flatten()
        .next()
        .ok_or_else(|| Error::new("the source sent nothing").help("run again"))
}

/// The directory appears whole, since another run may be reading it.
fn copy_out(content: &Content, digest: Digest, dir: &Path) -> Result<()> {
    let (tree, parent) = (content.tree(digest)?, fs::parent(dir));
    let style = FileStyle::of_home(parent)?;
    fs::create_dirs(parent, style)?;
    let scratch = tempfile::tempdir_in(parent).cannot("write to", parent)?;
    let draft = scratch.path().join("new");
    disk::write(&draft, &tree, style)?;
    if !fs::rename_if_free(&draft, dir)? && disk::digest(dir, &[])? != Some(digest) {
        fs::rename(dir, &scratch.path().join("damaged"))?;
        fs::rename(&draft, dir)?;
    }
    Ok(())
}
