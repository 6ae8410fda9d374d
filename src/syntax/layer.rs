//! A manifest file that comes from another repository.

use std::path::{Path, PathBuf};

use crate::base::error::{Error, ErrorKind, Result};

#[derive(Debug)]
pub struct RemoteLayer {
    /// The include's `source`, less any credentials.
    pub source: String,
    /// The repository as git takes it.
    pub url: String,
    pub commit: String,
    /// A copy of that commit.
    pub root: PathBuf,
    /// The root manifest lists it in `policy.trusted_sources`.
    pub is_trusted: bool,
}

impl RemoteLayer {
    /// For what only a trusted layer may do. `what` follows "may not".
    pub fn check_may(&self, what: &str) -> Result<()> {
        if self.is_trusted {
            return Ok(());
        }
        Err(Error::new(format!("the remote layer {} may not {what}", self.source))
            .of_kind(ErrorKind::Refused)
            .help(format!(
                "declare that in your own manifest, or add {:?} to its `policy.trusted_sources`",
                self.source
            )))
    }

    /// The path from the top of its repository, if it is inside that.
    pub fn within<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.strip_prefix(&self.root).ok()
    }

    pub fn not_editable(&self) -> Error {
        Error::new(format!("it is declared in the remote layer {}, which is never written to", self.source))
            .of_kind(ErrorKind::Refused)
            .help("change it in that repository, or override it in your own manifest; `name = false` drops it")
    }
}
