//! The files that hermesctl keeps in the user's repository, and the one way to change them.

pub mod attributes;
pub mod checkout;
pub mod drafts;
pub mod git;
mod journal;
pub mod last_sync;
pub mod lockfile;
pub mod revision;
pub mod rewrite;
pub mod snapshot;
mod step;
pub mod transaction;
pub mod unmerged;
pub mod vendor;
pub mod worktree;
