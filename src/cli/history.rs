//! `hermesctl history`

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::history;
use crate::engine::workspace::Workspace;

/// List the generations: one for each apply that changed something
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hermesctl history --format json")]
pub struct Args {
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        self.output.print(&history::run(workspace)?, workspace)
    }
}
