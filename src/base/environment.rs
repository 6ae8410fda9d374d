//! The variables and working directory of a run. The command line reads them once, and passes
//! them down, so that the engine itself reads nothing from its process.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::error::{Error, Result};

/// It has no `Debug`, since variables hold secrets.
#[derive(Clone, Default)]
pub struct Environment {
    variables: HashMap<OsString, OsString>,
    /// The user's home directory, which `~` stands for.
    pub user_home: Option<PathBuf>,
    /// Empty if the directory has been deleted.
    pub working_dir: PathBuf,
}

impl Environment {
    pub fn of_process() -> Self {
        Self {
            variables: std::env::vars_os().collect(),
            user_home: std::env::home_dir(),
            working_dir: std::env::current_dir().unwrap_or_default(),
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
