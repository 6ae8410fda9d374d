//! Carries out a plan. Whenever it stops, each tree is whole, and nothing foreign is gone.
//!
//! All that can fail cheaply comes first: staging, rehearsing each edit and checking that its
//! place is writable. Only then is the intent declared and the home touched.

mod boards;
mod documents;
mod ledger;
mod profiles;
mod recover;
mod rescue;
mod stage;
mod swap;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

pub use documents::rehearse_settings;
pub use ledger::refresh;
pub use recover::recover;
pub use rescue::{Rescue, rescues_since};

use crate::base::error::{Error, Result};
use crate::fs;
use crate::plan::{Change, LONGEST_SHOWN, Plan};
use crate::resource::{Address, Kind};
use crate::state::{Ledger, Site};
use crate::survey::{Goal, Record, Survey};
use documents::{Document, Phase};
use stage::{Placement, Staged};

#[derive(Default)]
pub struct Outcome {
    /// The home's new generation.
    pub generation: Option<u64>,
    pub rescued: Vec<PathBuf>,
    /// Tasks that Hermes got to between the plan and the transaction, and whether each is settled.
    pub overtaken: Vec<(Address, bool)>,
}

/// Everything that the steps of one apply read.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub goal: &'a Goal,
    pub survey: &'a Survey,
    pub plan: &'a Plan<'a>,
    pub interrupted: &'a AtomicBool,
}

impl<'a> Run<'a> {
    fn site(&self, address: &Address) -> &'a Site {
        &self.survey.record_of(address).site
    }

    fn check_interrupt(&self) -> Result<()> {
        match self.interrupted.load(Ordering::Relaxed) {
            true => Err(Error::new("interrupted; nothing was changed").help("run again to apply")),
            false => Ok(()),
        }
    }
}

/// The sites whose state the plan changes. The caller holds their locks.
pub fn written_sites<'a>(survey: &'a Survey, plan: &Plan) -> impl Iterator<Item = &'a Record> {
    let is_written = |record: &&Record| plan.applied().any(|it| record.site.records(it.address));
    survey.records().filter(is_written)
}

/// What was rescued is added to `outcome` even if the apply fails.
pub fn execute(run: Run, outcome: &mut Outcome) -> Result<()> {
    let records: Vec<_> = written_sites(run.survey, run.plan).collect();
    let result = prepare_and_commit(run, &records, outcome);
    if result.is_err() {
        // If this fails as well, the intent stays for the next apply.
        for record in records {
            let _ = recover(&record.site, &run.survey.layout, &mut outcome.rescued);
        }
    }
    result
}

fn prepare_and_commit(run: Run, records: &[&Record], outcome: &mut Outcome) -> Result<()> {
    let staged = stage::stage(run)?;
    let documents = documents::lower(run, &staged.contents);
    let rehearsed = documents.iter().try_for_each(Document::rehearse).and_then(|()| {
        boards::check_writable(run)?;
        run.check_interrupt()?;
        run.goal.save_lock()
    });
    if let Err(error) = rehearsed {
        staged.discard();
        return Err(error);
    }

    let intents: Vec<_> =
        records.iter().map(|it| ledger::intent(run, it, &staged, &documents)).collect();
    for (record, intent) in records.iter().zip(&intents) {
        record.site.declare_intent(intent)?;
    }
    let rescues =
        records.iter().zip(&intents).map(|(it, intent)| Rescue::new(&it.site, intent.number));
    let rescues: Vec<_> = rescues.collect();
    for change in run.plan.applied() {
        let rescue = rescues.iter().find(|rescue| rescue.site.holds(change.address));
        if let Some((rescue, value)) = rescue.zip(displaced_value(change, &run.survey.last)) {
            outcome.rescued.push(rescue.keep_value(change.address, value)?);
        }
    }

    commit(run, &staged, &documents, outcome)?;
    for ((record, intent), rescue) in records.iter().zip(&intents).zip(&rescues) {
        swap::settle(&intent.swaps, rescue, &mut outcome.rescued)?;
        record.site.publish(&ledger::successor(run, record, &outcome.overtaken))?;
        outcome.generation = outcome.generation.or(Some(intent.number));
        recover::finish(&record.site, intent)?;
    }
    Ok(())
}

/// These phases respect every edge of the plan's graph, and within one the plan's order holds.
fn commit(run: Run, staged: &Staged, documents: &[Document], outcome: &mut Outcome) -> Result<()> {
    let edit =
        |phase| documents.iter().filter(|it| it.phase == phase).try_for_each(Document::write);
    let swap = |removes: bool| {
        let placements = staged.placements.iter().filter(|it| it.is_removal() == removes);
        swap::perform_all(placements.map(|Placement { site, swap, .. }| (*site, swap)))
    };
    fs::flush(&profiles::create(run)?)?;
    edit(Phase::First)?;
    swap(false)?;
    edit(Phase::Records)?;
    outcome.overtaken = boards::commit(run)?;
    swap(true)?;
    edit(Phase::Last)
}

/// A value that we did not write, and that is about to go. Variables are not among these: a secret
/// stays in `.env`, as a comment.
fn displaced_value<'a>(change: &Change<'a>, last: &Ledger) -> Option<&'a Value> {
    let value = change.found.state.as_ref()?.value()?;
    let is_edited = change.replaces() && !change.found.is_as_applied(change.last);
    let is_displaced = match change.address.kind {
        Kind::Cron => {
            is_edited || (change.action.writes() && last.claimed.contains(change.address))
        }
        Kind::Task => is_edited,
        // The plan shows a short one whole.
        Kind::Config => is_edited && value.to_string().chars().count() > LONGEST_SHOWN,
        _ => false,
    };
    is_displaced.then_some(value)
}
