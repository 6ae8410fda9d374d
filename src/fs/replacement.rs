//! A new version of a file of the user's, which keeps the old one's owner and mode.

use std::fs::{OpenOptions, Permissions};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use super::fault::step;
use super::style;
use crate::base::error::Result;

/// Writes `path`, which must not exist, to take the place of `model` later.
pub fn create_replacement(path: &Path, bytes: &[u8], executable: bool, model: &Path) -> Result<()> {
    step("write", path, || {
        let model = model.metadata()?;
        let mut mode = model.permissions().mode();
        if executable != (mode & 0o100 != 0) {
            // Whoever may read it may run it.
            mode = if executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 };
        }
        let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?;
        // Only root may give a file away, and only root needs to.
        let _ = style::take_owner(&file, &model);
        file.set_permissions(Permissions::from_mode(mode))?;
        file.write_all(bytes)
    })
}
