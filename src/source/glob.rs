//! Globs of sources, as policies write them.

use glob::{MatchOptions, Pattern};

use super::remote::Remote;

/// A glob matches a source, or any directory above it. `*` stays within one part, so that
/// `https://*.acme.example` cannot be met by a path on another host.
pub fn matches_name(globs: &[Pattern], source: &str) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let name = source.to_lowercase() + "/";
    let mut starts = name.match_indices('/').map(|(end, _)| &name[..end]);
    starts.any(|start| globs.iter().any(|glob| glob.matches_with(start, options)))
}

/// By its canonical name, or as it is spelt.
pub fn matches_source(globs: &[Pattern], spelling: &str, remote: &Remote) -> bool {
    let is_plain = !spelling.contains("..") && !spelling.contains(['%', '\\', '#', '?']);
    !globs.is_empty()
        && (matches_name(globs, &remote.identifier())
            || (is_plain && matches_name(globs, spelling)))
}
