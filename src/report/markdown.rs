//! A plan for a pull request or a job summary.
//!
//! Other people's text appears only as code, where it can be neither markup, a link nor a mention.

use minijinja::HtmlEscape;

use super::style::{Paths, column, padded};
use super::view::{ChangeView, PlanView};
use super::wording;
use crate::base::text::{count, one_line, printable};
use crate::model::Action;
use crate::tree::diff::{FileChange, Hunk};

/// GitHub refuses a comment of more than 65,536 characters. The rest is for headings and notes.
const MAX_BYTES: usize = 60_000;
/// Warnings and lock changes each get this much, so that they cannot crowd out the changes.
const MAX_NOTE_BYTES: usize = 6_000;
const MAX_LINE_CHARS: usize = 300;
/// GitHub's parser counts no further, so a longer fence could be closed by a shorter one.
const MAX_FENCE: usize = 255;

pub fn render(plan: &PlanView, paths: &Paths) -> String {
    let verdict = if plan.drift { "differs from" } else { "matches" };
    let machine =
        wording::machine(plan).map_or(String::new(), |machine| format!(" on {}", code(&machine)));
    let mut out = format!(
        "### Hermes plan\n\n<p>{}{machine} {verdict} the manifest.</p>\n\n**{}**\n",
        code(&paths.short(&plan.home)),
        wording::summary(plan)
    );
    if let Some(sentence) = wording::index_tokens(plan.index_tokens) {
        out += &format!("{sentence}\n");
    }
    let starting = plan.boards.iter().flat_map(|board| &board.tasks).filter(|task| task.starts_now);
    if let number @ 1.. = starting.count() {
        out += &format!("Workers can start on {} at once.\n", count(number, "task"));
    }

    let notes = notes("Boards", &board_lines(plan))
        + &notes("The lock is out of date", &plan.lock)
        + &notes("Warnings", &plan.warnings);
    let mut room = Room::beside(out.len() + notes.len());
    let listed = list_changes(&plan.changes, &mut room, &mut out);
    out += &notes;
    let files =
        Vec::from_iter(listed.iter().map(|change| (change.address.as_str(), &change.files[..])));
    show_diffs(&files, "html", &mut room, &mut out);
    out
}

/// Every board's progress, and then the tasks that wait for a person.
fn board_lines(plan: &PlanView) -> Vec<String> {
    let progress = plan
        .boards
        .iter()
        .map(|board| format!("{}: {}", board.slug, wording::progress(&board.progress)));
    let tasks = plan.boards.iter().flat_map(|board| &board.tasks);
    let stopped = tasks.filter_map(|task| {
        Some(format!("{} {}", task.address, wording::stop(task.stop.as_ref()?)))
    });
    progress.chain(stopped).collect()
}

/// The bytes that may still be written.
pub struct Room(usize);

impl Room {
    pub fn beside(written: usize) -> Self {
        Self(MAX_BYTES.saturating_sub(written))
    }

    pub fn take(&mut self, text: &str) -> bool {
        let fits = text.len() <= self.0;
        if fits {
            self.0 -= text.len();
        }
        fits
    }
}

/// Lists what fits in the order of execution, and returns it with the most pressing first.
fn list_changes<'a>(
    changes: &'a [ChangeView],
    room: &mut Room,
    out: &mut String,
) -> Vec<&'a ChangeView> {
    let width = column(changes.iter().map(|change| &change.address));
    let mut entries: Vec<_> = changes.iter().enumerate().collect();
    entries.sort_by_key(|(_, change)| {
        (change.action != Action::Conflict, !change.runs_code, !change.action.is_drift())
    });
    entries.retain(|(_, change)| room.take(&entry(change, width)));
    let listed = entries.iter().map(|(_, change)| *change).collect();

    entries.sort_by_key(|(position, _)| *position);
    let lines: String = entries.iter().map(|(_, change)| entry(change, width)).collect();
    *out += &block("diff", &lines);
    *out += &left_out(changes.len() - entries.len(), "change", "html");
    listed
}

fn entry(change: &ChangeView, width: usize) -> String {
    let symbol = wording::symbol(change.action);
    let code = if change.runs_code { " (runs code)" } else { "" };
    let (address, reason) = (padded(&clipped(&change.address), width), clipped(&change.reason));
    let mut entry = format!("{symbol} {address}  {reason}{code}\n");
    let held = change.held_by.as_ref().map(|conflict| format!("held back by {conflict}"));
    for line in held.iter().chain(&change.hints) {
        entry += &format!("  {}  {}\n", padded("", width), clipped(line));
    }
    entry
}

pub fn notes(heading: &str, lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let mut room = Room(MAX_NOTE_BYTES);
    let shown: Vec<String> =
        lines.iter().map(|line| clipped(line) + "\n").take_while(|line| room.take(line)).collect();
    let rest = left_out(lines.len() - shown.len(), "line", "json");
    format!("\n#### {heading}\n{}{rest}", block("text", &shown.concat()))
}

/// `changes` has each address with its files.
pub fn show_diffs(
    changes: &[(&str, &[FileChange])],
    format: &str,
    room: &mut Room,
    out: &mut String,
) {
    let mut too_long = 0;
    for (address, files) in
        changes.iter().filter(|(_, files)| files.iter().any(|file| file.hunks.is_some()))
    {
        let section = format!(
            "\n<details><summary>{}: {}</summary>\n{}\n</details>\n",
            code(address),
            count(files.len(), "file"),
            block("diff", &files.iter().map(file_diff).collect::<String>())
        );
        if room.take(&section) {
            *out += &section;
        } else {
            too_long += 1;
        }
    }
    *out += &left_out(too_long, "diff", format);
}

fn file_diff(file: &FileChange) -> String {
    let hunks: String = file.hunks.iter().flatten().map(Hunk::to_string).collect();
    let hunks = printable(&hunks);
    format!("# {} ({})\n{hunks}", clipped(&file.path), wording::file_note(file))
}

/// `format` is the one that has room for all.
pub fn left_out(number: usize, noun: &str, format: &str) -> String {
    if number == 0 {
        return String::new();
    }
    format!(
        "\n_{} left out for length. `--format {format}` shows everything._\n",
        count(number, noun)
    )
}

/// A code block that nothing in `lines` can close.
pub fn block(language: &str, lines: &str) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let longest_run = lines.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    if longest_run >= MAX_FENCE {
        return format!("\n<pre>{}</pre>\n", HtmlEscape(lines));
    }
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("\n{fence}{language}\n{}\n{fence}\n", lines.trim_end_matches('\n'))
}

/// Inline code, for use inside an HTML block.
pub fn code(text: &str) -> String {
    let escaped = HtmlEscape(&clipped(text)).to_string();
    format!("<code>{}</code>", escaped.replace("&#x2f;", "/"))
}

pub fn clipped(text: &str) -> String {
    crate::base::text::shortened(&one_line(text), MAX_LINE_CHARS)
}
