//! Which of a plan's changes and warnings a terminal shows one by one, and which as a count.

use indexmap::IndexMap;

use super::view::ChangeView;
use crate::base::text::{count, some_of};
use crate::base::warning::Warning;
use crate::model::Action;

/// More of one action on one kind than this is a long run.
const LONGEST_RUN: usize = 10;
/// Claims and forgets write nothing, so few of them are worth a line each.
const MOST_RECORDS: usize = 3;
const MOST_WARNINGS_OF_ONE_CODE: usize = 3;

pub enum Row<'a> {
    One(&'a ChangeView),
    Folded { action: Action, subject: String, reason: String },
}

/// A folded row stands where the first of its changes would.
pub fn changes(changes: &[ChangeView]) -> Vec<Row<'_>> {
    let mut groups: IndexMap<_, Vec<&ChangeView>> = IndexMap::new();
    for change in changes {
        groups.entry(group_of(change)).or_default().push(change);
    }
    let mut rows = Vec::new();
    for change in changes {
        let key = group_of(change);
        let group = &groups[&key];
        let limit = if is_record(change.action) { MOST_RECORDS } else { LONGEST_RUN };
        if key.is_none() || group.len() <= limit {
            rows.push(Row::One(change));
        } else if std::ptr::eq(group[0], change) {
            rows.push(folded(group));
        }
    }
    rows
}

fn is_record(action: Action) -> bool {
    matches!(action, Action::Claim | Action::Forget)
}

/// `None` for what somebody must read: a conflict, what waits for one, code that will run, and the
/// loss of an edit.
fn group_of(change: &ChangeView) -> Option<(char, &str)> {
    let takes_work = change.action.writes() && matches!(change.reason_code, "edited" | "not-ours");
    if change.action == Action::Conflict
        || change.held_by.is_some()
        || change.runs_code
        || takes_work
    {
        return None;
    }
    let kind = if is_record(change.action) { "" } else { change.kind };
    Some((super::wording::symbol(change.action), kind))
}

fn folded<'a>(group: &[&ChangeView]) -> Row<'a> {
    let (first, number) = (group[0], group.len());
    let mut kinds: IndexMap<_, usize> = IndexMap::new();
    for change in group {
        *kinds.entry(change.kind).or_default() += 1;
    }
    kinds.sort_by(|_, one, _, other| other.cmp(one));
    let tally =
        || Vec::from_iter(kinds.iter().map(|(kind, number)| format!("{number} {kind}"))).join(", ");
    let (subject, reason) = match first.action {
        Action::Claim => (
            count(number, "resource"),
            format!("there already, and managed from now on: {}", tally()),
        ),
        Action::Forget => (
            count(number, "resource"),
            format!("no longer managed, and left as they are: {}", tally()),
        ),
        _ => {
            let names = group.iter().map(|change| change.address.clone()).collect();
            (format!("{number} × {}", first.kind), some_of(names))
        }
    };
    Row::Folded { action: first.action, subject, reason }
}

/// The first few warnings of each code, and then one that counts the rest.
pub fn warnings(warnings: &[Warning]) -> Vec<Warning> {
    let mut by_code: IndexMap<_, Vec<_>> = IndexMap::new();
    for warning in warnings {
        by_code.entry(warning.code).or_default().push(warning.clone());
    }
    let mut shown = Vec::new();
    for (code, mut alike) in by_code {
        if alike.len() > MOST_WARNINGS_OF_ONE_CODE + 1 {
            let more = alike.split_off(MOST_WARNINGS_OF_ONE_CODE).len();
            alike.push(Warning::new(
                code,
                format!("and {more} more like these; `--list` shows them"),
            ));
        }
        shown.extend(alike);
    }
    shown
}
