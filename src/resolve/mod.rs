//! From a manifest and its lock to the desired state.

pub mod builtin;
pub mod content;
pub mod gate;
mod packages;
mod pins;
mod values;

use std::path::{Path, PathBuf};

pub use packages::facts;
pub use pins::{Pinning, PinningMode, named, want};
pub use values::secrets;

use crate::base::error::Result;
use crate::manifest::{Manifest, Owner, PackageKind};
use crate::repo::lockfile::Lockfile;
use crate::repo::vendor::Vendor;
use crate::resolve::content::Content;
use crate::resource::{Address, Desired, Resources};
use crate::source::Fetcher;

pub struct Resolved {
    /// Without the secrets, which only planning needs: see [`secrets`].
    pub desired: Desired,
    pub content: Content,
    pub lock: LockUpdate,
    /// Under [`PinningMode::Report`], the packages that the lock does not cover.
    pub unpinned: Vec<Unpinned>,
}

/// The lock as the manifest needs it.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct LockUpdate {
    pub path: PathBuf,
    pub lockfile: Lockfile,
    /// How it differs from the file, a line each.
    pub changes: Vec<String>,
}

impl LockUpdate {
    /// For `--locked`.
    pub fn check_current(&self) -> Result<()> {
        pins::refuse_changes(&self.changes)
    }

    pub fn save(&self) -> Result<()> {
        if self.changes.is_empty() { Ok(()) } else { self.lockfile.write(&self.path) }
    }
}

pub struct Unpinned {
    kind: PackageKind,
    owner: Owner,
    name: String,
}

impl Unpinned {
    /// What is known of it: the resources that it was last applied as.
    pub fn applied<'a>(&self, last: &'a Resources) -> impl Iterator<Item = &'a Address> {
        let address = |name: &str| self.owner.address(self.kind, name);
        let is_its = move |at: &Address, collection: Option<&String>| match self.kind {
            PackageKind::Collection => {
                collection == Some(&self.name) && *at == address(at.member())
            }
            _ => *at == address(&self.name),
        };
        last.iter()
            .filter_map(move |(at, r)| is_its(at, r.origin()?.collection.as_ref()).then_some(at))
    }
}

pub fn fetcher(manifest: &Manifest, cache_dir: &Path, offline: bool) -> Fetcher {
    Fetcher::new(cache_dir, offline, &manifest.registries, &manifest.taps())
}

/// Writes nothing but the cache.
pub fn resolve(manifest: &Manifest, lock: Lockfile, pinning: &Pinning) -> Result<Resolved> {
    let fetcher = fetcher(manifest, pinning.cache_dir, pinning.offline);
    let mut content =
        Content::new(fetcher, pinning.cache_dir, Some(Vendor::beside(&manifest.path)));
    gate::check_allowed(manifest)?;
    let pins = pins::update(manifest, lock, &pinning.mode, &mut content)?;
    let mut desired = Desired { unmanaged: manifest.policy.unmanaged, ..Desired::default() };
    let unpinned = packages::declare(manifest, &pins, &mut desired.resources, &mut content)?;
    if pinning.gated {
        gate::check_verdicts(manifest, &pins, &content)?;
    }
    values::declare(manifest, &mut desired.resources, &mut content)?;
    Ok(Resolved { desired, content, lock: pins.into_update(&manifest.path), unpinned })
}
