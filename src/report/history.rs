//! The result of `history`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::diff::{self, Difference};
use super::render::Render;
use super::style::{BOLD, Paths, column, padded, styled};
use super::wording::short_revision;
use crate::base::text::one_line;
use crate::model::Address;

/// With more changes than this, a line counts them instead of naming them.
const NAMED_CHANGES: usize = 3;

#[derive(Serialize)]
pub struct HistoryReport {
    pub home: PathBuf,
    pub generations: Vec<GenerationView>,
}

#[derive(Serialize)]
pub struct GenerationView {
    pub number: u64,
    pub time: String,
    pub cause: String,
    pub manifest: Option<PathBuf>,
    /// The commit of the manifest's repository.
    pub revision: Option<String>,
    pub resources: usize,
    pub changes: BTreeMap<String, Vec<Address>>,
}

impl Render for HistoryReport {
    fn text(&self, paths: &Paths) -> String {
        let mut text = format!("Home {}\n\n", styled(BOLD, paths.short(&self.home)));
        if self.generations.is_empty() {
            text += "Nothing has been applied yet.\n";
        }
        let width = column(self.generations.iter().map(|generation| &generation.cause));
        text.extend(self.generations.iter().map(|generation| generation.line(width)));
        text
    }
}

/// The result of `history N`.
#[derive(Serialize)]
pub struct GenerationReport {
    #[serde(flatten)]
    pub generation: GenerationView,
    pub differences: Vec<Difference>,
}

impl Render for GenerationReport {
    fn text(&self, _paths: &Paths) -> String {
        let GenerationView { number, time, cause, revision, .. } = &self.generation;
        let at = revision
            .as_deref()
            .map_or(String::new(), |commit| format!(" of {}", short_revision(commit)));
        format!(
            "{}\n\n{}",
            styled(BOLD, format!("Generation {number}: {cause}{at}, {time}")),
            diff::lines(&self.differences)
        )
    }
}

impl GenerationView {
    fn line(&self, width: usize) -> String {
        let are_few = self.changes.values().map(Vec::len).sum::<usize>() <= NAMED_CHANGES;
        let changes = self.changes.iter().map(|(action, addresses)| {
            let names = || addresses.iter().map(Address::to_string).collect::<Vec<_>>().join(" ");
            format!("{action} {}", if are_few { names() } else { addresses.len().to_string() })
        });
        let Self { number, time, cause, .. } = self;
        let cause = padded(cause, width);
        let line =
            format!("{number:>4}  {time}  {cause}  {}", changes.collect::<Vec<_>>().join(", "));
        one_line(line.trim_end()) + "\n"
    }
}
