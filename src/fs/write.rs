//! The steps that change the disk.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use rustix::fs::{CWD, OFlags, RenameFlags};
use rustix::io::Errno;

use super::fault::{self, step};
use super::flush::flush;
use super::paths::{children, exists, parent, resolved};
use super::style::{self, FileStyle};
use crate::base::error::{IoContext, Result, if_present};

/// Lets a library write to `path` as one step.
pub fn transact<T>(path: &Path, write: impl FnOnce() -> Result<T>) -> Result<T> {
    step("write", path, || Ok(write()))?
}

pub fn create_dir(path: &Path, style: FileStyle) -> Result<()> {
    step("create", path, || style.create_dir(path))
}

pub fn create_dirs(path: &Path, style: FileStyle) -> Result<()> {
    let missing: Vec<_> = path.ancestors().take_while(|dir| !dir.is_dir()).collect();
    for dir in missing.into_iter().rev() {
        // It is no failure if another process created it first.
        if let Err(error) = create_dir(dir, style)
            && !dir.is_dir()
        {
            return Err(error);
        }
    }
    Ok(())
}

/// Writes a file that must not exist yet.
pub fn create_file(path: &Path, bytes: &[u8], executable: bool, style: FileStyle) -> Result<File> {
    step("write", path, || {
        let mut file = style.create_file(path, executable)?;
        file.write_all(bytes)?;
        Ok(file)
    })
}

pub fn create_if_missing(path: &Path, bytes: &[u8], style: FileStyle) -> Result<()> {
    if exists(path)? {
        return Ok(());
    }
    create_dirs(parent(path), style)?;
    // It is no failure if another process created it first.
    if let Err(error) = create_file(path, bytes, false, style)
        && !path.is_file()
    {
        return Err(error);
    }
    Ok(())
}

pub fn append(path: &Path, bytes: &[u8], style: FileStyle) -> Result<()> {
    create_if_missing(path, b"", style)?;
    step("append to", path, || without_waiting().append(true).open(path)?.write_all(bytes))
}

/// With these options, opening a named pipe fails instead of waiting for its other end.
pub(super) fn without_waiting() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.custom_flags(OFlags::NONBLOCK.bits().cast_signed());
    options
}

/// Rewrites a file that no rename can replace. It first grows to its new length with blank lines,
/// so a full disk is met before any old byte is touched. After a failure the old bytes are put back.
pub fn overwrite(path: &Path, bytes: &[u8]) -> Result<()> {
    let old = super::read::read(path).cannot("read", path)?;
    step("write", path, || {
        let file = without_waiting().write(true).open(path)?;
        let fill = |bytes: &[u8]| {
            file.write_all_at(bytes, 0)?;
            file.set_len(bytes.len() as u64)?;
            file.sync_all()
        };
        let padding = vec![b'\n'; bytes.len().saturating_sub(old.len())];
        let grown = file.write_all_at(&padding, old.len() as u64).and_then(|()| file.sync_all());
        let written = grown.and_then(|()| fill(bytes));
        if written.is_err() {
            // The first failure is the one to report.
            let _ = file.set_len(old.len() as u64).and_then(|()| fill(&old));
        }
        written
    })
}

/// Gives `path` the execute bits of `model`, if one of the two is executable and the other is not.
pub fn copy_execute_bits(model: &Path, path: &Path) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode_of =
        |path: &Path| path.metadata().cannot("read", path).map(|file| file.permissions().mode());
    let (wanted, mode) = (mode_of(model)?, mode_of(path)?);
    if wanted & 0o100 == mode & 0o100 {
        return Ok(());
    }
    let permissions = fs::Permissions::from_mode((mode & !0o111) | (wanted & 0o111));
    step("write", path, || fs::set_permissions(path, permissions))
}

/// Replaces a file that only the holder of our lock writes, whole or not at all.
pub fn publish(path: &Path, bytes: &[u8], style: FileStyle) -> Result<()> {
    let draft = path.with_file_name("draft");
    remove(&draft)?;
    create_file(&draft, bytes, false, style)?;
    flush(&[&draft])?;
    rename(&draft, path)?;
    flush(&[parent(path)])
}

