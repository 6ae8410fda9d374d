//! Values that are known to be secret, to be looked for in other text.

use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use serde_json::Value;

use super::detect::{self, Confidence, merge_ranges};
use super::place::Place;
use super::seal::{MASK, replace_ranges};
use super::shape::{has_random_run, is_mixed_word};

/// Anything shorter would be found in innocent text.
const SHORTEST: usize = 8;

/// Secret values, each with the name of its variable.
#[derive(Default)]
pub struct Known {
    names: Vec<String>,
    values: Vec<String>,
    /// Built on first use. It is `None` if the values are too large for one, at gigabytes.
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Known {
    pub fn add(&mut self, name: &str, value: &str) {
        self.push(name, value);
        // A diff puts a sign before each line, so a value of several lines is not there whole.
        if value.contains('\n') {
            for line in value.lines().filter(|line| has_random_run(line)) {
                self.push(name, line.trim());
            }
        }
    }

    /// For the entries of a `.env`, which also holds ordinary settings.
    pub fn add_if_secret(&mut self, name: &str, value: &str) {
        let found = Place::default().entry(name).find(value, Confidence::Possible);
        if found.is_empty() {
            return;
        }
        self.add(name, value);
        // The password in a URL may be pasted without the rest, but one like `postgres` is a word.
        for range in merge_ranges(found.into_iter().map(|finding| finding.range).collect()) {
            if range.len() < value.len() && is_mixed_word(&value[range.clone()]) {
                self.push(name, &value[range]);
            }
        }
    }

    fn push(&mut self, name: &str, value: &str) {
        if value.len() >= SHORTEST {
            self.names.push(name.to_owned());
            self.values.push(value.to_owned());
            self.searcher.take();
        }
    }

    /// The name of one that `bytes` holds.
    pub fn find(&self, bytes: &[u8]) -> Option<&str> {
        let first = self.names.first()?;
        let Some(searcher) = self.searcher() else { return Some(first) };
        Some(&self.names[searcher.find(bytes)?.pattern().as_usize()])
    }

    /// The same for each text in `value`. As JSON, a secret with a `"` in it is spelled otherwise.
    pub fn find_in_value(&self, value: &Value) -> Option<&str> {
        match value {
            Value::String(text) => self.find(text.as_bytes()),
            Value::Array(items) => items.iter().find_map(|item| self.find_in_value(item)),
            Value::Object(entries) => entries.iter().find_map(|(key, entry)| {
                self.find(key.as_bytes()).or_else(|| self.find_in_value(entry))
            }),
            other => self.find(other.to_string().as_bytes()),
        }
    }

    /// Masks the secrets in a name that may be the start of a longer text. If it has `cut_at`
    /// characters, its last word may be half a secret, which nothing would recognise, so that goes.
    pub fn mask_name(&self, name: &str, cut_at: usize) -> String {
        let mut ranges = self.ranges(name);
        ranges.extend(
            Place::default()
                .find(name, Confidence::Possible)
                .into_iter()
                .map(|finding| finding.range),
        );
        if name.chars().count() == cut_at {
            ranges.push(name.rfind(' ').map_or(0, |space| space + 1)..name.len());
        }
        replace_ranges(name, merge_ranges(ranges), |_| MASK.to_owned())
    }

    /// Masks the known values, and what the detector is sure of, in some lines of a diff.
    pub fn mask(&self, text: &mut String) {
        let mut ranges = self.ranges(text);
        for finding in detect::find(text) {
            if finding.confidence == Confidence::Sure {
                ranges.push(finding.range);
            }
        }
        if !ranges.is_empty() {
            *text = replace_ranges(text, merge_ranges(ranges), |_| MASK.to_owned());
        }
    }

    /// Where the values are in `text`. Overlapping ones all count, so that no part of one is left.
    pub(super) fn ranges(&self, text: &str) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        if self.values.is_empty() || text.len() < SHORTEST {
            return ranges;
        }
        let Some(searcher) = self.searcher() else {
            ranges.push(0..text.len());
            return ranges;
        };
        for found in searcher.find_overlapping_iter(text) {
            match ranges.last_mut() {
                Some(last) if found.start() <= last.end => {
                    *last = last.start.min(found.start())..found.end();
                }
                _ => ranges.push(found.range()),
            }
        }
        ranges
    }

    fn searcher(&self) -> Option<&AhoCorasick> {
        // Of the kinds of automaton, this is the quickest to build.
        let kind = Some(AhoCorasickKind::NoncontiguousNFA);
        let build = || AhoCorasick::builder().kind(kind).build(&self.values).ok();
        self.searcher.get_or_init(build).as_ref()
    }
}
