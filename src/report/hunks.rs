//! A unified diff as the HTML page shows it: numbered lines, with the changed words marked.

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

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

pub fn lines(diff: &str) -> Vec<Line<'_>> {
    let (mut old, mut new) = (0, 0);
    let mut lines = Vec::new();
    for line in diff.split_terminator('\n') {
        let (sign, number) = match line.chars().next() {
            Some('-') => ('-', Some(old)),
            Some(sign @ ('+' | ' ')) => (sign, Some(new)),
            _ => ('@', None),
        };
        old += usize::from(matches!(sign, '-' | ' '));
        new += usize::from(matches!(sign, '+' | ' '));
        if let Some(starts) = starts(line) {
            (old, new) = starts;
            // The numbers say where the first hunk is. Later headers show that lines are skipped.
            if lines.is_empty() {
                continue;
            }
        }
        let text = if sign == '@' { line } else { &line[1..] };
        lines.push(Line { sign, number, text, pieces: vec![(false, text.to_owned())] });
    }
    for run in lines.chunk_by_mut(|a, b| a.sign == b.sign || (a.sign, b.sign) == ('-', '+')) {
        let (removed, added) = run.split_at_mut(run.partition_point(|line| line.sign == '-'));
        removed.iter_mut().zip(added).for_each(|(old, new)| mark_words(old, new));
    }
    lines
}

/// The first old and new line numbers in `@@ -4,5 +4,6 @@`.
fn starts(header: &str) -> Option<(usize, usize)> {
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" +")?;
    let start = |range: &str| range.split([',', ' ']).next()?.parse().ok();
    start(old).zip(start(new))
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
        let own: Vec<_> = words.iter_all_changes().filter(|it| it.tag() != other_side).collect();
        let differs = |at: usize| own.get(at).is_some_and(|it| it.tag() != ChangeTag::Equal);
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
