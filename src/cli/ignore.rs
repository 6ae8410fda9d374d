//! `hermesctl ignore`

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::ignore;
use crate::engine::selector::Selector;
use crate::engine::workspace::Workspace;

/// Leave something in the home as it is, and out of later reviews
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl ignore skill.scratch
  hermesctl ignore 'cron.*'")]
pub struct Args {
    /// What to ignore: an address, a glob or a bare name, as `review` lists it
    #[arg(required = true, value_name = "ADDRESS")]
    selectors: Vec<Selector>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let report = ignore::run(workspace, &self.selectors, &self.output.ui(workspace))?;
        self.output.print(&report, workspace)
    }
}
