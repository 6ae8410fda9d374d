//! How this machine stands. It reads no secret, fetches nothing, and writes only the cache.

use super::addresses::Selection;
use super::describe::Detail;
use super::workspace::Workspace;
use super::{inventory, plan, review};
use crate::base::error::Result;
use crate::repo::last_sync;
use crate::report::review::Item;
use crate::report::status::{Awaiting, BoardProgress, Brief, Drift, StatusReport};
use crate::resolve::secrets::Reading;
use crate::state;
use crate::tree::Digest;

/// What cannot be found out is left out, with its error: a monitor most needs a broken machine's status.
pub fn run(workspace: &Workspace) -> Result<StatusReport> {
    let (mut workspace, mut failures) =
        (Workspace { secret_reading: Reading::Nothing, ..workspace.clone() }, Vec::new());
    let latest =
        workspace.state_dir()?.latest().map_err(|error| failures.push(error)).unwrap_or_default();
    workspace.assume_last_machine(&latest);
    let mut brief = Brief {
        host: workspace.identity.host.clone(),
        labels: workspace.identity.labels.iter().cloned().collect(),
        home: workspace.root()?,
        time: state::now(),
        revision: latest.revision.as_ref().map(|revision| revision.commit.clone()),
        revision_since: latest.revision.as_ref().map(|revision| revision.since.clone()),
        dirty: latest.revision.as_ref().is_some_and(|revision| revision.dirty),
        generation: latest.number,
        applied_at: (latest.number > 0).then(|| latest.time.clone()),
        ..Brief::default()
    };

    let manifest = workspace.find_manifest().ok().flatten();
    if let Some(manifest) = &manifest {
        brief.synced_at = last_sync::read(manifest, &brief.home);
    }
    let options = plan::Options {
        selection: Selection::default(),
        check: true,
        rehash: false,
        detail: Detail::default(),
        save_to: None,
    };
    match plan::run(&workspace, options) {
        Ok(plan) => {
            (brief.drift, brief.labels) = (Some(plan.drift), plan.labels);
            let drifted = plan.changes.into_iter().filter(|change| change.action.is_drift());
            brief.changes = drifted
                .map(|it| Drift {
                    address: it.address,
                    action: it.action,
                    reason_code: it.reason_code.into(),
                })
                .collect();
            brief.boards = plan
                .boards
                .into_iter()
                .map(|board| BoardProgress { slug: board.slug, progress: board.progress })
                .collect();
        }
        Err(error) => failures.push(error),
    }
    match review::run(&workspace, &[]) {
        Ok(report) => brief.review = report.items.iter().map(awaiting).collect(),
        Err(error) if failures.is_empty() => failures.push(error),
        Err(_) => {}
    }
    let resources = latest.ledger.resources.iter();
    let installed = resources
        .filter_map(|(address, resource)| inventory::as_applied(address, resource))
        .collect();
    Ok(StatusReport { brief, manifest, installed, failures })
}

/// The fingerprint is made from the masked diff, and so says nothing of a secret.
fn awaiting(item: &Item) -> Awaiting {
    let change = serde_json::json!([item.files, item.summary]).to_string();
    let status = serde_json::json!(item.status).as_str().unwrap_or_default().to_owned();
    Awaiting {
        address: item.address.to_string(),
        status,
        fingerprint: Digest::of_bytes(change.as_bytes()).short(),
    }
}
