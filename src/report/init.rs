//! The result of `init`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::render::Render;
use super::style::Paths;
use crate::base::text::{count, one_line};

#[derive(Serialize)]
pub struct InitReport {
    pub manifest: PathBuf,
    /// Addresses.
    pub declared: Vec<String>,
    pub skipped: Vec<Skipped>,
    /// How many of each kind are declared.
    #[serde(skip)]
    pub kinds: BTreeMap<&'static str, usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// Something in the home that could not be imported.
#[derive(Serialize)]
pub struct Skipped {
    pub address: String,
    pub reason: String,
    /// One of the codes that errors have.
    pub reason_code: &'static str,
}

impl Render for InitReport {
    fn text(&self, paths: &Paths) -> String {
        let mut text = format!("Wrote {}", paths.short(&self.manifest));
        if !self.declared.is_empty() {
            text += &format!(", which declares {}", count(self.declared.len(), "resource"));
        }
        text += ".\n";
        for (kind, number) in &self.kinds {
            text += &format!("  {number:>4}  {kind}\n");
        }
        if !self.skipped.is_empty() {
            text += "\nNot imported, and left as it is:\n";
        }
        for Skipped { address, reason, .. } in &self.skipped {
            text += &format!("  {}: {}\n", one_line(address), one_line(reason));
        }
        if !self.notes.is_empty() {
            text += "\nNotes:\n";
        }
        for note in &self.notes {
            text += &format!("  {}\n", one_line(note));
        }
        text + "\nNext: hermesctl plan\n"
    }
}
