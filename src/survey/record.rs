//! What was last applied, from the states of a home and its volumes.

use super::observe::{OnUnreadable, observe};
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::model::{Request, VOLUME};
use crate::resource::{Context, Desired, FileCache, Layout, Ledger};
use crate::secret::{self, Known};
use crate::state::{Generation, Intent, StateDir};
use crate::tree::store::Store;

/// What one state directory holds.
pub struct Record {
    pub state_dir: StateDir,
    /// Its ledger includes what an unfinished apply got done.
    pub latest: Generation,
    pub unfinished: Option<Intent>,
    /// How many resources that apply got done.
    pub completed: usize,
}

impl Record {
    pub fn read(state_dir: StateDir, layout: &Layout) -> Result<Self> {
        // In this order, an apply that ends in between is seen twice, and not missed.
        let unfinished = state_dir.intent()?;
        let mut latest = state_dir.latest()?;
        let completed = match &unfinished {
            Some(intent) if intent.number > latest.number => {
                record_completed(intent, &mut latest.ledger, layout, &state_dir.store())?
            }
            _ => 0,
        };
        Ok(Self { state_dir, latest, unfinished, completed })
    }

    pub fn warning(&self) -> Option<Warning> {
        self.unfinished.as_ref()?;
        let root = self.state_dir.root.display();
        let text =
            format!("an apply to {root} is running or was cut short; the next one tidies up");
        Some(Warning::new("unfinished-apply", text))
    }
}

/// Records as ours what is in place as the intent meant it. Nothing is taken on trust.
fn record_completed(
    intent: &Intent,
    ledger: &mut Ledger,
    layout: &Layout,
    store: &Store,
) -> Result<usize> {
    let context = Context {
        layout,
        desired: &Desired { resources: intent.resources.clone(), ..Desired::default() },
        last: &Ledger { salt: intent.salt.clone(), ..Ledger::default() },
        files: &FileCache::default(),
        known: &Known::default(),
        stats: None,
        trees: store,
    };
    let (observed, _) = observe(context, &Request::default(), OnUnreadable::Fail)?;
    ledger.salt.clone_from(&intent.salt);
    ledger.spent_tasks.retain(|task| !intent.retired_tasks.contains(task));

    let mut completed = 0;
    for (address, resource) in &intent.resources {
        let Some(observation) = observed.get(address) else { continue };
        let last = ledger.resources.get(address);
        let is_in_place = if resource.run_key().is_some() && last.is_none() {
            // Hermes may have moved on with a task, and a board is written whole or not at all.
            observation.state.is_some()
        } else {
            let merged = intent.merged.get(address).copied();
            observation.state == Some(resource.state())
                || (merged.is_some() && observation.digest() == merged)
        };
        // Whatever else differs from the last record is found again by the next plan.
        if !is_in_place || last.is_some_and(|last| !last.is_superseded_by(resource)) {
            continue;
        }
        let adjusted = last.and_then(|last| resource.after_crash(last));
        if let Some(prior) = intent.priors.get(address) {
            ledger.priors.insert(address.clone(), prior.clone());
        }
        ledger.set_claimed(address, intent.claimed.contains(address));
        ledger.record(address, adjusted.as_ref().unwrap_or(resource));
        completed += 1;
    }
    Ok(completed)
}

/// The home's ledger, in which each volume speaks for itself: another host may have written it.
pub fn combined_ledger(home: &Record, volumes: &[Record], layout: &Layout) -> Result<Ledger> {
    let mut ledger = home.latest.ledger.clone();
    // A volume that has left the manifest stays in the ledger, so that the plan forgets it.
    ledger.resources.retain(|address, resource| {
        address.kind != VOLUME
            || (resource.volume_path().is_some() && !layout.volumes.contains_key(&address.name))
    });
    ledger.claimed.retain(|address| address.kind != VOLUME);
    for volume in volumes {
        ledger.resources.extend(volume.latest.ledger.resources.clone());
        ledger.claimed.extend(volume.latest.ledger.claimed.iter().cloned());
    }
    if ledger.salt.is_empty() {
        ledger.salt = secret::new_salt()?;
    }
    Ok(ledger)
}
