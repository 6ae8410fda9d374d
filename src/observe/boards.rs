//! Observes boards and their tasks.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::{Found, Layout, Standing, Subject};
use crate::base::error::Result;
use crate::hermes::json;
use crate::hermes::kanban::{self, Board, BoardPaths, Row, Task};
use crate::resource::{Address, Kind, Resource, State};
use crate::state::{Ledger, task_id};

pub fn read(layout: &Layout, subjects: &[Subject]) -> Result<BTreeMap<String, Board>> {
    let tasks = subjects.iter().filter(|subject| subject.address.kind == Kind::Task);
    let slugs: BTreeSet<_> = tasks.map(|subject| subject.address.container()).collect();
    let read = |slug: &str| Board::read(&BoardPaths::new(&layout.root, slug).database);
    slugs.into_iter().map(|slug| Ok((slug.to_owned(), read(slug)?))).collect()
}

pub fn board(layout: &Layout, address: &Address, declared: &Map<String, Value>) -> Result<Found> {
    let paths = BoardPaths::new(&layout.root, &address.name);
    if !paths.metadata.exists() && !paths.database.exists() {
        return Ok(Found::default());
    }
    let mut metadata = kanban::new_metadata(&address.name, 0);
    metadata.extend(json::read_object(&paths.metadata)?);
    metadata.retain(|field, _| declared.contains_key(field));
    Ok(Found::replaceable(Some(State::of(metadata))))
}

pub fn task(subject: Subject, boards: &BTreeMap<String, Board>, ledger: &Ledger) -> Found {
    let board = boards.get(subject.address.container());
    let (Some(board), Some((key, task))) = (board, subject.either().and_then(Resource::as_task))
    else {
        return Found::default();
    };
    let (this_run, other_run) = match subject.last.and_then(Resource::as_task) {
        Some((last_key, last)) if last_key == key => (Some(last), None),
        last => (None, last.and_then(|(last_key, _)| board.row(last_key))),
    };
    let mut found = Found::default();
    if other_run.is_some_and(|row| !row.is_settled()) {
        found.repair = Some("the last run's waiting task is archived".into());
    }
    match board.row(key) {
        Some(row) => {
            let sides: Vec<_> = [task].into_iter().chain(this_run).collect();
            let present = row.as_declared(&sides);
            let changed = this_run.filter(|last| *last != task || present != *task);
            found.state = Some(State::of(present));
            found.as_last = changed.map(|last| as_last(row, last, task));
            found.note = Some(row.status.clone());
            if row.is_settled() {
                found.standing = Standing::Settled;
            }
        }
        None if ledger.spent_tasks.contains(&task_id(subject.address, key)) => {
            found.note = Some("deleted".into());
            found.standing = Standing::Settled;
        }
        None => {}
    }
    found
}

/// A field holds no edit that an update would lose if it is already as desired, or is empty
/// because Hermes has only since added its column.
fn as_last(row: &Row, last: &Task, desired: &Task) -> State {
    let present = json!(row.as_declared(&[last, desired]));
    let pending = json::differing_keys(&json!(row.as_declared(&[desired, last])), &json!(desired));
    let is_new_column =
        |field: &str| kanban::LATER_FIELDS.contains(&field) && present[field].is_null();
    let differing = json::differing_keys(&present, &json!(last));
    match differing.iter().any(|field| pending.contains(field) && !is_new_column(field)) {
        true => State::Value(present),
        false => State::of(last),
    }
}
