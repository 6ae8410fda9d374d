//! The result of `merge`.

use serde::Serialize;

use super::apply::rescued_lines;
use super::init::{Skipped, skipped_lines};
use super::render::Render;
use super::style::Paths;
use crate::apply::Rescued;
use crate::base::text::one_line;

#[derive(Default, Serialize)]
pub struct MergeReport {
    pub merged: Vec<Merged>,
    /// The conflicts that still stand.
    pub left: Vec<Skipped>,
    pub rescued: Vec<Rescued>,
    /// The command that finishes the work, if it takes one.
    pub next: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Merged {
    /// An address, or a file of the repository.
    pub address: String,
    pub result: String,
}

impl MergeReport {
    pub fn add(&mut self, address: impl ToString, result: impl Into<String>) {
        self.merged.push(Merged { address: address.to_string(), result: result.into() });
    }
}

impl Render for MergeReport {
    fn text(&self, paths: &Paths) -> String {
        let lines = self
            .merged
            .iter()
            .map(|merged| one_line(&format!("{}: {}", merged.address, merged.result)) + "\n");
        let mut text = String::from_iter(lines) + &rescued_lines(&self.rescued, paths);
        text += &skipped_lines("Still in conflict:", &self.left);
        if let Some(next) = self.next {
            text += &format!("\nNext: {next}\n");
        }
        if text.is_empty() { "Nothing to merge.\n".into() } else { text.trim_start().to_owned() }
    }
}
