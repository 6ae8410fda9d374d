//! Why each change is in the plan, and what to do about it.

use serde_json::Value;

use super::files::Files;
use crate::base::text::{count, shell_word};
use crate::hermes::json::differing_keys;
use crate::plan::{Action, Change, LONGEST_SHOWN, Reason};
use crate::report::wording::{file_note, shortened};
use crate::resource::{Kind, Origin, Resource, State};
use crate::secret;
use crate::survey::Survey;

const NAMES_SHOWN: usize = 3;

pub fn reason(change: &Change, files: &Files, survey: &Survey, released: &[&str]) -> String {
    let found = change.found;
    let cause = match change.reason {
        Reason::Absent if change.action == Action::Forget => match &found.heir {
            Some(heir) => format!("now declared as {heir}"),
            None => "no longer declared, and already gone".into(),
        },
        Reason::Absent => change.desired.map(|it| summary(change, it)).unwrap_or_default(),
        Reason::Outdated => difference(change, files),
        Reason::AsDesired => "already as declared".into(),
        Reason::Repair => String::new(),
        Reason::Unrecorded => "Hermes's record of it is missing or wrong".into(),
        Reason::NewOrigin => format!("the same content, now from {}", origin_of(change.desired)),
        Reason::Edited | Reason::NotOurs => foreign(change, files),
        Reason::Merged => format!("{}, merged with the edits here", difference(change, files)),
        Reason::Unfetched => {
            format!("{}, to be merged with the edits here once fetched", difference(change, files))
        }
        Reason::Overlap => {
            let paths = found.merge.iter().filter_map(|merge| merge.as_ref().err()).flatten();
            format!("the upgrade overlaps edits here: {}", some_of(paths.cloned().collect()))
        }
        Reason::Blocked => return found.blocked.clone().unwrap_or_default(),
        Reason::Undeclared => undeclared(change, survey),
        Reason::Settled => "no longer declared; it has started or is over, and stays".into(),
        Reason::Container => "no longer declared; what else is in it stays".into(),
        Reason::AsBefore => "no longer declared; it stays as it is".into(),
        Reason::Unmanaged if change.action == Action::Delete => {
            "not declared; a copy is kept".into()
        }
        Reason::Unmanaged => "not declared".into(),
        Reason::Bundled => "an unmodified bundled skill".into(),
    };
    let is_new_task = change.action == Action::Create && change.address.kind == Kind::Task;
    let repair = found.repair.clone().filter(|_| change.action == Action::Update || is_new_task);
    // A task's note is its status, which is shown with its board.
    let has_note = change.action.is_drift() && change.address.kind != Kind::Task;
    let note = found.note.clone().filter(|_| has_note);
    let releases = (!released.is_empty()).then(|| format!("releases {}", released.join(", ")));
    let parts = [Some(cause), repair, note, releases].into_iter().flatten();
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ")
}

/// What a new resource is, in a few words.
fn summary(change: &Change, resource: &Resource) -> String {
    match resource {
        Resource::Skill(_) | Resource::Plugin(_) => {
            let files = count(resource.facts().map_or(0, |facts| facts.files), "file");
            let is_off = resource.as_plugin().is_some_and(|plugin| !plugin.enabled);
            format!(
                "{}, {files}{}",
                origin_of(Some(resource)),
                if is_off { ", disabled" } else { "" }
            )
        }
        Resource::Profile { description } => {
            shortened(description.as_deref().unwrap_or("a new profile"), LONGEST_SHOWN)
        }
        Resource::Volume { path } => path.display().to_string(),
        Resource::Tap { path } => format!("searched at /{path}"),
        Resource::Marker(_) => "Hermes seeds no bundled skills".into(),
        Resource::File { .. } => "a new file".into(),
        Resource::Bundle(bundle) => some_of(bundle.skills.clone()),
        Resource::Member => format!("added to {}", list_name(change)),
        Resource::Cron(job) => job.schedule.clone(),
        Resource::Board(_) => "a new board".into(),
        Resource::Task { task, .. } => shortened(&task.title, LONGEST_SHOWN),
        Resource::Switch { .. } | Resource::Env { .. } | Resource::Setting { .. } => {
            shown(change, &resource.state())
        }
    }
}

fn list_name(change: &Change) -> String {
    change.address.kind.list().map(|list| list.path().join(".")).unwrap_or_default()
}

fn revision(origin: &Origin) -> Option<String> {
    let revision = origin.revision.as_ref()?;
    let is_commit = revision.len() >= 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    Some(if is_commit { revision[..7].to_owned() } else { revision.clone() })
}

fn origin_of(resource: Option<&Resource>) -> String {
    let Some(origin) = resource.and_then(Resource::origin) else {
        return String::new();
    };
    revision(origin).map_or(origin.source.clone(), |at| format!("{} @ {at}", origin.source))
}

