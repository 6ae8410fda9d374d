//! Tests of the built programs, as one binary so that it is linked once. `support` is the harness.

mod audit;
mod gate;
mod hashes;
mod lint;
mod list;
mod network;
mod registries;
mod sources;
mod support;
