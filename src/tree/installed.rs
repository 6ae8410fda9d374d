//! Finds the digest of an installed skill or plugin, without its [kept](super::keep) files.
//!
//! Only its source knows whether a file that a rule names was shipped. The source's tree is read
//! only if something is named, and the digest of the rest is not the source's.

use std::path::Path;

use super::keep::{Keep, Shipped, Split};
use super::store::Store;
use super::{Digest, Tree, disk};
use crate::base::error::{IoContext, Result, if_present};
use crate::fs;

/// Gives a tree by its digest, if that takes no fetch.
pub trait Trees: Sync {
    fn cached(&self, digest: &Digest) -> Result<Option<Tree>>;
}

impl Trees for Store {
    fn cached(&self, digest: &Digest) -> Result<Option<Tree>> {
        self.get(digest)
    }
}

/// What a directory is expected to hold.
#[derive(Default)]
pub struct Expected {
    pub keep: Keep,
    /// The versions that it may be, the likeliest first.
    pub digests: Vec<Digest>,
    /// The most files that any of them has.
    pub files: usize,
}

#[derive(Default)]
pub struct Installed {
    /// `None` if nothing is there but empty directories and kept files.
    pub digest: Option<Digest>,
    /// The paths that the digest leaves out.
    pub kept: Vec<String>,
}

/// An [`Installed`], and how it was arrived at.
pub struct Examined {
    pub split: Split,
    pub digest: Option<Digest>,
    /// Whether the result depends on [`Expected::digests`].
    pub depends_on_source: bool,
    /// No source's tree was at hand, and with one the result may differ.
    pub is_guess: bool,
}

impl From<Examined> for Installed {
    fn from(examined: Examined) -> Self {
        Self { digest: examined.digest, kept: examined.split.kept }
    }
}

pub fn examine(root: &Path, expected: &Expected, trees: &dyn Trees) -> Result<Examined> {
    let digested = |split: Split, depends_on_source| -> Result<Examined> {
        let digest = disk::digest_entries(root, &split.entries)?;
        Ok(Examined { split, digest, depends_on_source, is_guess: false })
    };
    let split = expected.keep.split(root, &Shipped::default())?;
    if split.kept.is_empty() {
        return digested(split, false);
    }
    let if_none_is_shipped = digested(split, true)?;

    let mut edited = None;
    let mut lacks_a_tree = false;
    for digest in &expected.digests {
        if if_none_is_shipped.digest == Some(*digest) {
            return Ok(if_none_is_shipped);
        }
        let Some(tree) = trees.cached(digest)? else {
            lacks_a_tree = true;
            continue;
        };
        let mut shipped = Shipped::default();
        shipped.add(&tree);
        let examined = digested(expected.keep.split(root, &shipped)?, true)?;
        if examined.digest == Some(*digest) {
            return Ok(examined);
        }
        edited = edited.or(Some(examined));
    }

    // Without the tree, a copy can still be recognised if all that the rules name was shipped.
    let (kept, named): (Vec<_>, Vec<_>) = if_none_is_shipped
        .split
        .kept
        .iter()
        .cloned()
        .partition(|path| expected.keep.names.contains(path));
    if lacks_a_tree && hold_at_most(root, &named, expected.files)? {
        let whole = digested(Split { entries: disk::walk(root, &kept)?, kept }, true)?;
        if whole.digest.is_some_and(|digest| expected.digests.contains(&digest)) {
            return Ok(whole);
        }
    }
    Ok(Examined { is_guess: lacks_a_tree, ..edited.unwrap_or(if_none_is_shipped) })
}

/// Whether there are no more than `limit` files at and below `paths`. It stops at that many.
fn hold_at_most(root: &Path, paths: &[String], limit: usize) -> Result<bool> {
    let mut pending = Vec::from_iter(paths.iter().map(|path| root.join(path)));
    let mut files = 0;
    while let Some(path) = pending.pop() {
        match if_present(path.symlink_metadata()).cannot("read", &path)? {
            Some(status) if status.is_dir() => pending.extend(fs::children(&path)?),
            _ => files += 1,
        }
        if files > limit {
            return Ok(false);
        }
    }
    Ok(true)
}
