//! How two trees differ, file by file, for people to read.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::time::Duration;

use serde::{Serialize, Serializer};
use similar::{ChangeTag, TextDiff};

use super::{File, Tree};
use crate::base::limits;

/// After this long on one file, a longer diff than the shortest is good enough.
pub(super) const PATIENCE: Duration = Duration::from_secs(1);

/// What a unified diff says after a last line that has no line ending.
pub const NO_NEWLINE: &str = "\\ No newline at end of file";

const CUT_SHORT: &str = "@@ the rest of this diff is too long to show @@";

#[derive(Debug, Clone, Serialize, PartialEq)]
pub struct FileChange {
    pub path: String,
    pub status: FileStatus,
    pub binary: bool,
    /// The new execute bit, where it changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executable: Option<bool>,
    pub added: usize,
    pub removed: usize,
    /// The changed lines, where they were asked for. In JSON, they are the text of a unified diff.
    #[serde(rename = "diff", skip_serializing_if = "Option::is_none")]
    #[serde(serialize_with = "serialize_as_text")]
    pub hunks: Option<Vec<Hunk>>,
}

impl FileChange {
    /// Lets `mask` rewrite the text of each line, to hide the secrets in it.
    pub fn mask(&mut self, mask: impl Fn(&mut String)) {
        for hunk in self.hunks.iter_mut().flatten() {
            for line in &mut hunk.lines {
                mask(&mut line.text);
            }
        }
    }

    /// Keeps the counts of changed lines, and drops the lines themselves.
    pub fn hide_hunks(&mut self) {
        self.hunks = None;
    }
}

/// A run of changed lines, with the unchanged lines around it.
#[derive(Debug, Clone, PartialEq)]
pub struct Hunk {
    /// Such as `@@ -4,5 +4,6 @@`.
    pub header: String,
    pub lines: Vec<Line>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Line {
    pub kind: LineKind,
    /// From one: in the old file for a removed line, and otherwise in the new one.
    pub number: usize,
    /// With its line ending, if it has one.
    text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Unchanged,
    Removed,
    Added,
}

impl LineKind {
    pub fn sign(self) -> char {
        match self {
            Self::Unchanged => ' ',
            Self::Removed => '-',
            Self::Added => '+',
        }
    }
}

impl Line {
    /// Without its newline. A carriage return stays, since it may be all that differs.
    pub fn text(&self) -> &str {
        self.text.strip_suffix('\n').unwrap_or(&self.text)
    }

    /// Whether [`NO_NEWLINE`] is to follow it.
    pub fn lacks_newline(&self) -> bool {
        !self.text.ends_with(['\n', '\r'])
    }
}

impl Display for Hunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.header)?;
        for line in &self.lines {
            write!(f, "{}{}", line.kind.sign(), line.text)?;
            if line.lacks_newline() {
                writeln!(f, "\n{NO_NEWLINE}")?;
            }
        }
        Ok(())
    }
}

fn serialize_as_text<S: Serializer>(hunks: &Option<Vec<Hunk>>, out: S) -> Result<S::Ok, S::Error> {
    let text: String = hunks.iter().flatten().map(Hunk::to_string).collect();
    out.serialize_str(&text)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
}

/// Each path at which the trees differ, with both sides.
pub fn differing<'a>(
    old: &'a Tree,
    new: &'a Tree,
) -> impl Iterator<Item = (&'a str, Option<&'a File>, Option<&'a File>)> {
    let paths: BTreeSet<&str> = old.iter().chain(new.iter()).map(|(path, _)| path).collect();
    paths.into_iter().map(|path| (path, old.get(path), new.get(path))).filter(|(_, a, b)| a != b)
}

pub fn compare(old: &Tree, new: &Tree, with_hunks: bool) -> Vec<FileChange> {
    differing(old, new).map(|(path, a, b)| compare_file(path, a, b, with_hunks)).collect()
}

pub fn compare_file(
    path: &str,
    old: Option<&File>,
    new: Option<&File>,
    with_hunks: bool,
) -> FileChange {
    let [old_text, new_text] = [old, new].map(|side| side.map_or(Some(""), File::text));
    let was_executable = old.is_some_and(|file| file.executable);
    let mut change = FileChange {
        path: path.to_owned(),
        status: match (old, new) {
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Deleted,
            _ => FileStatus::Modified,
        },
        binary: old_text.is_none() || new_text.is_none(),
        executable: new.map(|file| file.executable).filter(|now| *now != was_executable),
        added: 0,
        removed: 0,
        hunks: None,
    };
    if let (Some(old), Some(new)) = (old_text, new_text) {
        let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
        let lines = |tag| diff.iter_all_changes().filter(|line| line.tag() == tag).count();
        change.added = lines(ChangeTag::Insert);
        change.removed = lines(ChangeTag::Delete);
        if with_hunks {
            change.hunks = Some(hunks(&diff));
        }
    }
    change
}

fn hunks(diff: &TextDiff<'_, '_, str>) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    let mut shown_bytes = 0;
    for hunk in diff.unified_diff().iter_hunks() {
        let mut lines = Vec::new();
        for change in hunk.iter_changes() {
            let kind = match change.tag() {
                ChangeTag::Equal => LineKind::Unchanged,
                ChangeTag::Delete => LineKind::Removed,
                ChangeTag::Insert => LineKind::Added,
            };
            let index = change.new_index().or(change.old_index()).unwrap_or_default();
            let text = shown_line(change.value());
            shown_bytes += text.len();
            if shown_bytes > limits::DIFF_BYTES {
                break;
            }
            lines.push(Line { kind, number: index + 1, text });
        }
        hunks.push(Hunk { header: hunk.header().to_string(), lines });
        if shown_bytes > limits::DIFF_BYTES {
            hunks.push(Hunk { header: CUT_SHORT.to_owned(), lines: Vec::new() });
            break;
        }
    }
    hunks
}

/// An overlong line is left out whole, since a cut could leave part of a secret that no mask finds.
fn shown_line(line: &str) -> String {
    if line.len() > limits::DIFF_LINE_BYTES {
        return format!("[a line of {} bytes, too long to show]\n", line.len());
    }
    line.to_owned()
}
