//! A reconciler for Hermes Agent homes. `docs/architecture.md` explains the design.
//!
//! The library exists to be shared by the two programs. Scripts use their commands and JSON.

mod apply;
mod base;
mod cli;
mod engine;
mod fs;
mod hermes;
mod kinds;
mod manifest;
mod model;
mod plan;
mod repo;
mod report;
mod resolve;
mod resource;
mod scan;
mod secret;
mod source;
mod state;
mod survey;
mod syntax;
mod tree;
mod yaml;

use std::process::ExitCode;

/// Runs `hermesctl` with this process's arguments.
pub fn main() -> ExitCode {
    cli::run(std::env::args_os().skip(1))
}

/// Runs the `hermes` front with this process's arguments.
pub fn front() -> ExitCode {
    cli::front::run()
}
