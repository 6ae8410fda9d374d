//! `hermesctl adopt`

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::adopt;
use crate::engine::workspace::Workspace;
use crate::model::TypedAddress;

/// Carry an edit, or something undeclared, from the home into the repository
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl adopt skill.runbook
  hermesctl adopt soul bundle.backend-dev config.display")]
pub struct Args {
    /// What to adopt, as `plan` and `review` name it
    #[arg(required = true, value_name = "ADDRESS")]
    addresses: Vec<TypedAddress>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let report = adopt::run(workspace, self.addresses, &self.output.ui(workspace))?;
        self.output.print(&report, workspace)
    }
}
