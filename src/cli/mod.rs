//! The command line: one file a command.

mod add;
mod adopt;
mod apply;
mod audit;
mod choice;
mod completions;
mod context;
mod converge;
pub mod front;
mod gc;
mod history;
mod init;
mod inspect;
mod lint;
mod list;
mod lock;
mod outdated;
mod plan;
mod remove;
mod review;
mod rollback;
mod schema;
mod search;
mod subjects;
pub mod terminal;
mod vendor;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand, ValueEnum};

use crate::base::error::Result;
use context::Context;

/// Declare a Hermes Agent home in a manifest, see how it differs, and converge it
#[derive(Parser)]
#[command(
    name = "hermesctl",
    version,
    max_term_width = 100,
    after_help = "\
Example:
  hermesctl init && hermesctl plan && hermesctl apply

Exit codes: 0 done, 1 error, 2 a difference was found."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Plan(plan::Args),
    Apply(apply::Args),
    Lock(lock::Args),
    Outdated(outdated::Args),
    Search(search::Args),
    Inspect(inspect::Args),
    Add(add::Args),
    Remove(remove::Args),
    Review(review::Args),
    Adopt(adopt::Args),
    History(history::Args),
    Rollback(rollback::Args),
    Gc(gc::Args),
    List(list::Args),
    Lint(lint::Args),
    Audit(audit::Args),
    Vendor(vendor::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

impl Command {
    fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Init(args) => args.run(context),
            Self::Plan(args) => args.run(context),
            Self::Apply(args) => args.run(context),
            Self::Lock(args) => args.run(context),
            Self::Outdated(args) => args.run(context),
            Self::Search(args) => args.run(context),
            Self::Inspect(args) => args.run(context),
            Self::Add(args) => args.run(context),
            Self::Remove(args) => args.run(context),
            Self::Review(args) => args.run(context),
            Self::Adopt(args) => args.run(context),
            Self::History(args) => args.run(context),
            Self::Rollback(args) => args.run(context),
            Self::Gc(args) => args.run(context),
            Self::List(args) => args.run(context),
            Self::Lint(args) => args.run(context),
            Self::Audit(args) => args.run(context),
            Self::Vendor(args) => args.run(context),
            Self::Schema(args) => args.run(),
            Self::Completions(args) => args.run(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Failed = 1,
    /// It ran, and found a difference.
    Differs = 2,
}

impl Exit {
    fn differs_if(differs: bool) -> Self {
        if differs { Self::Differs } else { Self::Done }
    }
}

/// The `--format` of a command that has only these two.
#[derive(Clone, Copy, clap::Args)]
struct Output {
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Output {
    fn is_json(self) -> bool {
        self.format == Format::Json
    }

    /// In JSON, the report's fields follow a `format` version.
    fn print(self, report: &impl serde::Serialize, text: impl FnOnce() -> String) -> Result<()> {
        #[derive(serde::Serialize)]
        struct Versioned<T> {
            format: u32,
            #[serde(flatten)]
            report: T,
        }
        match self.format {
            Format::Json => terminal::print_json(&Versioned { format: 1, report }),
            Format::Text => terminal::print(text()),
        }
    }
}

/// `arguments` leaves out the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let exit = match Cli::try_parse_from(["hermesctl".into()].into_iter().chain(arguments)) {
        Ok(Cli { command, context }) => command.run(&context).unwrap_or_else(|error| {
            terminal::report(&error);
            Exit::Failed
        }),
        // Clap's own code for a usage error is 2, which scripts would take for drift.
        Err(usage) => {
            let _ = usage.print();
            if usage.use_stderr() { Exit::Failed } else { Exit::Done }
        }
    };
    ExitCode::from(exit as u8)
}
