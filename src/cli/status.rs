//! `hermesctl status`

use std::path::PathBuf;

use clap::ValueEnum;

use super::output::{Exit, Output, document};
use super::terminal;
use crate::base::error::{Error, Result};
use crate::engine::fleet::overview;
use crate::engine::status;
use crate::engine::workspace::Workspace;
use crate::fs;
use crate::hermes::kanban::parse_duration;
use crate::report::prometheus;
use crate::report::render::Render;

/// Show this machine's commit, drift and what awaits review; or many machines' as one table
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl status
  hermesctl status --format prometheus --out /var/lib/prometheus/node-exporter/hermesctl.prom
  hermesctl status collected/ --format html > fleet.html")]
pub struct Args {
    /// What `status --format json` wrote on other machines, or directories of that
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Exit with 2 on drift, or if any host is behind or silent
    #[arg(long)]
    check: bool,
    /// The commit that every host should have [default: the one that reached the fleet last]
    #[arg(long, value_name = "COMMIT", requires = "files")]
    revision: Option<String>,
    /// A host whose status is older is silent
    #[arg(long, value_name = "TIME", default_value = "2h", value_parser = parse_duration)]
    silent_after: i64,
    /// Write to this file, whole or not at all
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// How to print the result; prometheus is for this machine, and html for files
    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    Prometheus,
    Html,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let (text, failures, differs) = if self.files.is_empty() {
            let report = status::run(workspace)?;
            let text = match self.format {
                Format::Prometheus => prometheus::render(&report),
                Format::Html => {
                    return Err(
                        Error::new("the page is for many machines").help("name their status files")
                    );
                }
                _ => self.plain(&report, &report.failures, workspace)?,
            };
            (text, report.failures, report.brief.drift == Some(true))
        } else {
            let options = overview::Options {
                paths: self.files.clone(),
                revision: self.revision.clone(),
                silent_after: self.silent_after,
            };
            let report = overview::run(&options)?;
            let text = match self.format {
                Format::Html => report.html()?,
                Format::Prometheus => {
                    return Err(Error::new("metrics are for one machine")
                        .help("write them on each host, and name no file"));
                }
                _ => self.plain(&report, &report.failures, workspace)?,
            };
            (text, report.failures.clone(), report.needs_attention())
        };
        match &self.out {
            Some(path) => {
                fs::save(path, anstream::adapter::strip_str(&text).to_string().as_bytes())?
            }
            None if self.format == Format::Text => terminal::page(text)?,
            None => terminal::print(text)?,
        }
        match Error::all(failures) {
            Ok(()) => Ok(Exit::differs_if(self.check && differs)),
            Err(error) => Ok(Output::json_if(false).print_error(&error, Some(workspace))),
        }
    }

    fn plain(
        &self,
        report: &impl Render,
        failures: &[Error],
        workspace: &Workspace,
    ) -> Result<String> {
        if self.format == Format::Json {
            document(report, failures)
        } else {
            Ok(report.text(&workspace.paths()))
        }
    }
}
