//! `hermesctl wait`

use std::time::Duration;

use super::output::{Exit, Output};
use super::run_graph::run_label;
use crate::base::error::Result;
use crate::engine::boards::wait;
use crate::engine::workspace::Workspace;
use crate::hermes::kanban::parse_duration;
use crate::report::boards::Ending;

/// Wait until a board's tasks are done; exit 2 if they need a person, or at the time-out
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hermesctl wait api --run 1.4.0 --timeout 2h")]
pub struct Args {
    /// The board
    slug: String,
    /// Only the run with this label
    #[arg(long = "run", value_name = "LABEL", value_parser = run_label)]
    run_label: Option<String>,
    /// Such as 90s, 30m or 2h; 0 looks once
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = timeout)]
    timeout: Duration,
    #[command(flatten)]
    output: Output,
}

fn timeout(typed: &str) -> Result<Duration> {
    let seconds = if matches!(typed, "0" | "0s") { 0 } else { parse_duration(typed)? };
    Ok(Duration::from_secs(seconds.unsigned_abs()))
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let ui = self.output.ui(workspace);
        let report =
            wait::run(workspace, &self.slug, self.run_label.as_deref(), self.timeout, &ui)?;
        self.output.print(&report, workspace)?;
        Ok(Exit::differs_if(report.ending != Ending::Done))
    }
}
