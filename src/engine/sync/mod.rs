//! Pulls, adopts what `[sync]` allows, commits, pushes and applies.
//!
//! All of it is tried in a [`Worktree`](crate::repo::worktree::Worktree). The home counts an edit as
//! shared only once a commit with it is on the branch, so a run that fails or is killed before
//! that leaves the edit for the next run to find.

mod choose;
mod clone;
mod idle;
mod journal;
mod message;
mod propose;
mod run;
mod share;
mod state;
mod uncommitted;

pub use run::run;
pub use state::Options;
