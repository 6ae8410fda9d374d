//! `hermesctl run`

use super::output::{Exit, Output};
use crate::base::error::{Error, Result};
use crate::engine::boards::run::{self, Options};
use crate::engine::converge::Approval;
use crate::engine::workspace::Workspace;

/// Start one run of a task graph, which no plan then owns
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hermesctl run release --board api --run 1.4.0 --set service=api --set tag=1.4.0")]
pub struct Args {
    /// A name in the manifest's [graphs]
    graph: String,
    /// The board that gets the tasks
    #[arg(long, value_name = "SLUG")]
    board: String,
    /// The run's label; with one that the board has already, nothing is added
    #[arg(long = "run", value_name = "LABEL", value_parser = run_label)]
    run_label: String,
    /// A value for one of the graph's params; may be repeated
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = parameter)]
    parameters: Vec<(String, String)>,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    output: Output,
}

pub fn run_label(typed: &str) -> Result<String> {
    match typed.trim() {
        "" => Err(Error::new("a run's label cannot be blank")),
        label => Ok(label.to_owned()),
    }
}

fn parameter(typed: &str) -> Result<(String, String)> {
    let (name, value) =
        typed.split_once('=').ok_or_else(|| Error::new("write it as NAME=VALUE"))?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let options = Options {
            graph: self.graph,
            board: self.board,
            label: self.run_label,
            parameters: self.parameters.into_iter().collect(),
            approval: if self.yes { Approval::Given } else { Approval::Ask },
        };
        let report = run::run(workspace, &options, &self.output.ui(workspace))?;
        self.output.print(&report, workspace)
    }
}
