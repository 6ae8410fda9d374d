//! Finds what in the home differs from the manifest, and what nothing declares.

mod find;
pub mod interactive;
mod item;
mod select;
mod undeclared;

pub use select::{Selector, run, select};
