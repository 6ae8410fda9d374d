//! `hermesctl init`

use std::fmt::Write;
use std::path::{Path, PathBuf};

use miette::Diagnostic;
use serde_json::json;

use super::context::manifest_in;
use super::{Context, Exit, Output};
use crate::adopt::import::Import;
use crate::base::error::{Error, IoContext, Result};
use crate::base::text::{count, one_line};
use crate::cli::terminal::short_path;
use crate::fs;
use crate::manifest::{FILE_NAMES, SCHEMA, Syntax};

const SCHEMA_FILE: &str = "hermes.schema.json";

/// Write a starter manifest, or one that describes what is installed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl init
  hermesctl init --from-home --file ~/dotfiles/hermes/hermes.yaml")]
pub struct Args {
    /// Declare what the home holds, and copy its local skills and files here
    #[arg(long, conflicts_with = "from_snapshot")]
    from_home: bool,
    /// Declare what `hermes skills snapshot export` wrote to this file
    #[arg(long, value_name = "FILE")]
    from_snapshot: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let path = free_path(context)?;
        let starter = match Syntax::of(&path) {
            Syntax::Toml => include_str!("../manifest/starter.toml"),
            Syntax::Yaml => include_str!("../manifest/starter.yaml"),
        };
        let import = match &self.from_snapshot {
            Some(snapshot) => Some(Import::of_snapshot(snapshot, &path)?),
            None if self.from_home => {
                let root = context.root()?;
                root.read_dir().cannot("read", &root)?;
                Some(Import::of_home(&root, &context.profile(), &path)?)
            }
            None => None,
        };
        let text = match &import {
            // The starter's first paragraph has the schema line and the version.
            Some(import) => import.text(
                &path,
                starter.split_inclusive("\n\n").next().unwrap_or_default().trim_end(),
            )?,
            None => starter.to_owned(),
        };

        let Import { items, skipped } = import.unwrap_or_default();
        items.iter().try_for_each(|item| item.write_copy().map(drop))?;
        fs::save(&path, text.as_bytes())?;
        let schema = path.with_file_name(SCHEMA_FILE);
        if !fs::exists(&schema)? {
            fs::save(&schema, SCHEMA.as_bytes())?;
        }

        let reason = |error: &Error| {
            error.help().map_or(error.to_string(), |help| format!("{error}; {help}"))
        };
        let report = json!({
            "manifest": path,
            "declared": items.iter().map(|item| &item.address).collect::<Vec<_>>(),
            "skipped": skipped.iter().map(|(at, why)| json!({ "address": at, "reason": reason(why) })).collect::<Vec<_>>(),
        });
        self.output.print(&report, || {
            let declared = format!(", which declares {}", count(items.len(), "resource"));
            let mut text = format!(
                "Wrote {}{}.\n",
                short_path(&path),
                if items.is_empty() { "" } else { &declared }
            );
            text += if skipped.is_empty() { "" } else { "\nNot imported, and left as it is:\n" };
            for (address, error) in &skipped {
                let _ = writeln!(text, "  {}", one_line(&format!("{address}: {}", reason(error))));
            }
            text + "\nNext: hermesctl plan\n"
        })?;
        Ok(Exit::Done)
    }
}

fn free_path(context: &Context) -> Result<PathBuf> {
    let path = context
        .named_manifest()?
        .map_or_else(|| std::path::absolute(".").cannot("find", Path::new(".")), Ok)?;
    let (taken, path) = match path.is_dir() {
        true => (manifest_in(&path)?, path.join(FILE_NAMES[0]).components().collect()),
        false => (fs::exists(&path)?.then(|| path.clone()), path),
    };
    taken.map_or(Ok(path), |taken| {
        Err(Error::new(format!("{} exists already", taken.display()))
            .help("edit it, or choose another with `--file`"))
    })
}
