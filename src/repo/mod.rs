//! The files that hermesctl keeps in the user's repository.

pub mod copies;
pub mod drafts;
pub mod lockfile;
pub mod rewrite;
pub mod vendor;
