//! Finds lines and tokens in a YAML text. Every position is a byte offset.

use crate::base::text::without_bom;

pub const BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
pub const BLANKS: [char; 2] = [' ', '\t'];

/// Where the text starts, after any byte order mark.
pub fn first(text: &str) -> usize {
    text.len() - without_bom(text).len()
}

/// The start of the line that holds `at`.
pub fn start(text: &str, at: usize) -> usize {
    text[..at].trim_end_matches(|c| !BREAKS.contains(&c)).len().max(first(text))
}

/// The start of the line after the one that holds `at`.
pub fn next(text: &str, at: usize) -> usize {
    let rest = text[at..].trim_start_matches(|c| !BREAKS.contains(&c));
    text.len() - rest.strip_prefix("\r\n").or(rest.strip_prefix(BREAKS)).unwrap_or(rest).len()
}

pub fn indent(text: &str, at: usize) -> usize {
    text[start(text, at)..].bytes().take_while(|byte| *byte == b' ').count()
}

/// Whether only blanks stand before `at` on its line.
pub fn begins(text: &str, at: usize) -> bool {
    let before = text[..at].trim_end_matches(BLANKS);
    before.len() <= first(text) || before.ends_with(BREAKS)
}

/// Whether only blanks and a comment stand after `at` on its line.
pub fn ends(text: &str, at: usize) -> bool {
    text[skip_blanks(text, at)..].chars().next().is_none_or(|c| c == '#' || BREAKS.contains(&c))
}

pub fn skip_blanks(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start_matches(BLANKS).len()
}

/// The position of the next token, past blanks, line breaks and comments.
pub fn next_token(text: &str, mut at: usize) -> usize {
    while at < text.len() && ends(text, at) {
        at = next(text, at);
    }
    skip_blanks(text, at)
}

/// The position just after the next token, if that token is `mark`.
pub fn after(text: &str, at: usize, mark: char) -> Option<usize> {
    let at = next_token(text, at);
    if text[at..].starts_with(mark) { Some(at + 1) } else { None }
}
