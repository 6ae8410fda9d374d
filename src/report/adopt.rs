//! The result of `adopt`.

use std::path::PathBuf;

use serde::Serialize;

use super::apply::rescued_lines;
use super::render::Render;
use super::style::Paths;
use crate::base::text::one_line;

#[derive(Serialize)]
pub struct AdoptReport {
    pub adopted: Vec<AdoptedResource>,
    pub rescued: Vec<PathBuf>,
}

#[derive(Serialize)]
pub struct AdoptedResource {
    pub address: String,
    /// Where in the repository it went.
    pub file: PathBuf,
}

impl Render for AdoptReport {
    fn text(&self, paths: &Paths) -> String {
        let mut text = String::new();
        for AdoptedResource { address, file } in &self.adopted {
            text += &format!("Adopted {} into {}\n", one_line(address), paths.short(file));
        }
        text += &rescued_lines(&self.rescued, paths);
        if text.is_empty() { "Nothing to adopt: it holds no edit.\n".into() } else { text }
    }
}
