//! The result of `adopt`.

use std::path::PathBuf;

use serde::Serialize;

use super::apply::rescued_lines;
use super::init::{Skipped, skipped_lines};
use super::render::Render;
use super::style::Paths;
use crate::apply::Rescued;
use crate::base::text::one_line;
use crate::model::Address;

#[derive(Default, Serialize)]
pub struct AdoptReport {
    pub adopted: Vec<AdoptedResource>,
    /// Other profiles' copies, which got the edit too.
    pub updated: Vec<Address>,
    /// What a glob or `--all` matched, and could not be adopted.
    pub skipped: Vec<Skipped>,
    pub rescued: Vec<Rescued>,
}

#[derive(Serialize)]
pub struct AdoptedResource {
    pub address: Address,
    /// Where in the repository it went.
    pub file: PathBuf,
    /// The manifest file that declares it now, and the table in that, if those were written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manifest: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// It was deleted in the home, and so has left the repository.
    pub removed: bool,
}

impl AdoptedResource {
    fn line(&self, paths: &Paths) -> String {
        let (address, mut place) = (one_line(&self.address.to_string()), paths.short(&self.file));
        if let Some(manifest) = self.manifest.as_ref().filter(|manifest| **manifest != self.file) {
            place += &format!(", and {}", paths.short(manifest));
        }
        if let Some(table) = self.table.as_ref().filter(|table| !table.is_empty()) {
            place += &format!(" under [{}]", one_line(table));
        }
        if self.removed {
            format!("Dropped {address} from {place}\n")
        } else {
            format!("Adopted {address} into {place}\n")
        }
    }
}

impl Render for AdoptReport {
    fn text(&self, paths: &Paths) -> String {
        let mut text = String::from_iter(self.adopted.iter().map(|adopted| adopted.line(paths)));
        for address in &self.updated {
            text +=
                &format!("Updated {}, which has the same source\n", one_line(&address.to_string()));
        }
        text += &rescued_lines(&self.rescued, paths);
        text += &skipped_lines("Not adopted:", &self.skipped);
        if text.is_empty() { "Nothing to adopt: it holds no edit.\n".into() } else { text }
    }
}
