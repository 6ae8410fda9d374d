//! Work on a board that is no part of a plan: starting a run, waiting for one, and retrying a task.

pub mod retry;
pub mod run;
mod site;
pub mod wait;
