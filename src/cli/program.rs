//! The `hermesctl` program: parses the arguments, and runs the command that they name.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::options::CommonOptions;
use super::output::{Exit, Output, print_document};
use super::{
    add, adopt, apply, audit, completions, diff, discard, gc, help, history, ignore, init, inspect,
    lint, list, lock, merge, outdated, pager, plan, remove, review, rollback, run_graph, schema,
    search, status, sync, vendor, verbose, wait,
};
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::system;
use crate::engine::workspace::Workspace;
use crate::report::failure::Failure;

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
    options: CommonOptions,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Plan(plan::Args),
    Apply(apply::Args),
    Sync(sync::Args),
    Diff(diff::Args),
    Status(status::Args),
    Run(run_graph::Args),
    Wait(wait::Args),
    Lock(lock::Args),
    Outdated(outdated::Args),
    Search(search::Args),
    Inspect(inspect::Args),
    Add(add::Args),
    Remove(remove::Args),
    Review(review::Args),
    Adopt(adopt::Args),
    Discard(discard::Args),
    Ignore(ignore::Args),
    Merge(merge::Args),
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
    fn run(self, workspace: &Workspace) -> Result<Exit> {
        match self {
            Self::Init(args) => args.run(workspace),
            Self::Plan(args) => args.run(workspace),
            Self::Apply(args) => args.run(workspace),
            Self::Sync(args) => args.run(workspace),
            Self::Diff(args) => args.run(workspace),
            Self::Status(args) => args.run(workspace),
            Self::Run(args) => args.run(workspace),
            Self::Wait(args) => args.run(workspace),
            Self::Lock(args) => args.run(workspace),
            Self::Outdated(args) => args.run(workspace),
            Self::Search(args) => args.run(workspace),
            Self::Inspect(args) => args.run(workspace),
            Self::Add(args) => args.run(workspace),
            Self::Remove(args) => args.run(workspace),
            Self::Review(args) => args.run(workspace),
            Self::Adopt(args) => args.run(workspace),
            Self::Discard(args) => args.run(workspace),
            Self::Ignore(args) => args.run(workspace),
            Self::Merge(args) => args.run(workspace),
            Self::History(args) => args.run(workspace),
            Self::Rollback(args) => args.run(workspace),
            Self::Gc(args) => args.run(workspace),
            Self::List(args) => args.run(workspace),
            Self::Lint(args) => args.run(workspace),
            Self::Audit(args) => args.run(workspace),
            Self::Vendor(args) => args.run(workspace),
            Self::Schema(args) => args.run(),
            Self::Completions(args) => args.run(Cli::command()),
        }
    }
}

/// `arguments` leaves out the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<_> = ["hermesctl".into()].into_iter().chain(arguments).collect();
    let output = Output::json_if(asks_for_json(&arguments));
    let matches = help::with_groups(Cli::command()).try_get_matches_from(arguments);
    let exit = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(Cli { command, options }) => match set_up(options) {
            Ok(workspace) => command
                .run(&workspace)
                .unwrap_or_else(|error| output.print_error(&error, Some(&workspace))),
            Err(error) => output.print_error(&error, None),
        },
        Err(usage) => print_usage(&usage, output),
    };
    ExitCode::from(exit as u8)
}

fn set_up(options: CommonOptions) -> Result<Workspace> {
    system::check_clock()?;
    system::start_workers();
    let (is_verbose, environment) = (options.verbose, Environment::of_process());
    if !options.no_pager {
        pager::enable(&environment);
    }
    let workspace = options.into_workspace(environment)?;
    if is_verbose {
        verbose::enable();
        workspace.log_settings();
    }
    Ok(workspace)
}

/// Whether the arguments have `--format json`. This reads them without clap, since an error in
/// them is to be reported as JSON too.
fn asks_for_json(arguments: &[OsString]) -> bool {
    let options: Vec<_> = arguments.iter().take_while(|word| *word != "--").collect();
    let as_one_word = options.iter().any(|word| word.eq_ignore_ascii_case("--format=json"));
    let as_two_words = options
        .windows(2)
        .any(|pair| pair[0] == "--format" && pair[1].eq_ignore_ascii_case("json"));
    as_one_word || as_two_words
}

/// Prints the help or version that was asked for, or else what is wrong with the arguments.
fn print_usage(usage: &clap::Error, output: Output) -> Exit {
    let _ = usage.print();
    if !usage.use_stderr() {
        return Exit::Done;
    }
    if output.is_json() {
        // Clap's first paragraph says what is wrong, and the others what to do.
        let text = usage.render().to_string();
        let (message, help) = text.split_once("\n\n").unwrap_or((&text, "try `--help`"));
        let error = Error::new(message.trim_start_matches("error: ").trim()).help(help.trim());
        let _ = print_document(Failure::usage(&error));
    }
    // Clap's own code for a usage error is 2, which scripts would take for drift.
    Exit::Failed
}
