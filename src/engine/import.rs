//! Describes a whole home, or a snapshot of one, as a new manifest.

use std::collections::HashSet;
use std::path::Path;

use super::workspace::Workspace;
use crate::base::error::{Error, Result};
use crate::hermes::snapshot::Snapshot;
use crate::hermes::{home, taps};
use crate::kinds::{self, skill};
use crate::manifest::Manifest;
use crate::model::{Address, Naming, PROFILE, Profile};
use crate::resource::{
    Candidate, FileCache, Inventory, Item, Layout, Purpose, Resources, SourceDir,
};
use crate::syntax::edit::edit_text;

#[derive(Default)]
pub struct Import {
    pub items: Vec<Item>,
    pub skipped: Vec<(Address, Error)>,
}

impl Import {
    pub fn of_home(workspace: &Workspace, manifest: &Path) -> Result<Self> {
        let (root, nothing, files) = (workspace.root()?, Resources::new(), FileCache::default());
        let layout = Layout::new(&root, &nothing, &workspace.environment);
        let (sources, known) =
            (SourceDir::new(manifest, &root, &[]), files.secrets_in_home(&root)?);
        let named = home::profiles(&root)?.into_iter().map(Profile::Named);

        let mut import = Self::default();
        for profile in [Profile::Default].into_iter().chain(named) {
            if workspace.profile.as_ref().is_some_and(|only| *only != profile) {
                continue;
            }
            let inventory = Inventory {
                purpose: Purpose::Import,
                layout: &layout,
                profile: &profile,
                files: &files,
                known: &known,
                sources: &sources,
                declared: &nothing,
            };
            for candidate in kinds::list_all(&inventory) {
                let is_profile = candidate.address.kind == PROFILE;
                if !import.add(candidate, workspace, manifest) && is_profile {
                    break;
                }
            }
        }
        Ok(import)
    }

    pub fn of_snapshot(path: &Path, workspace: &Workspace, manifest: &Path) -> Result<Self> {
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
        let (mut import, mut seen) = (Self::default(), HashSet::new());
        for mut candidate in candidates {
            if !seen.insert(candidate.address.to_string().to_lowercase()) {
                candidate.item = Err(
                    Error::new("the snapshot lists it twice").help("the first one is declared")
                );
            }
            import.add(candidate, workspace, manifest);
        }
        Ok(import)
    }

    /// Returns whether it was taken.
    fn add(&mut self, candidate: Candidate, workspace: &Workspace, manifest: &Path) -> bool {
        let Candidate { address, item } = candidate;
        match item.and_then(|item| check_alone(&item, workspace, manifest).map(|()| item)) {
            Ok(item) => {
                self.items.push(item);
                true
            }
            Err(error) => {
                self.skipped.push((address, error));
                false
            }
        }
    }

    /// `start` with the items declared in it.
    pub fn text(&self, manifest: &Path, start: &str) -> Result<String> {
        edit_text(manifest, start, &Vec::from_iter(self.items.iter().flat_map(Item::edits)))
    }
}

/// Fails unless a manifest of this item alone is valid, so that none can spoil the rest.
fn check_alone(item: &Item, workspace: &Workspace, manifest: &Path) -> Result<()> {
    let text = edit_text(manifest, "", &item.edits())?;
    // A task is valid only beside its parents.
    if !matches!(item.address.kind.naming, Naming::Inside(_)) {
        Manifest::load(manifest, "", &workspace.environment, &[(manifest.to_owned(), text)])?;
    }
    Ok(())
}
