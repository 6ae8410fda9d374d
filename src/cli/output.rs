//! How a command ends: its result as text or JSON, and its exit code.

use clap::ValueEnum;
use serde::Serialize;

use super::terminal::{self, Terminal};
use crate::base::error::{Error, Result};
use crate::engine::workspace::Workspace;
use crate::report::apply::ApplyReport;
use crate::report::failure::Failure;
use crate::report::render::Render;
use crate::report::text;
use crate::report::view::PlanView;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    /// It ran, and found a difference.
    Differs = 2,
}

impl Exit {
    pub fn differs_if(differs: bool) -> Self {
        if differs { Self::Differs } else { Self::Done }
    }
}

/// The `--format` of a command that has only these two.
#[derive(Clone, Copy, clap::Args)]
pub struct Output {
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    pub format: Format,
    #[arg(skip)]
    is_paged: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// The `--format` of a command whose result can go into a pull request.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ReviewFormat {
    Text,
    Json,
    Markdown,
}

impl ReviewFormat {
    /// Under Markdown too, stdout is kept for the result.
    pub fn output(self) -> Output {
        Output::json_if(self != Self::Text)
    }
}

/// A JSON document: the format's version, and then the fields of `body`.
#[derive(Serialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    body: T,
}

pub fn print_document(body: impl Serialize) -> Result<()> {
    terminal::print_json(&Versioned { format: 1, body })
}

/// A report as JSON, with the errors of the parts of its work that failed.
pub fn document(report: &impl Render, failures: &[Error]) -> Result<String> {
    match Error::all(failures.iter().cloned()) {
        Ok(()) => terminal::json_text(&Versioned { format: 1, body: report }),
        Err(error) => terminal::json_text(&Versioned {
            format: 1,
            body: Failure::of(&error).added_to(report)?,
        }),
    }
}

impl Output {
    pub fn json_if(is_json: bool) -> Self {
        Self { format: if is_json { Format::Json } else { Format::Text }, is_paged: false }
    }

    /// For a command that changes nothing, and whose text is there to be read.
    pub fn paged(self) -> Self {
        Self { is_paged: true, ..self }
    }

    fn print_text(self, text: String) -> Result<()> {
        if self.is_paged { terminal::page(text) } else { terminal::print(text) }
    }

    pub fn is_json(self) -> bool {
        self.format == Format::Json
    }

    pub fn ui(self, workspace: &Workspace) -> Terminal {
        Terminal { workspace: workspace.clone(), stdout_is_json: self.is_json() }
    }

    pub fn print(self, report: &impl Render, workspace: &Workspace) -> Result<Exit> {
        match self.format {
            Format::Json => print_document(report)?,
            Format::Text => self.print_text(report.text(&workspace.paths()))?,
        }
        Ok(Exit::Done)
    }

    pub fn print_plan(self, plan: &PlanView, workspace: &Workspace) -> Result<()> {
        if self.is_json() {
            return terminal::print_json(plan);
        }
        terminal::page(text::render(plan, &workspace.paths()))?;
        self.ui(workspace).warn_of_all(&plan.warning_details, plan.is_unfolded);
        Ok(())
    }

    pub fn print_applied(self, report: &ApplyReport, workspace: &Workspace) -> Result<Exit> {
        match self.format {
            Format::Json => terminal::print_json(report)?,
            Format::Text => {
                self.ui(workspace).warn_of_all(&report.raced, true);
                terminal::print(report.text(&workspace.paths()))?;
            }
        }
        Ok(Exit::differs_if(report.differs))
    }

    /// For a command that carries on when a part of its work fails. In JSON, the errors are added
    /// to the report, so that stdout stays one document. `exit` holds only if nothing failed.
    pub fn print_with_failures(
        self,
        report: &impl Render,
        failures: &[Error],
        exit: Exit,
        workspace: &Workspace,
    ) -> Result<Exit> {
        let Err(error) = Error::all(failures.iter().cloned()) else {
            self.print(report, workspace)?;
            return Ok(exit);
        };
        match self.format {
            Format::Json => terminal::print(document(report, failures)?)?,
            Format::Text => self.print_text(report.text(&workspace.paths()))?,
        }
        Ok(Self::json_if(false).print_error(&error, Some(workspace)))
    }

    /// Reports the error that ended a command before it had a result.
    pub fn print_error(self, error: &Error, workspace: Option<&Workspace>) -> Exit {
        if self.is_json() {
            // If stdout cannot be written, stderr still has the error.
            let _ = print_document(Failure::of(error));
        }
        match workspace {
            Some(workspace) => terminal::report(
                &error.clone().reworded_throughout(&|text| terminal::shortened(text, workspace)),
            ),
            None => terminal::report(error),
        }
        Exit::Failed
    }
}
