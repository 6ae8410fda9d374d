//! What a package reaches, in words.

use crate::scan::Reach;

/// A list in an upgrade's summary is cut here. JSON and `inspect` have all of it.
const MOST_SHOWN: usize = 30;

/// Such as "now names api.example.com; runs curl", if an upgrade adds anything.
pub fn additions(added: &Reach) -> Option<String> {
    let mut parts = Vec::new();
    for (verb, names) in added.lists().into_iter().filter(|(_, names)| !names.is_empty()) {
        let shown = Vec::from_iter(names.iter().take(MOST_SHOWN).map(String::as_str)).join(", ");
        parts.push(match names.len().saturating_sub(MOST_SHOWN) {
            0 => format!("{verb} {shown}"),
            more => format!("{verb} {shown} and {more} more"),
        });
    }
    (!parts.is_empty()).then(|| format!("now {}", parts.join("; ")))
}
