//! Finds the Markdown links that lead out of a tree. Only the tree is installed, so they break.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag};

use super::Tree;

/// The most that are recorded for one tree, since each is stored in the lock.
const MOST_LINKS: usize = 20;

/// Their targets as seen from the tree's root, such as `../../tools/LIST.md`.
pub fn leading_outside(tree: &Tree) -> Vec<String> {
    let mut targets = BTreeSet::new();
    for (path, file) in tree.iter() {
        // This runs on every local skill in every plan, and few files need to be parsed.
        if !path.ends_with(".md") || memchr::memmem::find(&file.bytes, b"../").is_none() {
            continue;
        }
        for event in Parser::new(file.text().unwrap_or_default()) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            let link = dest_url.split(['#', '?']).next().unwrap_or_default();
            if link.starts_with('.') {
                let link = percent_decode_str(link).decode_utf8_lossy();
                let target = without_dots(&format!("{path}/../{link}"));
                if target.starts_with("../") {
                    targets.insert(target);
                }
            }
        }
    }
    targets.into_iter().take(MOST_LINKS).collect()
}

/// A relative path with no `.`, and with `..` only at its start.
pub fn without_dots(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
