//! The three-way rule: what to do, given what is desired, what was applied and what is there.

#[cfg(test)]
mod tests;

use serde_json::Value;

use crate::model::{Action, OnEdit, Reason, State, Unmanaged};
use crate::resource::{
    Merge, Observation, Ownership, Resource, Subject, WhenDifferent, WhenUndeclared,
};
use crate::secret;
use crate::tree::Tree;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Decision {
    pub action: Action,
    pub reason: Reason,
}

fn to(action: Action, reason: Reason) -> Decision {
    Decision { action, reason }
}

#[derive(Default)]
pub struct Rules<'a> {
    pub force: bool,
    pub unmanaged: Unmanaged,
    /// What a setting was before it was managed.
    pub prior: Option<&'a Value>,
    /// If it is not desired, it is only to be forgotten.
    pub leave_in_place: bool,
    /// If it is not desired, it is to go, whoever wrote it.
    pub discard: bool,
    /// What is there is denied. It goes or is replaced, whoever wrote it.
    pub is_denied: bool,
}

pub fn decide(subject: Subject, observed: &Observation, rules: &Rules) -> Decision {
    let decision = match (subject.desired, subject.last) {
        (Some(desired), last) => when_declared(desired, last, observed, rules),
        (None, Some(last)) => when_undeclared(last, observed, rules),
        (None, None) => when_never_declared(observed, rules),
    };
    let would_write = decision.action.writes() || decision.action == Action::Conflict;
    if would_write && observed.blocked.is_some() {
        return to(Action::Conflict, Reason::Blocked);
    }
    decision
}

/// The manifest declares it. We may write wherever that loses nobody's work: where nothing is,
/// where the home still has what we last wrote, and where the kind holds no work.
fn when_declared(
    desired: &Resource,
    last: Option<&Resource>,
    observed: &Observation,
    rules: &Rules,
) -> Decision {
    if observed.ownership == Ownership::Settled || observed.state == Some(desired.state()) {
        return when_matching(desired, last, observed);
    }
    // A new version comes back all the same: it may hold another machine's lesson.
    if matches!(observed.ownership, Ownership::Removed | Ownership::Archived)
        && observed.base(last) == desired.digest()
        && !rules.force
    {
        return to(Action::Keep, Reason::Removed);
    }
    if observed.state.is_none() || observed.state == desired.absent_state() {
        return to(Action::Create, Reason::Absent);
    }
    let gives_way = matches!(observed.ownership, Ownership::Replaceable | Ownership::TakenOver)
        || desired.info().when_different == WhenDifferent::Overwrite;
    if gives_way || observed.is_as_applied(last) {
        return to(Action::Update, Reason::Outdated);
    }
    when_work_is_in_the_way(desired, last, observed, rules)
}

/// The home has something that is neither desired nor what we last wrote. `--force` overwrites it.
/// Otherwise an edit of what we wrote follows `on_edit`, and anything else is a conflict.
fn when_work_is_in_the_way(
    desired: &Resource,
    last: Option<&Resource>,
    observed: &Observation,
    rules: &Rules,
) -> Decision {
    let applied = last.map(|last| last.state()).or(observed.recorded.map(State::Content));
    let reason = if applied.is_some() { Reason::Edited } else { Reason::NotOurs };
    if rules.force || rules.is_denied {
        return to(Action::Update, reason);
    }
    if let Some(Merge::Chosen(merged)) = &observed.merge {
        return when_merged(merged, observed);
    }
    // A link in a skill's place is no edit of it.
    if reason == Reason::NotOurs || observed.is_link {
        return to(Action::Conflict, reason);
    }
    match desired.on_edit() {
        OnEdit::Stop => to(Action::Conflict, reason),
        OnEdit::Overwrite => to(Action::Update, reason),
        // There is no upgrade, so the edit stands. Its records may still need putting right.
        OnEdit::Merge if applied == Some(desired.state()) => {
            let decision = when_matching(desired, last, observed);
            if decision.action == Action::None { to(Action::Keep, reason) } else { decision }
        }
        OnEdit::Merge => match &observed.merge {
            Some(Merge::Clean(merged) | Merge::Chosen(merged)) => when_merged(merged, observed),
            Some(Merge::Overlap(_)) => to(Action::Conflict, Reason::Overlap),
            Some(Merge::AwaitsFetch) => to(Action::Update, Reason::Unfetched),
            None => to(Action::Conflict, reason),
        },
    }
}

