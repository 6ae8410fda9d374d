//! What the steps of one `sync` share.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::journal::Journal;
use crate::base::error::Error;
use crate::engine::converge;
use crate::engine::ui::Ui;
use crate::engine::workspace::Workspace;
use crate::model::Address;
use crate::repo::checkout::Checkout;
use crate::repo::worktree::Worktree;
use crate::report::init::Skipped;
use crate::report::sync::SyncReport;

pub const STASH_ADVICE: &str = "commit or stash what is in the way, and run again";

pub struct Options {
    pub url: Option<String>,
    pub propose: bool,
    pub applying: converge::Options,
}

pub struct Run<'a> {
    /// It reads the worktree.
    pub committed: Workspace,
    /// The manifest in the user's checkout.
    pub manifest: PathBuf,
    pub checkout: &'a Checkout,
    pub worktree: &'a Worktree,
    pub journal: Journal<'a>,
    pub options: Options,
    pub ui: &'a dyn Ui,
    pub is_agreed: bool,
    /// What was applied from the checkout, and is not committed.
    pub uncommitted: BTreeSet<Address>,
    /// What `sync.adopt` covers, and is not on the branch.
    pub unshared: BTreeSet<Address>,
    pub report: SyncReport,
}

impl Run<'_> {
    pub fn wait(&mut self, subject: &str, error: &Error) {
        self.report.waiting.push(Skipped::of(subject, error));
    }
}
