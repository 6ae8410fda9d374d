//! How two trees differ, file by file, for people to read.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::{File, Tree};

/// After this long on one file, a longer diff than the shortest is good enough.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Serialize)]
pub struct FileChange {
    pub path: String,
    pub status: FileStatus,
    pub binary: bool,
    /// The new execute bit, where it changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executable: Option<bool>,
    pub added: usize,
    pub removed: usize,
    /// Unified hunks without file headers, where they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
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
        diff: None,
    };
    if let (Some(old), Some(new)) = (old_text, new_text) {
        let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
        let lines = |tag| diff.iter_all_changes().filter(|line| line.tag() == tag).count();
        change.added = lines(ChangeTag::Insert);
        change.removed = lines(ChangeTag::Delete);
        change.diff = with_hunks.then(|| diff.unified_diff().to_string());
    }
    change
}
