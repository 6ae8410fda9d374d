//! The result of `add`.

use std::path::PathBuf;

use serde::Serialize;

use super::lock::change_lines;
use super::render::Render;
use super::style::Paths;
use crate::base::text::one_line;

#[derive(Serialize)]
pub struct AddReport {
    pub address: String,
    pub source: String,
    /// The file that declares it.
    pub file: PathBuf,
    pub table: String,
    /// False if it was declared already.
    pub added: bool,
    /// How the lock changed, a line each.
    pub changes: Vec<String>,
}

impl Render for AddReport {
    fn text(&self, paths: &Paths) -> String {
        let (address, file) = (one_line(&self.address), paths.short(&self.file));
        let pins = change_lines(&self.changes);
        if self.added {
            format!(
                "{pins}Added {address} to {file} under [{}]. `hermesctl apply` installs it.\n",
                one_line(&self.table)
            )
        } else {
            format!("{pins}{address} is in {file} already.\n")
        }
    }
}
