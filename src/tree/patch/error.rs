//! The two ways in which a patch fails.

use crate::base::error::{Error, ErrorKind};

/// The patch is well formed, but was made for other content.
pub fn stale(message: &str) -> Error {
    Error::new(message)
        .of_kind(ErrorKind::Stale)
        .help("bring the patch up to date, or pin the version that it was made for")
}

pub fn unreadable(cause: &str) -> Error {
    Error::new(format!("cannot read the patch: {cause}"))
        .help("make it with `git diff` or `diff -u`")
}