/// Replaces a file that the user named, such as a saved plan, whole or not at all. A link stays a link.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let target = resolved(&std::path::absolute(path)?);
        fs::create_dir_all(parent(&target))?;
        let mut draft = tempfile::Builder::new().make_in(parent(&target), |draft| {
            OpenOptions::new().write(true).create_new(true).mode(0o666).open(draft)
        })?;
        if let Some(old) = if_present(target.metadata())? {
            draft.as_file().set_permissions(old.permissions())?;
            // Only root may give a file away, and only root needs to.
            let _ = style::take_owner(draft.as_file(), &old);
        }
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(&target)?;
        Ok(())
    };
    step("write", path, write)
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    step("rename to", to, || fs::rename(from, to))
}

/// Like [`rename`], for a step that is about what leaves `from`.
pub fn move_away(from: &Path, to: &Path) -> Result<()> {
    step("move", from, || fs::rename(from, to))
}

/// Swaps two paths at once. Returns false where the file system cannot, as on NFS.
pub fn exchange(ours: &Path, theirs: &Path) -> Result<bool> {
    rename_if_supported("swap", ours, theirs, RenameFlags::EXCHANGE)
}

/// Moves `from` to `to` unless something is there. Returns whether it did.
pub fn rename_if_free(from: &Path, to: &Path) -> Result<bool> {
    if rename_if_supported("place", from, to, RenameFlags::NOREPLACE)? {
        return Ok(true);
    }
    if exists(to)? {
        return Ok(false);
    }
    // This file system cannot check and rename in one step.
    rename(from, to)?;
    Ok(true)
}

/// Returns false if the file system does not support `flags`, or if they forbid this rename.
fn rename_if_supported(verb: &str, from: &Path, to: &Path, flags: RenameFlags) -> Result<bool> {
    if fault::forbids_exchange() {
        return Ok(false);
    }
    step(verb, to, || match rustix::fs::renameat_with(CWD, from, CWD, to, flags) {
        Ok(()) => Ok(true),
        Err(Errno::EXIST | Errno::INVAL | Errno::NOSYS | Errno::NOTSUP | Errno::XDEV) => Ok(false),
        Err(cause) => Err(cause.into()),
    })
}

/// Removes a file, a link or a whole directory, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let Some(metadata) = if_present(path.symlink_metadata()).cannot("read", path)? else {
        return Ok(());
    };
    step("remove", path, || {
        if !metadata.is_dir() {
            return fs::remove_file(path);
        }
        if fs::remove_dir_all(path).is_err() {
            style::make_removable(path)?;
            fs::remove_dir_all(path)?;
        }
        Ok(())
    })
}

/// Removes `dir` and its parents below `top`, as far as they are empty.
pub fn prune(dir: &Path, top: &Path) {
    for dir in dir.ancestors() {
        let is_below_top = dir.starts_with(top) && dir != top;
        if !is_below_top || fs::remove_dir(dir).is_err() {
            break;
        }
    }
}

/// Copies a file, link or directory as it is, and flushes the copy.
pub fn copy(from: &Path, to: &Path, style: FileStyle) -> Result<()> {
    let metadata = from.symlink_metadata().cannot("read", from)?;
    if metadata.is_symlink() {
        return step("write", to, || std::os::unix::fs::symlink(fs::read_link(from)?, to));
    } else if metadata.is_dir() {
        create_dir(to, style)?;
        for child in children(from)? {
            copy(&child, &to.join(child.file_name().unwrap_or_default()), style)?;
        }
    } else if metadata.is_file() {
        create_file(to, b"", false, style.private())?;
        step("write", to, || fs::copy(from, to))?;
    } else {
        return Ok(());
    }
    flush(&[to])
}

/// An empty directory that only this user can enter, and that goes when it is dropped.
pub fn scratch_dir() -> Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.tempdir().cannot("write to", &std::env::temp_dir())
}
