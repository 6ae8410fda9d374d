//! The owner and modes of new files: they follow the directory that they are made for.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;
use std::sync::LazyLock;

use rustix::fs::Mode;
use rustix::process::{getegid, geteuid, umask};

use super::paths::nearest_existing;
use crate::base::error::{IoContext, Result};

const SETGID: u32 = 0o2000;

/// The umask can only be read by setting it, so a strict one is in force for that moment.
static UMASK: LazyLock<u32> = LazyLock::new(|| {
    let mask = umask(Mode::RWXG | Mode::RWXO);
    umask(mask);
    u32::from(mask.bits() as u16)
});

#[derive(Debug, Clone, Copy)]
pub struct FileStyle {
    /// Each is set only where a new file would not get it anyway.
    owner: Option<u32>,
    group: Option<u32>,
    dir_mode: u32,
}

impl FileStyle {
    /// A setgid home is shared with a group, and is followed exactly. Hermes keeps any other at
    /// 0700 and lets the umask rule inside it, and so do we.
    pub fn of_home(root: &Path) -> Result<Self> {
        let style = Self::following(root, 0o700)?;
        let by_umask = if style.is_shared() { 0 } else { 0o777 & !*UMASK };
        Ok(Self { dir_mode: style.dir_mode | by_umask, ..style })
    }

    /// Other users read a volume, so the writer's umask has no say.
    pub fn of_volume(root: &Path) -> Result<Self> {
        Self::following(root, 0o755)
    }

    /// Takes the owner and mode from `root`. If that is yet to be made, the owner comes from its
    /// nearest ancestor, and the mode is `mode_if_new` unless that ancestor is setgid.
    fn following(root: &Path, mode_if_new: u32) -> Result<Self> {
        let existing = nearest_existing(root);
        let model = existing.metadata().cannot("read", existing)?;
        let is_setgid = model.mode() & SETGID != 0;
        let mode = if existing == root || is_setgid { model.mode() } else { mode_if_new };
        let is_root = geteuid().is_root();
        let other_group = !is_setgid && model.gid() != getegid().as_raw();
        let mut style =
            Self { owner: None, group: None, dir_mode: (mode & (SETGID | 0o775)) | 0o700 };
        if is_root && model.uid() != 0 {
            style.owner = Some(model.uid());
        }
        if other_group && (is_root || existing == root) {
            style.group = Some(model.gid());
        }
        Ok(style)
    }

    fn is_shared(self) -> bool {
        self.dir_mode & SETGID != 0
    }

    /// For what may hold secrets: only the owner reads it, and the group of a shared home.
    pub fn private(self) -> Self {
        let allowed = if self.is_shared() { SETGID | 0o770 } else { 0o700 };
        Self { dir_mode: self.dir_mode & allowed, ..self }
    }

    pub(super) fn create_dir(self, path: &Path) -> io::Result<()> {
        DirBuilder::new().mode(self.dir_mode).create(path)?;
        if self.needs_adjusting(self.dir_mode) {
            self.adjust(&File::open(path)?, self.dir_mode)?;
        }
        Ok(())
    }

    pub(super) fn create_file(self, path: &Path, executable: bool) -> io::Result<File> {
        let mode = self.dir_mode & if executable { 0o777 } else { 0o666 };
        let file = OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?;
        if self.needs_adjusting(mode) {
            self.adjust(&file, mode)?;
        }
        Ok(file)
    }

    fn needs_adjusting(self, mode: u32) -> bool {
        self.owner.is_some() || self.group.is_some() || mode & (*UMASK | SETGID) != 0
    }

    fn adjust(self, file: &File, mode: u32) -> io::Result<()> {
        // A writer outside the group, or root on a squashing NFS mount, cannot give files away.
        match fchown(file, self.owner, self.group) {
            Err(cause) if cause.kind() != io::ErrorKind::PermissionDenied => Err(cause),
            _ => file.set_permissions(Permissions::from_mode(mode)),
        }
    }
}

pub(super) fn take_owner(file: &File, model: &Metadata) -> io::Result<()> {
    fchown(file, Some(model.uid()), Some(model.gid()))
}

/// Lets us empty directories that somebody made read-only.
pub(super) fn make_removable(dir: &Path) -> io::Result<()> {
    fs::set_permissions(dir, Permissions::from_mode(0o700))?;
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            make_removable(&entry.path())?;
        }
    }
    Ok(())
}
