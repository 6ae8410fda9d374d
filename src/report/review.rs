//! The result of `review`.

use std::fmt::Write;
use std::path::PathBuf;

use anstyle::Style;
use serde::Serialize;

use super::render::Render;
use super::style::{BOLD, CYAN, DIM, GREEN, PLAIN, Paths, RED, YELLOW, column, padded, styled};
use super::text::diffs;
use super::wording::file_note;
use crate::base::error::Error;
use crate::base::text::{count, some_of, truncated};
use crate::base::warning::Warning;
use crate::hermes::usage::Counts;
use crate::model::Address;
use crate::tree::diff::FileChange;

/// The width of the column of statuses, with the space after it.
const INDENT: usize = 10;
/// Up to so many items are shown in full unasked, and with their diffs if those are short.
const FEW_ITEMS: usize = 8;
const FEW_CHANGED_LINES: usize = 100;
const LINES_OF_ONE_KIND: usize = 10;
const NEXT_STEPS: &str =
    "`hermesctl review ADDRESS` shows one with its diff, and `review -i` asks about each.";

#[derive(Serialize)]
pub struct ReviewReport {
    #[serde(skip)]
    pub home: PathBuf,
    pub items: Vec<Item>,
    pub warnings: Vec<String>,
    pub warning_details: Vec<Warning>,
    /// Show every item with its diff, however many there are.
    #[serde(skip)]
    pub is_full: bool,
}

impl ReviewReport {
    pub fn new(home: PathBuf, items: Vec<Item>, warnings: Vec<Warning>) -> Self {
        let texts = warnings.iter().map(Warning::to_string).collect();
        Self { home, items, warnings: texts, warning_details: warnings, is_full: false }
    }

    pub fn hide_diffs(&mut self) {
        self.items.iter_mut().flat_map(|item| &mut item.files).for_each(FileChange::hide_hunks);
    }

    /// Such as `2 edited, 14 created.`
    fn tally(&self) -> String {
        let groups = self.items.chunk_by(|a, b| a.status == b.status);
        let counts = groups.map(|group| format!("{} {}", group.len(), group[0].words().1));
        format!("{}.", Vec::from_iter(counts).join(", "))
    }

    /// A line for each item, and for no more than a few of one kind.
    fn overview(&self) -> String {
        let addresses: Vec<_> = self.items.iter().map(|item| item.address.to_string()).collect();
        let width = column(addresses.iter());
        let mut text = String::new();
        for group in
            self.items.chunk_by(|a, b| (a.status, a.address.kind) == (b.status, b.address.kind))
        {
            text.extend(group.iter().take(LINES_OF_ONE_KIND).map(|item| item.line(width)));
            if group.len() > LINES_OF_ONE_KIND {
                let (more, word) = (group.len() - LINES_OF_ONE_KIND, group[0].address.kind.word);
                let line = format!("and {more} more: hermesctl review --brief '{word}.*'");
                let _ = writeln!(text, "{}{}", padded("", INDENT), styled(DIM, line));
            }
        }
        text + "\n" + &styled(DIM, NEXT_STEPS) + "\n"
    }
}

#[derive(Serialize)]
pub struct Item {
    pub address: Address,
    pub status: Status,
    /// Where it came from, or who asks for the write.
    pub origin: String,
    /// Of a pending write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(flatten)]
    pub counts: Option<Counts>,
    pub files: Vec<FileChange>,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// Whether `adopt --all` tries to take it.
    pub adoptable: bool,
    /// Its source has changed too, so keeping it takes `merge`.
    pub mergeable: bool,
    /// It was left to the agent, which deleted it and did not just archive it.
    #[serde(skip)]
    pub is_deleted_by_agent: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Edited,
    Created,
    /// From Hermes's hub, and not declared.
    Installed,
    Removed,
    Pending,
}

