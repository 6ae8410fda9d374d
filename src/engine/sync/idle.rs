//! Most runs of a timer find nothing to pull, share or apply. They need no worktree, since the
//! user's checkout is then the very commit that the home has.

use tracing::debug;

use super::choose::choose;
use super::journal::Journal;
use crate::base::error::{ErrorKind, Result};
use crate::engine::consent::Consent;
use crate::engine::ui::Ui;
use crate::engine::workspace::Workspace;
use crate::engine::{converge, review};
use crate::manifest::Manifest;
use crate::repo::checkout::Checkout;
use crate::repo::revision::Revision;
use crate::report::sync::SyncReport;
use crate::resolve::{PinningMode, Resolved};
use crate::survey::{Cause, Goal};

/// A checkout and a home that have nothing for one another.
pub struct Idle {
    workspace: Workspace,
    manifest: Manifest,
    resolved: Resolved,
    pub commit: String,
    to_review: usize,
}

impl Idle {
    /// It asks nothing of the remote, and so can run during the fetch. Whatever goes wrong here is
    /// left for the full run to report.
    pub fn find(workspace: Workspace, checkout: &Checkout) -> Option<Self> {
        let commit = checkout.clean_head(workspace.manifest.as_ref()?)?;
        let latest = workspace.state_dir().ok()?.latest().ok()?;
        let applied = latest.revision?;
        if applied.commit != commit || applied.dirty {
            return None;
        }
        let (manifest, resolved) = workspace.load(PinningMode::Locked).ok()?;
        let found = review::differences(&workspace, &manifest, &resolved, latest.ledger).ok()?;
        let choice = choose(found, &manifest);
        let has_lessons = !(choice.lessons.is_empty() && choice.items.is_empty());
        let has_journal = Journal::of(&workspace, checkout).ok()?.has_entry();
        if has_lessons || !choice.waiting.is_empty() || has_journal {
            return None;
        }
        Some(Self { workspace, manifest, resolved, commit, to_review: choice.to_review })
    }

    /// Fills in the `report`, and returns true, unless the plan has work.
    pub fn finish(
        self,
        options: converge::Options,
        report: &mut SyncReport,
        ui: &dyn Ui,
    ) -> Result<bool> {
        let workspace = &self.workspace.reading_all_secrets();
        let goal = workspace.goal(&self.manifest, self.resolved, workspace.request());
        let Ok(goal) = goal else { return Ok(false) };
        let revision = goal.request.is_whole().then(|| Some(Revision::known(&self.commit, false)));
        let goal = Goal { cause: Cause::Sync, revision, lock: None, ..goal };
        // The empty consent allows no change: a source here may hold files that git ignores, and the
        // home may have changed during the fetch.
        report.apply = match converge::run(workspace, goal, Some(Consent::default()), options, ui) {
            Ok(applied) => Some(applied),
            Err(error) if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::Busy) => {
                return Err(error);
            }
            Err(error) => {
                debug!("the home has work to do, so the worktree is needed: {error}");
                return Ok(false);
            }
        };
        (report.revision, report.to_review) = (Some(self.commit), self.to_review);
        Ok(true)
    }
}
