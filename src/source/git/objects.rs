//! Reads git's objects from the cache, in bounded memory.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use git2::{Oid, Repository};

use super::cache::Cache;
use crate::base::error::Result;

/// libgit2 maps a pack whole and lets go of it only with the last handle, so what was read counts
/// as our memory until then. Handles are closed after about this many objects.
pub const READS_PER_HANDLE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Directory,
    File { executable: bool },
    Link,
    Submodule,
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub id: Oid,
    pub kind: Kind,
}

/// Names and what they stand for, sorted by name.
pub type Directory = Rc<[(Vec<u8>, Node)]>;

pub struct Objects<'a> {
    cache: &'a Cache<'a>,
    repo: RefCell<Option<Repository>>,
    reads: Cell<usize>,
    /// libgit2 keeps no large tree, and would parse `skills/` again for each skill in it.
    large_directories: RefCell<HashMap<Oid, Directory>>,
}

impl<'a> Objects<'a> {
    pub fn new(cache: &'a Cache) -> Self {
        let (repo, reads, large_directories) = Default::default();
        Self { cache, repo, reads, large_directories }
    }

    fn read<T>(&self, read: impl FnOnce(&Repository) -> Result<T, git2::Error>) -> Result<T> {
        let reads = self.reads.replace(self.reads.get() + 1);
        let kept = self.repo.take().filter(|_| !reads.is_multiple_of(READS_PER_HANDLE));
        let repo = kept.map_or_else(|| self.cache.open(), Ok)?;
        let result = read(&repo).map_err(|cause| self.cache.unreadable(cause));
        self.repo.replace(Some(repo));
        result
    }

    pub fn root(&self, commit: Oid) -> Result<Node> {
        self.read(|repo| {
            Ok(Node { id: repo.find_commit(commit)?.tree_id(), kind: Kind::Directory })
        })
    }

    pub fn directory(&self, id: Oid) -> Result<Directory> {
        if let Some(directory) = self.large_directories.borrow().get(&id) {
            return Ok(directory.clone());
        }
        let mut entries: Vec<_> =
            self.read(|repo| Ok(repo.find_tree(id)?.iter().map(entry).collect()))?;
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let directory = Directory::from(entries);
        if directory.len() > 32 {
            self.large_directories.borrow_mut().insert(id, directory.clone());
        }
        Ok(directory)
    }

    pub fn has(&self, id: Oid) -> Result<bool> {
        self.read(|repo| Ok(repo.odb()?.exists(id)))
    }

    pub fn size(&self, id: Oid) -> Result<u64> {
        self.read(|repo| Ok(repo.odb()?.read_header(id)?.0 as u64))
    }

    pub fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        self.read(|repo| Ok(repo.odb()?.read(id)?.data().to_vec()))
    }
}

fn entry(entry: git2::TreeEntry) -> (Vec<u8>, Node) {
    let kind = match entry.filemode() {
        0o040_000 => Kind::Directory,
        0o120_000 => Kind::Link,
        0o160_000 => Kind::Submodule,
        mode => Kind::File { executable: mode & 0o100 != 0 },
    };
    (entry.name_bytes().to_vec(), Node { id: entry.id(), kind })
}
