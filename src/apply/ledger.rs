//! What an apply writes into the state: its intent before, and a generation after.

use std::collections::HashSet;

use serde_json::Value;

use super::run::Run;
use super::stage::Staged;
use crate::base::error::Result;
use crate::kinds;
use crate::model::{Action, Reason};
use crate::plan::Plan;
use crate::resource::{
    Change, Ledger, Raced, Released, Resource, SharedDocument, WhenUndeclared, task_id,
};
use crate::state::{self, AppliedRevision, Generation, Intent, StateDir};
use crate::survey::{Cause, Goal, Record, Survey};

pub fn intent(run: Run, record: &Record, staged: &Staged, documents: &[SharedDocument]) -> Intent {
    let (state_dir, last) = (&record.state_dir, &run.survey.last);
    let is_home = state_dir.volume.is_none();
    let mut intent = Intent::new(record.latest.number + 1, if is_home { &last.salt } else { "" });
    for change in run.plan.applied().filter(|change| state_dir.holds(change.address)) {
        let address = change.address;
        if let Some(desired) = change.desired {
            intent.resources.insert(address.clone(), desired.clone());
        }
        if let Some(prior) = prior(change, last) {
            intent.priors.insert(address.clone(), prior);
        }
        if is_claimed(change, last) {
            intent.claimed.insert(address.clone());
        }
        if let Some(merged) = change.merged_tree() {
            intent.merged.insert(address.clone(), merged.digest());
        }
        intent.retired_tasks.extend(retired_task(change));
    }
    let placements =
        staged.placements.iter().filter(|placement| state_dir.holds(placement.address));
    intent.swaps = placements.map(|placement| placement.swap.clone()).collect();
    if is_home {
        intent.documents = documents.iter().map(|file| state_dir.relative(&file.path)).collect();
    }
    intent
}

/// What it goes back to when it leaves, if this change is the first to manage it.
fn prior(change: &Change, last: &Ledger) -> Option<Value> {
    match (change.desired, change.last) {
        (Some(desired), None) => kinds::handler_of(desired)?.prior(change, last),
        _ => None,
    }
}

/// Whether it is in [`Ledger::claimed`] once the change is made.
fn is_claimed(change: &Change, last: &Ledger) -> bool {
    let Some(desired) = change.desired else { return false };
    // A setting has its prior instead. A task's key and a skill's record show that we made it.
    let needs_no_mark = change.observed.recorded.is_some()
        || matches!(
            desired.info().when_undeclared,
            WhenUndeclared::Restore | WhenUndeclared::Archive
        );
    let was_there_before_us = change.last.is_none() && !needs_no_mark;
    !change.replaces() && (was_there_before_us || last.claimed.contains(change.address))
}

/// A task that we archive may be declared again, and is then made again.
fn retired_task(change: &Change) -> Option<String> {
    change.retires().map(|key| task_id(change.address, key))
}

pub fn successor(run: Run, record: &Record, raced: &[Raced]) -> Generation {
    let (state_dir, last) = (&record.state_dir, &run.survey.last);
    let mut next = record.latest.successor(&run.goal.cause.description());
    if state_dir.volume.is_none() {
        next.ledger = last.clone();
        next.ledger.released.retain(|_, released| state_dir.root.join(&released.path).exists());
        // These were in the survey's ledger only so that they could be removed.
        let stand_ins = run.survey.desired.discard.iter();
        for address in
            stand_ins.filter(|address| !record.latest.ledger.resources.contains_key(address))
        {
            next.ledger.forget(address);
        }
        note_origin(run.goal, &mut next, true);
    }
    let raced: HashSet<_> = raced.iter().map(|raced| &raced.address).collect();
    for change in &run.plan.changes {
        let address = change.address;
        if !state_dir.records(address) || raced.contains(address) {
            continue;
        }
        if !change.is_applied() {
            note_redeclared(change, &mut next.ledger);
            continue;
        }
        if let Some(prior) = prior(change, last) {
            next.ledger.priors.insert(address.clone(), prior);
        }
        next.ledger.set_claimed(address, is_claimed(change, last));
        if let Some(task) = retired_task(change) {
            next.ledger.spent_tasks.remove(&task);
        }
        next.changes.entry(change.action.name().to_owned()).or_default().push(address.clone());
        match change.desired {
            Some(desired) => next.ledger.record(address, desired),
            None => next.ledger.forget(address),
        }
        if let Some(released) = released(change, state_dir) {
            next.ledger.released.insert(address.clone(), released);
        }
    }
    next
}

