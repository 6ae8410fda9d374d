//! Hides what no single line of a diff gives away: it takes the file's name, or its whole text.

use std::collections::HashSet;

use super::detect::{find_private_keys, runs};
use super::names::is_secret_file;
use super::seal::{MASK, replace_ranges};
use crate::tree::diff::FileChange;
use crate::tree::{File, Tree};

/// Drops the lines of a file that is for secrets, such as a `.env` beside a skill's code, and masks
/// private keys. `changes` lead from `old` to `new`.
pub fn hide_in_trees(changes: &mut [FileChange], old: &Tree, new: &Tree) {
    for change in changes {
        let sides = [old.get(&change.path), new.get(&change.path)];
        hide_in_file(change, sides);
    }
}

fn hide_in_file(change: &mut FileChange, sides: [Option<&File>; 2]) {
    if is_secret_file(&change.path) {
        change.hide_hunks();
    }
    if change.hunks.is_none() {
        return;
    }
    // A hunk may start in the middle of a key, far from its `BEGIN` line.
    let mut key_lines = HashSet::new();
    for text in sides.into_iter().flatten().filter_map(File::text) {
        let mut found = Vec::new();
        find_private_keys(text, &mut found);
        key_lines.extend(found.into_iter().map(|finding| &text[finding.range]));
    }
    if key_lines.is_empty() {
        return;
    }
    change.mask(|line| {
        let mut ranges: Vec<_> = runs(line, b"+/=").collect();
        ranges.retain(|range| key_lines.contains(&line[range.clone()]));
        *line = replace_ranges(line, ranges, |_| MASK.to_owned());
    });
}
