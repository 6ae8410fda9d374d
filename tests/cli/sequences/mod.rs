//! Random sequences of manifest changes, hand edits and commands, over every kind.

mod refusals;
mod things;
mod world;

use std::collections::BTreeSet;

use crate::support::Sandbox;
use things::THINGS;
use world::World;

const STEPS: usize = 40;

/// `HERMESCTL_TEST_SEEDS` asks for more sequences than the usual few.
#[test]
fn no_work_is_lost_and_a_second_apply_is_empty() {
    let seeds = std::env::var("HERMESCTL_TEST_SEEDS").map_or(12, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut world = World::new(seed);
        for _ in 0..STEPS {
            world.step();
        }
    }
}

#[test]
fn every_section_of_the_schema_takes_part() {
    let mut sections = BTreeSet::new();
    for thing in THINGS {
        let table: toml::Table = thing.declarations[0].parse().unwrap();
        sections.extend(table.keys().cloned());
    }
    assert_eq!(sections, Sandbox::new().declaring_sections());
}
