//! A unified diff as the HTML page shows it: numbered lines, with the changed words marked.

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use crate::tree::diff::{Hunk, NO_NEWLINE};

/// Longer lines are not compared, since that can take time by the square.
const MAX_COMPARED_BYTES: usize = 2_000;
/// Two lines that share less than this are not versions of each other.
const MIN_LIKENESS: f32 = 0.6;

#[derive(Serialize)]
pub struct Line<'a> {
    /// `+`, `-`, a space, or `@` for a line about the diff.
    sign: char,
    /// In the old file for a removed line, and otherwise in the new one.
    number: Option<usize>,
    #[serde(skip)]
    text: &'a str,
    /// The text in pieces, and whether each is marked.
    pieces: Vec<(bool, String)>,
}

impl<'a> Line<'a> {
    fn new(sign: char, number: Option<usize>, text: &'a str) -> Self {
        Self { sign, number, text, pieces: vec![(false, text.to_owned())] }
    }
}

pub fn lines(hunks: &[Hunk]) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    for hunk in hunks {
        // The numbers say where the first hunk is. Later headers show that lines are skipped.
        if !lines.is_empty() {
            lines.push(Line::new('@', None, &hunk.header));
        }
        for line in &hunk.lines {
            lines.push(Line::new(line.kind.sign(), Some(line.number), line.text()));
            if line.lacks_newline() {
                lines.push(Line::new('@', None, NO_NEWLINE));
            }
        }
    }
    for run in lines.chunk_by_mut(|a, b| a.sign == b.sign || (a.sign, b.sign) == ('-', '+')) {
        let (removed, added) = run.split_at_mut(run.partition_point(|line| line.sign == '-'));
        removed.iter_mut().zip(added).for_each(|(old, new)| mark_words(old, new));
    }
    lines
}

fn mark_words<'a>(old: &mut Line<'a>, new: &mut Line<'a>) {
    if old.text.len().max(new.text.len()) > MAX_COMPARED_BYTES {
        return;
    }
    let words = TextDiff::from_words(old.text, new.text);
    if words.ratio() < MIN_LIKENESS {
        return;
    }
    for (line, other_side) in [(old, ChangeTag::Insert), (new, ChangeTag::Delete)] {
        let own: Vec<_> =
            words.iter_all_changes().filter(|word| word.tag() != other_side).collect();
        let differs = |at: usize| own.get(at).is_some_and(|word| word.tag() != ChangeTag::Equal);
        line.pieces.clear();
        for (at, word) in own.iter().enumerate() {
            let is_gap = word.value().trim().is_empty() && at > 0;
            let is_marked = differs(at) || (is_gap && differs(at - 1) && differs(at + 1));
            match line.pieces.last_mut() {
                Some((was_marked, text)) if *was_marked == is_marked => *text += word.value(),
                _ => line.pieces.push((is_marked, word.value().to_owned())),
            }
        }
    }
}
