//! What the property tests share.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The same cases on every run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make it a fuzzer.
pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

/// Up to `most` of `pieces`, strung together in any order.
pub fn soup(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..=most).prop_map(|pieces| pieces.concat())
}
