//! `hermesctl rollback`

use super::options::{Confirmation, Selection};
use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::converge;
use crate::engine::rollback::{self, Target};
use crate::engine::workspace::Workspace;

/// Go back to an earlier generation; needs no source, cache or network
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl rollback
  hermesctl rollback 3 --dry-run --diff
  hermesctl rollback 3 --yes")]
pub struct Args {
    /// The generation; 0 is the home before any apply [default: the previous one]
    #[arg(value_name = "N")]
    number: Option<u64>,
    /// Only show the plan
    #[arg(long, conflicts_with_all = ["yes", "expect"])]
    dry_run: bool,
    /// Carry out the plan whose JSON has this fingerprint, or nothing
    #[arg(long, value_name = "FINGERPRINT")]
    expect: Option<String>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    confirmation: Confirmation,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let target = Target { generation: self.number, selection: self.selection.into() };
        let options = converge::Options::from(self.confirmation);
        if self.dry_run {
            self.output
                .print_plan(&rollback::plan(workspace, &target, options.detail)?, workspace)?;
            return Ok(Exit::Done);
        }
        let ui = self.output.ui(workspace);
        let report = rollback::run(workspace, &target, self.expect.as_deref(), options, &ui)?;
        self.output.print_applied(&report, workspace)
    }
}
