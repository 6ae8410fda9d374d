//! Merges two versions of the lock, pin by pin.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::text::without_bom;
use crate::repo::lockfile::{Lockfile, Pin};
use crate::repo::unmerged::Versions;
use crate::tree::File;
use crate::tree::merge::{Prefer, changed_side};

/// The base's, ours and theirs.
pub fn parse(path: &Path, versions: &Versions) -> Result<[Lockfile; 3]> {
    let [base, ours, theirs] = versions.each().map(|file| match file.and_then(File::text) {
        Some(text) => Lockfile::parse(path, without_bom(text)),
        None => Ok(Lockfile::default()),
    });
    Ok([base?, ours?, theirs?])
}

/// Each source at the revision that one side moved it to. What else a pin says is left for `lock`
/// to work out again from the merged manifest.
pub fn merge(sides: &[Lockfile; 3], prefer: Option<Prefer>) -> Result<Lockfile> {
    let mut by_source = BTreeMap::<_, [Vec<&Pin>; 3]>::new();
    for (side, lock) in sides.iter().enumerate() {
        for (kind, pin) in lock.pins() {
            by_source.entry((kind, pin.upstream())).or_default()[side].push(pin);
        }
    }
    let mut merged = Vec::new();
    for ((kind, (name, ..)), [base, ours, theirs]) in &by_source {
        let [was, our_revision, their_revision] =
            [base, ours, theirs].map(|pins| pins.first().map(|pin| pin.label()));
        let takes_ours = if ours.is_empty() || theirs.is_empty() {
            theirs.is_empty()
        } else if our_revision == their_revision {
            changed_side(base, ours, theirs) == Some(ours)
        } else if our_revision == was || their_revision == was {
            their_revision == was
        } else if let Some(prefer @ (Prefer::Ours | Prefer::Theirs)) = prefer {
            prefer == Prefer::Ours
        } else {
            let (ours, theirs) =
                (our_revision.unwrap_or_default(), their_revision.unwrap_or_default());
            return Err(Error::new(format!(
                "`{name}` is pinned at {ours} here, and at {theirs} on the other side"
            ))
            .help("choose one with `--ours` or `--theirs`"));
        };
        merged
            .extend(if takes_ours { ours } else { theirs }.iter().map(|&pin| (*kind, pin.clone())));
    }
    Ok(Lockfile::new(merged))
}
