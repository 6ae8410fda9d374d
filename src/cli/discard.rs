//! `hermesctl discard`

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::discard;
use crate::engine::selector::Selector;
use crate::engine::workspace::Workspace;

/// Undo an edit in the home, or remove something undeclared, keeping a copy
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl discard skill.runbook
  hermesctl discard 'cron.*'")]
pub struct Args {
    /// What to discard: an address, a glob or a bare name, as `review` lists it
    #[arg(required = true, value_name = "ADDRESS")]
    selectors: Vec<Selector>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let report = discard::run(workspace, &self.selectors, &self.output.ui(workspace))?;
        self.output.print_applied(&report, workspace)
    }
}
