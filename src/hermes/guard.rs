//! The scanner of the installed Hermes, which has no command of its own for a directory.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::installed::Runtime;
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::limits;

#[derive(Serialize, Deserialize)]
pub struct Opinion {
    pub verdict: String,
    /// The ids of the patterns behind a verdict other than safe.
    pub rules: Vec<String>,
}

/// An opinion of each of `dirs`, from one run of Hermes's Python.
pub fn scan(root: &Path, environment: &Environment, dirs: &[PathBuf]) -> Result<Vec<Opinion>> {
    let runtime = Runtime::find(root, environment).ok_or_else(|| {
        Error::new("there is no Hermes Agent on PATH, nor in the home's `hermes-agent/`")
            .help("install it, or leave out `--hermes`")
    })?;
    let dirs = dirs.iter().map(|dir| dir.to_string_lossy()).collect();
    runtime.ask(include_str!("guard.py"), &dirs, limits::HERMES_SCAN_TIME, environment)
}
