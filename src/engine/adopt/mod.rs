//! Carries an edit, a deletion or something undeclared from the home into the repository.

mod deletion;
mod gather;
pub mod into;
mod listing;
mod record;
mod sources;
mod template;
mod vet;
mod write;

pub use gather::{AdoptMode, Adopted};
pub use record::{Options, exactly, run, what_can_be};
pub use sources::Sources;
pub use vet::Bounds;
pub use write::{Carried, carry_what_can_be};
