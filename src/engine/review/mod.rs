//! Finds what in the home differs from the manifest, and what nothing declares.

mod find;
mod item;
mod select;
mod undeclared;

pub use find::differences;
pub use select::{run, select};
