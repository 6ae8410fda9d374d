//! `hermesctl vendor`

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::vendor;
use crate::engine::workspace::Workspace;

/// Copy all pinned content to vendor/ beside the manifest
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hermesctl vendor && hermesctl apply --locked --offline")]
pub struct Args {
    /// Only what this host and its labels install, and no other machine's
    #[arg(long)]
    this_machine: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let report = vendor::run(workspace, self.this_machine, &self.output.ui(workspace))?;
        self.output.print(&report, workspace)
    }
}
