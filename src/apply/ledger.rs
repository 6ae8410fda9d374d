//! What an apply writes into the state: its intent before, and a generation after.

use serde_json::Value;

use super::Run;
use super::documents::Document;
use super::stage::Staged;
use crate::base::error::Result;
use crate::plan::{Action, Change, Plan, Reason};
use crate::resource::{Address, Kind, Profile, Resource, State};
use crate::state::{Generation, Intent, Ledger, task_id};
use crate::survey::{Goal, Record, Survey};

pub fn intent(run: Run, record: &Record, staged: &Staged, documents: &[Document]) -> Intent {
    let (site, last) = (&record.site, &run.survey.last);
    let salt = if site.volume.is_none() { &last.salt } else { "" };
    let mut intent = Intent::new(record.latest.number + 1, salt);
    for change in run.plan.applied().filter(|change| site.holds(change.address)) {
        let address = || change.address.clone();
        intent.resources.extend(change.desired.map(|desired| (address(), desired.clone())));
        intent.priors.extend(prior(change, last).map(|prior| (address(), prior)));
        intent.claimed.extend(is_claimed(change, last).then(address));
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

/// What it goes back to when it leaves, if this change is the first to manage it.
fn prior(change: &Change, last: &Ledger) -> Option<Value> {
    let present = change.found.state.as_ref().and_then(State::value);
    match change.desired.filter(|_| change.last.is_none())? {
        Resource::Setting { path, .. } => {
            unmanaged_value(&change.address.profile, path, present, last)
        }
        Resource::Tap { .. } | Resource::Switch { .. } if change.replaces() => present.cloned(),
        _ => None,
    }
}

/// What would be at `path` without us: a setting above or below it may have been ours until now.
fn unmanaged_value(
    profile: &Profile,
    path: &[String],
    present: Option<&Value>,
    last: &Ledger,
) -> Option<Value> {
    for (above, below) in (1..=path.len()).map(|end| path.split_at(end)) {
        let address = Address::of_setting(profile, above);
        if last.resources.contains_key(&address) {
            let prior = last.priors.get(&address)?;
            return below.iter().try_fold(prior, |value, key| value.get(key)).cloned();
        }
    }
    let Value::Object(entries) = present? else { return present.cloned() };
    let entries = entries.iter().filter_map(|(key, value)| {
        let path = [path, std::slice::from_ref(key)].concat();
        Some((key.clone(), unmanaged_value(profile, &path, Some(value), last)?))
    });
    Some(entries.collect())
}

/// Whether it is in [`Ledger::claimed`] once the change is made. A setting has its prior instead,
/// and a task or a skill can show by itself that we made it.
fn is_claimed(change: &Change, last: &Ledger) -> bool {
    let was_there = change.last.is_none()
        && change.found.recorded.is_none()
        && !matches!(change.address.kind, Kind::Config | Kind::Task);
    change.desired.is_some()
        && !change.replaces()
        && (was_there || last.claimed.contains(change.address))
}

/// A task that we archive may be declared again, and is then made again.
fn retired_task(change: &Change, survey: &Survey) -> Option<String> {
    let board = survey.observed.boards.get(change.address.container())?;
    change.retires(board).map(|key| task_id(change.address, key))
}

pub fn successor(run: Run, record: &Record, overtaken: &[(Address, bool)]) -> Generation {
    let (site, last) = (&record.site, &run.survey.last);
    let mut next = record.latest.successor(&run.goal.cause);
    if site.volume.is_none() {
        next.ledger = last.clone();
        next.manifest = run.goal.manifest.clone().or(next.manifest);
    }
    let was_overtaken = |change: &Change| overtaken.iter().any(|(at, _)| at == change.address);
    for change in
        run.plan.changes.iter().filter(|it| site.records(it.address) && !was_overtaken(it))
    {
        if change.is_applied() {
            let address = change.address.clone();
            next.ledger.priors.extend(prior(change, last).map(|prior| (address.clone(), prior)));
            next.ledger.set_claimed(&address, is_claimed(change, last));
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
