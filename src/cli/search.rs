//! `hermesctl search`

use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::search::{self, Options};
use crate::engine::workspace::Workspace;

/// Find skills in the declared taps and the registries
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl search pdf forms
  hermesctl search --from taps
  hermesctl search https://docs.example.com")]
pub struct Args {
    /// Words to look for, or the URL of a site whose skills to list
    #[arg(required_unless_present = "from", value_name = "WORD")]
    words: Vec<String>,
    /// Search only here: a tap, `taps`, official, skills-sh, clawhub, lobehub or browse-sh
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    from: Vec<String>,
    /// The most results from each origin
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let options =
            Options { query: self.words.join(" "), origins: self.from, limit: self.limit.into() };
        let report = search::run(workspace, options, &self.output.ui(workspace))?;
        self.output.paged().print(&report, workspace)
    }
}
