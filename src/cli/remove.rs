//! `hermesctl remove`

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::remove;
use crate::engine::workspace::Workspace;

/// Take skills, collections or plugins out of the manifest and the lock
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl remove pdf
  hermesctl -p backend remove plugin.hello collection.superpowers")]
pub struct Args {
    /// A key in the manifest or a skill of a collection, either as `plan` names it, or a glob
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let report = remove::run(workspace, &self.names, &self.output.ui(workspace))?;
        self.output.print(&report, workspace)
    }
}
