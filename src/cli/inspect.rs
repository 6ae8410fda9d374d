//! `hermesctl inspect`

use super::options::SourceArgs;
use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::explain;
use crate::engine::inspect::{self, Options};
use crate::engine::workspace::Workspace;

/// Read a skill, with its files and scan, before adding it; or say where an address is declared
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl inspect config.model.default
  hermesctl inspect anthropics/skills/skills/pdf
  hermesctl inspect clawhub/@ann/notes --show scripts/sync.sh
  hermesctl inspect obra/superpowers/skills --collection")]
pub struct Args {
    /// A source as a manifest spells it, a link to a skill, or the address or name of what is declared
    source: String,
    #[command(flatten)]
    reading: SourceArgs,
    /// Print this file, and not SKILL.md
    #[arg(long, value_name = "FILE", conflicts_with = "collection")]
    show: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        if let Some(address) = explain::address_in(workspace, &self.source)? {
            return self.output.paged().print(&explain::run(workspace, address)?, workspace);
        }
        let options = Options { source: self.reading.of(&self.source), show: self.show };
        let report = inspect::run(workspace, options, &self.output.ui(workspace))?;
        self.output.paged().print(&report, workspace)
    }
}
