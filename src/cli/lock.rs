//! `hermesctl lock`

use serde_json::json;

use super::{Context, Exit, Output};
use crate::base::error::Result;
use crate::base::text::one_line;
use crate::resolve::{PinningMode, Resolved};

/// Pin every remote source in hermes.lock
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl lock
  hermesctl lock --upgrade pdf superpowers")]
pub struct Args {
    /// Move the pins of these names, or of all, to what their sources hold now
    #[arg(long, value_name = "NAME", num_args = 0..)]
    upgrade: Option<Vec<String>>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let mode = self.upgrade.map_or_else(|| context.pinning(), PinningMode::Upgrade);
        let (_, Resolved { lock, .. }) = context.load(mode)?;
        match (context.locked, lock.path.exists()) {
            (true, _) => lock.check_current(),
            (false, true) => lock.save(),
            (false, false) => lock.lockfile.write(&lock.path),
        }?;
        self.output.print_old(&json!({ "lock": lock.path, "changes": lock.changes }), || {
            let lines: String = lock.changes.iter().map(|line| one_line(line) + "\n").collect();
            if lines.is_empty() { "hermes.lock is up to date.\n".into() } else { lines }
        })?;
        Ok(Exit::Done)
    }
}