impl Render for ReviewReport {
    fn text(&self, paths: &Paths) -> String {
        let home = format!("Home {}\n\n", styled(BOLD, paths.short(&self.home)));
        if self.items.is_empty() {
            return home + "Nothing to review.\n";
        }
        let files = self.items.iter().flat_map(|item| &item.files);
        let changed_lines: usize = files.map(|file| file.added + file.removed).sum();
        let body = if self.is_full || self.items.len() <= FEW_ITEMS {
            let with_diffs = self.is_full || changed_lines <= FEW_CHANGED_LINES;
            Vec::from_iter(self.items.iter().map(|item| item.text(with_diffs))).join("\n")
        } else {
            self.overview()
        };
        format!("{home}{}\n\n{body}", styled(BOLD, self.tally()))
    }
}

impl Item {
    pub fn new(address: &Address, status: Status, origin: String) -> Self {
        Self {
            address: address.clone(),
            status,
            origin,
            id: None,
            summary: None,
            counts: None,
            files: Vec::new(),
            hint: None,
            adoptable: false,
            mergeable: false,
            is_deleted_by_agent: false,
        }
    }

    /// Its colour, its status, and the word before its origin.
    pub fn words(&self) -> (Style, &'static str, &'static str) {
        match self.status {
            Status::Edited => (YELLOW, "edited", "from"),
            Status::Created => (GREEN, "created", "by"),
            Status::Installed => (GREEN, "installed", "from"),
            Status::Removed => (RED, "removed", "from"),
            Status::Pending => (CYAN, "pending", "asked for in"),
        }
    }

    pub fn why_not_adoptable(&self) -> Error {
        let error = Error::new(self.summary.as_deref().unwrap_or("it cannot be adopted"));
        self.hint.iter().fold(error, Error::help)
    }

    /// Such as `SKILL.md +3 −1, notes.md +9`.
    pub fn changed_files(&self) -> String {
        some_of(
            self.files.iter().map(|file| format!("{} {}", file.path, file_note(file))).collect(),
        )
    }

    fn line(&self, width: usize) -> String {
        let (style, status, _) = self.words();
        let mut detail = self.summary.clone().unwrap_or_else(|| self.changed_files());
        if let Some(counts) = self.counts.as_ref().filter(|counts| counts.use_count > 0) {
            detail += &format!("; used {}", count(counts.use_count as usize, "time"));
        }
        let (status, address) =
            (styled(style, padded(status, INDENT)), padded(&self.address.to_string(), width));
        format!("{status}{}  {}\n", styled(BOLD, address), styled(PLAIN, truncated(&detail, 80)))
    }

    pub fn text(&self, with_diffs: bool) -> String {
        let (style, status, link) = self.words();
        let hides_diff = !with_diffs && !self.files.is_empty();
        let files = hides_diff.then(|| {
            format!("{}; `hermesctl review --diff` shows the lines", self.changed_files())
        });
        let mut text = format!(
            "{}{}  {link} {}\n",
            styled(style, padded(status, INDENT)),
            styled(BOLD, &self.address),
            styled(PLAIN, &self.origin),
        );
        let counts = self.counts.as_ref().map(uses);
        for (style, line) in
            [(PLAIN, &self.summary), (PLAIN, &counts), (PLAIN, &files), (DIM, &self.hint)]
        {
            if let Some(line) = line {
                let _ = writeln!(text, "{}{}", padded("", INDENT), styled(style, line));
            }
        }
        if with_diffs { text + &diffs(&self.files) } else { text }
    }
}

fn uses(counts: &Counts) -> String {
    let times = |number: u64| count(number as usize, "time");
    let day = counts
        .last_used_at
        .as_ref()
        .map(|at| format!(", last on {}", at.split('T').next().unwrap_or(at)));
    let (used, viewed, patched) =
        (times(counts.use_count), times(counts.view_count), times(counts.patch_count));
    format!("used {used}{}; viewed {viewed}; patched {patched}", day.unwrap_or_default())
}
