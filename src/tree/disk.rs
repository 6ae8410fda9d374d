//! Trees on disk. Reading one follows no link, and checks its paths and size.

use std::collections::{BTreeSet, HashSet};
use std::fs::Metadata;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::files::LONE_FILE;
use super::{Digest, EntryKind, File, Tree, TreeHasher, check_size, is_cache};
use crate::base::error::{Error, IoContext, Result, if_present};
use crate::base::limits;
use crate::fs::{self, FileStyle};

/// Where package managers install.
const INSTALL_DIRS: [&str; 3] = ["node_modules", ".venv", "venv"];

/// A directory, file or link below a root. The root's own path is empty.
pub struct WalkedPath {
    pub path: PathBuf,
    pub metadata: Metadata,
}

impl WalkedPath {
    fn location(&self, root: &Path) -> PathBuf {
        if self.is_root() { root.to_owned() } else { root.join(&self.path) }
    }

    fn is_root(&self) -> bool {
        self.path.as_os_str().is_empty()
    }

    fn name(&self) -> &Path {
        if self.is_root() { Path::new(LONE_FILE) } else { &self.path }
    }

    fn is_executable(&self) -> bool {
        self.metadata.mode() & 0o100 != 0
    }

    fn is_in_git_dir(&self) -> bool {
        self.path.iter().any(|part| part == ".git")
    }

    /// Refuses what a [`Tree`] cannot hold: a link, a special file, a `.git`, a name not in UTF-8.
    fn check_plain(&self, root: &Path) -> Result<()> {
        let refuse = |path: &Path, what: &str, help: &str| {
            let path: PathBuf = root.join(path).components().collect();
            Err(Error::new(format!("{} {what}", path.display())).help(help))
        };
        let is_plain = self.metadata.is_file() || self.metadata.is_dir();
        let is_installed = |dir: &&Path| INSTALL_DIRS.iter().any(|name| dir.ends_with(name));
        if self.is_in_git_dir() {
            let help = "move that `.git` out and run again, or move the whole clone out of the \
                        home and declare it as the source";
            refuse(&self.path, "is a git repository, which is never installed or copied", help)
        } else if self.path.to_str().is_none() {
            refuse(&self.path, "has a name that is not UTF-8", "rename it")
        } else if is_plain {
            Ok(())
        } else if let Some(dir) = self.path.ancestors().filter(is_installed).last() {
            let help = "move that directory out, and run again";
            refuse(dir, "holds installed packages, whose links cannot be copied", help)
        } else if self.metadata.is_symlink() {
            refuse(&self.path, "is a link", "remove it, or put a copy in its place")
        } else {
            refuse(&self.path, "is no ordinary file", "remove it")
        }
    }
}

/// Everything at and below `root` in byte order, less caches and the relative paths in `skip`.
pub fn walk(root: &Path, skip: &[String]) -> Result<Vec<WalkedPath>> {
    let skip: HashSet<&Path> = skip.iter().map(Path::new).collect();
    walk_choosing(root, |_, children| {
        children.retain(|child| !skip.contains(child.path.as_path()));
        Ok(())
    })
}

/// Like [`walk`]. `choose` is given each directory and its entries, and drops those to leave out.
pub fn walk_choosing(
    root: &Path,
    mut choose: impl FnMut(&Path, &mut Vec<WalkedPath>) -> Result<()>,
) -> Result<Vec<WalkedPath>> {
    let metadata = if_present(root.symlink_metadata()).cannot("read", root)?;
    let mut entries =
        Vec::from_iter(metadata.map(|metadata| WalkedPath { path: "".into(), metadata }));
    let mut next = 0;
    while let Some(entry) = entries.get(next) {
        if entry.metadata.is_dir() {
            let dir = entry.location(root);
            let mut children = list(&dir, &entry.path).cannot("read", &dir)?;
            choose(&entry.path, &mut children)?;
            entries.extend(children);
        }
        next += 1;
    }
    entries.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    Ok(entries)
}

/// The entries of one directory. One that is deleted during the listing is left out.
fn list(dir: &Path, prefix: &Path) -> io::Result<Vec<WalkedPath>> {
    let mut entries = Vec::new();
    for child in if_present(fs::read_dir(dir))?.into_iter().flatten() {
        let child = child?;
        let name = child.file_name();
        let is_skipped = name.to_str().is_some_and(is_cache);
        if !is_skipped && let Some(metadata) = if_present(child.metadata())? {
            entries.push(WalkedPath { path: prefix.join(name), metadata });
        }
    }
    Ok(entries)
}

/// The digest of what is at `root`, or `None` if nothing but empty directories is.
pub fn digest(root: &Path, skip: &[String]) -> Result<Option<Digest>> {
    digest_entries(root, &walk(root, skip)?)
}

