//! `vendor/`: pinned content as plain files beside the manifest, for runs with no network.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::transaction::Transaction;
use crate::base::error::{Error, Result};
use crate::fs::{self, versioned};
use crate::hermes::json;
use crate::tree::{Digest, Tree, disk, is_cache};

const VERSION: u32 = 1;
const INDEX: &str = "hermesctl.json";
/// Git must not convert line endings in files that are checked by digest.
const GIT_ATTRIBUTES: &str = "* -text -filter -ident\n";

/// The directory may be shared with other tools, so only what this lists is ours.
#[derive(Default, Serialize, Deserialize)]
struct Index {
    version: u32,
    trees: BTreeMap<String, Digest>,
}

pub struct Vendor {
    pub dir: PathBuf,
    by_digest: OnceLock<Result<BTreeMap<Digest, String>>>,
}

impl Vendor {
    pub fn beside(manifest: &Path) -> Self {
        Self { dir: manifest.with_file_name("vendor"), by_digest: OnceLock::new() }
    }

    fn index(&self) -> Result<Index> {
        let mut index: Index = versioned::read(&self.dir.join(INDEX), VERSION)?.unwrap_or_default();
        // What is listed may get removed, so a name that we would not have given is not ours.
        index.trees.retain(|name, digest| !name.contains('/') && name.ends_with(&digest.short()));
        Ok(index)
    }

    /// The vendored tree, or `None` if there is none. One that was altered is an error.
    pub fn get(&self, digest: &Digest) -> Result<Option<Tree>> {
        let load = || Ok(self.index()?.trees.into_iter().map(|(name, d)| (d, name)).collect());
        let Some(name) =
            self.by_digest.get_or_init(load).as_ref().map_err(Error::clone)?.get(digest)
        else {
            return Ok(None);
        };
        let dir = self.dir.join(name);
        let tree = disk::read(&dir, &[])?;
        if tree.digest() != *digest {
            return Err(Error::new(format!(
                "digest mismatch: {} is not what is pinned",
                dir.display()
            ))
            .help("restore it with `hermesctl vendor`, and commit it with `git add -f`"));
        }
        Ok(Some(tree))
    }

    /// The directory name for a tree. The digest in it lets several versions stand side by side.
    pub fn name(key: &str, digest: &Digest) -> String {
        format!("{}-{}", key.replace('/', "-"), digest.short())
    }

    /// Whether a path from the directory is part of one of these trees, or says how to read them.
    pub fn is_ours(path: &str, trees: &HashSet<String>) -> bool {
        match path.split_once('/') {
            Some((name, inside)) => trees.contains(name) && !inside.split('/').any(is_cache),
            None => path == INDEX || path == ".gitattributes",
        }
    }

    pub fn holds(&self, name: &str, digest: &Digest) -> Result<bool> {
        Ok(disk::digest(&self.dir.join(name), &[])? == Some(*digest))
    }

    pub fn put(&self, name: &str, tree: &Tree, transaction: &mut Transaction) -> Result<()> {
        let dir = self.dir.join(name);
        transaction.remove(&dir, &self.dir)?;
        transaction.create(&dir, tree)
    }

    /// Lists these trees, and removes those that were listed before. Returns how many it removes.
    pub fn finish(
        &self,
        trees: BTreeMap<String, Digest>,
        transaction: &mut Transaction,
    ) -> Result<usize> {
        let index = self.dir.join(INDEX);
        let (old_text, old) = (fs::read_if_present(&index)?, self.index()?);
        let stale: BTreeSet<_> =
            old.trees.keys().filter(|name| !trees.contains_key(*name)).collect();
        for name in &stale {
            transaction.remove(&self.dir.join(name), &self.dir)?;
        }
        let attributes = self.dir.join(".gitattributes");
        if !fs::exists(&attributes)? {
            transaction.write_text(&attributes, None, GIT_ATTRIBUTES)?;
        }
        if old.trees != trees || old.version != VERSION {
            let text = json::render(&Index { version: VERSION, trees })?;
            transaction.write_text(&index, old_text.as_deref(), &text)?;
        }
        Ok(stale.len())
    }
}
