//! `hermesctl lint`

use std::path::PathBuf;

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::lint;
use crate::engine::workspace::Workspace;

/// Check the manifest and skills, and exit with 2 if they break a rule
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl lint
  hermesctl lint skills/notes --strict")]
pub struct Args {
    /// Manifests, skills, or directories of skills [default: the manifest and its local skills]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let report = lint::run(workspace, &self.paths)?;
        let exit = Exit::differs_if(report.errors > 0 || (self.strict && report.warnings > 0));
        self.output.paged().print_with_failures(&report, &report.failures, exit, workspace)
    }
}
