//! `hermesctl merge`

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::merge::{self, Options};
use crate::engine::selector::Selector;
use crate::engine::workspace::Workspace;
use crate::tree::merge::Prefer;

/// Settle a conflict: the home against its source, a patch against an upgrade, or a git pull
#[derive(clap::Args)]
#[command(after_help = "\
With no flag it merges what it can, and opens git's merge tool or your editor on the rest.

Examples:
  hermesctl merge
  hermesctl merge skill.runbook --union")]
pub struct Args {
    /// The conflicts to settle, or a patched skill to upgrade [default: every conflict]
    #[arg(value_name = "ADDRESS")]
    selectors: Vec<Selector>,
    /// Where both sides change the same lines, take this machine's
    #[arg(long, group = "side")]
    ours: bool,
    /// Where both sides change the same lines, take the other side's
    #[arg(long, group = "side")]
    theirs: bool,
    /// Where both sides change the same lines, keep the lines of both
    #[arg(long, group = "side")]
    union: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let flags =
            [(self.ours, Prefer::Ours), (self.theirs, Prefer::Theirs), (self.union, Prefer::Union)];
        let prefer = flags.into_iter().find(|(is_given, _)| *is_given).map(|(_, prefer)| prefer);
        let options = Options { selectors: self.selectors, prefer };
        let report = merge::run(workspace, options, &self.output.ui(workspace))?;
        self.output.print(&report, workspace)?;
        Ok(Exit::differs_if(!report.left.is_empty()))
    }
}
