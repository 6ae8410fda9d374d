//! The symbols and sentences that all views of a plan share.

use super::view::{PlanView, Progress, StopView, Summary};
use crate::base::text::count;
use crate::model::Action;
use crate::tree::diff::{FileChange, FileStatus};

pub fn symbol(action: Action) -> char {
    match action {
        Action::Create => '+',
        Action::Update => '~',
        Action::Delete => '-',
        Action::Conflict => '!',
        Action::Unmanaged => '?',
        Action::Claim => '=',
        Action::Forget => '.',
        Action::Keep => '*',
        Action::None => ' ',
    }
}

/// Each count that is not zero: the name of its field, the number, and the two in words.
pub fn tallies(summary: &Summary) -> Vec<(&'static str, usize, String)> {
    let to = |verb, number| (verb, number, format!("{number} to {verb}"));
    [
        to("create", summary.create),
        to("update", summary.update),
        to("delete", summary.delete),
        ("conflict", summary.conflict, count(summary.conflict, "conflict")),
        ("held", summary.held, format!("{} held back", summary.held)),
        ("unmanaged", summary.unmanaged, format!("{} unmanaged", summary.unmanaged)),
        to("claim", summary.claim),
        to("forget", summary.forget),
        ("keep", summary.keep, format!("{} kept", count(summary.keep, "edit"))),
    ]
    .into_iter()
    .filter(|(_, number, _)| *number > 0)
    .collect()
}

/// `1 to create, 1 conflict. 41 unchanged.`
pub fn summary(PlanView { summary, lock, .. }: &PlanView) -> String {
    let nothing = if lock.is_empty() { "No changes" } else { "No other changes" };
    let phrases: Vec<String> = tallies(summary).into_iter().map(|(.., phrase)| phrase).collect();
    let changes = if phrases.is_empty() { nothing.to_owned() } else { phrases.join(", ") };
    match summary.unchanged {
        0 => format!("{changes}."),
        unchanged => format!("{changes}. {unchanged} unchanged."),
    }
}

/// What happens to one file: `+3 −1`, or `new, binary, executable`.
pub fn file_note(file: &FileChange) -> String {
    let lines = match (file.added, file.removed) {
        (0, 0) => String::new(),
        (added, 0) => format!("+{added}"),
        (0, removed) => format!("−{removed}"),
        (added, removed) => format!("+{added} −{removed}"),
    };
    let status = match file.status {
        FileStatus::Added => "new",
        FileStatus::Modified => "",
        FileStatus::Deleted => "deleted",
    };
    let mode = match file.executable {
        Some(true) => "executable",
        Some(false) => "no longer executable",
        None => "",
    };
    let notes = [status, if file.binary { "binary" } else { &lines }, mode];
    notes.into_iter().filter(|note| !note.is_empty()).collect::<Vec<_>>().join(", ")
}

/// What the plan does to the size of every prompt, if anything.
pub fn index_tokens(change: i64) -> Option<String> {
    let verb = if change > 0 { "grows" } else { "shrinks" };
    let tokens = count(change.unsigned_abs() as usize, "token");
    (change != 0).then(|| format!("The skill index in each prompt {verb} by about {tokens}."))
}

/// Such as `host web-1, with labels.work, hosts.web-*`.
pub fn machine(plan: &PlanView) -> Option<String> {
    let with = if plan.overlays.is_empty() {
        String::new()
    } else {
        format!(", with {}", plan.overlays.join(", "))
    };
    Some(format!("host {}{with}", plan.host.as_ref()?))
}

/// `3 of 7 done, 1 running, 2 waiting, 1 failed`
pub fn progress(progress: &Progress) -> String {
    let Progress { total, done, running, waiting, failed, held } = *progress;
    let mut text = format!("{done} of {total} done");
    for (number, word) in
        [(running, "running"), (waiting, "waiting"), (failed, "failed"), (held, "held")]
    {
        if number > 0 {
            text += &format!(", {number} {word}");
        }
    }
    text
}

/// `failed: the worker crashed`
pub fn stop(StopView { kind, reason }: &StopView) -> String {
    if reason.is_empty() { kind.to_string() } else { format!("{kind}: {reason}") }
}

/// A commit's first digits, or any other revision whole.
pub fn short_revision(revision: &str) -> &str {
    if revision.len() >= 40 && revision.is_ascii() { &revision[..7] } else { revision }
}
