//! `hermesctl plan`

use std::path::PathBuf;

use clap::ValueEnum;

use super::{Context, Exit};
use crate::apply;
use crate::base::error::Result;
use crate::cli::terminal;
use crate::engine::describe::{Detail, describe};
use crate::engine::saved_plan::SavedPlan;
use crate::plan::Request;
use crate::report::{graph, html, markdown, text};
use crate::resolve::PinningMode;
use crate::resource::Address;
use crate::survey::{Survey, Vantage};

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
    /// Read every file, trusting no cached file status
    #[arg(long)]
    rehash: bool,
    #[command(flatten)]
    selection: Selection,
    /// Save the plan, for `hermesctl apply FILE`
    #[arg(long, value_name = "FILE", conflicts_with = "check")]
    out: Option<PathBuf>,
    /// How to print the plan
    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Selection {
    /// Only this resource, what is inside it and what it needs; may be repeated
    #[arg(long = "target", value_name = "ADDRESS")]
    targets: Vec<Address>,
    /// Overwrite what is in the way, keeping a copy
    #[arg(long)]
    force: bool,
}

impl From<Selection> for Request {
    fn from(Selection { targets, force }: Selection) -> Self {
        Self { targets, force, only: None }
    }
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
    pub fn run(self, context: &Context) -> Result<Exit> {
        let mode = if self.check { PinningMode::Report } else { context.pinning() };
        let (manifest, resolved) = context.load(mode)?;
        if context.locked {
            resolved.lock.check_current()?;
        }
        let mut goal = context.goal(&manifest, resolved, self.selection.into())?;
        let survey = match self.rehash {
            true => Survey::take(&mut goal, Vantage { root: &context.root()?, cache_dir: None })?,
            false => context.survey(&mut goal)?,
        };
        let plan = survey.plan(&goal)?;
        apply::rehearse_settings(&goal, &survey, &plan)?;

        let detail = Detail {
            diffs: self.diff || self.format == Format::Html,
            graph: matches!(self.format, Format::Html | Format::Dot | Format::Mermaid),
        };
        let view = describe(&goal, &survey, &plan, detail)?;
        if let Some(path) = &self.out {
            SavedPlan::write(path, &goal, &survey, &plan, &context.host())?;
        }
        match self.format {
            Format::Text => terminal::print(text::render(&view)),
            Format::Json => terminal::print_json(&view),
            Format::Markdown => terminal::print(markdown::render(&view)),
            Format::Html => terminal::print(html::render(&view)?),
            Format::Dot => terminal::print(graph::dot(&view)),
            Format::Mermaid => terminal::print(graph::mermaid(&view)),
        }?;
        if matches!(self.format, Format::Text | Format::Dot | Format::Mermaid) {
            view.warnings.iter().for_each(terminal::warn);
        }
        Ok(Exit::differs_if(self.check && view.drift))
    }
}
