//! The steps of a `sync`, in their order.

use std::collections::BTreeSet;

use tracing::debug;

use super::idle::Idle;
use super::journal::Journal;
use super::share::Sharing;
use super::state::{Options, Run, STASH_ADVICE};
use super::{clone, uncommitted};
use crate::base::environment::CopiedCheckout;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::some_of;
use crate::engine::converge::{self, Approval};
use crate::engine::recall;
use crate::engine::ui::Ui;
use crate::engine::workspace::Workspace;
use crate::fs;
use crate::model::{Address, OnEdit};
use crate::repo::checkout::Checkout;
use crate::repo::last_sync;
use crate::repo::revision::Revision;
use crate::repo::worktree::Worktree;
use crate::report::init::Skipped;
use crate::report::sync::SyncReport;
use crate::resolve::PinningMode;
use crate::survey::{Cause, Goal};

/// Of the machines that push at once, one gets through in each round.
const ROUNDS: usize = 8;

pub fn run(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<SyncReport> {
    let mut report = SyncReport::default();
    let manifest = match &options.url {
        Some(url) => {
            let cloned = clone::ensure(workspace, url)?;
            report.cloned = cloned.new_dir;
            cloned.manifest
        }
        None => workspace.manifest_path()?,
    };
    let real_path =
        fs::resolved(fs::parent(&manifest)).join(manifest.file_name().unwrap_or_default());
    let original = Workspace { manifest: Some(real_path.clone()), ..workspace.clone() };

    // Git is mostly waited for, so meanwhile we find out whether the home has anything to do.
    let at_start = original.looking_once()?;
    let stats = at_start.stat_cache()?;
    let (checkout, ()) = rayon::join(|| Checkout::around(&manifest), || stats.read_ahead());
    let checkout = checkout?;
    let waiting = |_: &str| ui.note("Waiting for another sync of this checkout");
    let worktree = Worktree::open(&checkout, &workspace.identity.host, workspace.offline, waiting)?;
    report.upstream = checkout.upstream.as_ref().map(|upstream| upstream.label().to_owned());
    let ((fetched, upstream_tip), idle) = rayon::join(
        || (fetch(&checkout, workspace), checkout.upstream_tip()),
        || Idle::find(at_start, &checkout),
    );
    if let (Ok(_), Some(idle)) = (&fetched, idle)
        && (checkout.upstream.is_none() || upstream_tip.as_ref() == Some(&idle.commit))
        && idle.finish(options.applying, &mut report, ui)?
    {
        last_sync::note(&manifest, &workspace.root()?, &crate::state::now())?;
        return Ok(report);
    }

    let copied = CopiedCheckout::new(&checkout.git.dir, worktree.dir());
    let mut committed =
        Workspace { manifest: Some(copied.in_copy(&real_path)), ..workspace.clone() };
    committed.environment.copied_checkout = Some(copied);
    worktree.reset(&checkout.head()?)?;
    if committed.manifest.as_ref().is_some_and(|path| !path.is_file()) {
        return Err(Error::new(format!("{} is not committed", manifest.display())).help(
            "commit it, with its lock and its sources: `sync` applies only what is committed",
        ));
    }

    let mut run = Run {
        uncommitted: uncommitted::applied(&original, &committed)?,
        journal: Journal::of(workspace, &checkout)?,
        is_agreed: options.applying.approval != Approval::Ask,
        unshared: BTreeSet::new(),
        committed,
        manifest,
        checkout: &checkout,
        worktree: &worktree,
        options,
        ui,
        report,
    };
    // What has been done by then is still reported.
    if let Err(error) = run.steps(fetched) {
        run.report.failures.push(error);
    }
    if run.report.failures.is_empty() && run.report.revision.is_some() {
        last_sync::note(&run.manifest, &workspace.root()?, &crate::state::now())?;
    }
    Ok(run.report)
}

/// Returns whether a push is worth trying.
fn fetch(checkout: &Checkout, workspace: &Workspace) -> Result<bool> {
    match &checkout.upstream {
        None => Ok(true),
        Some(_) if workspace.offline => Ok(false),
        Some(upstream) => checkout.fetch(upstream).map(|()| true),
    }
}

impl Run<'_> {
    fn steps(&mut self, fetched: Result<bool>) -> Result<()> {
        let mut is_online = self.is_online(fetched);
        let mut round = 1;
        let (tip, published) = loop {
            let upstream_tip = self.checkout.upstream_tip();
            let pulled = self.pull(upstream_tip.as_deref())?;
            if let (None, Some(commit)) = (&pulled, &upstream_tip) {
                self.worktree.reset(commit)?;
            }
            // First of all, so that nothing holds it up, and no edit of a denied skill is shared.
            recall::run_aside(&self.committed, self.options.applying, self.ui)?;
            let Some(tip) = pulled else { return Ok(()) };
            self.journal.settle(&tip, self.ui)?;
            let error = match self.share(&tip, is_online) {
                Ok(Sharing::Published(commit)) => break (commit.clone(), Some(commit)),
                Ok(Sharing::Unpublished) => break (tip, upstream_tip),
                Ok(Sharing::PushFailed(error)) => error,
                Err(error) if error.kind() == ErrorKind::NotConfirmed => return Err(error),
                Err(error) => {
                    // The checkout still follows, so that somebody can mend the manifest in it.
                    self.follow(upstream_tip.as_deref())?;
                    return Err(error);
                }
            };
            is_online = self.is_online(fetch(self.checkout, &self.committed));
            if self.checkout.upstream_tip() == upstream_tip || round == ROUNDS {
                self.report.failures.push(error);
                break (tip, upstream_tip);
            }
            debug!("another machine pushed first, so its commits are pulled: {error}");
            round += 1;
        };
        self.follow(published.as_deref())?;
        self.apply(&tip)
    }

    /// A fetch that failed is reported, and the run goes on without the remote.
    fn is_online(&mut self, fetched: Result<bool>) -> bool {
        fetched.map_err(|error| self.report.failures.push(error)).unwrap_or(false)
    }

    /// Puts a commit in the worktree that has both the checkout's commits and the remote's, if there
    /// can be one without a person.
    fn pull(&mut self, upstream_tip: Option<&str>) -> Result<Option<String>> {
        let (git, head) = (&self.checkout.git, self.checkout.head()?);
        let (theirs, branch) = (upstream_tip.unwrap_or(&head), &self.checkout.branch);
        let label = self.report.upstream.clone().unwrap_or_default();
        let tip = if git.contains(theirs, &head) {
            theirs.to_owned()
        } else if self.checkout.was_upstream_rewritten() {
            let error = Error::new(format!("{label} has dropped commits that are still here"))
                .help("`git pull --rebase` drops them too, and keeps your own");
            self.wait(branch, &error);
            return Ok(None);
        } else if git.contains(&head, theirs) {
            head.clone()
        } else {
            self.worktree.reset(&head)?;
            match self
                .worktree
                .merge(theirs, &format!("Merge {label} on {}", self.committed.identity.host))?
            {
                Ok(merge) => merge,
                Err(paths) => {
                    let error = Error::new(format!(
                        "its commits and those of {label} conflict in {}",
                        some_of(paths)
                    ))
                    .help("run `git pull --no-rebase`, `hermesctl merge` and `git commit`");
                    self.wait(branch, &error);
                    return Ok(None);
                }
            }
        };
        self.report.pulled = git.count(&head, theirs)?;
        self.worktree.reset(&tip)?;
        Ok(Some(tip))
    }

    /// Moves the user's checkout on to the remote's commit, unless it has commits of its own.
    fn follow(&mut self, published: Option<&str>) -> Result<()> {
        let (checkout, head) = (self.checkout, self.checkout.head()?);
        if let Some(commit) =
            published.filter(|commit| *commit != head && checkout.git.contains(commit, &head))
            && let Err(error) = checkout.fast_forward(commit)
        {
            self.wait(
                &checkout.branch,
                &error.about("the checkout stays behind").help(STASH_ADVICE),
            );
        }
        Ok(())
    }

    fn apply(&mut self, commit: &str) -> Result<()> {
        self.worktree.reset(commit)?;
        let workspace = &self.committed.reading_all_secrets();
        let (manifest, resolved) = workspace.load(PinningMode::Locked)?;
        let mut request = workspace.request();
        // Neither `unmanaged = "remove"` nor `on_edit = "overwrite"` takes a lesson that is yet to be shared.
        let is_merged = |address: &&Address| {
            resolved
                .desired
                .resources
                .get(*address)
                .is_some_and(|declared| declared.on_edit() == OnEdit::Merge)
        };
        request.frozen = self
            .unshared
            .iter()
            .filter(|address| !is_merged(address))
            .chain(&self.uncommitted)
            .cloned()
            .collect();
        let goal = workspace.goal(&manifest, resolved, request)?;
        let revision = goal
            .request
            .is_whole()
            .then(|| Some(Revision::known(commit, !self.uncommitted.is_empty())));
        let goal = Goal {
            cause: Cause::Sync,
            revision,
            manifest: Some(self.manifest.clone()),
            lock: None,
            ..goal
        };

        let error =
            Error::new("it was applied from changes that are not committed, and is left alone")
                .help("commit them, or undo them");
        self.report
            .waiting
            .extend(self.uncommitted.iter().map(|address| Skipped::new(address, &error)));
        self.report.apply =
            Some(converge::run(workspace, goal, None, self.options.applying, self.ui)?);
        self.report.revision = Some(commit.to_owned());
        Ok(())
    }
}