/// If the edit has the new version's changes already, there is nothing to write.
fn when_merged(merged: &Tree, observed: &Observation) -> Decision {
    if observed.digest() == Some(merged.digest()) && observed.repair.is_none() {
        to(Action::Claim, Reason::Merged)
    } else {
        to(Action::Update, Reason::Merged)
    }
}

/// The content may stay. What is left is whether all records of it are right: a claim corrects
/// ours, and an update corrects Hermes's.
fn when_matching(desired: &Resource, last: Option<&Resource>, observed: &Observation) -> Decision {
    if observed.repair.is_some() {
        return to(Action::Update, Reason::Repair);
    }
    // What was applied for another run says nothing of this one.
    let Some(last) = last.filter(|last| last.run_key() == desired.run_key()) else {
        return to(Action::Claim, Reason::AsDesired);
    };
    if observed.ownership == Ownership::Settled {
        to(Action::None, Reason::Settled)
    } else if last.state() != desired.state() {
        to(Action::Claim, Reason::AsDesired)
    } else if recorded_origin(last) != recorded_origin(desired) {
        to(Action::Claim, Reason::NewOrigin)
    } else if observed.is_unrecorded {
        to(Action::Update, Reason::Unrecorded)
    } else {
        to(Action::None, Reason::AsDesired)
    }
}

/// The part of its origin that must be recorded anew when it changes: the source, and a plugin's
/// pin. A skill's record names the commit that its content came from, and that stays true.
fn recorded_origin(resource: &Resource) -> Option<(&str, Option<&str>)> {
    let origin = resource.origin()?;
    Some((&origin.source, origin.pin().map(|(_, commit)| commit)))
}

/// It was applied, and has left the manifest. It is deleted only if it is still as we wrote it:
/// a skill that the agent has edited since is forgotten and stays, unless edits to it were to be
/// overwritten.
fn when_undeclared(last: &Resource, observed: &Observation, rules: &Rules) -> Decision {
    let rule = last.info().when_undeclared;
    let forget = |reason| to(Action::Forget, reason);
    if rule == WhenUndeclared::Keep {
        return forget(Reason::Container);
    }
    if observed.renamed_to.is_some() {
        return forget(Reason::Renamed);
    }
    if observed.ownership == Ownership::Settled {
        return forget(Reason::Settled);
    }
    if observed.state.is_none() {
        return forget(Reason::Absent);
    }
    if rules.is_denied {
        return to(Action::Delete, Reason::Denied);
    }
    if rules.discard {
        return to(Action::Delete, Reason::Discarded);
    }
    if rules.leave_in_place || last.absent_state() == Some(last.state()) {
        return forget(Reason::LeftAlone);
    }
    if rule != WhenUndeclared::Archive && !observed.is_as_applied(Some(last)) {
        if last.on_edit() == OnEdit::Overwrite && !observed.is_link {
            return to(Action::Delete, Reason::Edited);
        }
        // Once forgotten it would be unmanaged, and the next apply would remove it.
        if rule == WhenUndeclared::RemoveByPolicy && rules.unmanaged == Unmanaged::Remove {
            return to(Action::Delete, Reason::Unmanaged);
        }
        return forget(Reason::Edited);
    }
    // Its earlier value is the present one, or is a secret, of which only the seal was kept.
    if rules.prior.is_some_and(|prior| Some(prior) == observed.value() || secret::is_sealed(prior))
    {
        return forget(Reason::LeftAlone);
    }
    to(Action::Delete, Reason::Undeclared)
}

fn when_never_declared(observed: &Observation, rules: &Rules) -> Decision {
    if rules.is_denied {
        to(Action::Delete, Reason::Denied)
    } else if rules.discard {
        to(Action::Delete, Reason::Discarded)
    } else if observed.ownership == Ownership::Unwanted {
        to(Action::Delete, Reason::Bundled)
    } else if rules.unmanaged == Unmanaged::Remove {
        to(Action::Delete, Reason::Unmanaged)
    } else {
        to(Action::Unmanaged, Reason::Unmanaged)
    }
}
