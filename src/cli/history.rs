//! `hermesctl history`

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;

use super::{Context, Exit, Output};
use crate::base::error::Result;
use crate::base::text::one_line;
use crate::cli::terminal::{BOLD, short_path, styled};
use crate::report::style::column;
use crate::resource::Address;
use crate::state::Generation;

/// With more changes than this, a line counts them instead of naming them.
const NAMED_CHANGES: usize = 3;

/// List the generations: one for each apply that changed something
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hermesctl history --format json")]
pub struct Args {
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Entry {
    number: u64,
    time: String,
    cause: String,
    manifest: Option<PathBuf>,
    resources: usize,
    changes: BTreeMap<String, Vec<Address>>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let site = context.site()?;
        let entries = site.generation_numbers()?.into_iter().map(|number| {
            let Generation { time, cause, manifest, changes, ledger, .. } =
                site.generation(number)?;
            Ok(Entry { number, time, cause, manifest, resources: ledger.resources.len(), changes })
        });
        let entries = entries.collect::<Result<Vec<_>>>()?;
        self.output.print_old(&json!({ "home": site.root, "generations": entries }), || {
            let width = column(entries.iter().map(|entry| &entry.cause));
            let lines: String = entries.iter().map(|entry| entry.line(width)).collect();
            let lines = if lines.is_empty() { "Nothing has been applied yet.\n" } else { &lines };
            format!("Home {}\n\n{lines}", styled(BOLD, short_path(&site.root)))
        })?;
        Ok(Exit::Done)
    }
}

impl Entry {
    fn line(&self, width: usize) -> String {
        let are_few = self.changes.values().map(Vec::len).sum::<usize>() <= NAMED_CHANGES;
        let changes = self.changes.iter().map(|(action, addresses)| {
            let names = || addresses.iter().map(Address::to_string).collect::<Vec<_>>().join(" ");
            format!("{action} {}", if are_few { names() } else { addresses.len().to_string() })
        });
        let Self { number, time, cause, .. } = self;
        let line = format!(
            "{number:>4}  {time}  {cause:width$}  {}",
            changes.collect::<Vec<_>>().join(", ")
        );
        one_line(line.trim_end()) + "\n"
    }
}
