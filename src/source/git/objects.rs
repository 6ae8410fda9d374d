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

/// A directory with more entries than this is kept once it has been parsed.
const LARGE_DIRECTORY: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Directory,
    File { executable: bool },
    Link,
    Submodule,
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub id: Oid,
    pub kind: NodeKind,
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
        Self {
            cache,
            repo: RefCell::default(),
            reads: Cell::new(0),
            large_directories: RefCell::default(),
        }
    }

    fn read<T>(&self, read: impl FnOnce(&Repository) -> Result<T, git2::Error>) -> Result<T> {
        let reads = self.reads.replace(self.reads.get() + 1);
        if reads.is_multiple_of(READS_PER_HANDLE) {
            self.repo.replace(None);
        }
        let repo = match self.repo.take() {
            Some(repo) => repo,
            None => self.cache.open()?,
        };
        let result = read(&repo).map_err(|cause| self.cache.unreadable(cause));
        self.repo.replace(Some(repo));
        result
    }

    pub fn root(&self, commit: Oid) -> Result<Node> {
        self.read(|repo| {
            Ok(Node { id: repo.find_commit(commit)?.tree_id(), kind: NodeKind::Directory })
        })
    }

    pub fn directory(&self, id: Oid) -> Result<Directory> {
        if let Some(directory) = self.large_directories.borrow().get(&id) {
            return Ok(directory.clone());
        }
        let mut entries: Vec<_> =
            self.read(|repo| Ok(repo.find_tree(id)?.iter().map(named_node).collect()))?;
        entries.sort_by(|(a, _), (b, _)| a.cmp(b));
        let directory = Directory::from(entries);
        if directory.len() > LARGE_DIRECTORY {
            self.large_directories.borrow_mut().insert(id, directory.clone());
        }
        Ok(directory)
    }

    pub fn has(&self, id: Oid) -> Result<bool> {
        self.read(|repo| Ok(repo.odb()?.exists(id)))
    }

    pub fn size(&self, id: Oid) -> Result<u64> {
        let (size, _kind) = self.read(|repo| repo.odb()?.read_header(id))?;
        Ok(size as u64)
    }

    pub fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        self.read(|repo| Ok(repo.odb()?.read(id)?.data().to_vec()))
    }
}

fn named_node(entry: git2::TreeEntry) -> (Vec<u8>, Node) {
    let kind = match entry.filemode() {
        0o040_000 => NodeKind::Directory,
        0o120_000 => NodeKind::Link,
        0o160_000 => NodeKind::Submodule,
        mode => NodeKind::File { executable: mode & 0o100 != 0 },
    };
    (entry.name_bytes().to_vec(), Node { id: entry.id(), kind })
}
