//! Describes what `hermes skills snapshot export` wrote.

use std::collections::HashSet;
use std::path::Path;

use super::items::Import;
use crate::base::error::{Error, Result};
use crate::engine::workspace::Workspace;
use crate::hermes::snapshot::Snapshot;
use crate::hermes::taps;
use crate::kinds::{self, skill};
use crate::model::Address;
use crate::resource::Candidate;

pub fn import(path: &Path, workspace: &Workspace, manifest: &Path) -> Result<Import> {
    let snapshot = Snapshot::read(path)?;
    let mut candidates = Vec::new();
    for tap in &snapshot.taps {
        let address = Address::top_level(kinds::TAP, taps::normal_repo(&tap.repo));
        let item = Ok(kinds::tap_item(&address, &taps::normal_path(&tap.path)));
        candidates.push(Candidate { address, item });
    }
    for listed in &snapshot.skills {
        let address = Address::top_level(skill::KIND, listed.key());
        let item = match listed.spelling() {
            Some(source) => skill::remote_item(&address, &source, &listed.category),
            None => Err(Error::new("the snapshot does not say where it came from")
                .help("import its home instead")),
        };
        candidates.push(Candidate { address, item });
    }
    let (mut import, mut seen) = (Import::default(), HashSet::new());
    for mut candidate in candidates {
        if !seen.insert(candidate.address.to_string().to_lowercase()) {
            candidate.item =
                Err(Error::new("the snapshot lists it twice").help("the first one is declared"));
        }
        import.add(candidate, workspace, manifest);
    }
    Ok(import)
}
