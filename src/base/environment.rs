//! The variables and working directory of a run. The command line reads them once, and passes
//! them down, so that the engine itself reads nothing from its process.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::{Error, ErrorKind, Result};

/// It has no `Debug`, since variables hold secrets.
#[derive(Clone, Default)]
pub struct Environment {
    variables: HashMap<OsString, OsString>,
    /// The user's home directory, which `~` stands for.
    /// As typed after the program's name, for advice that repeats the command.
    pub arguments: Vec<String>,
    pub user_home: Option<PathBuf>,
    /// Empty if the directory has been deleted.
    pub working_dir: PathBuf,
    /// Set while the manifest is read from a copy of its checkout.
    pub copied_checkout: Option<CopiedCheckout>,
}

/// `sync` works on a copy that has only what is committed. Sources are read from that, while a path
/// that names a place on this machine, such as a secret's file, still starts at the original.
#[derive(Clone)]
pub struct CopiedCheckout {
    pub original: PathBuf,
    pub copy: PathBuf,
    /// The directories of the original that the copy lacks, since they are the same in both.
    pub not_copied: Arc<HashSet<PathBuf>>,
}

impl CopiedCheckout {
    pub fn new(original: &Path, copy: &Path) -> Self {
        Self { original: original.to_owned(), copy: copy.to_owned(), not_copied: Arc::default() }
    }

    pub fn in_original(&self, path: &Path) -> PathBuf {
        moved(path, &self.copy, &self.original)
    }

    pub fn in_copy(&self, path: &Path) -> PathBuf {
        if path.ancestors().any(|dir| self.not_copied.contains(dir)) {
            return path.to_owned();
        }
        moved(path, &self.original, &self.copy)
    }
}

/// A path that is not below `from` stays as it is.
fn moved(path: &Path, from: &Path, to: &Path) -> PathBuf {
    path.strip_prefix(from).map_or(path.to_owned(), |below| to.join(below).components().collect())
}

impl Environment {
    pub fn of_process() -> Self {
        Self {
            variables: std::env::vars_os().collect(),
            arguments: std::env::args_os().skip(1).map(|it| it.to_string_lossy().into()).collect(),
            user_home: std::env::home_dir(),
            working_dir: std::env::current_dir().unwrap_or_default(),
            copied_checkout: None,
        }
    }

    /// The variable's value, even if that is empty.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    /// The variable's value, unless it is unset or empty.
    pub fn non_empty(&self, name: &str) -> Option<&OsStr> {
        self.variable(name).filter(|value| !value.is_empty())
    }

    /// The text with a leading `~` replaced by the user's home directory.
    pub fn expand_tilde(&self, text: &str) -> String {
        shellexpand::tilde_with_context(text, || self.user_home.as_ref()?.to_str()).into_owned()
    }

    /// Like [`Self::expand_tilde`]. A path that is not UTF-8 is taken as it is.
    pub fn expand_tilde_in_path(&self, path: &Path) -> PathBuf {
        match path.to_str() {
            Some(text) => self.expand_tilde(text).into(),
            None => path.to_owned(),
        }
    }

    /// The path from the root directory, without any `.` or trailing slash. Links are not followed.
    pub fn absolute(&self, path: &Path) -> Result<PathBuf> {
        if path.as_os_str().is_empty() {
            return Err(Error::new("a path is empty").help("write `.` for this directory"));
        }
        let absolute = self.working_dir.join(path);
        if absolute.is_relative() {
            let message = format!("cannot find {}: the working directory is gone", path.display());
            return Err(Error::new(message)
                .of_kind(ErrorKind::Io)
                .help("change to one that exists"));
        }
        Ok(absolute.components().collect())
    }

    /// The text with `~`, `$NAME` and `${NAME}` expanded. An unset variable is an error.
    pub fn expand(&self, text: &str) -> Result<String> {
        let user_home = || self.user_home.as_ref()?.to_str();
        let lookup = |name: &str| self.variable(name).and_then(OsStr::to_str).map(Some).ok_or(());
        match shellexpand::full_with_context(text, user_home, lookup) {
            Ok(expanded) => Ok(expanded.into_owned()),
            Err(cause) => Err(Error::new(format!("the variable {} is not set", cause.var_name))
                .help("set it, or write the path out")),
        }
    }
}
