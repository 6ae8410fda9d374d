//! The planner.

mod action;

pub use action::Action;
