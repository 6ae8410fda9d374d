//! How an operation talks to whoever runs it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::report::view::PlanView;

pub trait Ui: Sync {
    /// Shows a plan that is about to be carried out without a question.
    fn show_plan(&self, plan: &PlanView) -> Result<()>;

    /// Shows a plan, and asks whether to carry it out. Fails if there is nobody to ask.
    fn confirm(&self, plan: &PlanView) -> Result<bool>;

    /// Says what is going on, such as a wait for a lock.
    fn note(&self, text: &str);

    fn warn(&self, warning: &Warning);

    /// Called just before the first write. From then on, a wish to stop sets the returned flag.
    fn catch_interrupts(&self) -> Result<Arc<AtomicBool>>;
}