fn released(change: &Change, state_dir: &StateDir) -> Option<Released> {
    if change.action != Action::Forget || change.reason != Reason::Edited {
        return None;
    }
    Some(Released {
        source: change.last?.origin()?.source.clone(),
        digest: change.last?.digest()?,
        path: state_dir.relative(change.observed.path()?),
    })
}

/// The same content can be declared differently: by another commit, or with another `on_edit`.
fn redeclared<'a>(change: &Change<'a>) -> Option<&'a Resource> {
    let stands =
        matches!(change.action, Action::None | Action::Keep) && change.reason != Reason::Settled;
    match (change.desired, change.last) {
        (Some(desired), Some(last)) if stands && desired != last => Some(desired),
        _ => None,
    }
}

fn note_redeclared(change: &Change, ledger: &mut Ledger) {
    if let Some(desired) = redeclared(change) {
        ledger.record(change.address, desired);
    }
}

/// After a run that changed nothing, records how the home's latest generation is now
/// declared. It writes only if that differs. The caller holds the home's lock.
pub fn refresh(goal: &Goal, survey: &Survey, plan: &Plan) -> Result<()> {
    let Record { state_dir, latest, .. } = &survey.home;
    let own = || plan.changes.iter().filter(|change| state_dir.holds(change.address));
    let mut origin = latest.without_contents();
    note_origin(goal, &mut origin, false);
    // A generation that has no host name gets one with the next change, and not for its own sake.
    origin.host = origin.host.filter(|_| latest.host.is_some());
    let is_stale =
        !origin.has_origin_of(latest) || own().any(|change| redeclared(change).is_some());
    if latest.number == 0 || !is_stale {
        return Ok(());
    }
    let mut amended =
        Generation { changes: latest.changes.clone(), ledger: latest.ledger.clone(), ..origin };
    for change in own() {
        note_redeclared(change, &mut amended.ledger);
    }
    state_dir.amend_latest(&amended)
}

/// Notes where the goal came from. If nothing `has_changed`, a home that was at a clean commit
/// still is, whatever the checkout holds.
fn note_origin(goal: &Goal, generation: &mut Generation, has_changed: bool) {
    generation.manifest = goal.manifest.clone().or(generation.manifest.take());
    // A `discard` that is typed without the apply's labels does not make it another machine.
    let names_machine = matches!(goal.cause, Cause::Apply | Cause::Sync);
    if let Some(machine) = &goal.machine
        && (names_machine || generation.host.is_none())
    {
        (generation.host, generation.given) = (Some(machine.host.clone()), machine.given.clone());
    }
    if goal.machine.is_some() || !goal.desired.deny.is_empty() {
        generation.deny = goal.desired.deny.clone();
    }
    let Some(revision) = &goal.revision else { return };
    let last = generation.revision.take();
    generation.revision = revision.as_ref().map(|revision| {
        let same = last.filter(|last| last.commit == revision.commit);
        let is_still_clean = !has_changed && same.as_ref().is_some_and(|last| !last.dirty);
        let since = same.map_or_else(state::now, |last| last.since);
        AppliedRevision {
            commit: revision.commit.clone(),
            dirty: !is_still_clean && revision.is_dirty(),
            since,
        }
    });
}
