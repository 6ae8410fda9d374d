//! The result of `review`.

use std::fmt::Write;
use std::path::PathBuf;

use serde::Serialize;

use super::render::Render;
use super::style::{BOLD, CYAN, DIM, GREEN, PLAIN, Paths, RED, YELLOW, padded, styled};
use super::text::diffs;
use crate::base::text::count;
use crate::base::warning::Warning;
use crate::hermes::usage::Counts;
use crate::model::Address;
use crate::tree::diff::FileChange;

/// The width of the column of statuses, with the space after it.
const INDENT: usize = 10;

#[derive(Serialize)]
pub struct ReviewReport {
    #[serde(skip)]
    pub home: PathBuf,
    pub items: Vec<Item>,
    pub warnings: Vec<String>,
    pub warning_details: Vec<Warning>,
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
        let items: Vec<_> = self.items.iter().map(Item::text).collect();
        let body = if items.is_empty() { "Nothing to review.\n".into() } else { items.join("\n") };
        format!("Home {}\n\n{body}", styled(BOLD, paths.short(&self.home)))
    }
}

impl Item {
    fn text(&self) -> String {
        let (style, status, link) = match self.status {
            Status::Edited => (YELLOW, "edited", "from"),
            Status::Created => (GREEN, "created", "by"),
            Status::Installed => (GREEN, "installed", "from"),
            Status::Removed => (RED, "removed", "from"),
            Status::Pending => (CYAN, "pending", "asked for in"),
        };

        let mut text = format!(
            "{}{}  {link} {}\n",
            styled(style, padded(status, INDENT)),
            styled(BOLD, &self.address),
            styled(PLAIN, &self.origin),
        );
        let counts = self.counts.as_ref().map(uses);
        for (style, line) in [(PLAIN, &self.summary), (PLAIN, &counts), (DIM, &self.hint)] {
            if let Some(line) = line {
                let _ = writeln!(text, "{}{}", padded("", INDENT), styled(style, line));
            }
        }
        text + &diffs(&self.files)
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
