//! The three-way rule: what to do, given what is desired, what was applied and what is there.

use serde_json::Value;

use super::Action;
use crate::observe::{Found, Standing, Subject};
use crate::resource::{OnEdit, Resource, State, Unmanaged};
use crate::secret;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    AsDesired,
    Absent,
    /// It is as we applied it, or holds nobody's work, and something else is desired.
    Outdated,
    /// Only what [`Found::repair`] says is wrong.
    Repair,
    /// Only Hermes's record of it is wrong.
    Unrecorded,
    /// The same content now comes from somewhere else.
    NewOrigin,
    Edited,
    NotOurs,
    /// An edit is carried across an upgrade.
    Merged,
    /// An edit meets an upgrade that this run may not fetch.
    Unfetched,
    /// An edit and an upgrade change the same lines.
    Overlap,
    Blocked,
    Undeclared,
    /// A task that has started or is over.
    Settled,
    /// A profile, volume or board holds more than we put there, and is never removed.
    Container,
    /// It leaves, and cannot or need not be changed back.
    AsBefore,
    Unmanaged,
    Bundled,
}

pub struct Rules<'a> {
    pub force: bool,
    pub unmanaged: Unmanaged,
    /// What a setting was before it was managed.
    pub prior: Option<&'a Value>,
    pub is_spared: bool,
}

pub fn decide(subject: Subject, found: &Found, rules: &Rules) -> (Action, Reason) {
    let (action, reason) = match (subject.desired, subject.last) {
        (Some(desired), last) => converge(desired, last, found, rules.force),
        (None, Some(last)) => release(last, found, rules),
        (None, None) if found.standing == Standing::Unwanted => (Action::Delete, Reason::Bundled),
        (None, None) if rules.unmanaged == Unmanaged::Remove => (Action::Delete, Reason::Unmanaged),
        (None, None) => (Action::Unmanaged, Reason::Unmanaged),
    };
    match found.blocked {
        Some(_) if action.writes() || action == Action::Conflict => {
            (Action::Conflict, Reason::Blocked)
        }
        _ => (action, reason),
    }
}

fn converge(
    desired: &Resource,
    last: Option<&Resource>,
    found: &Found,
    force: bool,
) -> (Action, Reason) {
    let state = desired.state();
    if found.standing == Standing::Settled || found.state.as_ref() == Some(&state) {
        return mend(desired, last, found);
    }
    // Without its marker a home is seeded, so that is a state, and writing the marker creates it.
    if found.state.is_none() || (matches!(desired, Resource::Marker(mode) if mode.has_marker())) {
        return (Action::Create, Reason::Absent);
    }
    if found.is_as_applied(last) || found.standing == Standing::Replaceable {
        return (Action::Update, Reason::Outdated);
    }

    let applied = last.map(Resource::state).or(found.recorded.map(State::Content));
    let reason = if applied.is_some() { Reason::Edited } else { Reason::NotOurs };
    // A link in a skill's place is no edit of it.
    let is_edit = reason == Reason::Edited && found.note.is_none();
    let on_edit =
        desired.as_skill().filter(|_| is_edit).map_or(OnEdit::Stop, |skill| skill.on_edit);
    match (on_edit, &found.merge) {
        _ if force => (Action::Update, reason),
        (OnEdit::Overwrite, _) => (Action::Update, reason),
        (OnEdit::Stop, _) => (Action::Conflict, reason),
        (OnEdit::Merge, _) if applied == Some(state) => match mend(desired, last, found) {
            (Action::None, _) => (Action::Keep, Reason::Edited),
            mended => mended,
        },
        (OnEdit::Merge, Some(Ok(_))) => (Action::Update, Reason::Merged),
        (OnEdit::Merge, Some(Err(_))) => (Action::Conflict, Reason::Overlap),
        (OnEdit::Merge, None) if found.awaits_fetch => (Action::Update, Reason::Unfetched),
        (OnEdit::Merge, None) => (Action::Conflict, reason),
    }
}

/// The content may stay. What is left is whether all records of it are right.
fn mend(desired: &Resource, last: Option<&Resource>, found: &Found) -> (Action, Reason) {
    let key = |resource: &Resource| resource.as_task().map(|(key, _)| key.to_owned());
    let last = last.filter(|last| key(last) == key(desired));
    // A skill's record names the commit that its content came from, which stays true.
    let source = |resource: &Resource| match resource {
        Resource::Plugin(plugin) => {
            Some((plugin.origin.source.clone(), plugin.origin.revision.clone()))
        }
        other => other.origin().map(|origin| (origin.source.clone(), None)),
    };
    match last {
        _ if found.repair.is_some() => (Action::Update, Reason::Repair),
        Some(_) if found.standing == Standing::Settled => (Action::None, Reason::Settled),
        None => (Action::Claim, Reason::AsDesired),
        Some(last) if last.state() != desired.state() => (Action::Claim, Reason::AsDesired),
        Some(last) if source(last) != source(desired) => (Action::Claim, Reason::NewOrigin),
        Some(_) if found.is_unrecorded => (Action::Update, Reason::Unrecorded),
        Some(_) => (Action::None, Reason::AsDesired),
    }
}

fn release(last: &Resource, found: &Found, rules: &Rules) -> (Action, Reason) {
    let prior = rules.prior;
    // Once forgotten it would be unmanaged, and the next apply would remove it.
    let is_unwanted = rules.unmanaged == Unmanaged::Remove
        && matches!(last, Resource::Skill(_) | Resource::Plugin(_) | Resource::Bundle(_));
    let value = found.state.as_ref().and_then(State::value);
    let stays = match last {
        Resource::Profile { .. } | Resource::Volume { .. } | Resource::Board(_) => {
            Reason::Container
        }
        _ if found.standing == Standing::Settled => Reason::Settled,
        _ if found.state.is_none() => Reason::Absent,
        _ if rules.is_spared => Reason::AsBefore,
        // Archiving keeps a task's text, while leaving it would let it run.
        Resource::Task { .. } => return (Action::Delete, Reason::Undeclared),
        Resource::Marker(mode) if !mode.has_marker() => Reason::AsBefore,
        _ if !found.is_as_applied(Some(last)) => match is_unwanted {
            true => return (Action::Delete, Reason::Unmanaged),
            false => Reason::Edited,
        },
        _ if prior.is_some_and(|prior| Some(prior) == value || secret::is_sealed(prior)) => {
            Reason::AsBefore
        }
        _ => return (Action::Delete, Reason::Undeclared),
    };
    (Action::Forget, stays)
}
