//! The way back: from what is in a home to declarations and files in the repository.

pub mod edits;
pub mod import;
pub mod inventory;
mod item;
mod repo;
mod rewrite;
mod secrets;

pub use item::Item;
pub use repo::Repo;
