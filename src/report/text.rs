//! A plan for a terminal.

use std::fmt::Write;

use anstyle::Style;

use super::fold::{self, Row};
use super::style::{BOLD, CYAN, DIM, GREEN, PLAIN, Paths, RED, YELLOW, column, padded, styled};
use super::view::{BoardView, ChangeView, PlanView, TaskView};
use super::wording;
use crate::base::text::printable;
use crate::model::Action;
use crate::tree::diff::{FileChange, Hunk, LineKind, NO_NEWLINE};

pub fn render(plan: &PlanView, paths: &Paths) -> String {
    let machine = wording::machine(plan)
        .map_or(String::new(), |machine| styled(PLAIN, format!(" on {machine}")));
    let mut sections = vec![format!("Home {}{machine}\n", styled(BOLD, paths.short(&plan.home)))];
    if !plan.lock.is_empty() {
        let lines = plan.lock.iter().map(|line| format!("  {}\n", styled(PLAIN, line)));
        sections.push(format!("The lock is out of date\n{}", lines.collect::<String>()));
    }
    sections.push(changes(plan));
    sections.extend(plan.boards.iter().map(board));
    let tokens = wording::index_tokens(plan.index_tokens).map(|line| styled(DIM, line) + "\n");
    let summary = styled(BOLD, wording::summary(plan));
    sections.push(format!("{summary}\n{}", tokens.unwrap_or_default()));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

pub fn color(action: Action) -> Style {
    match action {
        Action::Create => GREEN,
        Action::Update => YELLOW,
        Action::Delete => RED,
        Action::Conflict => RED.bold(),
        Action::Unmanaged | Action::Keep => CYAN,
        Action::Claim | Action::Forget | Action::None => DIM,
    }
}

fn changes(plan: &PlanView) -> String {
    let rows = if plan.is_unfolded {
        plan.changes.iter().map(Row::One).collect()
    } else {
        fold::changes(&plan.changes)
    };
    let width = column(rows.iter().map(|row| match row {
        Row::One(change) => &change.address,
        Row::Folded { subject, .. } => subject,
    }));
    let mut text = String::new();
    for row in &rows {
        match row {
            Row::One(view) => text += &change(view, width),
            Row::Folded { action, subject, reason } => {
                let head = format!("{} {}", wording::symbol(*action), padded(subject, width));
                let _ =
                    writeln!(text, "  {}  {}", styled(color(*action), head), styled(PLAIN, reason));
            }
        }
    }
    if rows.len() < plan.changes.len() {
        let _ = writeln!(text, "    {}", styled(DIM, "`--list` shows each of them."));
    }
    text
}

fn change(change: &ChangeView, width: usize) -> String {
    let style = if change.held_by.is_some() { DIM } else { color(change.action) };
    let head = format!("{} {}", wording::symbol(change.action), padded(&change.address, width));
    let mut text = format!("  {}  {}", styled(style, head), styled(PLAIN, &change.reason));
    if change.runs_code {
        text += &format!("  {}", styled(YELLOW.bold(), "[runs code]"));
    }
    text += "\n";
    let waits = change.held_by.iter().map(|conflict| format!("held back by {conflict}"));
    for line in waits.chain(change.hints.iter().cloned()) {
        let _ = writeln!(text, "    {}  {}", padded("", width), styled(DIM, line));
    }
    if change.source_files.is_empty() {
        return text + &diffs(&change.files);
    }
    for (side, files) in [("Here:", &change.files), ("In its source:", &change.source_files)] {
        text += &format!("    {}\n{}", styled(BOLD, side), diffs(files));
    }
    text
}

/// The files that have hunks, or nothing if none was asked for.
pub fn diffs(files: &[FileChange]) -> String {
    let mut text = String::new();
    if files.iter().all(|file| file.hunks.is_none()) {
        return text;
    }
    for file in files {
        let _ = writeln!(text, "      {}  {}", styled(BOLD, &file.path), wording::file_note(file));
        text.extend(file.hunks.iter().flatten().map(hunk));
    }
    text
}

fn hunk(hunk: &Hunk) -> String {
    let mut text = format!("      {}\n", styled(CYAN, &hunk.header));
    for line in &hunk.lines {
        let style = match line.kind {
            LineKind::Added => GREEN,
            LineKind::Removed => RED,
            LineKind::Unchanged => PLAIN,
        };
        // Not `styled`, which would turn the line's tabs into spaces.
        let _ =
            writeln!(text, "      {style}{}{}{style:#}", line.kind.sign(), printable(line.text()));
        if line.lacks_newline() {
            let _ = writeln!(text, "      {NO_NEWLINE}");
        }
    }
    text
}

/// Its progress, and the tasks that change or that something keeps from going on.
fn board(board: &BoardView) -> String {
    let is_news = |task: &&TaskView| {
        let lacks_assignee = task.status_after == "ready" && task.assignee.is_none();
        task.action != Action::None
            || task.status.as_ref() != Some(&task.status_after)
            || task.starts_now
            || task.stop.is_some()
            || lacks_assignee
    };
    board_with(board, &Vec::from_iter(board.tasks.iter().filter(is_news)))
}

pub fn board_with(board: &BoardView, tasks: &[&TaskView]) -> String {
    let width = column(tasks.iter().map(|task| &task.key));
    let lines =
        tasks.iter().map(|task| format!("  {}  {}\n", padded(&task.key, width), status(task)));
    format!(
        "Board {}: {}\n{}",
        styled(BOLD, &board.slug),
        wording::progress(&board.progress),
        lines.collect::<String>()
    )
}

fn status(task: &TaskView) -> String {
    let after = match &task.stop {
        Some(stop) => styled(if stop.kind == "failed" { RED } else { YELLOW }, wording::stop(stop)),
        None => styled(PLAIN, &task.status_after),
    };
    let status = match task.status.as_deref() {
        Some(now) if now == task.status_after => after,
        now => format!("{} → {after}", styled(PLAIN, now.unwrap_or("new"))),
    };
    let remark = match &task.assignee {
        Some(assignee) if task.starts_now => {
            styled(YELLOW.bold(), format!(", starts at once as {assignee}"))
        }
        None if task.state() == "ready" => styled(DIM, ", starts once it has an assignee"),
        _ => String::new(),
    };
    status + &remark
}
