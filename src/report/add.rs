//! The result of `add`.

use std::path::PathBuf;

use serde::Serialize;

use super::lock::change_lines;
use super::render::Render;
use super::style::Paths;
use crate::base::text::one_line;

#[derive(Serialize)]
pub struct AddReport {
    /// The first of `packages`, which is all that a script with one source needs.
    #[serde(flatten)]
    first: Option<Added>,
    /// How the lock changed, a line each.
    changes: Vec<String>,
    packages: Vec<Added>,
}

#[derive(Clone, Serialize)]
pub struct Added {
    pub address: String,
    pub source: String,
    /// The file that declares it.
    pub file: PathBuf,
    pub table: String,
    /// False if it was declared already.
    pub added: bool,
}

impl AddReport {
    pub fn new(packages: Vec<Added>, changes: Vec<String>) -> Self {
        Self { first: packages.first().cloned(), changes, packages }
    }
}

impl Render for AddReport {
    fn text(&self, paths: &Paths) -> String {
        let mut text = change_lines(&self.changes);
        for Added { address, file, table, added, .. } in &self.packages {
            let (address, file) = (one_line(address), paths.short(file));
            text += &if *added {
                format!("Added {address} to {file} under [{}].\n", one_line(table))
            } else {
                format!("{address} is in {file} already.\n")
            };
        }
        match self.packages.iter().filter(|package| package.added).count() {
            0 => text,
            1 => text + "`hermesctl apply` installs it.\n",
            _ => text + "`hermesctl apply` installs them.\n",
        }
    }
}
