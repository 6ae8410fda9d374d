//! `hermesctl list`

use std::path::PathBuf;

use super::output::{Exit, Output};
use super::terminal;
use crate::base::error::Result;
use crate::engine::list::{self, Options};
use crate::engine::workspace::Workspace;
use crate::report::inventory;

/// List the skills as Hermes will see them, and say why it hides the others
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl list
  hermesctl list --unused
  hermesctl list -p backend --project ~/src/app --format json")]
pub struct Args {
    /// Add the skills of the git project that holds this directory
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// List for a messaging platform, such as telegram, which may have more skills disabled
    #[arg(long, value_name = "NAME", env = "HERMES_PLATFORM")]
    platform: Option<String>,
    /// Only the skills that are in the prompt and have never been used, dearest first
    #[arg(long)]
    unused: bool,
    /// How to print the list; cyclonedx has the plugins too
    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    Cyclonedx,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let report = list::run(
            workspace,
            Options { project: self.project, platform: self.platform, unused: self.unused },
        )?;
        match self.format {
            Format::Csv => terminal::print(inventory::csv(&report)?)?,
            Format::Cyclonedx => {
                terminal::print_json(&inventory::cyclonedx(&report, &workspace.identity.host))?
            }
            plain => {
                return Output::json_if(plain == Format::Json).paged().print(&report, workspace);
            }
        }
        Ok(Exit::Done)
    }
}
