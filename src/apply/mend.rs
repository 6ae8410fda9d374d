//! Stores again the applied trees whose stored copies are damaged or gone, so that rollback works.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tracing::debug;

use crate::base::error::Result;
use crate::fs;
use crate::model::Address;
use crate::state::StateDir;
use crate::survey::Survey;
use crate::tree::{Digest, Tree, disk};

/// The check of one home's or volume's store. It hashes every applied tree, so the cache remembers
/// the status of packs that passed, and the check is skipped while that stays the same.
pub struct StoreCheck<'a> {
    state_dir: &'a StateDir,
    memo: PathBuf,
}

impl<'a> StoreCheck<'a> {
    pub fn new(state_dir: &'a StateDir, cache_dir: &Path) -> Self {
        let name = Digest::of_bytes(state_dir.root.as_os_str().as_encoded_bytes()).short();
        Self { state_dir, memo: cache_dir.join("packs").join(name) }
    }

    /// Returns whether the store now has every applied tree. It fetches nothing, and the caller
    /// holds the lock.
    pub fn mend(&self, survey: &Survey) -> Result<bool> {
        let store = self.state_dir.store();
        if self.is_remembered(store.status()?) {
            return Ok(true);
        }
        let mut applied = HashMap::new();
        for (address, resource) in &survey.last.resources {
            if self.state_dir.holds(address) {
                applied.extend(resource.digest().map(|digest| (digest, address)));
            }
        }
        let pack = store.writer(self.state_dir.state_style());
        let mend_one = |(digest, address): (&Digest, &&Address)| {
            if store.has_intact(digest)? {
                return Ok(true);
            }
            let Some(tree) = other_copy(address, digest, survey)? else { return Ok(false) };
            debug!("{address}: storing {digest} again");
            pack.add(*digest, &tree).map(|()| true)
        };
        let are_stored: Vec<bool> = applied.par_iter().map(mend_one).collect::<Result<_>>()?;
        fs::flush(&pack.finish()?)?;
        Ok(!are_stored.contains(&false))
    }

    fn is_remembered(&self, status: Digest) -> bool {
        std::fs::read(&self.memo).is_ok_and(|bytes| bytes == status.0)
    }

    /// Takes the packs as they are now for sound. A failure only costs the next run time.
    pub fn remember(&self) {
        if let Ok(status) = self.state_dir.store().status()
            && !self.is_remembered(status)
        {
            let _ = std::fs::create_dir_all(fs::parent(&self.memo));
            let _ = std::fs::write(&self.memo, status.0);
        }
    }

    /// Makes the next check read everything, since a failing disk changes no file's status.
    pub fn forget(&self) {
        let _ = std::fs::remove_file(&self.memo);
    }
}

fn other_copy(address: &Address, digest: &Digest, survey: &Survey) -> Result<Option<Tree>> {
    if let Some(observed) = survey.observed.get(address)
        && let Some(path) = observed.path()
        && observed.digest() == Some(*digest)
        && !observed.is_link
    {
        let installed = disk::read(path, &observed.kept)?;
        if installed.digest() == *digest {
            return Ok(Some(installed));
        }
    }
    survey.content.cached(digest)
}
