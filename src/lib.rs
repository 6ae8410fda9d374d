//! A reconciler for Hermes Agent homes. `docs/architecture.md` explains the design.

mod error;
mod hermes;
mod limits;
mod plan;
mod report;
mod scan;
mod source;
#[cfg(test)]
mod testing;
mod text;
mod tree;
mod yaml;
