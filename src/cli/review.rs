//! `hermesctl review`

use super::output::{Exit, Output};
use super::terminal;
use crate::base::error::Result;
use crate::engine::review::{self, Options};
use crate::engine::workspace::Workspace;

/// Show what the agent edited, created or has waiting for approval
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hermesctl review --brief")]
pub struct Args {
    /// Leave out the diffs
    #[arg(long)]
    brief: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let report = review::run(workspace, Options { diffs: !self.brief })?;
        if !self.output.is_json() {
            report.warnings.iter().for_each(terminal::warn);
        }
        self.output.print(&report, workspace)
    }
}
