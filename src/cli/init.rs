//! `hermesctl init`

use std::path::PathBuf;

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::init::{self, Contents};
use crate::engine::workspace::Workspace;

/// Write a starter manifest, or one that describes what is installed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl init
  hermesctl init --from-home --file ~/dotfiles/hermes/hermes.yaml")]
pub struct Args {
    /// Declare what the home holds, and copy its local skills and files here
    #[arg(long, conflicts_with = "from_snapshot")]
    from_home: bool,
    /// Declare what `hermes skills snapshot export` wrote to this file
    #[arg(long, value_name = "FILE")]
    from_snapshot: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let contents = match self.from_snapshot {
            Some(path) => Contents::Snapshot(path),
            None if self.from_home => Contents::Home,
            None => Contents::Starter,
        };
        let report = init::run(workspace, &contents, &self.output.ui(workspace))?;
        self.output.print(&report, workspace)
    }
}
