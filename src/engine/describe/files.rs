//! Which files a change touches, and how.

use std::collections::HashMap;

use rayon::prelude::*;
use serde_json::Value;

use crate::base::error::Result;
use crate::fs;
use crate::hermes::plugins::EXAMPLE_SUFFIX;
use crate::plan::{Action, Change, Reason};
use crate::resolve::content::Content;
use crate::resource::{Kind, Resource, State};
use crate::secret::Known;
use crate::survey::Goal;
use crate::tree::diff::{self, FileChange};
use crate::tree::{Digest, File, Tree, disk};
use crate::yaml;

/// `None` where it is not known, or not asked for.
pub type Files = Option<Vec<FileChange>>;

/// Without `diffs`, this fetches nothing, and reads only trees that are changed in part.
pub fn of(changes: &[&Change], goal: &Goal, diffs: bool) -> Result<Vec<Files>> {
    let content = &goal.content;
    let mut fetched = HashMap::new();
    if diffs && !content.fetcher.is_offline() {
        let incoming = changes
            .iter()
            .enumerate()
            .filter(|(_, it)| it.replaces() && it.reason != Reason::Merged);
        let (places, digests): (Vec<_>, Vec<_>) =
            incoming.filter_map(|(at, change)| Some((at, change.desired?.digest()?))).unzip();
        let compare = |index: usize, tree| Ok(replacing(changes[places[index]], &tree, true));
        fetched.extend(places.iter().copied().zip(content.each(&digests, compare)?));
    }
    let files = changes.par_iter().enumerate().map(|(at, change)| match fetched.get(&at) {
        Some(files) => files.clone(),
        None if change.found.path.is_none() || change.address.kind == Kind::Bundle => {
            record(change).filter(|_| diffs)
        }
        None => at_hand(change, content, diffs),
    });
    Ok(files.collect())
}

/// Hides the secrets that somebody has pasted into a file.
pub fn mask(files: &mut [FileChange], secrets: &Known) {
    for file in files {
        file.mask(|line| secrets.mask(line));
    }
}

fn at_hand(change: &Change, content: &Content, diffs: bool) -> Files {
    let desired = || content.at_hand(&change.desired?.digest()?).ok().flatten();
    match (change.action, &change.found.merge) {
        (Action::Create | Action::Delete, _) if !diffs => None,
        (Action::Delete, _) => replacing(change, &Tree::default(), diffs),
        (Action::Update, Some(Ok(merged))) if change.reason == Reason::Merged => {
            replacing(change, merged, diffs)
        }
        (Action::Conflict | Action::Keep, _) if change.reason != Reason::Blocked => {
            edits(change, content, diffs)
        }
        _ if change.replaces() => replacing(change, &desired()?, diffs),
        _ => None,
    }
}

fn present(change: &Change) -> Option<Tree> {
    let path = change.found.path.as_ref()?;
    let ignored = change.last.or(change.desired).map(Resource::ignored).unwrap_or_default();
    match change.found.state {
        None => Some(Tree::default()),
        _ if path.is_file() => disk::read_lone_file(path).ok(),
        _ => disk::read(path, &ignored).ok(),
    }
}

fn compare(change: &Change, old: &Tree, new: &Tree, diffs: bool) -> Vec<FileChange> {
    let mut files = diff::compare(old, new, diffs);
    files.iter_mut().filter(|file| holds_secrets(&file.path)).for_each(FileChange::hide_hunks);
    if let ([file], Some(path)) = (&mut files[..], &change.found.path)
        && old.as_lone_file().or(new.as_lone_file()).is_some()
    {
        file.path = path.strip_prefix(fs::parent(path)).unwrap_or(path).display().to_string();
    }
    files
}

/// People keep keys in a `.env` beside a skill's or plugin's code.
fn holds_secrets(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    name == ".env" || (name.starts_with(".env.") && !name.ends_with(EXAMPLE_SUFFIX))
}

fn replacing(change: &Change, new: &Tree, diffs: bool) -> Files {
    Some(compare(change, &present(change)?, new, diffs))
}

/// What was done to it in the home, against what we installed or else what is declared.
fn edits(change: &Change, content: &Content, diffs: bool) -> Files {
    let base = change.last.and_then(Resource::digest).or(change.found.recorded);
    edits_since(base.or_else(|| change.desired?.digest()), change, content, diffs)
}

/// Without a `base`, every file is new.
pub fn edits_since(base: Option<Digest>, change: &Change, content: &Content, diffs: bool) -> Files {
    let base = base.map_or(Some(Tree::default()), |base| content.at_hand(&base).ok().flatten())?;
    Some(compare(change, &base, &present(change)?, diffs))
}

/// A bundle, job or task, as a diff of its fields.
pub fn record(change: &Change) -> Files {
    if !matches!(change.address.kind, Kind::Bundle | Kind::Cron | Kind::Task | Kind::Board) {
        return None;
    }
    let as_file = |state: Option<&State>| {
        let fields = state?.value().filter(|it| it.as_object().is_some_and(|it| !it.is_empty()));
        fields.map(|fields: &Value| File::plain(yaml::dump(fields)))
    };
    let desired = as_file(change.desired.map(Resource::state).as_ref());
    let present = as_file(change.found.state.as_ref());
    let (old, new) = match change.action {
        Action::Conflict => (desired, present),
        action if action.writes() => (present, desired),
        _ => return None,
    };
    (old != new)
        .then(|| vec![diff::compare_file(&change.address.name, old.as_ref(), new.as_ref(), true)])
}
