//! `hermesctl review`

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::selector::Selector;
use crate::engine::workspace::Workspace;
use crate::engine::{review, triage};

/// Show what in the home differs from the manifest, or is not declared
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl review
  hermesctl review skill.runbook 'config.*'
  hermesctl review -i")]
pub struct Args {
    /// Only these: addresses, globs or bare names
    #[arg(value_name = "ADDRESS")]
    selectors: Vec<Selector>,
    /// Ask of each: keep, keep for this host, discard, ignore or skip
    #[arg(short, long, conflicts_with_all = ["brief", "diff", "format"])]
    interactive: bool,
    /// Show every diff, however many there are
    #[arg(long, conflicts_with = "brief")]
    diff: bool,
    /// Leave out the diffs
    #[arg(long)]
    brief: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        if self.interactive {
            let all_done = triage::run(workspace, &self.selectors, &self.output.ui(workspace))?;
            return Ok(if all_done { Exit::Done } else { Exit::Failed });
        }
        let mut report = review::run(workspace, &self.selectors)?;
        report.is_full = self.diff || !self.selectors.is_empty();
        if self.brief {
            report.hide_diffs();
        }
        if !self.output.is_json() {
            self.output.ui(workspace).warn_of_all(&report.warning_details, true);
        }
        self.output.paged().print(&report, workspace)
    }
}
