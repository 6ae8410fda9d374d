//! `hermesctl completions`

use clap_complete::Shell;

use super::output::Exit;
use super::terminal;
use crate::base::error::Result;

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
    pub fn run(self, mut program: clap::Command) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "hermesctl", &mut script);
        terminal::print(String::from_utf8_lossy(&script)).map(|()| Exit::Done)
    }
}
