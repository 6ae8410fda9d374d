//! Pins the sources, reads what is local, and passes the gate.

use std::path::Path;

use super::content::Content;
use super::lock_update::LockUpdate;
use super::packages::{self, Unpinned};
use super::pins::{self, PinningMode};
use super::{gate, values};
use crate::base::environment::Environment;
use crate::base::error::Result;
use crate::kinds;
use crate::manifest::Manifest;
use crate::repo::lockfile::Lockfile;
use crate::repo::vendor::Vendor;
use crate::resource::Desired;
use crate::source::Fetcher;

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
    let pins = pins::update(manifest, lock, &pinning.mode, &mut content)?;
    let mut desired = Desired {
        unmanaged: manifest.policy.unmanaged,
        config_version: manifest.config_version,
        ..Desired::default()
    };
    let unpinned = packages::declare(manifest, &pins, &mut desired.resources, &mut content)?;
    if pinning.gate == Gate::Enforce {
        gate::check_verdicts(manifest, &pins, &content)?;
    }
    values::declare(manifest, &mut desired.resources, &mut content)?;
    Ok(Resolved { desired, content, lock: pins.into_update(&manifest.path), unpinned })
}
