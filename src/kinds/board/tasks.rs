//! Tasks on a live board: what is there, and the one transaction that changes it.

use std::collections::BTreeMap;

use serde_json::json;

use super::kind::{DeclaredTask, TASK, TASK_INFO, task_address};
use super::live;
use crate::base::error::Result;
use crate::fs::{self, FileStyle};
use crate::hermes::json::differing_keys;
use crate::hermes::kanban::{self, Board, Op, Row, Task};
use crate::model::{Address, KindId, State};
use crate::resource::{
    Advisor, Candidate, Change, Context, Editing, Handler, Inventory, Kind, KindInfo, Observation,
    Ownership, Raced, Resource, Section, Subject, task_id,
};

/// The status that a plan gives a task which we made, and which somebody has deleted.
pub const DELETED: &str = "deleted";

pub struct Tasks;

impl Handler for Tasks {
    fn info(&self) -> &'static KindInfo {
        TASK_INFO
    }

    fn decode(&self, json: &str) -> serde_json::Result<Resource> {
        serde_json::from_str::<DeclaredTask>(json).map(Resource::from)
    }

    /// Tasks are declared, and listed, with their boards.
    fn sections(&self) -> &'static [Section] {
        &[]
    }

    fn list(&self, _kind: &'static KindId, _inventory: &Inventory) -> Result<Vec<Candidate>> {
        Ok(Vec::new())
    }

    fn observe(&self, subject: Subject, context: Context) -> Result<Observation> {
        let mut observation = Observation::default();
        let Some(DeclaredTask { key, task }) = subject.get() else { return Ok(observation) };
        let board = live::board(subject.address.container(), context.layout, context.files)?;
        let last = subject.last_as::<DeclaredTask>();

        if let Some(last) = last
            && (subject.desired.is_none() || last.key != *key)
            && board.row(&last.key).is_some_and(|row| !row.is_settled())
        {
            observation.retires = Some(last.key.clone());
        }
        let row = board.row(key);
        if observation.retires.is_some() && subject.desired.is_some() {
            let text = Some("the last run's waiting task is archived".to_owned());
            if row.is_some() { observation.repair = text } else { observation.note = text }
        }
        let Some(row) = row else {
            if context.last.spent_tasks.contains(&task_id(subject.address, key)) {
                observation.ownership = Ownership::Settled;
                observation.repair = observation.note.take();
            }
            return Ok(observation);
        };

        let last_of_this_run = last.filter(|last| last.key == *key).map(|last| &last.task);
        let sides: Vec<_> = [task].into_iter().chain(last_of_this_run).collect();
        let present = row.as_declared(&sides);
        if let Some(last) = last_of_this_run
            && (last != task || present != *task)
        {
            observation.as_last = Some(as_last(row, last, task));
        }
        observation.state = Some(State::of(present));
        if row.is_settled() {
            observation.ownership = Ownership::Settled;
        }
        Ok(observation)
    }

    /// A task that has started keeps its text, even if the manifest changes it.
    fn advise(&self, subject: Subject, advisor: &mut Advisor) {
        let Some((desired, last)) =
            subject.desired_as::<DeclaredTask>().zip(subject.last_as::<DeclaredTask>())
        else {
            return;
        };
        let Some(observation) = advisor.observed.get(subject.address) else { return };
        let Context { layout, files, .. } = advisor.context;
        if observation.ownership == Ownership::Settled
            && last.task != desired.task
            && observation.state != Some(desired.state())
            && let Ok(board) = live::board(subject.address.container(), layout, files)
            && let Some(row) = board.row(&desired.key)
        {
            let text = match row.stop() {
                Some(_) => format!(
                    "it has stopped; `hermesctl apply --retry {}` runs it as it is now declared",
                    subject.address
                ),
                None => {
                    format!("it is {}, so it stays as it is; change `run` to run anew", row.status)
                }
            };
            advisor.warn(subject.address, "settled-task", text);
        }
    }

    fn check_commit(&self, editing: Editing) -> Result<()> {
        let Context { layout, files, .. } = editing.context;
        for slug in operations(editing.of_kind(TASK), editing.context)?.keys() {
            fs::check_writable(&live::paths(slug, layout, files).database)?;
        }
        Ok(())
    }

    fn commit(&self, editing: Editing, style: FileStyle) -> Result<Vec<Raced>> {
        let Context { layout, files, .. } = editing.context;
        let mut raced = Vec::new();
        for (slug, operations) in operations(editing.of_kind(TASK), editing.context)? {
            let database = live::paths(slug, layout, files).database;
            let skipped = live::commit(&database, &operations, style)?;
            if skipped.is_empty() {
                continue;
            }
            let board = Board::read(&database)?;
            for key in &skipped {
                let Some(name) = kanban::task_key(key) else { continue };
                let has_started = board.row(key).is_none_or(Row::is_settled);
                raced.push(Raced { address: task_address(slug, name), has_started });
            }
        }
        Ok(raced)
    }
}

