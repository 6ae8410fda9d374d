//! A plan for a terminal.

use std::fmt::Write;
use std::path::Path;

use anstyle::Style;

use super::view::{BoardView, ChangeView, PlanView, TaskView};
use super::wording;
use crate::base::text::printable;
use crate::cli::terminal::{BOLD, CYAN, DIM, GREEN, RED, YELLOW, short_path, styled};
use crate::plan::Action;
use crate::tree::diff::FileChange;

/// A longer address pushes its own reason aside, and not everyone's.
const WIDEST_COLUMN: usize = 40;

pub fn render(plan: &PlanView) -> String {
    let mut sections = vec![format!("Home {}\n", styled(BOLD, short_path(Path::new(&plan.home))))];
    if !plan.lock.is_empty() {
        let lines = plan.lock.iter().map(|line| format!("  {}\n", styled(Style::new(), line)));
        sections.push(format!("The lock is out of date\n{}", lines.collect::<String>()));
    }
    let width = column(plan.changes.iter().map(|change| &change.address));
    sections.push(plan.changes.iter().map(|it| change(it, width)).collect());
    sections.extend(plan.boards.iter().map(board));
    let tokens = wording::index_tokens(plan.index_tokens).map(|line| styled(DIM, line) + "\n");
    let summary = styled(BOLD, wording::summary(plan));
    sections.push(format!("{summary}\n{}", tokens.unwrap_or_default()));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

pub fn column<'a>(cells: impl Iterator<Item = &'a String>) -> usize {
    cells
        .map(|cell| cell.chars().count())
        .filter(|width| *width <= WIDEST_COLUMN)
        .max()
        .unwrap_or(0)
}

fn color(action: Action) -> Style {
    match action {
        Action::Create => GREEN,
        Action::Update => YELLOW,
        Action::Delete => RED,
        Action::Conflict => RED.bold(),
        Action::Unmanaged | Action::Keep => CYAN,
        Action::Claim | Action::Forget | Action::None => DIM,
    }
}

fn change(change: &ChangeView, width: usize) -> String {
    let style = if change.held_by.is_some() { DIM } else { color(change.action) };
    let head = format!("{} {:width$}", wording::symbol(change.action), change.address);
    let mut text = format!("  {}  {}", styled(style, head), styled(Style::new(), &change.reason));
    if change.runs_code {
        text += &format!("  {}", styled(YELLOW.bold(), "[runs code]"));
    }
    text += "\n";
    let waits = change.held_by.iter().map(|conflict| format!("held back by {conflict}"));
    for line in waits.chain(change.hints.iter().cloned()) {
        let _ = writeln!(text, "    {:width$}  {}", "", styled(DIM, line));
    }
    text + &diffs(&change.files)
}

/// The files that have hunks, or nothing if none was asked for.
pub fn diffs(files: &[FileChange]) -> String {
    let mut text = String::new();
    if files.iter().all(|file| file.diff.is_none()) {
        return text;
    }
    for file in files {
        let _ = writeln!(text, "      {}  {}", styled(BOLD, &file.path), wording::file_note(file));
        for line in file.diff.iter().flat_map(|diff| diff.split_terminator('\n')) {
            let style = match line.as_bytes().first() {
                Some(b'+') => GREEN,
                Some(b'-') => RED,
                Some(b'@') => CYAN,
                _ => Style::new(),
            };
            let _ = writeln!(text, "      {style}{}{style:#}", printable(line));
        }
    }
    text
}

fn board(board: &BoardView) -> String {
    let width = column(board.tasks.iter().map(|task| &task.key));
    let lines = board.tasks.iter().map(|task| {
        format!("  {}  {}\n", styled(Style::new(), format!("{:width$}", task.key)), status(task))
    });
    format!("Board {}\n{}", styled(BOLD, &board.slug), lines.collect::<String>())
}

fn status(task: &TaskView) -> String {
    let status = match task.status.as_deref() {
        Some(now) if now == task.status_after => now.to_owned(),
        now => format!("{} → {}", now.unwrap_or("new"), task.status_after),
    };
    let remark = match &task.assignee {
        Some(assignee) if task.starts_now => {
            styled(YELLOW.bold(), format!(", starts at once as {assignee}"))
        }
        None if task.status_after == "ready" => styled(DIM, ", starts once it has an assignee"),
        _ => String::new(),
    };
    styled(Style::new(), status) + &remark
}