pub fn digest_entries(root: &Path, entries: &[WalkedPath]) -> Result<Option<Digest>> {
    let files = || entries.iter().filter(|entry| !entry.metadata.is_dir());
    let bytes = files().fold(0, |sum: u64, entry| sum.saturating_add(entry.metadata.len()));
    let mut hasher = None;
    for entry in files() {
        let (hasher, location) = (hasher.get_or_insert_with(TreeHasher::new), entry.location(root));
        if bytes > limits::TREE_BYTES {
            hash_status(hasher, entry);
        } else {
            if_present(hash(hasher, entry, &location)).cannot("read", &location)?;
        }
    }
    Ok(hasher.map(TreeHasher::finish))
}

/// A tree past the size limit equals none that we wrote, and reading it could take hours. So its
/// digest only has to differ from every other, and to change when the tree does.
fn hash_status(hasher: &mut TreeHasher, entry: &WalkedPath) {
    let file = &entry.metadata;
    let status = format!("{} {} {}.{}", file.ino(), file.len(), file.mtime(), file.mtime_nsec());
    hasher.entry(entry.name().as_os_str().as_bytes(), EntryKind::Other, status.len() as u64);
    hasher.content(status.as_bytes());
}

fn hash(hasher: &mut TreeHasher, entry: &WalkedPath, location: &Path) -> io::Result<()> {
    let name = entry.name().as_os_str().as_bytes();
    if !entry.metadata.is_file() {
        let target =
            if entry.metadata.is_symlink() { location.read_link()? } else { PathBuf::new() };
        let target = target.into_os_string();
        hasher.entry(name, EntryKind::Other, target.len() as u64);
        hasher.content(target.as_bytes());
        return Ok(());
    }
    let kind = if entry.is_executable() { EntryKind::Executable } else { EntryKind::File };
    let mut file = fs::open(location)?.take(entry.metadata.len());
    hasher.entry(name, kind, entry.metadata.len());
    let mut buffer = [0; 16 * 1024];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(()),
            read => hasher.content(&buffer[..read]),
        }
    }
}

/// The regular files at or below `root`, less git's own. Its digest is [`digest`]'s only if nothing
/// else is there.
pub fn read(root: &Path, skip: &[String]) -> Result<Tree> {
    let mut entries = walk(root, skip)?;
    entries.retain(|entry| entry.metadata.is_file() && !entry.is_in_git_dir());
    check_size(entries.len(), entries.iter().map(|entry| entry.metadata.len()).sum())?;
    let files = entries.iter().map(|entry| {
        let location = entry.location(root);
        let bytes = fs::read(&location).cannot("read", &location)?;
        let name = entry.name().to_string_lossy().into_owned();
        Ok((name, File { bytes, executable: entry.is_executable() }))
    });
    Tree::new(files.collect::<Result<Vec<_>>>()?)
}

/// Like [`read`], and fails if the tree would leave out anything that is there.
pub fn read_exactly(root: &Path, skip: &[String]) -> Result<Tree> {
    check_plain(root, skip)?;
    read(root, skip)
}

/// Fails if there is anything at or below `root` that a tree cannot hold.
pub fn check_plain(root: &Path, skip: &[String]) -> Result<()> {
    walk(root, skip)?.iter().try_for_each(|entry| entry.check_plain(root))
}

/// One file, through any links, as a tree of its own.
pub fn read_lone_file(path: &Path) -> Result<Tree> {
    let metadata = path.metadata().cannot("read", path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file")).cannot("read", path);
    }
    check_size(1, metadata.len())?;
    let bytes = fs::read(path).cannot("read", path)?;
    Ok(Tree::lone_file(File { bytes, executable: metadata.mode() & 0o100 != 0 }))
}

/// Writes the tree at `root`, which must not exist. Returns every path that it made, to be flushed.
pub fn write(root: &Path, tree: &Tree, style: FileStyle) -> Result<Vec<PathBuf>> {
    if let Some(file) = tree.as_lone_file() {
        fs::create_file(root, &file.bytes, file.executable, style)?;
        return Ok(vec![root.to_owned()]);
    }
    let dirs = tree.iter().flat_map(|(path, _)| Path::new(path).ancestors().skip(1));
    let mut made: Vec<_> =
        BTreeSet::from_iter(dirs).into_iter().map(|dir| root.join(dir)).collect();
    for dir in &made {
        fs::create_dir(dir, style)?;
    }
    for (path, file) in tree.iter() {
        let path = root.join(path);
        fs::create_file(&path, &file.bytes, file.executable, style)?;
        made.push(path);
    }
    Ok(made)
}
