//! Lists the generations of a home.

use std::collections::BTreeMap;

use super::fleet::between_generations;
use super::workspace::Workspace;
use crate::base::error::Result;
use crate::model::Action;
use crate::report::diff::Difference;
use crate::report::history::{GenerationReport, GenerationView, HistoryReport};
use crate::resource::FileCache;
use crate::state::Generation;

pub fn run(workspace: &Workspace) -> Result<HistoryReport> {
    let state_dir = workspace.state_dir()?;
    let mut generations = Vec::new();
    for number in state_dir.generation_numbers()? {
        generations.push(view(state_dir.generation(number)?));
    }
    Ok(HistoryReport { home: state_dir.root, generations })
}

/// What one generation changed against the one before it.
pub fn show(workspace: &Workspace, number: u64) -> Result<GenerationReport> {
    let state_dir = workspace.state_dir()?;
    let generation = state_dir.generation(number)?;
    let before = match number {
        ..=1 => Generation::default(),
        _ => state_dir.generation(number - 1).map_err(|error| {
            error.about(format!("generation {number} has nothing to be compared with"))
        })?,
    };
    let mut content = workspace.stored_content()?;
    content.stores = vec![state_dir.store().into()];
    let secrets = FileCache::default().secrets_in_home(&state_dir.root)?;
    let mut differences = between_generations(
        &before.ledger.resources,
        &generation.ledger.resources,
        content,
        &secrets,
    );

    // What was done in the home is on record. It can be less than the ledgers say, or more.
    let mut done: BTreeMap<_, Action> = BTreeMap::new();
    for (name, addresses) in &generation.changes {
        let Ok(action) = serde_json::from_value(name.as_str().into()) else { continue };
        done.extend(addresses.iter().map(|address| (address.to_string(), action)));
    }
    for difference in &mut differences {
        difference.action = done.remove(&difference.address).unwrap_or(Action::Claim);
    }
    differences.extend(done.into_iter().map(|(address, action)| {
        let reason = if action == Action::Delete {
            "it was not declared"
        } else {
            "brought back to what is declared"
        };
        Difference::plain(address, action, reason.into())
    }));
    Ok(GenerationReport { generation: view(generation), differences })
}

fn view(
    Generation { number, time, cause, manifest, revision, changes, ledger, .. }: Generation,
) -> GenerationView {
    GenerationView {
        number,
        time,
        cause,
        manifest,
        revision: revision.map(|it| it.commit),
        resources: ledger.resources.len(),
        changes,
    }
}
