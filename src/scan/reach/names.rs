//! Picks names out of a text, by patterns that capture them.

use std::collections::BTreeSet;

use regex::Regex;

pub type Names = BTreeSet<String>;

pub fn regex(alternatives: &[&str]) -> Regex {
    Regex::new(&alternatives.join("|")).expect("a built-in pattern is valid")
}

/// Of each match, the one group that took part.
pub fn names<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = &'a str> {
    let name = |groups: regex::Captures<'a>| groups.iter().skip(1).flatten().next();
    pattern.captures_iter(text).filter_map(name).map(|name| name.as_str())
}
