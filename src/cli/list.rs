//! `hermesctl list`

use std::path::PathBuf;

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::list::{self, Options};
use crate::engine::workspace::Workspace;

/// List the skills as Hermes will see them, and say why it hides the others
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl list
  hermesctl list -p backend --project ~/src/app --format json")]
pub struct Args {
    /// Add the skills of the git project that holds this directory
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// List for a messaging platform, such as telegram, which may have more skills disabled
    #[arg(long, value_name = "NAME", env = "HERMES_PLATFORM")]
    platform: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let options = Options { project: self.project, platform: self.platform };
        self.output.print(&list::run(workspace, options)?, workspace)
    }
}
