//! The planner. It touches no file, clock or environment: the same three sides give the same plan.

mod decide;
mod order;
mod planner;

pub use order::Edge;
pub use planner::{Plan, plan};
