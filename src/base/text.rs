//! Small helpers for showing other people's text.

use std::borrow::Cow;

use unicode_width::UnicodeWidthChar;

const NAMES_SHOWN: usize = 3;

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// Escapes what could drive a terminal or reorder a line. Newlines and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

/// Like [`printable`], for a place that holds one line.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n").replace('\t', " ")
}

pub fn is_unprintable(c: char) -> bool {
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (c.is_control() && c != '\n' && c != '\t')
}

/// The text as one word of a command that is shown for people to copy.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&typed, &candidate.to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// `a, b, c and 2 more`.
pub fn some_of(mut names: Vec<String>) -> String {
    let others = names.len().saturating_sub(NAMES_SHOWN);
    names.truncate(NAMES_SHOWN);
    let shown = names.join(", ");
    if others > 0 { format!("{shown} and {others} more") } else { shown }
}

/// At most `limit` cells wide. The middle goes, since names tend to differ at their ends.
pub fn shortened(text: &str, limit: usize) -> String {
    if text.chars().map(cells).sum::<usize>() <= limit {
        return text.to_owned();
    }
    let head = take_cells(text.chars(), limit / 2);
    let tail = take_cells(text.chars().rev(), limit.saturating_sub(limit / 2 + 1));
    head.into_iter().chain(['…']).chain(tail.into_iter().rev()).collect()
}

/// The first `limit` cells, and an ellipsis if there were more.
pub fn truncated(text: &str, limit: usize) -> String {
    let head: String = take_cells(text.chars(), limit).into_iter().collect();
    if head == text { head } else { format!("{}…", head.trim_end()) }
}

/// A character of no width counts as one cell, so that a limit on cells also limits the bytes.
fn cells(character: char) -> usize {
    character.width().unwrap_or(1).max(1)
}

fn take_cells(characters: impl Iterator<Item = char>, limit: usize) -> Vec<char> {
    let mut taken = Vec::new();
    let mut used = 0;
    for character in characters {
        used += cells(character);
        if used > limit {
            break;
        }
        taken.push(character);
    }
    taken
}
