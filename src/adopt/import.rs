//! Describes a whole home, or a snapshot of one, as a new manifest.

use std::collections::HashSet;
use std::path::Path;

use serde_json::json;

use super::inventory::{self, Entry, Inventory, Origins};
use super::{Item, Repo};
use crate::base::error::{Error, Result};
use crate::hermes::snapshot::Snapshot;
use crate::hermes::{home, taps};
use crate::manifest::Manifest;
use crate::manifest::edit::edit_text;
use crate::resource::{Address, Kind, Profile, Resources};

#[derive(Default)]
pub struct Import {
    pub items: Vec<Item>,
    pub skipped: Vec<(Address, Error)>,
}

impl Import {
    /// `only` limits it to one profile.
    pub fn of_home(root: &Path, only: &Option<Profile>, manifest: &Path) -> Result<Self> {
        let (repo, nothing) = (Repo::new(manifest, root, &[]), Resources::new());
        let profiles = [None].into_iter().chain(home::profiles(root)?.into_iter().map(Some));
        let mut import = Self::default();
        for profile in profiles.filter(|profile| only.as_ref().is_none_or(|only| only == profile)) {
            if let Some(name) = &profile
                && !import.add(profile_entry(root, name), manifest)
            {
                continue;
            }
            let inventory = Inventory::new(root, &profile, &repo, &nothing, Origins::Follow);
            let mut entries: Vec<_> =
                Kind::all().flat_map(|kind| inventory.of_kind(kind)).collect();
            if profile.is_none() {
                entries.extend(inventory::boards(root, &inventory.secrets)?);
            }
            entries.into_iter().for_each(|entry| _ = import.add(entry, manifest));
        }
        Ok(import)
    }

    pub fn of_snapshot(path: &Path, manifest: &Path) -> Result<Self> {
        let snapshot = Snapshot::read(path)?;
        let taps = snapshot.taps.iter().map(|tap| {
            let address = Address::new(&None, Kind::Tap, &tap.repo);
            let item = inventory::tap(&address, &taps::normal_path(&tap.path));
            (address, Ok(item))
        });
        let skills = snapshot.skills.iter().map(|skill| {
            let address = Address::new(&None, Kind::Skill, skill.key());
            let source = skill.spelling().ok_or_else(|| {
                Error::new("the snapshot does not say where it came from")
                    .help("import its home instead")
            });
            let item =
                source.and_then(|source| inventory::hub_skill(&address, &source, &skill.category));
            (address, item)
        });
        let (mut import, mut seen) = (Self::default(), HashSet::new());
        for (address, item) in taps.chain(skills) {
            let twice =
                || Err(Error::new("the snapshot lists it twice").help("the first one is declared"));
            let item = if seen.insert(address.to_string().to_lowercase()) { item } else { twice() };
            import.add((address, item), manifest);
        }
        Ok(import)
    }

    /// Takes an item only if a manifest of it alone is valid, so that none can spoil the rest.
    fn add(&mut self, (address, item): Entry, manifest: &Path) -> bool {
        let alone = |item: &Item| {
            let text = edit_text(manifest, "", &item.edits())?;
            // A task is valid only beside its parents.
            let is_standalone = address.kind != Kind::Task;
            is_standalone
                .then(|| Manifest::load(manifest, "", &[(manifest.to_owned(), text)]))
                .transpose()
        };
        let checked = item.and_then(|item| alone(&item).map(|_| item));
        let is_taken = checked.is_ok();
        match checked {
            Ok(item) => self.items.push(item),
            Err(error) => self.skipped.push((address, error)),
        }
        is_taken
    }

    /// `start` with the items declared in it.
    pub fn text(&self, manifest: &Path, start: &str) -> Result<String> {
        edit_text(manifest, start, &Vec::from_iter(self.items.iter().flat_map(Item::edits)))
    }
}

fn profile_entry(root: &Path, name: &str) -> Entry {
    let address = Address::new(&None, Kind::Profile, name);
    let fields = match home::description(&home::profile_dir(root, Some(name))) {
        Ok(Some(description)) => json!({ "description": description }),
        _ => json!({ "inherit": false }),
    };
    let item = Item::new(&address, &["profiles", name], fields);
    (address, Ok(item))
}
