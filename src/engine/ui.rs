//! How an operation talks to whoever runs it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::base::error::{Error, Flag, Result};
use crate::base::warning::Warning;
use crate::report::review::Item;
use crate::report::view::PlanView;
use crate::tree::Tree;
use crate::tree::merge::{self, Conflict, Prefer, Strategy};

pub trait Ui: Sync {
    /// Shows a plan that is about to be carried out without a question.
    fn show_plan(&self, plan: &PlanView) -> Result<()>;

    /// Shows a plan, and on request the same `with_diffs`, and asks whether to carry it out. Fails
    /// if there is nobody to ask.
    fn confirm(&self, plan: &PlanView, with_diffs: &dyn Fn() -> Result<PlanView>) -> Result<bool>;

    /// Shows `text`, and asks a question that takes a yes or a no. Fails if there is nobody to ask.
    fn agree(&self, text: &str, question: &str) -> Result<bool>;

    /// Shows an item of a review, and asks what is to become of it. Fails if there is nobody to ask.
    fn ask_about(&self, item: &Item) -> Result<Answer>;

    /// Shows why a skill is flagged, and asks what is to become of it. `None` if there is nobody to
    /// ask, or they want neither.
    fn ask_about_flag(&self, error: &Error, flag: &Flag) -> Result<Option<Decision>>;

    /// Has a person settle a conflict in one file. `None` leaves it as it is.
    fn settle(&self, conflict: &Conflict) -> Option<Vec<u8>>;

    /// Says what is going on, such as a wait for a lock.
    fn note(&self, text: &str);

    fn warn(&self, warning: &Warning);

    /// Called just before the first write. From then on, a wish to stop sets the returned flag.
    fn catch_interrupts(&self) -> Result<Arc<AtomicBool>>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Keep,
    KeepForHost,
    Discard,
    Ignore,
    Skip,
    Quit,
}

/// What becomes of a flagged skill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Accept,
    LeaveOut,
}

/// Merges trees with whatever help a person gives: a side to prefer, or their own hand.
#[derive(Clone, Copy)]
pub struct Merger<'a> {
    pub prefer: Option<Prefer>,
    pub ui: Option<&'a dyn Ui>,
}

impl Merger<'_> {
    pub const UNAIDED: Self = Self { prefer: None, ui: None };

    /// The merged tree, or the paths that still conflict.
    pub fn merge(
        self,
        base: &Tree,
        ours: &Tree,
        theirs: &Tree,
        strategy: Strategy,
    ) -> Result<Tree, Vec<String>> {
        let strategy = Strategy { prefer: self.prefer, ..strategy };
        merge::merge_with_help(base, ours, theirs, strategy, &|conflict| self.ui?.settle(conflict))
    }
}
