//! The files that hermesctl keeps in the user's repository.

pub mod lockfile;
pub mod vendor;
