//! `hermesctl plan`

use std::path::PathBuf;

use clap::ValueEnum;

use super::options::Selection;
use super::output::{Exit, Output};
use super::terminal;
use crate::base::error::Result;
use crate::engine::describe::Detail;
use crate::engine::plan::{self, Options};
use crate::engine::workspace::Workspace;
use crate::report::{graph, html, markdown};
use crate::resolve::secrets::Reading;

/// Show how the home differs from the manifest
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl plan --diff
  hermesctl plan --check
  hermesctl plan --format html > plan.html")]
pub struct Args {
    /// Exit with 2 on drift or a stale lock; needs no network, cache or state
    #[arg(long)]
    check: bool,
    /// Show every changed line
    #[arg(long)]
    diff: bool,
    /// List every change and warning, folding none
    #[arg(long)]
    list: bool,
    /// Read every file, trusting no cached file status
    #[arg(long)]
    rehash: bool,
    /// Read no secret from a file or a variable, and compare with what was last applied
    #[arg(long)]
    no_secrets: bool,
    #[command(flatten)]
    selection: Selection,
    /// Save the plan, for `hermesctl apply FILE`
    #[arg(long, value_name = "FILE", conflicts_with = "check")]
    out: Option<PathBuf>,
    /// How to print the plan
    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Html,
    Dot,
    Mermaid,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let options = Options {
            selection: self.selection.into(),
            check: self.check,
            rehash: self.rehash,
            detail: Detail {
                diffs: self.diff || self.format == Format::Html,
                unfolded: self.list,
                graph: matches!(self.format, Format::Html | Format::Dot | Format::Mermaid),
            },
            save_to: self.out,
        };
        let secret_reading = if self.no_secrets { Reading::Nothing } else { Reading::NoCommands };
        let view = plan::run(&Workspace { secret_reading, ..workspace.clone() }, options)?;

        let paths = workspace.paths();
        match self.format {
            Format::Text | Format::Json => {
                Output::json_if(self.format == Format::Json).print_plan(&view, workspace)
            }
            Format::Markdown => terminal::print(markdown::render(&view, &paths)),
            Format::Html => terminal::print(html::render(&view, &paths)?),
            Format::Dot => terminal::print(graph::dot(&view)),
            Format::Mermaid => terminal::print(graph::mermaid(&view)),
        }?;
        if matches!(self.format, Format::Dot | Format::Mermaid) {
            Output::json_if(false)
                .ui(workspace)
                .warn_of_all(&view.warning_details, view.is_unfolded);
        }
        Ok(Exit::differs_if(self.check && view.drift))
    }
}
