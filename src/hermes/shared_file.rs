//! A file that both Hermes and hermesctl write. We change some entries and keep all the others.

use std::path::{Path, PathBuf};

use super::json::read_patiently;
use crate::base::error::Result;

/// A shared file's content in memory. An edit is `parse`, then the format's own methods, then
/// `into_text`. It may run more than once, if Hermes writes the file in the meantime.
pub trait SharedFile: Sized + Send + Sync + 'static {
    /// Whether it may hold secrets, so that a new file is closed to other users.
    const IS_PRIVATE: bool;

    /// `text` is `None` if there is no file at `path`.
    fn parse(text: Option<&str>, path: &Path) -> Result<Self>;

    /// The text to write, or `None` to leave the file as it is.
    fn into_text(self) -> Result<Option<String>>;

    /// The file that Hermes holds an `flock` on while it edits the one at `path`.
    fn lock_path(path: &Path) -> Option<PathBuf>;

    /// Reads the file, and tries again for a moment if Hermes seems to be halfway through a write.
    fn read(path: &Path) -> Result<Self> {
        read_patiently(path, |text| Self::parse(text, path))
    }
}

/// `X.lock`, which is what Hermes locks for most files `X`.
pub(super) fn lock_beside(path: &Path) -> PathBuf {
    path.with_added_extension("lock")
}
