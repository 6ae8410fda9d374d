//! `hermesctl adopt`

use std::path::PathBuf;

use super::options::OverlayArgs;
use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::adopt::{self, Options};
use crate::engine::selector::Selector;
use crate::engine::workspace::Workspace;

/// Carry an edit, a deletion or something undeclared from the home into the repository
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl adopt skill.runbook
  hermesctl adopt soul 'cron.*' config.display --for-host laptop
  hermesctl adopt --all
  hermesctl adopt pdf --into ~/src/skills")]
pub struct Args {
    /// What to adopt: an address, a glob or a bare name, as `review` lists it
    #[arg(required_unless_present = "all", value_name = "ADDRESS")]
    selectors: Vec<Selector>,
    /// Adopt all that `review` lists
    #[arg(long, conflicts_with_all = ["selectors", "into"])]
    all: bool,
    #[command(flatten)]
    overlay: OverlayArgs,
    /// Write a remote skill's edit into this clone of its own repository
    #[arg(long, value_name = "CHECKOUT", conflicts_with = "overlay")]
    into: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let Self { selectors, overlay, into, output, all: _ } = self;
        let ui = output.ui(workspace);
        let report = match into {
            Some(checkout) => adopt::into::run(workspace, &selectors, &checkout, &ui)?,
            None => adopt::run(workspace, Options { selectors, overlay: overlay.into() }, &ui)?,
        };
        output.print(&report, workspace)?;
        Ok(Exit::differs_if(!report.skipped.is_empty()))
    }
}
