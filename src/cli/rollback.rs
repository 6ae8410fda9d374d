//! `hermesctl rollback`

use super::options::{Confirmation, Selection};
use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::rollback::{self, Options};
use crate::engine::workspace::Workspace;

/// Go back to an earlier generation; needs no source, cache or network
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl rollback
  hermesctl rollback 3 --yes")]
pub struct Args {
    /// The generation; 0 is the home before any apply [default: the previous one]
    #[arg(value_name = "N")]
    number: Option<u64>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    confirmation: Confirmation,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let options = Options {
            generation: self.number,
            selection: self.selection.into(),
            converge: self.confirmation.into(),
        };
        let report = rollback::run(workspace, options, &self.output.ui(workspace))?;
        self.output.print_applied(&report, workspace)
    }
}
