//! The operations, each a function over plain inputs.

pub mod describe;
pub mod review;
pub mod saved_plan;