/// The task as the last apply would see it. A field holds no edit that an update would lose if it
/// is already as desired, or is empty because Hermes has only since added its column.
fn as_last(row: &Row, last: &Task, desired: &Task) -> State {
    let present = json!(row.as_declared(&[last, desired]));
    let to_write = differing_keys(&json!(row.as_declared(&[desired, last])), &json!(desired));
    let is_new_column =
        |field: &str| kanban::LATER_FIELDS.contains(&field) && present[field].is_null();
    let edited = differing_keys(&present, &json!(last));
    if edited.iter().any(|field| to_write.contains(field) && !is_new_column(field)) {
        State::Value(present)
    } else {
        State::of(last)
    }
}

/// The transaction for each board that the applied `changes` to tasks touch.
pub fn operations<'a>(
    changes: impl Iterator<Item = &'a Change<'a>>,
    context: Context,
) -> Result<BTreeMap<&'a str, Vec<Op>>> {
    let mut boards: BTreeMap<_, Vec<Op>> = BTreeMap::new();
    let mut retirements = Vec::new();
    for change in changes {
        let slug = change.address.container();
        if let Some(operation) = write(change, context)? {
            boards.entry(slug).or_default().push(operation);
        }
        retirements.extend(change.retires().map(|key| (slug, Op::Retire { key: key.into() })));
    }
    for (slug, retirement) in retirements {
        boards.entry(slug).or_default().push(retirement);
    }
    Ok(boards)
}

fn write(change: &Change, context: Context) -> Result<Option<Op>> {
    let desired = match change.desired {
        Some(desired) if change.replaces() => context.desired.revealed(change.address, desired)?,
        _ => return Ok(None),
    };
    let Some(DeclaredTask { key, task }) = desired.get() else { return Ok(None) };
    let (key, task) = (key.clone(), task.clone());
    let board = live::board(change.address.container(), context.layout, context.files)?;
    let Some(row) = board.row(&key) else {
        if board.has_retired(&key) && is_of_another_run(change.address, &key, context) {
            return Ok(Some(Op::Revive { key, task }));
        }
        return Ok(Some(Op::Create { key, task }));
    };
    let last = change.subject().last_as::<DeclaredTask>().filter(|last| last.key == key);
    let previous = last.map(|last| last.task.clone());
    Ok(Some(Op::Update { key, previous, seen: row.task.clone(), task }))
}

/// Whether the board's tasks were last applied under another `run` than that of `key`.
fn is_of_another_run(address: &Address, key: &str, context: Context) -> bool {
    let first = context.last.resources.range(task_address(address.container(), "")..).next();
    let on_board =
        first.filter(|(other, _)| other.kind == TASK && other.container() == address.container());
    on_board
        .and_then(|(_, task)| task.run_key())
        .is_some_and(|last| kanban::run_label(last) != kanban::run_label(key))
}
