//! Words with no label that look too random to be anything but a key, a hash or an identifier.

use super::finding::{Confidence, Finding, Form, runs};
use crate::secret::names::is_identifier_name;
use crate::secret::shape::{has_digit, has_random_run, is_hash, is_path, switches_often};

const SHORTEST: usize = 16;

pub fn find(text: &str, found: &mut Vec<Finding>) {
    let mut start = 0;
    let mut label = "";
    for word in text.split_inclusive(|c: char| c.is_whitespace() || matches!(c, '"' | '\'')) {
        // A URL's path is judged in `urls`, and its query by the labels in it.
        let is_location = word.contains("://") || is_path(word.trim_end());
        let query = word.find(['?', '#']).unwrap_or(word.len());
        for run in runs(word, b"_+/-") {
            let value = &word[run.clone()];
            if value.len() >= SHORTEST && (looks_random(value) || is_opaque(value)) {
                let is_pin = is_hash(value) && word[..run.start].ends_with(['@', '#']);
                let is_public = is_pin
                    || (is_location && run.start < query)
                    || is_identifier_name(label)
                    || (word[..run.start].ends_with('$') || word[..run.start].ends_with("${"));
                let is_key = looks_random(value) && !is_public;
                let confidence = if is_key { Confidence::Possible } else { Confidence::Faint };
                let form = if is_hash(value) { Form::Hash } else { Form::Random };
                found.push(Finding::new(start + run.start..start + run.end, form, confidence));
            }
            label = value;
        }
        start += word.len();
    }
}

fn looks_random(word: &str) -> bool {
    // A model's name, such as `Qwen3-235B-A22B-FP8`, switches often too, but in short parts.
    has_random_run(word) || (longest_part(word) >= 12 && has_digit(word) && switches_often(word))
}

/// Not a name or a path that a person would write.
fn is_opaque(word: &str) -> bool {
    let longest = longest_part(word);
    let has_capital = word.contains(|c: char| c.is_ascii_uppercase());
    longest >= 24 || (has_digit(word) && (longest >= SHORTEST || has_capital))
}

fn longest_part(word: &str) -> usize {
    word.split(['/', '_', '-']).map(str::len).max().unwrap_or(0)
}
