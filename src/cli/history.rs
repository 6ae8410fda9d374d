//! `hermesctl history`

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::history;
use crate::engine::workspace::Workspace;

/// List the generations: one for each apply that changed something
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl history 12
  hermesctl history --format json")]
pub struct Args {
    /// Show what this generation changed, from and to
    #[arg(value_name = "N")]
    number: Option<u64>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        match self.number {
            Some(number) => {
                self.output.paged().print(&history::show(workspace, number)?, workspace)
            }
            None => self.output.paged().print(&history::run(workspace)?, workspace),
        }
    }
}
