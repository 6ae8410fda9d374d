//! Keeps secrets out of plans, state and the repository.
//!
//! One detector (`detect`) finds secrets inside text. A [`Sealer`] replaces each by a seal: a
//! salted hash that can be compared, while the plain [`Secret`] stays in memory on its way to the
//! home.

mod check;
mod credentials;
mod detect;
mod diffs;
mod known;
mod names;
mod place;
mod plain;
mod seal;
mod sealer;
mod shape;
#[cfg(test)]
mod tests;

pub use check::{
    continues_secret, doubtful_ranges, find_in_file, find_in_value, holds_token, may_hold_secret,
    without_secrets_of,
};
pub use credentials::without_credentials;
pub use diffs::hide_in_trees;
pub use known::Known;
pub use names::is_secret_file;
pub use plain::{Secret, fits};
pub use seal::{MASK, is_sealed, masked, new_salt};
pub use sealer::{Extent, HiddenPart, Sealer};
pub use shape::looks_generated;
