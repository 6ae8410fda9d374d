//! A home's shared files, each parsed once and only if something needs it.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::base::error::{Error, Result};
use crate::hermes::dotenv::DotEnv;
use crate::hermes::home;
use crate::hermes::shared_file::SharedFile;
use crate::secret::Known;

type Cell = OnceLock<Result<Arc<dyn Any + Send + Sync>>>;

#[derive(Default)]
pub struct FileCache(Mutex<HashMap<(TypeId, PathBuf), Arc<Cell>>>);

impl FileCache {
    pub fn read<F: SharedFile>(&self, path: PathBuf) -> Result<Arc<F>> {
        self.remember(path, |path| F::read(path))
    }

    /// What `load` made of `path` when a `T` was first asked for there. `load` must not use rayon:
    /// a thread that waits for its work could pick up a task that asks for the same cell.
    pub fn remember<T: Any + Send + Sync>(
        &self,
        path: PathBuf,
        load: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<Arc<T>> {
        let key = (TypeId::of::<T>(), path);
        let cell = {
            let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            match cells.get(&key) {
                Some(cell) => Arc::clone(cell),
                None => Arc::clone(cells.entry(key.clone()).or_default()),
            }
        };
        let (_, path) = &key;
        let loaded = cell.get_or_init(|| Ok(Arc::new(load(path)?))).clone()?;
        loaded.downcast().map_err(|_| Error::new("a file was read as two formats"))
    }

    /// The value of one entry of a profile's `.env`, if that can be read.
    pub fn variable(&self, profile_dir: &Path, name: &str) -> Option<String> {
        let env = self.read::<DotEnv>(home::env_path(profile_dir)).ok()?;
        env.get(name).map(|variable| variable.value)
    }

    /// As [`DotEnv::read_if_usable`].
    pub fn usable_env(&self, profile_dir: &Path) -> Result<Arc<Option<DotEnv>>> {
        self.remember(profile_dir.to_owned(), DotEnv::read_if_usable)
    }

    /// The secrets in the `.env` of every profile, since a key gets pasted from one into another.
    pub fn secrets_in_home(&self, root: &Path) -> Result<Known> {
        let mut known = Known::default();
        for dir in home::all_dirs(root)? {
            if let Some(env) = &*self.usable_env(&dir)? {
                env.add_secrets_to(&mut known);
            }
        }
        Ok(known)
    }
}
