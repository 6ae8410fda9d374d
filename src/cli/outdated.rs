//! `hermesctl outdated`

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::outdated::{self, Options};
use crate::engine::workspace::Workspace;

/// Show the pins whose sources have changed, and how
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl outdated --check
  hermesctl outdated --diff pdf")]
pub struct Args {
    /// Look only at these
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Exit with 2 if a pin could move, or is missing
    #[arg(long)]
    check: bool,
    /// Show the changed lines
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let options = Options { names: self.names, diffs: self.diff };
        let report = outdated::run(workspace, options, &self.output.ui(workspace))?;
        let is_current = report.outdated.is_empty() && report.unpinned.is_empty();
        let exit = Exit::differs_if(self.check && !is_current);
        self.output.paged().print_with_failures(&report, &report.failures, exit, workspace)
    }
}
