//! Carries an edit, or something undeclared, from the home into the repository.

mod gather;
mod listing;
mod sources;
mod write;

pub use write::run;
