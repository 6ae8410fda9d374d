//! The result of `outdated`.

use std::fmt::Write;

use serde::Serialize;

use super::render::Render;
use super::style::{BOLD, PLAIN, Paths, RED, YELLOW, styled};
use super::{reach, text, wording};
use crate::base::error::Error;
use crate::base::text::{count, one_line, some_of};
use crate::scan::{Reach, Verdict};
use crate::tree::diff::{FileChange, FileStatus};

#[derive(Default, Serialize)]
pub struct OutdatedReport {
    pub outdated: Vec<Update>,
    pub newer_tags: Vec<NewerTags>,
    /// The addresses of the packages that the lock does not cover as they are declared.
    pub unpinned: Vec<String>,
    /// The addresses of the packages whose sources could not be asked.
    pub failed: Vec<String>,
    /// Why they could not.
    #[serde(skip)]
    pub failures: Vec<Error>,
    /// How many pins were compared with their sources.
    #[serde(skip)]
    pub checked: usize,
}

/// Releases that take a change of `ref` or `version`, highest first.
#[derive(Serialize)]
pub struct NewerTags {
    pub address: String,
    pub pinned: String,
    pub tags: Vec<String>,
}

#[derive(Serialize)]
pub struct Update {
    pub address: String,
    pub source: String,
    #[serde(rename = "ref")]
    pub git_ref: Option<String>,
    pub pinned: String,
    pub latest: String,
    pub changes: Vec<Change>,
    #[serde(skip)]
    pub is_collection: bool,
}

/// What would happen to one skill or plugin, before any patches.
#[derive(Serialize)]
pub struct Change {
    pub name: String,
    pub status: FileStatus,
    pub verdict: Option<Verdict>,
    /// What it would reach that it does not now.
    pub reach: Reach,
    /// Unknown where the pinned content is gone from both its source and the cache.
    pub files: Option<Vec<FileChange>>,
}

impl Render for OutdatedReport {
    fn text(&self, _: &Paths) -> String {
        let mut text = String::new();
        for update in &self.outdated {
            let Update { address, source, pinned, latest, .. } = update;
            let news = styled(PLAIN, format!("{pinned} → {latest}  {source}"));
            let _ = writeln!(text, "{}  {news}", styled(BOLD, address));
            text.extend(update.changes.iter().map(|change| change.render(update.is_collection)));
            text += "\n";
        }
        for NewerTags { address, pinned, tags } in &self.newer_tags {
            let news = format!("stays at {pinned}; the source also has {}", some_of(tags.clone()));
            let _ = writeln!(text, "{}  {}\n", styled(BOLD, address), styled(PLAIN, news));
        }
        let pins = count(self.checked, "pin");
        text + &match self.outdated.len() {
            0 => format!("Nothing is outdated, of {pins} checked.\n"),
            some => format!("{some} of {pins} can move: hermesctl lock --upgrade [NAME]\n"),
        }
    }
}

impl Change {
    fn render(&self, is_member: bool) -> String {
        let mut lines = String::new();
        if is_member {
            let status = match self.status {
                FileStatus::Added => "new",
                FileStatus::Modified => "changed",
                FileStatus::Deleted => "gone",
            };
            let _ = writeln!(lines, "  {}  {status}", one_line(&self.name));
        }
        if let Some(verdict) = self.verdict.filter(|verdict| *verdict != Verdict::Safe) {
            let _ = writeln!(lines, "      {}", styled(RED, format!("scan: {}", verdict.name())));
        }
        if let Some(additions) = reach::additions(&self.reach) {
            let _ = writeln!(lines, "      {}", styled(YELLOW, additions));
        }
        let Some(files) = &self.files else {
            return lines + "      the pinned content is gone, so there is nothing to compare\n";
        };
        let hunks = text::diffs(files);
        if hunks.is_empty() && self.status == FileStatus::Modified {
            for file in files {
                let _ =
                    writeln!(lines, "      {}  {}", one_line(&file.path), wording::file_note(file));
            }
        }
        lines + &hunks
    }
}
