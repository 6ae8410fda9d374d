//! `hermesctl diff`

use super::output::{Exit, ReviewFormat};
use super::terminal;
use crate::base::error::Result;
use crate::engine::fleet::diff;
use crate::engine::workspace::Workspace;

/// Show what the working tree changes against a commit, for every machine; needs no home
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl diff
  hermesctl diff origin/main --format markdown
  hermesctl diff --host web-1 --label canary")]
pub struct Args {
    /// The git revision to compare with
    #[arg(value_name = "REV", default_value = "HEAD")]
    revision: String,
    /// Exit with 2 if anything changes
    #[arg(long)]
    check: bool,
    /// Leave out the changed lines
    #[arg(long)]
    brief: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = ReviewFormat::Text, ignore_case = true)]
    format: ReviewFormat,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let mut report = diff::run(workspace, &self.revision)?;
        if self.brief {
            report.hide_diffs();
        }
        if self.format == ReviewFormat::Markdown {
            terminal::print(report.markdown("What this changes for Hermes", &[]))?;
        } else {
            self.format.output().paged().print(&report, workspace)?;
        }
        if self.format == ReviewFormat::Text {
            self.format.output().ui(workspace).warn_of_all(&report.warning_details, true);
        }
        Ok(Exit::differs_if(self.check && report.changed))
    }
}
