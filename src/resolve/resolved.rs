//! Pins the sources, reads what is local, and passes the gate.

use std::path::Path;

use super::content::Content;
use super::lock_update::LockUpdate;
use super::packages::{self, Unpinned};
use super::pins::{self, PinningMode};
use super::{enforce, gate, values};
use crate::base::environment::Environment;
use crate::base::error::Result;
use crate::kinds;
use crate::manifest::{Manifest, Policy};
use crate::repo::lockfile::Lockfile;
use crate::repo::vendor::Vendor;
use crate::resource::{Desired, Package};
use crate::source::{AgeLimit, Fetcher};

pub struct Pinning<'a> {
    pub mode: PinningMode,
    pub gate: Gate,
    pub cache_dir: &'a Path,
    pub offline: bool,
    pub environment: &'a Environment,
}

/// Whether a skill that the scan refuses is an error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gate {
    Enforce,
    /// For commands that install and pin nothing, and exist to look at what would be refused.
    Skip,
}

pub struct Resolved {
    /// Without the secrets, which only planning needs: see [`super::secrets::read`].
    pub desired: Desired,
    pub content: Content,
    pub lock: LockUpdate,
    /// Under [`PinningMode::Report`], the packages that the lock does not cover.
    pub unpinned: Vec<Unpinned>,
}

pub fn fetcher(manifest: &Manifest, cache_dir: &Path, offline: bool) -> Fetcher {
    Fetcher::new(
        cache_dir,
        offline,
        &manifest.registries,
        &kinds::declared_taps(&manifest.declared),
    )
}

/// The same fetcher, for moving the pins of these packages under `policy.min_age`.
pub fn upgrading<'a>(
    fetcher: &Fetcher,
    policy: &Policy,
    packages: impl Iterator<Item = &'a Package>,
    lock: &Lockfile,
) -> Fetcher {
    let Some(min_age) = policy.min_age else { return fetcher.clone() };
    let pinned = packages
        .filter_map(|package| Some((package.remote()?.clone(), lock.pin_of(package)?.revision())));
    fetcher.with_age_limit(AgeLimit {
        newest: jiff::Timestamp::now().as_second().saturating_sub(min_age),
        pinned: pinned.collect(),
    })
}

/// It can get at the manifest's sources, and has yet to learn which trees those hold.
pub fn blank_content(
    manifest: &Manifest,
    cache_dir: &Path,
    offline: bool,
    environment: &Environment,
) -> Content {
    let mut content = Content::new(fetcher(manifest, cache_dir, offline), cache_dir);
    content.add_pinned_copies(Vendor::beside(&manifest.path), environment);
    content
}

/// Writes nothing but the cache.
pub fn resolve(manifest: &Manifest, lock: Lockfile, pinning: &Pinning) -> Result<Resolved> {
    let mut content =
        blank_content(manifest, pinning.cache_dir, pinning.offline, pinning.environment);
    gate::check_allowed(manifest)?;
    if pinning.gate == Gate::Enforce {
        enforce::check_sources(manifest)?;
    }
    if let PinningMode::Upgrade(_) = pinning.mode {
        content.fetcher =
            upgrading(&content.fetcher, &manifest.policy, manifest.all_packages(), &lock).into();
    }
    let pins = pins::update(manifest, lock, &pinning.mode, &mut content)?;
    let mut desired = Desired {
        unmanaged: manifest.policy.unmanaged,
        config_version: manifest.config_version,
        deny: manifest.enforce.deny.clone(),
        ..Desired::default()
    };
    // A patch makes no other skill of a denied one.
    for tree in pins.iter().flat_map(|(_, pin)| &pin.trees) {
        if desired.deny.digests.contains(&tree.unpatched()) {
            desired.deny.digests.insert(tree.digest);
        }
    }
    let unpinned = packages::declare(manifest, &pins, &mut desired.resources, &mut content)?;
    values::declare(manifest, &mut desired.resources, &mut content)?;
    if pinning.gate == Gate::Enforce {
        gate::check_verdicts(manifest, &pins, &desired, &content)?;
        enforce::check_required(manifest, &desired)?;
        // A drift check has no content to read licences from.
        if !(matches!(pinning.mode, PinningMode::Report) && pinning.offline) {
            enforce::check_licenses(manifest, &desired, &content)?;
        }
    }
    Ok(Resolved { desired, content, lock: pins.into_update(&manifest.path), unpinned })
}
