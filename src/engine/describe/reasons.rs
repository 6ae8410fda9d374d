//! Why each change is in the plan, and what to do about it.

use serde_json::Value;

use super::files::Files;
use super::values;
use crate::base::text::{count, shell_word, some_of};
use crate::hermes::json::differing_keys;
use crate::model::{Action, Reason, State};
use crate::report::wording::file_note;
use crate::resource::{
    Adoption, Backup, Change, Ledger, Merge, Origin, Ownership, Resource, WhenUndeclared,
};
use crate::survey::Cause;

/// `releases` are the waiting tasks that the change lets go.
pub fn reason(change: &Change, files: &Files, last: &Ledger, releases: &[String]) -> String {
    let observed = change.observed;
    if change.reason == Reason::Blocked {
        return observed.blocked.as_ref().map(|it| it.why.clone()).unwrap_or_default();
    }
    let mut parts = vec![cause(change, files, last)];
    if change.action == Action::Update {
        parts.extend(observed.repair.clone());
    }
    if change.action.is_drift() {
        parts.extend(observed.note.clone());
        if observed.is_link {
            parts.push("it is a link".into());
        }
    }
    if !releases.is_empty() {
        parts.push(format!("releases {}", releases.join(", ")));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("; ")
}

fn cause(change: &Change, files: &Files, last: &Ledger) -> String {
    let observed = change.observed;
    match change.reason {
        Reason::Absent => match change.desired {
            Some(desired) => desired.masked().summary(change.address),
            None => "no longer declared, and already gone".into(),
        },
        Reason::Renamed => match &observed.renamed_to {
            Some(address) => format!("now declared as {address}"),
            None => String::new(),
        },
        Reason::Outdated => difference(change, files),
        Reason::AsDesired if observed.digest() != change.desired.and_then(Resource::digest) => {
            "edited here; the edit stands".into()
        }
        Reason::AsDesired => "already as declared".into(),
        Reason::Repair | Reason::Blocked => String::new(),
        Reason::Unrecorded => "Hermes's record of it is missing or wrong".into(),
        Reason::NewOrigin => {
            let origin = change.desired.and_then(Resource::origin).map(Origin::label);
            format!("the same content, now from {}", origin.unwrap_or_default())
        }
        Reason::Edited | Reason::NotOurs => somebody_elses(change, files),
        Reason::Removed if observed.ownership == Ownership::Archived => {
            "the curator archived it".into()
        }
        Reason::Removed => "removed here, and left to the agent".into(),
        Reason::Denied => "`enforce.deny` names it; a copy is kept".into(),
        Reason::Discarded => "discarded; a copy is kept".into(),
        Reason::Merged if change.action == Action::Claim => {
            "the edits here have the source's changes already".into()
        }
        Reason::Merged => format!("{}, merged with the edits here", difference(change, files)),
        Reason::Unfetched => {
            format!("{}, to be merged with the edits here once fetched", difference(change, files))
        }
        Reason::Overlap => match &observed.merge {
            Some(Merge::Overlap(paths)) => {
                format!("the upgrade overlaps edits here: {}", some_of(paths.clone()))
            }
            _ => String::new(),
        },
        Reason::Undeclared => undeclared(change, last),
        Reason::Settled => "no longer declared; it has started or is over, and stays".into(),
        Reason::Container => "no longer declared; what else is in it stays".into(),
        Reason::LeftAlone => "no longer declared; it stays as it is".into(),
        Reason::Unmanaged if change.action == Action::Delete => {
            "not declared; a copy is kept".into()
        }
        Reason::Unmanaged => "not declared".into(),
        Reason::Bundled => "an unmodified bundled skill".into(),
    }
}

/// From what is there to what is desired.
fn difference(change: &Change, files: &Files) -> String {
    let (Some(desired), Some(present)) = (change.desired, &change.observed.state) else {
        return String::new();
    };
    match (present, desired.state()) {
        (State::Value(old @ Value::Object(_)), State::Value(new @ Value::Object(_))) => {
            format!("changes {}", differing_keys(old, &new).join(", "))
        }
        (_, State::Value(new)) => {
            let old = present.value().unwrap_or(&Value::Null);
            values::difference(desired, old, &new)
        }
        (_, State::Content(_)) => {
            let files = match files.as_deref() {
                Some([file]) if desired.origin().is_none() => file_note(file),
                Some(files) => format!("{} changed", count(files.len(), "file")),
                None => "its files change; `--diff` fetches and shows them".to_owned(),
            };
            match upgrade(change) {
                Some(upgrade) => format!("{upgrade}, {files}"),
                None => files,
            }
        }
    }
}

/// Such as `v1 → v2`, where a package's source or revision changes.
fn upgrade(change: &Change) -> Option<String> {
    let new = change.desired?.origin()?;
    let Some(old) = change.last.and_then(Resource::origin).filter(|old| old.source == new.source)
    else {
        return Some(format!("from {}", new.label()));
    };
    // A `ref` that is the commit itself is better shown short.
    let refs =
        old.git_ref.as_deref().zip(new.git_ref.as_deref()).filter(|_| new.git_ref != new.revision);
    let revisions = old.short_revision().zip(new.short_revision());
    let (old, new) = refs.into_iter().chain(revisions).find(|(old, new)| old != new)?;
    Some(format!("{old} → {new}"))
}

fn somebody_elses(change: &Change, files: &Files) -> String {
    let what = if change.reason == Reason::Edited {
        "edited here"
    } else {
        "something unmanaged is there"
    };
    match change.action {
        Action::Forget => "no longer declared; it was edited here, and stays".into(),
        Action::Delete => "no longer declared; it was edited here, and a copy is kept".into(),
        Action::Update => format!("{what}; overwritten, and a copy is kept"),
        _ if change.reason == Reason::NotOurs => {
            "something else is there, which hermesctl did not install".into()
        }
        _ => {
            let edited = match (files, change.observed.digest()) {
                (Some(files), Some(_)) => {
                    files.iter().map(|file| format!("{} {}", file.path, file_note(file))).collect()
                }
                _ => edited_fields(change).unwrap_or_default(),
            };
            if edited.is_empty() { what.into() } else { format!("{what}: {}", some_of(edited)) }
        }
    }
}

/// Of a record such as a job.
fn edited_fields(change: &Change) -> Option<Vec<String>> {
    let present = change.observed.as_last.as_ref().or(change.observed.state.as_ref())?.value()?;
    Some(differing_keys(present, change.last?.state().value()?))
}

fn undeclared(change: &Change, ledger: &Ledger) -> String {
    let Some(last) = change.last else { return String::new() };
    if let Some(prior) = ledger.priors.get(change.address) {
        format!("no longer declared; back to {}", last.show(prior))
    } else if last.info().when_undeclared == WhenUndeclared::Archive {
        "no longer declared; archived".into()
    } else if last.info().backup == Backup::InPlace && ledger.claimed.contains(change.address) {
        "no longer declared; it stays as a comment".into()
    } else if change.observed.foreign_record.is_some() {
        "no longer declared; a copy is kept".into()
    } else {
        "no longer declared".into()
    }
}

/// Whether both the home and the source have moved on, so that `adopt` alone may refuse.
pub fn needs_merge(change: &Change) -> bool {
    let Some(desired) = change.desired.and_then(Resource::digest) else { return false };
    change.action == Action::Conflict && change.observed.base(change.last) != Some(desired)
}

/// How to keep what is in the home, if there is a way.
pub fn adoption_hint(change: &Change) -> Option<String> {
    let (address, observed) = (shell_word(&change.address.to_string()), change.observed);
    match change.resource().map_or(Adoption::Allowed, |resource| resource.info().adoption) {
        Adoption::ByHand => Some("keep it: make the same change in the manifest".to_owned()),
        Adoption::Never => None,
        Adoption::Allowed if observed.is_link || observed.check_copyable().is_err() => None,
        Adoption::Allowed if needs_merge(change) && !observed.cannot_be_adopted => {
            Some(format!("merge them: hermesctl merge {address}"))
        }
        Adoption::Allowed if observed.cannot_be_adopted => None,
        Adoption::Allowed => Some(format!("keep it: hermesctl adopt {address}")),
    }
}

pub fn hints(change: &Change, cause: Cause) -> Vec<String> {
    let address = shell_word(&change.address.to_string());
    let mut hints = Vec::new();
    if change.action == Action::Unmanaged {
        hints.extend(adoption_hint(change));
        if change.observed.blocked.is_none() {
            hints.push(format!("drop it: hermesctl discard {address}"));
        }
    } else if change.action == Action::Conflict && change.reason != Reason::Blocked {
        // `merge` goes by the manifest, which a rollback does not.
        if !(matches!(cause, Cause::Rollback { .. }) && needs_merge(change)) {
            hints.extend(adoption_hint(change));
        }
        hints.push(format!("drop it: hermesctl {} --force --target {address}", cause.command()));
    }
    hints
}
