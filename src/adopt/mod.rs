//! The way back: from what is in a home to declarations and files in the repository.

pub mod edits;
pub mod import;
pub mod inventory;
mod item;
mod secrets;

pub use item::{Item, Repo};
