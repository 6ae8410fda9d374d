//! `hermesctl sync`

use super::options::Confirmation;
use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::sync::{self, Options};
use crate::engine::workspace::Workspace;

/// Pull, adopt what [sync] allows, commit, push and apply
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl sync
  hermesctl sync git@github.com:you/agent.git
  hermesctl sync --yes --propose

Exit code 2 means that something waits for a person.")]
pub struct Args {
    /// Clone this repository first, to where --file says or into ~/.local/share/hermesctl
    url: Option<String>,
    /// Push to the branch hermes/HOST, for a pull request
    #[arg(long)]
    propose: bool,
    #[command(flatten)]
    confirmation: Confirmation,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let options =
            Options { url: self.url, propose: self.propose, applying: self.confirmation.into() };
        let report = sync::run(workspace, options, &self.output.ui(workspace))?;
        let exit = Exit::differs_if(report.needs_a_person());
        self.output.print_with_failures(&report, &report.failures, exit, workspace)
    }
}
