//! Operations on every machine that a manifest describes, and on what machines say of themselves.

mod compare;
pub mod diff;
pub mod everywhere;
pub mod overview;
mod version;

pub use compare::between_generations;
