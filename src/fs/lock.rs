//! Exclusive `flock`s, as Hermes takes them. The system frees one when its holder dies.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::Style;
use crate::base::error::{IoContext, Result};

pub struct Lock {
    file: File,
    is_signed: bool,
}

impl Lock {
    /// Takes the lock, and first calls `waiting` with the holder's signature if it has to wait.
    pub fn take(path: &Path, style: Style, waiting: impl FnOnce(&str)) -> Result<Self> {
        super::create_if_missing(path, b"", style)?;
        let take = || {
            // NFS grants an exclusive lock only on a file that is open for writing.
            let file = File::options().write(true).open(path)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => {
                    waiting(std::fs::read_to_string(path).unwrap_or_default().trim());
                    file.lock()?;
                }
                Err(TryLockError::Error(cause)) => return Err(cause),
            }
            Ok(Self { file, is_signed: false })
        };
        take().cannot("lock", path)
    }

    /// Tells those who wait who has the lock.
    pub fn sign(&mut self, signature: &str) -> io::Result<()> {
        self.is_signed = true;
        self.file.set_len(0)?;
        self.file.write_all_at(signature.as_bytes(), 0)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.is_signed {
            let _ = self.file.set_len(0);
        }
    }
}
