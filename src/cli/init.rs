//! `hermesctl init`

use std::path::PathBuf;

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::init::{self, Contents};
use crate::engine::workspace::Workspace;

/// Write a starter manifest, or one that describes what is installed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl init
  hermesctl init --from-home --file ~/dotfiles/hermes/hermes.yaml")]
pub struct Args {
    /// Declare what the home holds, and copy its local skills and files here
    #[arg(long, group = "from")]
    from_home: bool,
    /// Declare what `hermes skills snapshot export` wrote to this file
    #[arg(long, group = "from", value_name = "FILE")]
    from_snapshot: Option<PathBuf>,
    /// Declare a profile distribution, from a git repository or a directory
    #[arg(long, group = "from", value_name = "SOURCE")]
    from_distribution: Option<String>,
    /// Declare the plugins of a plugin pack, at its commits
    #[arg(long, group = "from", value_name = "FILE")]
    from_pack: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let contents = if self.from_home {
            Contents::Home
        } else if let Some(path) = self.from_snapshot {
            Contents::Snapshot(path)
        } else if let Some(source) = self.from_distribution {
            Contents::Distribution(source)
        } else if let Some(path) = self.from_pack {
            Contents::Pack(path)
        } else {
            Contents::Starter
        };
        let report = init::run(workspace, &contents, &self.output.ui(workspace))?;
        self.output.print(&report, workspace)
    }
}
