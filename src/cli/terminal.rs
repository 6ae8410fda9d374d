//! The two output streams. Results go to stdout, and everything else to stderr.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use anstream::ColorChoice;
use miette::{GraphicalReportHandler, GraphicalTheme};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::{merge_tool, pager};
use crate::base::error::{Error, ErrorKind, Flag, IoContext, Result};
use crate::base::text::{is_unprintable, one_line, printable};
use crate::base::warning::Warning;
use crate::engine::ui::{Answer, Decision, Ui};
use crate::engine::workspace::Workspace;
use crate::report::review::Item;
use crate::report::style::{BOLD, DIM, YELLOW, styled};
use crate::report::view::PlanView;
use crate::report::{fold, text};
use crate::tree::merge::Conflict;

/// How the engine talks to a person at a command line.
pub struct Terminal {
    pub workspace: Workspace,
    /// Stdout is kept for the one JSON document that ends the run.
    pub stdout_is_json: bool,
}

/// A run may plan several times, and meet the same thing in each.
static WARNED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

impl Terminal {
    /// Shows what a question is about.
    fn show(&self, text: impl AsRef<str>) -> Result<()> {
        if self.stdout_is_json {
            tell(text);
            return Ok(());
        }
        page(text)
    }

    pub fn warn_of_all(&self, warnings: &[Warning], is_unfolded: bool) {
        let shown = if is_unfolded { warnings } else { &fold::warnings(warnings) };
        shown.iter().for_each(|warning| self.warn(warning));
    }

    fn text_of(&self, plan: &PlanView) -> String {
        text::render(plan, &self.workspace.paths())
    }
}

/// Paths in a message lose the repository's directory where that is the working directory, so that
/// they can still be copied into a command.
pub fn shortened(message: &str, workspace: &Workspace) -> String {
    let paths = workspace.paths();
    if paths.repository.as_ref() == Some(&workspace.environment.working_dir) {
        paths.shorten_within(message)
    } else {
        message.to_owned()
    }
}

fn check_has_person() -> Result<()> {
    if has_person() {
        return Ok(());
    }
    Err(Error::new("there are changes to make, and no terminal to ask on")
        .of_kind(ErrorKind::NotConfirmed)
        .help("pass `--yes` to make them"))
}

fn has_person() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// The answer in lower case, or `None` once the input has ended.
fn ask(prompt: &str) -> Result<Option<String>> {
    tell(prompt);
    let mut answer = String::new();
    let length = io::stdin().read_line(&mut answer).cannot("read", Path::new("stdin"))?;
    Ok(if length == 0 { None } else { Some(answer.trim().to_lowercase()) })
}

impl Ui for Terminal {
    fn show_plan(&self, plan: &PlanView) -> Result<()> {
        // In JSON, the result has the plan in it.
        if !self.stdout_is_json {
            print(self.text_of(plan))?;
            self.warn_of_all(&plan.warning_details, plan.is_unfolded);
        }
        Ok(())
    }

    fn confirm(&self, plan: &PlanView, with_diffs: &dyn Fn() -> Result<PlanView>) -> Result<bool> {
        self.show(self.text_of(plan))?;
        self.warn_of_all(&plan.warning_details, plan.is_unfolded);
        check_has_person()?;
        let question = styled(BOLD, "Make these changes?");
        loop {
            match ask(&format!("\n{question} (d shows the diff) [y/N] "))?.as_deref() {
                Some("d" | "diff") => self.show(self.text_of(&with_diffs()?))?,
                answer => return Ok(matches!(answer, Some("y" | "yes"))),
            }
        }
    }

    fn agree(&self, text: &str, question: &str) -> Result<bool> {
        self.show(text)?;
        check_has_person()?;
        let answer = ask(&format!("\n{} [y/N] ", styled(BOLD, question)))?;
        Ok(matches!(answer.as_deref(), Some("y" | "yes")))
    }

    fn ask_about(&self, item: &Item) -> Result<Answer> {
        if !has_person() {
            return Err(Error::new("there is no terminal to ask on")
                .of_kind(ErrorKind::NotConfirmed)
                .help("use `hermesctl adopt` and `hermesctl discard` in a script"));
        }
        self.show(format!("\n{}", item.text(true)))?;
        let choices = "[k]eep, keep for this [h]ost, [d]iscard, [i]gnore, [s]kip or [q]uit?";
        loop {
            return Ok(match ask(&format!("{} ", styled(BOLD, choices)))?.as_deref() {
                Some("k" | "keep") => Answer::Keep,
                Some("h" | "host") => Answer::KeepForHost,
                Some("d" | "discard") => Answer::Discard,
                Some("i" | "ignore") => Answer::Ignore,
                Some("s" | "skip" | "") => Answer::Skip,
                Some("q" | "quit") | None => Answer::Quit,
                Some(_) => continue,
            });
        }
    }

