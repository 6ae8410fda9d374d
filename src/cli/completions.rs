//! `hermesctl completions`

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Exit};
use crate::base::error::Result;
use crate::cli::terminal;

/// Print completions for a shell
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hermesctl completions fish > ~/.config/fish/completions/hermesctl.fish")]
pub struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "hermesctl", &mut script);
        terminal::print(String::from_utf8_lossy(&script)).map(|()| Exit::Done)
    }
}
