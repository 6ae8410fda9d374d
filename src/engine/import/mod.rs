//! Describes something that exists as a new manifest, one file for each thing that `init` takes.

pub mod distribution;
pub mod home;
mod inherit;
mod items;
pub mod pack;
pub mod snapshot;
mod text;

pub use items::Import;
