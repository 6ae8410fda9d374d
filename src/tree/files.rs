//! A tree in memory, and the rules for its paths and size.

use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::digest::{Digest, EntryKind, TreeHasher};
use crate::base::error::{Error, Result};
use crate::base::limits;

/// The path inside a tree that stands for a file on its own, such as `SOUL.md`.
pub const LONE_FILE: &str = ".hermesctl-lone-file";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    pub bytes: Vec<u8>,
    pub executable: bool,
}

impl File {
    pub fn plain(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into(), executable: false }
    }

    /// The content, unless it is binary.
    pub fn text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok().filter(|text| !text.contains('\0'))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tree(BTreeMap<String, File>);

impl Tree {
    /// Checks the paths and the size, and leaves out caches.
    pub fn new(files: impl IntoIterator<Item = (String, File)>) -> Result<Self> {
        let files: BTreeMap<_, _> =
            files.into_iter().filter(|(path, _)| !path.split('/').any(is_cache)).collect();
        check_size(files.len(), files.values().map(|file| file.bytes.len() as u64).sum())?;
        files.keys().try_for_each(|path| check_path(path))?;
        check_collisions(files.keys())?;
        Ok(Self(files))
    }

    pub fn lone_file(file: File) -> Self {
        Self(BTreeMap::from([(LONE_FILE.to_owned(), file)]))
    }

    pub fn as_lone_file(&self) -> Option<&File> {
        if self.0.len() == 1 { self.get(LONE_FILE) } else { None }
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        self.0.get(path)
    }

    /// The files in byte order of their paths.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &File)> {
        self.0.iter().map(|(path, file)| (path.as_str(), file))
    }

    pub fn into_files(self) -> BTreeMap<String, File> {
        self.0
    }

    pub fn digest(&self) -> Digest {
        let mut hasher = TreeHasher::new();
        for (path, file) in self.iter() {
            let kind = if file.executable { EntryKind::Executable } else { EntryKind::File };
            hasher.entry(path.as_bytes(), kind, file.bytes.len() as u64);
            hasher.content(&file.bytes);
        }
        hasher.finish()
    }
}

/// How the name starts of a directory in which changes to a repository are staged.
pub const STAGING_DIR: &str = ".hermesctl-pending";

/// Whether a name is a cache that Python or the Finder made, or a [`STAGING_DIR`].
/// Trees and digests leave these out.
pub fn is_cache(name: &str) -> bool {
    matches!(name, "__pycache__" | ".pytest_cache" | ".mypy_cache" | ".ruff_cache" | ".DS_Store")
        || name.starts_with(STAGING_DIR)
}

/// Refuses a tree past the limits. Readers call it as they go, before they hold the bytes.
pub fn check_size(files: usize, bytes: u64) -> Result<()> {
    let excess = if files > limits::TREE_FILES {
        format!("{} files", limits::TREE_FILES)
    } else if bytes > limits::TREE_BYTES {
        limits::mebibytes(limits::TREE_BYTES)
    } else {
        return Ok(());
    };
    Err(Error::new(format!("it holds more than {excess}, the limit for one skill or plugin"))
        .help("point at the skill's own directory, and keep large data outside it"))
}

/// Refuses a relative path that could leave its directory or plant a git repository.
pub fn check_path(path: &str) -> Result<()> {
    let is_unsafe = |part: &str| {
        matches!(part, "" | "." | "..") || part.eq_ignore_ascii_case(".git") || part.contains('\0')
    };
    if path.split('/').any(is_unsafe) {
        return Err(Error::new(format!("the path `{path}` is not allowed"))
            .help("use a relative path with no empty, `.`, `..` or `.git` part"));
    }
    if path.split('/').count() > limits::NESTING {
        return Err(Error::new(format!("`{path}` is nested more than {} deep", limits::NESTING))
            .help("flatten the directory"));
    }
    Ok(())
}

/// The name as a file system that ignores case and Unicode form sees it.
pub fn folded(name: &str) -> String {
    if name.is_ascii() { name.to_ascii_lowercase() } else { name.to_lowercase().nfc().collect() }
}

/// Refuses two paths that are one on macOS, and a file that is also a directory.
fn check_collisions<'a>(paths: impl Iterator<Item = &'a String>) -> Result<()> {
    #[derive(Clone, Copy, PartialEq)]
    struct Name<'a> {
        path: &'a str,
        is_dir: bool,
    }
    let mut seen = HashMap::new();
    for path in paths {
        let directories =
            path.match_indices('/').map(|(end, _)| Name { path: &path[..end], is_dir: true });
        for name in directories.chain([Name { path, is_dir: false }]) {
            let first = *seen.entry(folded(name.path)).or_insert(name);
            if first != name {
                return Err(Error::new(format!(
                    "`{}` and `{}` are the same path on some file systems",
                    first.path, name.path
                ))
                .help("rename one of them in the source"));
            }
        }
    }
    Ok(())
}
