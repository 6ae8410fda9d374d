//! Puts a plan into words. This is where secrets are masked, for every view.

pub mod boards;
mod files;
mod reasons;
pub mod values;
mod view;

pub use files::{
    Hunks, edits_of, edits_since, fields_changed, mask, trees_changed, values_changed,
};
pub use reasons::{adoption_hint, needs_merge};
pub use values::difference;
pub use view::{Detail, describe};
