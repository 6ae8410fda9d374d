//! The result of `remove`.

use std::path::PathBuf;

use serde::Serialize;

use super::lock::change_lines;
use super::render::Render;
use super::style::Paths;
use crate::base::text::one_line;

#[derive(Serialize)]
pub struct RemoveReport {
    pub removed: Vec<Removed>,
    /// How the lock changed, a line each.
    pub changes: Vec<String>,
}

#[derive(Serialize)]
pub struct Removed {
    pub address: String,
    pub file: PathBuf,
}

impl Render for RemoveReport {
    fn text(&self, paths: &Paths) -> String {
        let mut text = change_lines(&self.changes);
        for Removed { address, file } in &self.removed {
            text += &format!("Removed {} from {}.\n", one_line(address), paths.short(file));
        }
        text + "`hermesctl apply` carries that over to the home.\n"
    }
}
