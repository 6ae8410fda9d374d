//! Tests of the built programs, as one binary so that it is linked once. `support` is the harness.

mod audit;
mod choosing;
mod conformance;
mod cron;
mod deploy;
mod env;
mod examples;
mod front;
mod gate;
mod hashes;
mod kanban;
mod lint;
mod list;
mod network;
mod pins;
mod plugins;
mod profiles;
mod registries;
mod reports;
mod sources;
mod support;
mod vendor;
mod volumes;
