//! `hermesctl lock`

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::lock::{self, Options};
use crate::engine::workspace::Workspace;

/// Pin every remote source in hermes.lock
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl lock
  hermesctl lock --upgrade pdf superpowers")]
pub struct Args {
    /// Move the pins of these names, or of all, to what their sources hold now
    #[arg(long, value_name = "NAME", num_args = 0..)]
    upgrade: Option<Vec<String>>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let report =
            lock::run(workspace, Options { upgrade: self.upgrade }, &self.output.ui(workspace))?;
        self.output.print(&report, workspace)?;
        Ok(Exit::differs_if(report.has_conflicts()))
    }
}
