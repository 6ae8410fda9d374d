//! Questions about paths and files. Nothing here changes the disk.

use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::Access;

use super::read::{read_dir, read_to_string};
use crate::base::error::{IoContext, Result, if_present};

pub fn exists(path: &Path) -> Result<bool> {
    Ok(if_present(path.symlink_metadata()).cannot("read", path)?.is_some())
}

/// Reads a UTF-8 file, or `None` if there is none.
pub fn read_if_present(path: &Path) -> Result<Option<String>> {
    if_present(read_to_string(path)).cannot("read", path)
}

/// The path itself if it exists, else its closest ancestor that does.
pub fn nearest_existing(path: &Path) -> &Path {
    path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(path)
}

/// The path with its links resolved as far as it exists, so that two spellings compare equal.
pub fn resolved(path: &Path) -> PathBuf {
    let existing = nearest_existing(path);
    match (existing.canonicalize(), path.strip_prefix(existing)) {
        (Ok(real), Ok(rest)) => real.join(rest).components().collect(),
        _ => path.to_owned(),
    }
}

/// Whether one is the other, or is inside it.
pub fn overlap(a: &Path, b: &Path) -> bool {
    let (a, b) = (resolved(a), resolved(b));
    a.starts_with(&b) || b.starts_with(&a)
}

pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The entries of a directory, sorted; none if it is missing.
pub fn children(dir: &Path) -> Result<Vec<PathBuf>> {
    let entries = if_present(read_dir(dir)).cannot("read", dir)?.into_iter().flatten();
    let paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
    let mut paths = paths.cannot("read", dir)?;
    paths.sort();
    Ok(paths)
}

/// Fails now where writing `path`, or creating it, would fail later.
pub fn check_writable(path: &Path) -> Result<()> {
    let existing = nearest_existing(path);
    rustix::fs::access(existing, Access::WRITE_OK).cannot("write to", existing)
}

/// Equal for two paths exactly if a rename can cross between them.
pub fn mount_of(path: &Path) -> Result<(u64, u64)> {
    let path = nearest_existing(path);
    // Bind mounts share a device, and still refuse renames between them.
    #[cfg(target_os = "linux")]
    let mount = {
        use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
        statx(CWD, path, AtFlags::empty(), StatxFlags::MNT_ID).map_or(0, |stat| stat.stx_mnt_id)
    };
    #[cfg(not(target_os = "linux"))]
    let mount = 0;
    Ok((std::os::unix::fs::MetadataExt::dev(&path.metadata().cannot("read", path)?), mount))
}

/// Whether `path` is a file that is mounted on its own, as containers do. No rename can replace it.
pub fn is_mounted_file(path: &Path) -> Result<bool> {
    let metadata = if_present(path.symlink_metadata()).cannot("read", path)?;
    if !metadata.is_some_and(|metadata| metadata.is_file()) {
        return Ok(false);
    }
    // The devices say nothing here: on an overlay, a file's can differ from its directory's.
    let ((_, own_mount), (_, dir_mount)) = (mount_of(path)?, mount_of(parent(path))?);
    Ok(own_mount != dir_mount)
}

/// `path`, with as many `~` added as it takes for nothing to be there.
pub fn free_name(path: &Path) -> Result<PathBuf> {
    let mut path = path.to_owned();
    while exists(&path)? {
        path.as_mut_os_string().push("~");
    }
    Ok(path)
}
