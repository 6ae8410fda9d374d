//! What an apply writes into the state: its intent before, and a generation after.

use serde_json::Value;

use super::Run;
use super::documents::Document;
use super::stage::Staged;
use crate::error::Result;
use crate::plan::{Action, Change, Plan, Reason};
use crate::resource::{Address, Kind, Resource, State};
use crate::state::{Generation, Intent, Ledger, task_id};
use crate::survey::{Goal, Record, Survey};

pub fn intent(run: Run, record: &Record, staged: &Staged, documents: &[Document]) -> Intent {
    let site = &record.site;
    let salt = if site.volume.is_none() { &run.survey.last.salt } else { "" };
    let mut intent = Intent::new(record.latest.number + 1, salt);
    for change in run.plan.applied().filter(|change| site.holds(change.address)) {
        let address = || change.address.clone();
        intent.resources.extend(change.desired.map(|desired| (address(), desired.clone())));
        intent.priors.extend(prior(change).map(|prior| (address(), prior.clone())));
        intent.retired_tasks.extend(retired_task(change, run.survey));
        if let (Reason::Merged, Some(Ok(merged))) = (change.reason, &change.found.merge) {
            intent.merged.insert(address(), merged.digest());
        }
    }
    let placements = staged.placements.iter().filter(|placement| site.holds(placement.address));
    intent.swaps = placements.map(|placement| placement.swap.clone()).collect();
    if site.volume.is_none() {
        intent.documents = documents.iter().map(|document| site.relative(&document.path)).collect();
    }
    intent
}

/// What a setting was, if this change is the first to manage it.
fn prior<'a>(change: &Change<'a>) -> Option<&'a Value> {
    let is_new_setting = change.address.kind == Kind::Config && change.last.is_none();
    change.found.state.as_ref().filter(|_| is_new_setting).and_then(State::value)
}

/// A task that we archive may be declared again, and is then made again.
fn retired_task(change: &Change, survey: &Survey) -> Option<String> {
    let board = survey.observed.boards.get(change.address.container())?;
    change.retires(board).map(|key| task_id(change.address, key))
}

pub fn successor(run: Run, record: &Record, overtaken: &[(Address, bool)]) -> Generation {
    let site = &record.site;
    let mut next = record.latest.successor(&run.goal.cause);
    if site.volume.is_none() {
        next.ledger = run.survey.last.clone();
        next.manifest = run.goal.manifest.clone().or(next.manifest);
    }
    let was_overtaken = |change: &Change| overtaken.iter().any(|(at, _)| at == change.address);
    for change in
        run.plan.changes.iter().filter(|it| site.records(it.address) && !was_overtaken(it))
    {
        if change.is_applied() {
            let address = change.address.clone();
            next.ledger.priors.extend(prior(change).map(|prior| (address.clone(), prior.clone())));
            retired_task(change, run.survey).map(|task| next.ledger.spent_tasks.remove(&task));
            next.changes.entry(change.action.name().to_owned()).or_default().push(address);
            match change.desired {
                Some(desired) => next.ledger.record(change.address, desired),
                None => next.ledger.forget(change.address),
            }
        } else {
            note_unchanged(change, &mut next.ledger);
        }
    }
    next
}

/// The same content can be declared differently: by another commit, or with another `on_edit`.
fn unchanged<'a>(change: &Change<'a>) -> Option<&'a Resource> {
    let stands =
        matches!(change.action, Action::None | Action::Keep) && change.reason != Reason::Settled;
    change.desired.filter(|desired| stands && change.last.is_some_and(|last| last != *desired))
}

fn note_unchanged(change: &Change, ledger: &mut Ledger) {
    if let Some(desired) = unchanged(change) {
        ledger.record(change.address, desired);
    }
}

/// After a run that changed nothing, brings the home's latest generation up to date with how it is
/// declared. It writes only if that differs. The caller holds the home's lock.
pub fn refresh(goal: &Goal, survey: &Survey, plan: &Plan) -> Result<()> {
    let Record { site, latest, .. } = &survey.home;
    let own = plan.changes.iter().filter(|change| site.holds(change.address));
    let manifest = goal.manifest.as_ref().or(latest.manifest.as_ref());
    let is_stale =
        manifest != latest.manifest.as_ref() || own.clone().any(|it| unchanged(it).is_some());
    if latest.number == 0 || !is_stale {
        return Ok(());
    }
    let mut amended = latest.clone();
    amended.manifest = manifest.cloned();
    own.for_each(|change| note_unchanged(change, &mut amended.ledger));
    site.publish(&amended)
}