/// From what is there to what is desired.
fn difference(change: &Change, files: &Files) -> String {
    let (Some(desired), Some(present)) = (change.desired, &change.found.state) else {
        return String::new();
    };
    match (present, desired.state()) {
        (State::Value(old @ Value::Object(_)), State::Value(new @ Value::Object(_))) => {
            format!("new {}", differing_keys(old, &new).join(", "))
        }
        (_, State::Content(_)) => {
            let files = match files.as_deref() {
                Some([file]) if desired.origin().is_none() => file_note(file),
                Some(files) => format!("{} changed", count(files.len(), "file")),
                None => "new content".to_owned(),
            };
            upgrade(change).map_or(files.clone(), |upgrade| format!("{upgrade}, {files}"))
        }
        (_, state) => format!("{} → {}", shown(change, present), shown(change, &state)),
    }
}

fn upgrade(change: &Change) -> Option<String> {
    let new = change.desired?.origin()?;
    let Some(old) = change.last.and_then(Resource::origin).filter(|old| old.source == new.source)
    else {
        return Some(format!("from {}", origin_of(change.desired)));
    };
    let refs = old.git_ref.clone().zip(new.git_ref.clone()).filter(|(old, new)| old != new);
    let (old, new) = refs.or(revision(old).zip(revision(new))).filter(|(old, new)| old != new)?;
    Some(format!("{old} → {new}"))
}

fn shown(change: &Change, state: &State) -> String {
    let text = match (change.address.kind, state.value().map(secret::masked)) {
        (Kind::Plugin, Some(Value::Bool(on))) => if on { "enabled" } else { "disabled" }.into(),
        (Kind::Marker, Some(Value::Bool(on))) => if on { "opt-out" } else { "seed" }.into(),
        (_, None | Some(Value::Null)) => "nothing".into(),
        // Quotes tell the text `true` from the value.
        (_, Some(Value::String(text)))
            if !text.is_empty() && serde_json::from_str::<Value>(&text).is_err() =>
        {
            text
        }
        (_, Some(value)) => value.to_string(),
    };
    shortened(&text, LONGEST_SHOWN)
}

fn foreign(change: &Change, files: &Files) -> String {
    let what = if change.reason == Reason::Edited { "edited here" } else { "not ours" };
    match change.action {
        Action::Forget => "no longer declared; it was edited here, and stays".into(),
        Action::Update => format!("{what}; overwritten, and a copy is kept"),
        _ if change.reason == Reason::NotOurs => "not ours: something else is there".into(),
        _ => match (files.as_deref(), &change.found.state) {
            (Some(files @ [_, ..]), Some(State::Content(_))) => {
                let notes = files.iter().map(|file| format!("{} {}", file.path, file_note(file)));
                format!("{what}: {}", some_of(notes.collect()))
            }
            _ => edited_fields(change).map_or(what.into(), |fields| format!("{what}: {fields}")),
        },
    }
}

/// Of a bundle, job or task.
fn edited_fields(change: &Change) -> Option<String> {
    let present = change.found.as_last.as_ref().or(change.found.state.as_ref())?.value()?;
    let fields = differing_keys(present, change.last?.state().value()?);
    (!fields.is_empty()).then(|| some_of(fields))
}

fn undeclared(change: &Change, survey: &Survey) -> String {
    let is_claimed = survey.last.claimed.contains(change.address);
    match survey.last.priors.get(change.address) {
        Some(prior) => {
            format!("no longer declared; back to {}", shown(change, &State::Value(prior.clone())))
        }
        None if change.address.kind == Kind::Task => "no longer declared; archived".into(),
        None if change.address.kind == Kind::Env && is_claimed => {
            "no longer declared; it stays as a comment".into()
        }
        None => "no longer declared".into(),
    }
}

fn some_of(mut names: Vec<String>) -> String {
    let others = names.len().saturating_sub(NAMES_SHOWN);
    names.truncate(NAMES_SHOWN);
    names.join(", ") + &if others > 0 { format!(" and {others} more") } else { String::new() }
}

pub fn hints(change: &Change, command: &str) -> Vec<String> {
    let address = shell_word(&change.address.to_string());
    let can_adopt = change.found.note.is_none()
        && match change.desired {
            Some(Resource::Plugin(plugin)) => {
                plugin.pin().is_none() && plugin.origin.source != "builtin"
            }
            Some(Resource::Skill(_)) => {
                change.found.path.iter().any(|it| it.join("SKILL.md").exists())
            }
            None if change.address.kind == Kind::Volume => false,
            _ => change.address.kind.is_adoptable(),
        };
    let adopt = match change.address.kind {
        Kind::Task => Some("keep it: make the same change in the manifest".to_owned()),
        _ => can_adopt.then(|| format!("keep it: hermesctl adopt {address}")),
    };
    match (change.action, change.reason) {
        (Action::Conflict, Reason::Blocked) => Vec::new(),
        (Action::Conflict, _) => adopt
            .into_iter()
            .chain([format!("drop it: hermesctl {command} --force --target {address}")])
            .collect(),
        (Action::Unmanaged, _) => adopt.into_iter().collect(),
        _ => Vec::new(),
    }
}
