//! The steps of an apply, in their order.

use std::path::Path;

use serde_json::Value;

use super::outcome::Outcome;
use super::recover::{self, recover};
use super::rescue::{Rescue, Rescued};
use super::run::Run;
use super::stage::{self, Placement, Staged};
use super::{documents, ledger, swap};
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::fs::{self, Lock};
use crate::kinds;
use crate::model::{Action, Address, LONGEST_SHOWN, Reason};
use crate::plan::Plan;
use crate::resource::{Backup, Change, Editing, Ledger, Ownership, Phase, Raced, SharedDocument};
use crate::survey::{Record, Survey};

/// The states that the plan changes. The caller of [`execute`] holds their locks.
pub fn written_records<'a>(survey: &'a Survey, plan: &Plan) -> Vec<&'a Record> {
    let is_written =
        |record: &&Record| plan.applied().any(|change| record.state_dir.records(change.address));
    survey.records().filter(is_written).collect()
}

/// What was rescued is added to `outcome` even if the apply fails.
pub fn execute(run: Run, outcome: &mut Outcome) -> Result<()> {
    let records = written_records(run.survey, run.plan);
    let result = prepare_and_commit(run, &records, outcome);
    if result.is_err() {
        // If this fails as well, the intent stays for the next apply.
        for record in records {
            if let Err(error) = recover(&record.state_dir, &run.survey.layout, outcome) {
                let text = format!("{error}; the next apply tidies up");
                outcome.warnings.push(Warning::new("unfinished-apply", text));
            }
        }
    }
    result
}

fn prepare_and_commit(run: Run, records: &[&Record], outcome: &mut Outcome) -> Result<()> {
    let staged = stage::stage(run, outcome)?;
    let changes: Vec<_> = run.plan.applied().collect();
    let editing = Editing {
        context: run.survey.context(),
        changes: &changes,
        hub_contents: &staged.hub_contents,
    };
    let documents = prepare(run, editing).inspect_err(|_| staged.discard(outcome))?;

    let mut started = Vec::new();
    for record in records {
        let intent = ledger::intent(run, record, &staged, &documents);
        record.state_dir.declare_intent(&intent)?;
        started.push((record, Rescue::new(&record.state_dir, intent.number), intent));
    }
    for change in &changes {
        let holder = started.iter().find(|(record, ..)| record.state_dir.holds(change.address));
        let Some((_, rescue, _)) = holder else { continue };
        if let Some(value) = displaced_value(change, &run.survey.last) {
            let is_work = !change.observed.is_as_applied(change.last)
                || change.observed.foreign_record.is_some();
            outcome.rescued.push(Rescued { is_work, ..rescue.keep_value(change.address, value)? });
        }
        if let Some(content) = &change.observed.content
            && change.reason == Reason::Edited
        {
            let name = change.address.to_string().replace(':', "-");
            outcome.rescued.push(rescue.keep_tree(content, Path::new(&name))?);
        }
    }

    staged.begin_swaps()?;
    outcome.raced = commit(run, editing, &staged, &documents)?;
    for (record, rescue, intent) in &started {
        swap::rescue_leftovers(&intent.swaps, rescue, &mut outcome.rescued)?;
        record.state_dir.publish(&ledger::successor(run, record, &outcome.raced))?;
        outcome.generation = outcome.generation.or(Some(intent.number));
        recover::finish(&record.state_dir, intent, outcome)?;
    }
    Ok(())
}

/// The last steps that leave the home as it is.
fn prepare<'a>(run: Run, editing: Editing<'a>) -> Result<Vec<SharedDocument<'a>>> {
    let documents = documents::gather(run.survey, run.plan, editing)?;
    documents.iter().try_for_each(documents::check)?;
    for handler in kinds::ALL {
        handler.check_commit(editing)?;
    }
    run.check_interrupt()?;
    run.goal.save_lock()?;
    Ok(documents)
}

/// These phases respect every edge of the plan's graph, and within one the plan's order holds.
fn commit(
    run: Run,
    editing: Editing,
    staged: &Staged,
    documents: &[SharedDocument],
) -> Result<Vec<Raced>> {
    let style = run.survey.home.state_dir.style;
    let edit_files = |phase| {
        let mut due = documents.iter().filter(|document| document.phase == phase);
        due.try_for_each(|document| documents::write(document, run))
    };
    let swap = |placements: Vec<&Placement>| {
        let swaps = placements.iter().map(|it| (it.address, it.state_dir, &it.swap));
        swap::perform_all(swaps, |address, path| lock_for_swap(run, address, path))
    };
    let (early_swaps, removals) = staged.in_two_phases();

    for handler in kinds::ALL {
        fs::flush(&handler.create_dirs(editing, style)?)?;
    }
    edit_files(Phase::First)?;
    swap(early_swaps)?;
    edit_files(Phase::Middle)?;
    let mut raced = Vec::new();
    for handler in kinds::ALL {
        raced.extend(handler.commit(editing, style)?);
    }
    swap(removals)?;
    edit_files(Phase::Last)?;
    Ok(raced)
}

fn lock_for_swap(run: Run, address: &Address, path: &Path) -> Result<Vec<Lock>> {
    let mut locks = Vec::new();
    for handler in kinds::handlers_for(address.kind) {
        for file in handler.swap_locks(address, path, run.survey.context())? {
            locks.push(documents::lock(&file, run.survey.home.state_dir.style, run)?);
        }
    }
    Ok(locks)
}

/// A value that we did not write, that is about to go, and that its kind keeps a copy of. A file of
/// its own is not among these: it is rescued as it comes out of its swap.
fn displaced_value<'a>(change: &Change<'a>, last: &Ledger) -> Option<&'a Value> {
    if change.observed.location.is_some() {
        return None;
    }
    let value = change.observed.value()?;
    let is_edited = change.replaces()
        && !change.observed.is_as_applied(change.last)
        && change.observed.ownership != Ownership::Replaceable;
    let is_displaced = match change.resource()?.info().backup {
        Backup::CopyIfLong if matches!(change.reason, Reason::Discarded | Reason::Denied) => true,
        Backup::Copy => {
            let goes = change.replaces() || change.action == Action::Delete;
            is_edited || (goes && last.claimed.contains(change.address) && !is_empty(value))
        }
        Backup::CopyIfRemoved if change.action == Action::Delete => {
            return change.observed.foreign_record.as_ref();
        }
        Backup::CopyIfLong => is_edited && value.to_string().chars().count() > LONGEST_SHOWN,
        Backup::CopyIfRemoved | Backup::InPlace | Backup::NotNeeded => false,
    };
    is_displaced.then_some(value)
}

/// A profile or board may have been claimed with nothing declared of it.
fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(|fields| fields.is_empty())
}
