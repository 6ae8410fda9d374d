//! The patch files that a manifest lists for a package.

use std::path::PathBuf;
use std::sync::Arc;

use crate::base::error::{Error, IoContext, Result};
use crate::resource::Package;
use crate::tree::{Digest, Tree, patch};

/// The patch files of one package, and the start of their paths that means this tree.
#[derive(Clone, Default)]
pub struct Patches {
    files: Arc<[(PathBuf, Vec<u8>)]>,
    prefix: String,
}

impl Patches {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let read = |path: &PathBuf| Ok((path.clone(), crate::fs::read(path).cannot("read", path)?));
        Ok(Self { files: paths.iter().map(read).collect::<Result<_>>()?, prefix: String::new() })
    }

    /// Patches whose text is not that of the files at their paths.
    pub fn of_texts(files: Vec<(PathBuf, Vec<u8>)>) -> Self {
        Self { files: files.into(), prefix: String::new() }
    }

    /// The patches of what `package` installs under `key`.
    pub fn for_member(&self, package: &Package, key: &str) -> Self {
        Self { files: self.files.clone(), prefix: package.patch_prefix(key) }
    }

    /// The same, whatever line endings a checkout gave the files.
    pub fn digests(&self) -> Vec<Digest> {
        self.files.iter().map(|(_, bytes)| Digest::of_bytes(&patch::as_written(bytes))).collect()
    }

    /// Refuses a patch to a skill that the collection does not have, which would do nothing.
    pub fn check_members(&self, has: impl Fn(&str) -> bool) -> Result<()> {
        for (file, bytes) in self.files.iter() {
            let paths = patch::paths(bytes).map_err(|error| error.about(file.display()))?;
            if let Some(path) =
                paths.iter().find(|path| !has(path.split('/').next().unwrap_or(path)))
            {
                return Err(Error::new(format!("`{path}` is in none of the collection's skills"))
                    .about(file.display())
                    .help(
                        "start each path with its skill's name; if that skill is gone, take the \
                           patch out of `patches`",
                    ));
            }
        }
        Ok(())
    }

    pub fn apply(&self, tree: Tree) -> Result<Tree> {
        self.files.iter().try_fold(tree, |tree, (file, bytes)| {
            patch::apply(&tree, bytes, &self.prefix).map_err(|error| error.about(file.display()))
        })
    }
}
