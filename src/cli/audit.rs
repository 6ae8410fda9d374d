//! `hermesctl audit`

use std::path::PathBuf;

use clap::ValueEnum;

use super::output::{Exit, Output};
use super::terminal;
use crate::base::error::Error;
use crate::base::error::Result;
use crate::engine::audit::{self, Options};
use crate::engine::workspace::Workspace;
use crate::scan::{evaluator, sarif};

/// Scan skills for threats, and exit with 2 if there are findings
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl audit
  hermesctl audit ~/.hermes/skills --hermes
  hermesctl audit skills --format sarif > audit.sarif

If `skillevaluator` is on PATH, its findings are added as advice.")]
pub struct Args {
    /// Skills, or directories of skills [default: the manifest's skills, as patched]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Add the verdict of the installed Hermes's own scanner
    #[arg(long)]
    hermes: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        // SARIF has no place for advice.
        let evaluator = if self.format == Format::Sarif { None } else { evaluator::find() };
        let options = Options { paths: self.paths, ask_hermes: self.hermes, evaluator };
        let output = Output::json_if(self.format != Format::Text);
        let report = audit::run(workspace, options, &output.ui(workspace))?;

        let exit = Exit::differs_if(!report.is_safe());
        if self.format == Format::Sarif {
            terminal::print_json(&sarif::log(report.findings()))?;
            Error::all(report.failures)?;
            return Ok(exit);
        }
        output.paged().print_with_failures(&report, &report.failures, exit, workspace)
    }
}
