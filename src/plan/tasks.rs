//! What the changes to tasks come to on each board, and what they will set running.

use std::collections::BTreeMap;

use super::{Action, Change};
use crate::base::error::Result;
use crate::hermes::kanban::{Board, Forecast, Op};
use crate::resource::{Kind, Resource};

pub struct BoardPlan {
    /// One transaction.
    pub ops: Vec<Op>,
    pub forecast: Forecast,
}

pub fn plan_boards<'a>(
    changes: &[Change],
    boards: &'a BTreeMap<String, Board>,
) -> Result<BTreeMap<&'a str, BoardPlan>> {
    let plan = |(slug, board): (&'a String, &Board)| {
        let tasks = changes.iter().filter(|change| {
            change.address.kind == Kind::Task
                && change.address.container() == slug
                && change.is_applied()
        });
        let writes = tasks.clone().filter_map(|change| write(change, board));
        let retired = tasks.filter_map(|change| change.retires(board));
        let ops: Vec<_> = writes.chain(retired.map(|key| Op::Retire { key: key.into() })).collect();
        let forecast =
            board.forecast(&ops).map_err(|error| error.about(format!("board.{slug}")))?;
        Ok((slug.as_str(), BoardPlan { ops, forecast }))
    };
    boards.iter().map(plan).collect()
}

fn write(change: &Change, board: &Board) -> Option<Op> {
    let (key, task) = change.desired.filter(|_| change.replaces())?.as_task()?;
    let previous = change.last.and_then(Resource::as_task).filter(|(last_key, _)| *last_key == key);
    let (previous, task) = (previous.map(|(_, last)| last.clone()), task.clone());
    Some(match board.row(key) {
        Some(row) => Op::Update { key: key.to_owned(), previous, seen: row.task.clone(), task },
        None => Op::Create { key: key.to_owned(), task },
    })
}

impl<'a> Change<'a> {
    /// The key of the waiting task that goes, as it left the manifest or a new run takes its place.
    pub fn retires(&self, board: &Board) -> Option<&'a str> {
        let (key, _) = self.last?.as_task()?;
        let stays =
            self.desired.and_then(Resource::as_task).is_some_and(|(desired, _)| desired == key);
        let is_waiting = board.row(key).is_some_and(|row| !row.is_settled());
        (is_waiting && !stays && self.action != Action::Forget).then_some(key)
    }
}