    fn ask_about_flag(&self, error: &Error, flag: &Flag) -> Result<Option<Decision>> {
        if !has_person() {
            return Ok(None);
        }
        note(format!("\n{error}"));
        let choices = match (&flag.digest, flag.is_dangerous) {
            (None, _) => "[l]eave it out or [q]uit?",
            (_, false) => "[a]ccept it, [l]eave it out or [q]uit?",
            (_, true) => {
                "type `accept`, which sets policy.waive_dangerous, [l]eave it out or [q]uit?"
            }
        };
        let prompt = styled(BOLD, format!("{}: {choices}", flag.skill));
        loop {
            return Ok(match ask(&format!("{prompt} "))?.as_deref() {
                Some("accept") if flag.digest.is_some() => Some(Decision::Accept),
                Some("a") if flag.digest.is_some() && !flag.is_dangerous => Some(Decision::Accept),
                Some("l" | "leave") => Some(Decision::LeaveOut),
                Some("q" | "quit") | None => None,
                Some(_) => continue,
            });
        }
    }

    fn settle(&self, conflict: &Conflict) -> Option<Vec<u8>> {
        let marked = conflict.marked.as_deref().filter(|_| has_person())?;
        note(format!("Settle the marked lines of {}, and save it.", conflict.path));
        merge_tool::settle(conflict, marked)
            .inspect_err(|error| warn(&error.with_remedy(), "not-done"))
            .ok()?
    }

    fn note(&self, text: &str) {
        note(text);
    }

    fn warn(&self, warning: &Warning) {
        let is_new = WARNED.lock().is_ok_and(|mut warned| warned.insert(format!("{warning:?}")));
        if is_new && !self.workspace.presentation.silences(warning.code) {
            warn(&shortened(&warning.message, &self.workspace), warning.code);
        }
    }

    /// A first signal stops the apply if it has changed nothing yet, and otherwise lets it finish,
    /// which is quick. A second one ends it at once, as a crash would.
    fn catch_interrupts(&self) -> Result<Arc<AtomicBool>> {
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&interrupted))
                .and_then(|_| signal_hook::flag::register(signal, Arc::clone(&interrupted)))
                .map_err(Error::new)?;
        }
        Ok(interrupted)
    }
}

/// Prints a result. A reader that has left is no error, and does not stop an apply half way.
pub fn print(text: impl AsRef<str>) -> Result<()> {
    let mut stdout = anstream::stdout();
    match stdout.write_all(text.as_ref().as_bytes()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.cannot("write to", Path::new("stdout")),
    }
}

/// Prints a result that is there to be read, through the pager if it is long.
pub fn page(text: impl AsRef<str>) -> Result<()> {
    if pager::show(text.as_ref()) { Ok(()) } else { print(text) }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(json_text(value)?)
}

pub fn json_text(value: &impl serde::Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(value).map_err(Error::new)?;
    // JSON lets through some characters that drive a terminal.
    let mut escaped = String::with_capacity(text.len() + 1);
    for character in text.chars() {
        if is_unprintable(character) {
            escaped += &format!("\\u{:04x}", character as u32);
        } else {
            escaped.push(character);
        }
    }
    Ok(escaped + "\n")
}

/// Writes to stderr as it is. If that fails, there is nowhere to say so.
pub fn tell(text: impl AsRef<str>) {
    let _ = anstream::stderr().write_all(text.as_ref().as_bytes());
}

pub fn note(text: impl Display) {
    tell(format!("{}\n", printable(&text.to_string())));
}

fn warn(message: &str, code: &str) {
    let (label, code) = (styled(YELLOW.bold(), "warning:"), styled(DIM, format!("[{code}]")));
    tell(format!("{label} {} {code}\n", one_line(message)));
}

pub fn report(errors: &Error) {
    let is_colored = anstream::stderr().current_choice() != ColorChoice::Never;
    let theme =
        if is_colored { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    // Wrapping would break the paths and digests that people copy from a message.
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
    let rendered = errors.each().map(|error| {
        let mut text = String::new();
        handler.render_report(&mut text, error).map_or_else(|_| format!("{error}\n"), |()| text)
    });
    tell(rendered.collect::<Vec<_>>().join("\n"));
}
