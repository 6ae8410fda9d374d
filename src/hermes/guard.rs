//! The scanner of the installed Hermes, which has no command of its own for a directory.

use std::io::{BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::home;
use crate::base::error::{Error, ErrorKind, IoContext, Result};

#[derive(Serialize, Deserialize)]
pub struct Opinion {
    pub verdict: String,
    /// The ids of the patterns behind a verdict other than safe.
    pub rules: Vec<String>,
}

/// An opinion of each of `dirs`, from one run of Hermes's Python.
pub fn scan(root: &Path, dirs: &[PathBuf]) -> Result<Vec<Opinion>> {
    let python = interpreter(root).ok_or_else(|| {
        Error::new("there is no Hermes Agent on PATH, nor in the home's `hermes-agent/`")
            .help("install it, or leave out `--hermes`")
    })?;
    let paths = tempfile::tempfile().and_then(|mut file| {
        file.write_all(&serde_json::to_vec(dirs)?)?;
        file.rewind().map(|()| file)
    });
    let output = Command::new(&python)
        .args(["-I", "-B", "-c", include_str!("guard.py")])
        .stdin(paths.cannot("write to", &std::env::temp_dir())?)
        .output()
        .cannot("run", &python)?;
    serde_json::from_slice(&output.stdout).map_err(|_| {
        let errors = String::from_utf8_lossy(&output.stderr);
        let cause = errors.lines().last().unwrap_or("it gave no answer");
        Error::new(format!("Hermes's scanner failed under {}: {cause}", python.display()))
            .of_kind(ErrorKind::Io)
            .help("mend that installation, or leave out `--hermes`")
    })
}

fn interpreter(root: &Path) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&path).map(|dir| dir.join("hermes"));
    on_path.chain(home::agent_programs(root)).find_map(|launcher| launched_by(&launcher))
}

/// A launcher in a virtual environment stands beside its Python. Any other names it on line 1.
fn launched_by(launcher: &Path) -> Option<PathBuf> {
    let launcher = launcher.canonicalize().ok()?;
    let line = BufReader::new(std::fs::File::open(&launcher).ok()?).lines().next()?.ok()?;
    let named = line.strip_prefix("#!")?.split_whitespace().next()?;
    if launcher.parent()?.with_file_name("pyvenv.cfg").exists() {
        return Some(launcher.with_file_name("python"));
    }
    if named.contains("python") { Some(named.into()) } else { None }
}
