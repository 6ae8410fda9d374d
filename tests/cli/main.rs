//! Tests of the built programs, as one binary so that it is linked once. `support` is the harness.

mod hashes;
mod support;
