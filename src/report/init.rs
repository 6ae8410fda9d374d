//! The result of `init`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::render::Render;
use super::style::Paths;
use crate::base::error::Error;
use crate::base::text::{count, one_line};
use crate::model::Address;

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

/// Something in the home that could not be carried into the repository.
#[derive(Serialize)]
pub struct Skipped {
    pub address: String,
    pub reason: String,
    /// One of the codes that errors have.
    pub reason_code: &'static str,
}

impl Skipped {
    pub fn new(address: &Address, error: &Error) -> Self {
        Self::of(&address.to_string(), error)
    }

    /// For what has no address, such as a file or a branch.
    pub fn of(subject: &str, error: &Error) -> Self {
        let (address, reason) = (subject.to_owned(), error.with_remedy());
        let reason = reason.strip_prefix(&format!("{address}: ")).unwrap_or(&reason).to_owned();
        Self { address, reason, reason_code: error.kind().code() }
    }
}

/// The list under its heading, or nothing if it is empty.
pub fn skipped_lines(heading: &str, skipped: &[Skipped]) -> String {
    let lines = skipped
        .iter()
        .map(|one| format!("  {}: {}\n", one_line(&one.address), one_line(&one.reason)));
    if skipped.is_empty() {
        String::new()
    } else {
        format!("\n{heading}\n{}", String::from_iter(lines))
    }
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
        text += &skipped_lines("Not imported, and left as it is:", &self.skipped);
        if !self.notes.is_empty() {
            text += "\nNotes:\n";
        }
        for note in &self.notes {
            text += &format!("  {}\n", one_line(note));
        }
        text + "\nNext: hermesctl plan\n"
    }
}
