//! What a new manifest is to declare, and what it has to leave out.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::text::some_of;
use crate::engine::workspace::Workspace;
use crate::model::{Address, Naming, VOLUME};
use crate::resource::{Candidate, Item};
use crate::syntax::edit::{Edit, edit_text};

#[derive(Default)]
pub struct Import {
    pub items: Vec<Item>,
    /// What profiles drop or reset of all that they inherit.
    pub overrides: Vec<Edit>,
    pub skipped: Vec<(Address, Error)>,
    /// What else the user should know of the result.
    pub notes: Vec<String>,
}

impl Import {
    /// Returns whether it was taken.
    pub fn add(&mut self, candidate: Candidate, workspace: &Workspace, manifest: &Path) -> bool {
        let Candidate { address, item } = candidate;
        match item.and_then(|item| check_alone(&item, workspace, manifest).map(|()| item)) {
            Ok(mut item) => {
                self.share_copy(&mut item);
                self.items.push(item);
                true
            }
            Err(error) => {
                self.skipped.push((address, error));
                false
            }
        }
    }

    /// The items' own notes, a line for all that have the same, and then the others.
    pub fn all_notes(&self) -> Vec<String> {
        let mut by_note: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for item in &self.items {
            if let Some(note) = item.note {
                by_note.entry(note).or_default().push(item.address.to_string());
            }
        }
        let grouped =
            by_note.into_iter().map(|(note, items)| format!("{}: {note}", some_of(items)));
        grouped.chain(self.notes.iter().cloned()).collect()
    }

    /// Points an item at another profile's copy, if that is the same, as it is after `--clone`.
    fn share_copy(&self, item: &mut Item) {
        let Some((_, tree)) = &item.copy else { return };
        if item.address.profile.is_default() {
            return;
        }
        let same = self.items.iter().find(|other| {
            other.address.kind == item.address.kind
                && other.address.name == item.address.name
                && is_declared_alike(&other.value, &item.value)
                && other.copy.as_ref().is_some_and(|(_, other_tree)| other_tree == tree)
        });
        if let Some(same) = same {
            item.value = same.value.clone();
            item.copy = None;
        }
    }
}

/// Whether two declarations differ in nothing but the path of their copies.
fn is_declared_alike(one: &Value, other: &Value) -> bool {
    let copy_field = if one.get("patches").is_some() { "patches" } else { "source" };
    let rest = |value: &Value| {
        let mut fields = value.as_object().cloned().unwrap_or_default();
        fields.remove(copy_field);
        fields
    };
    rest(one) == rest(other)
}

/// Fails unless a manifest of this item alone is valid, so that none can spoil the rest.
fn check_alone(item: &Item, workspace: &Workspace, manifest: &Path) -> Result<()> {
    let text = edit_text(manifest, "", &item.edits())?;
    // A task is valid only beside its parents, and a volume's skill only in its volume.
    let is_part = matches!(item.address.kind.naming, Naming::Inside(_))
        || (item.address.kind == VOLUME && item.address.container() != item.address.name);
    if !is_part {
        workspace.manifest_of_texts(manifest, &[(manifest.to_owned(), text)])?;
    }
    Ok(())
}
