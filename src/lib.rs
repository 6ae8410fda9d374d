//! A reconciler for Hermes Agent homes. `docs/architecture.md` explains the design.
//!
//! The library exists to be shared by the two programs. Scripts use their commands and JSON.

mod adopt;
mod apply;
mod builtin;
mod cli;
mod content;
mod error;
mod front;
mod fs;
mod hermes;
mod limits;
mod lockfile;
mod manifest;
mod observe;
mod plan;
mod report;
mod resolve;
mod resource;
mod review;
mod saved_plan;
mod scan;
mod secret;
mod source;
mod state;
mod store;
mod survey;
mod terminal;
#[cfg(test)]
mod testing;
mod text;
mod tree;
mod vendor;
mod versioned;
mod yaml;

use std::process::ExitCode;

/// Runs `hermesctl` with this process's arguments.
pub fn main() -> ExitCode {
    cli::run(std::env::args_os().skip(1))
}

/// Runs the `hermes` front with this process's arguments.
pub fn front() -> ExitCode {
    front::run()
}
