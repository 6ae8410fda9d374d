//! `hermesctl gc`

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::gc::{self, Options};
use crate::engine::workspace::Workspace;

/// Drop old generations, and the stored content that only they need
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hermesctl gc --keep 3")]
pub struct Args {
    /// How many generations stay
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    keep: u32,
    /// Also delete rescued content, of which there is no other copy
    #[arg(long)]
    rescued: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let options = Options { keep: self.keep as usize, delete_rescued: self.rescued };
        let report = gc::run(workspace, options, &self.output.ui(workspace))?;
        self.output.print(&report, workspace)
    }
}
