//! `hermesctl schema`

use super::output::Exit;
use super::terminal;
use crate::base::error::Result;
use crate::manifest;

/// Print the manifest's JSON Schema
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hermesctl schema > hermes.schema.json")]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<Exit> {
        terminal::print(manifest::schema()).map(|()| Exit::Done)
    }
}
