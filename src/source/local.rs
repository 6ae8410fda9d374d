//! Skills and plugins in a directory on this machine.

use std::fs::{self, FileType};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::collection;
use super::names::{SKILL_FILE, join, last_part};
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::tree::{self, File, Tree};

/// The directory that a spelling means on a command line.
pub fn locate(spelling: &str) -> Result<PathBuf> {
    // The shell has already expanded the argument, so a `$` that is left may be part of a name.
    let dir = match shellexpand::full(spelling) {
        Ok(expanded) if !Path::new(spelling).exists() => PathBuf::from(&*expanded),
        _ => PathBuf::from(spelling),
    };
    let is_skill_file = dir.ends_with(SKILL_FILE) && dir.is_file();
    let dir = if is_skill_file { crate::fs::parent(&dir) } else { &dir };
    fs::read_dir(dir).cannot("read", dir)?;
    // A link stays as it was named: it may be meant to lead elsewhere later.
    match dir.file_name() {
        Some(name) => Ok(crate::fs::resolved(crate::fs::parent(dir)).join(name)),
        None => dir.canonicalize().cannot("read", dir),
    }
}

pub fn name_of(dir: &Path) -> String {
    dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Reads a whole directory. A link to a file inside it is read as that file.
pub fn read(dir: &Path) -> Result<Tree> {
    read_within(dir, dir)
}

/// Like [`read`], where links may lead to any file inside `root`.
pub fn read_within(dir: &Path, root: &Path) -> Result<Tree> {
    if dir != root && dir.is_symlink() {
        link_target(dir, root)?;
    }
    let about_dir = |error: Error| error.about(dir.display());
    let mut files = Vec::new();
    let mut total = 0;
    let mut pending = vec![String::new()];
    while let Some(parent) = pending.pop() {
        for (name, kind) in children(&dir.join(&parent))? {
            if name == ".git" || tree::is_cache(&name) {
                continue;
            }
            let relative = join(&parent, &name);
            if kind.is_dir() {
                tree::check_path(&relative).map_err(about_dir)?;
                pending.push(relative);
                continue;
            }
            let path = dir.join(&relative);
            let is_file = if kind.is_symlink() {
                link_target(&path, root)?.is_file()
            } else {
                kind.is_file()
            };
            if !is_file {
                let what = if kind.is_symlink() { "a link to something that is " } else { "" };
                return Err(Error::new(format!("{} is {what}not a regular file", path.display()))
                    .help("remove it, or put a copy of the files in its place"));
            }
            let file = fs::File::open(&path).cannot("read", &path)?;
            let status = file.metadata().cannot("read", &path)?;
            total += status.len();
            tree::check_size(files.len() + 1, total).map_err(about_dir)?;
            let mut bytes = Vec::with_capacity(status.len() as usize);
            file.take(status.len()).read_to_end(&mut bytes).cannot("read", &path)?;
            let executable = status.permissions().mode() & 0o100 != 0;
            files.push((relative, File { bytes, executable }));
        }
    }
    Tree::new(files).map_err(about_dir)
}

/// The members of a collection, by name.
pub fn skills_below(dir: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut members = Vec::new();
    let mut pending = vec![String::new()];
    while let Some(parent) = pending.pop() {
        for (name, kind) in children(&dir.join(&parent))? {
            if kind.is_file() || collection::is_skipped(&name) {
                continue;
            }
            let relative = join(&parent, &name);
            let path = dir.join(&relative);
            let is_skill = path.join(SKILL_FILE).symlink_metadata().is_ok();
            // A link within the collection is another way to a member. One that leaves it is
            // listed, so that reading it fails by name unless the collection excepts it.
            if is_skill && (kind.is_dir() || link_target(&path, dir).is_err()) {
                members.push(relative);
            } else if kind.is_dir() {
                pending.push(relative);
            }
        }
    }
    members.sort_by(|a, b| (last_part(a), a).cmp(&(last_part(b), b)));
    collection::check_members(&dir.display().to_string(), &members)?;
    Ok(members.iter().map(|member| (last_part(member).to_owned(), dir.join(member))).collect())
}

/// The name and type of each thing in a directory.
fn children(dir: &Path) -> Result<Vec<(String, FileType)>> {
    let mut children = Vec::new();
    for entry in fs::read_dir(dir).cannot("read", dir)? {
        let entry = entry.cannot("read", dir)?;
        let Ok(name) = entry.file_name().into_string() else {
            return Err(Error::new(format!("the name of {} is not UTF-8", entry.path().display()))
                .help("rename it"));
        };
        children.push((name, entry.file_type().cannot("read", dir)?));
    }
    Ok(children)
}

/// Where a link leads, provided that it stays in the source and out of git's own files.
fn link_target(link: &Path, root: &Path) -> Result<PathBuf> {
    let target = link.canonicalize().cannot("follow the link", link)?;
    match target.strip_prefix(root.canonicalize().cannot("read", root)?) {
        Ok(inside) if inside.iter().all(|part| part != ".git") => Ok(target),
        _ => Err(Error::new(format!("the link {} leads out of the source", link.display()))
            .of_kind(ErrorKind::Refused)
            .help("put a copy in its place, or declare the directory that it leads to")),
    }
}
