//! `hermesctl lock`

use super::flagged_skills::{FlagArgs, with_commands};
use super::output::{Exit, ReviewFormat};
use super::terminal;
use crate::base::error::Result;
use crate::engine::lock::{self, Options};
use crate::engine::workspace::Workspace;

/// Pin every remote source in hermes.lock
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl lock
  hermesctl lock --upgrade pdf superpowers")]
pub struct Args {
    /// Move the pins of these names, or of all, to what their sources hold now
    #[arg(long, value_name = "NAME", num_args = 0..)]
    upgrade: Option<Vec<String>>,
    #[command(flatten)]
    flags: FlagArgs,
    /// How to print the result; markdown is a pull request's body
    #[arg(long, value_enum, default_value_t = ReviewFormat::Text, ignore_case = true)]
    format: ReviewFormat,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let options = Options { upgrade: self.upgrade, given: self.flags.into() };
        let output = self.format.output();
        if self.format == ReviewFormat::Markdown {
            let (report, diff) = with_commands(
                lock::run_and_compare(workspace, options, &output.ui(workspace)),
                workspace,
            )?;
            terminal::print(
                diff.markdown("Updates for Hermes", &[("Patches", &report.patch_lines())]),
            )?;
            return Ok(Exit::differs_if(report.has_conflicts()));
        }
        let report =
            with_commands(lock::run(workspace, options, &output.ui(workspace)), workspace)?;
        output.print(&report, workspace)?;
        Ok(Exit::differs_if(report.has_conflicts()))
    }
}
