//! `hermesctl apply`

use std::path::PathBuf;

use super::options::{Confirmation, Selection};
use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::apply::{self, Options};
use crate::engine::selector::Selector;
use crate::engine::workspace::Workspace;

/// Show the plan, ask, and make the home match the manifest
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl apply
  hermesctl apply --force --target skill.runbook
  hermesctl apply --retry task.api/build
  hermesctl plan --out reviewed.json && hermesctl apply --yes reviewed.json")]
pub struct Args {
    /// A plan saved by `plan --out`, to carry out exactly
    #[arg(value_name = "PLANFILE", conflicts_with_all = ["targets", "force", "profile", "retries", "skip_missing_secrets"])]
    saved: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Give a failed task its corrected declaration, and unblock it; may be repeated
    #[arg(long = "retry", value_name = "ADDRESS")]
    retries: Vec<Selector>,
    /// Carry out the plan whose JSON has this fingerprint, or nothing
    #[arg(long, value_name = "FINGERPRINT", conflicts_with_all = ["saved", "retries", "skip_missing_secrets"])]
    expect: Option<String>,
    /// Apply the rest where a secret's file is not there yet, and exit with 2
    #[arg(long)]
    skip_missing_secrets: bool,
    #[command(flatten)]
    confirmation: Confirmation,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let workspace =
            &Workspace { skips_missing_secrets: self.skip_missing_secrets, ..workspace.clone() };
        let ui = self.output.ui(workspace);
        let (selection, converge) = (self.selection.into(), self.confirmation.into());
        let report = match (&self.saved, &self.expect) {
            (Some(path), _) => apply::saved_plan(workspace, path, converge, &ui)?,
            (_, Some(fingerprint)) => {
                apply::expected(workspace, &selection, fingerprint, converge, &ui)?
            }
            _ => apply::manifest(
                workspace,
                Options { selection, retries: self.retries, converge },
                &ui,
            )?,
        };
        self.output.print_applied(&report, workspace)
    }
}
