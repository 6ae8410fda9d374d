//! Which files a change touches, and how.

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;

use super::values;
use crate::base::error::Result;
use crate::fs;
use crate::model::{Action, Reason, State};
use crate::resolve::content::Content;
use crate::resource::Change;
use crate::secret::{self, Known};
use crate::tree::diff::{self, FileChange};
use crate::tree::{Digest, File, Tree, disk};
use crate::yaml;

/// `None` where it is not known, or not asked for.
pub type Files = Option<Vec<FileChange>>;

/// Whether the changed lines are wanted, or only their counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hunks {
    Shown,
    Counted,
}

/// For counts alone this fetches nothing, and reads only trees that are changed in part.
pub fn of(changes: &[&Change], content: &Content, hunks: Hunks) -> Result<Vec<Files>> {
    let mut fetched = HashMap::new();
    if hunks == Hunks::Shown && !content.fetcher.is_offline() {
        let (mut indices, mut digests) = (Vec::new(), Vec::new());
        for (index, change) in changes.iter().enumerate() {
            if change.replaces()
                && change.reason != Reason::Merged
                && let Some(digest) = change.desired.and_then(|desired| desired.digest())
            {
                indices.push(index);
                digests.push(digest);
            }
        }
        let compare = |nth: usize, tree| Ok(replacing(changes[indices[nth]], &tree, hunks));
        fetched.extend(indices.iter().copied().zip(content.each(&digests, compare)?));
    }
    let files = changes.par_iter().enumerate().map(|(index, change)| match fetched.get(&index) {
        Some(files) => files.clone(),
        None if has_tree(change) => without_fetching(change, content, hunks),
        None if hunks == Hunks::Shown => fields_changed(change),
        None => None,
    });
    Ok(files.collect())
}

/// A bundle is a file too, and yet is compared by its fields.
fn has_tree(change: &Change) -> bool {
    let is_compared_by_digest = [change.desired, change.last]
        .into_iter()
        .flatten()
        .any(|resource| resource.digest().is_some());
    is_compared_by_digest || (change.observed.location.is_some() && change.resource().is_none())
}

/// Hides the secrets that somebody has pasted into a file.
pub fn mask(files: &mut [FileChange], secrets: &Known) {
    for file in files {
        file.mask(|line| secrets.mask(line));
    }
}

fn without_fetching(change: &Change, content: &Content, hunks: Hunks) -> Files {
    if let Some(merged) = change.merged_tree() {
        return replacing(change, merged, hunks);
    }
    let desired = change.desired.and_then(|desired| desired.digest());
    match change.action {
        Action::Create | Action::Delete if hunks == Hunks::Counted => None,
        Action::Delete => replacing(change, &Tree::default(), hunks),
        // What was done to it in the home, against what we installed or else what is declared.
        Action::Conflict | Action::Keep
            if !matches!(change.reason, Reason::Blocked | Reason::Removed) =>
        {
            let mut bases = [change.observed.base(change.last), desired].into_iter().flatten();
            bases.find_map(|base| edits_since(Some(base), change, content, hunks))
        }
        _ if change.replaces() => replacing(change, &content.cached(&desired?).ok()??, hunks),
        _ => None,
    }
}

fn present(change: &Change) -> Option<Tree> {
    let Some(path) = change.observed.path() else { return change.observed.read().ok() };
    match change.observed.state {
        None => Some(Tree::default()),
        _ if path.is_file() => disk::read_lone_file(path).ok(),
        // A link that was claimed stands for the directory that it leads to.
        _ if change.last.is_some() && change.observed.is_link && path.is_dir() => {
            disk::read(&fs::resolved(path), &change.observed.kept).ok()
        }
        _ => disk::read(path, &change.observed.kept).ok(),
    }
}

fn compare(change: &Change, old: &Tree, new: &Tree, hunks: Hunks) -> Vec<FileChange> {
    compare_at(change.observed.path().unwrap_or(Path::new(&change.address.name)), old, new, hunks)
}

/// `path` gives a file of its own its name.
pub fn trees_changed(path: &Path, old: &Tree, new: &Tree) -> Vec<FileChange> {
    compare_at(path, old, new, Hunks::Shown)
}

fn compare_at(path: &Path, old: &Tree, new: &Tree, hunks: Hunks) -> Vec<FileChange> {
    let mut files = diff::compare(old, new, hunks == Hunks::Shown);
    secret::hide_in_trees(&mut files, old, new);
    if let [file] = &mut files[..]
        && old.as_lone_file().or(new.as_lone_file()).is_some()
    {
        file.path = path.file_name().unwrap_or_default().display().to_string();
        if secret::is_secret_file(&file.path) {
            file.hide_hunks();
        }
    }
    files
}

fn replacing(change: &Change, new: &Tree, hunks: Hunks) -> Files {
    Some(compare(change, &present(change)?, new, hunks))
}

/// From `base` to what is in the home. Without a `base`, every file is new.
pub fn edits_since(
    base: Option<Digest>,
    change: &Change,
    content: &Content,
    hunks: Hunks,
) -> Files {
    let base = match base {
        Some(digest) => content.cached(&digest).ok()??,
        None => Tree::default(),
    };
    edits_of(&base, change, hunks)
}

/// The other side of a conflict: from what was installed to what is declared now.
pub fn source_changes(change: &Change, content: &Content) -> Files {
    let (base, desired) = (change.observed.base(change.last)?, change.desired?.digest()?);
    if change.action != Action::Conflict || base == desired {
        return None;
    }
    let (base, desired) = (content.cached(&base).ok()??, content.find(desired).ok()??);
    Some(compare(change, &base, &desired, Hunks::Shown))
}

pub fn edits_of(base: &Tree, change: &Change, hunks: Hunks) -> Files {
    Some(compare(change, base, &present(change)?, hunks))
}

/// A record such as a job, or a value too long for its line, as a diff. For a conflict, that is
/// the edit in the home.
pub fn fields_changed(change: &Change) -> Files {
    let (desired, present) =
        (change.desired.map(|desired| desired.state()), change.observed.state.as_ref());
    let name = &change.address.name;
    match change.action {
        Action::Conflict => values_changed(name, desired.as_ref(), present),
        action if action.writes() => values_changed(name, present, desired.as_ref()),
        _ => None,
    }
}

/// `None` for values that one line shows whole.
pub fn values_changed(name: &str, old: Option<&State>, new: Option<&State>) -> Files {
    let values = [old, new].map(|state| state.and_then(State::value));
    if !values.iter().flatten().any(|value| value.is_object() || values::is_long(value)) {
        return None;
    }
    let [old, new] = values.map(|value| match secret::masked(value?) {
        Value::Object(fields) if fields.is_empty() => None,
        Value::String(text) => Some(File::plain(text + "\n")),
        other => Some(File::plain(yaml::dump(&other))),
    });
    (old != new).then(|| vec![diff::compare_file(name, old.as_ref(), new.as_ref(), true)])
}
