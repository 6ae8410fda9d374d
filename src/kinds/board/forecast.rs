//! Each board's tasks, as they are and as a plan leaves them.

use std::collections::{BTreeMap, HashMap};

use super::kind::{DeclaredTask, TASK};
use super::live;
use super::tasks::{DELETED, operations};
use crate::base::error::Result;
use crate::hermes::kanban::{self, Board, Dispatcher, Forecast, Row, Stop};
use crate::kinds::setting::Setting;
use crate::model::{Action, Address, PROFILE};
use crate::resource::{Change, Context, Ownership};

const READY: &str = "ready";

pub struct BoardForecast {
    pub slug: String,
    /// The declared tasks and those being retired, parents first.
    pub tasks: Vec<TaskForecast>,
}

pub struct TaskForecast {
    pub address: Address,
    pub action: Action,
    pub id: Option<String>,
    pub title: String,
    /// Who works on it afterwards.
    pub assignee: Option<String>,
    /// Keys of tasks on the same board.
    pub parents: Vec<String>,
    /// `None` if it is not made yet.
    pub status: Option<String>,
    pub status_after: Option<String>,
    /// What it waits for a person about, afterwards.
    pub stop: Option<Stop>,
    /// The apply makes it ready for a worker.
    pub starts_now: bool,
    /// Keys of the other waiting tasks that its change lets go.
    pub releases: Vec<String>,
}

/// `changes` is a whole plan. This fails if a board could not take its changes.
pub fn forecasts(changes: &[Change], context: Context) -> Result<Vec<BoardForecast>> {
    let mut by_board: BTreeMap<&str, Vec<&Change>> = BTreeMap::new();
    for change in changes.iter().filter(|change| change.address.kind == TASK) {
        by_board.entry(change.address.container()).or_default().push(change);
    }
    if by_board.is_empty() {
        return Ok(Vec::new());
    }
    let Context { layout, files, .. } = context;
    let slugs: Vec<String> = by_board.keys().map(|slug| (*slug).to_owned()).collect();
    let before = live::dispatcher(&slugs, layout, files)?;
    let after = dispatcher_after(&before, changes, context);

    let mut boards = Vec::new();
    for (slug, tasks) in by_board {
        let applied = tasks.iter().copied().filter(|change| change.is_applied());
        let operations = operations(applied, context)?.remove(slug).unwrap_or_default();
        let board = live::board(slug, layout, files)?;
        let forecast =
            board.forecast(&operations).map_err(|error| error.about(format!("board.{slug}")))?;
        let is_written = !operations.is_empty();
        let outlook =
            Outlook { board: &board, forecast, is_written, before: &before, after: &after };
        let tasks = tasks.iter().filter_map(|change| outlook.task(change)).collect();
        boards.push(BoardForecast { slug: slug.to_owned(), tasks });
    }
    Ok(boards)
}

/// A new profile, or a setting of the dispatcher, starts tasks that were ready all along.
fn dispatcher_after(before: &Dispatcher, changes: &[Change], context: Context) -> Dispatcher {
    let mut dispatcher = before.clone();
    for change in changes {
        if !change.is_applied() || !change.action.writes() || !change.address.profile.is_default() {
            continue;
        }
        if change.address.kind == PROFILE {
            dispatcher.profiles.insert(change.address.name.clone());
        } else if let Some(setting) = change.subject().get::<Setting>() {
            let value = match change.desired {
                Some(_) => Some(&setting.value),
                None => context.last.priors.get(change.address),
            };
            dispatcher.take_setting(&setting.path, value);
        }
    }
    dispatcher
}

/// One board before and after its transaction.
struct Outlook<'a> {
    board: &'a Board,
    forecast: Forecast,
    is_written: bool,
    before: &'a Dispatcher,
    after: &'a Dispatcher,
}

impl Outlook<'_> {
    fn task(&self, change: &Change) -> Option<TaskForecast> {
        let DeclaredTask { key, task } = change.subject().get()?;
        let row = self.board.row(key);
        let status = match row {
            Some(row) => Some(row.status.clone()),
            None if change.observed.ownership == Ownership::Settled => Some(DELETED.to_owned()),
            None => None,
        };
        let status_after = self.forecast.status.get(key).or(status.as_ref()).cloned();
        let is_ready = status_after.as_deref() == Some(READY);
        // With nothing to write, whatever becomes ready is promoted by Hermes alone.
        let was_ready = status.as_deref() == Some(READY) || (is_ready && !self.is_written);

        let declared = task.assignee.as_deref();
        let assignee_now = row.and_then(|row| row.task.assignee.as_deref());
        // An assignee that Hermes chose is not in the observed state, and stays.
        let gets_declared_assignee = change.observed.value().is_none_or(|state| {
            change.is_applied() && change.replaces() && state["assignee"].as_str() != declared
        });
        let assignee = if gets_declared_assignee { declared } else { assignee_now };
        let slug = change.address.container();
        let worker = if is_ready { self.after.worker(slug, assignee).ok() } else { None };
        let could_start = was_ready && self.before.worker(slug, assignee_now).is_ok();

        let stop = match self.forecast.blocked.get(key) {
            Some(reason) => Some(Stop::Held(reason.to_string())),
            None => row.filter(|_| status == status_after).and_then(Row::stop),
        };
        let title = match row.filter(|row| row.is_settled()) {
            Some(row) => row.task.title.clone(),
            None => change.resource()?.masked().get::<DeclaredTask>()?.task.title.clone(),
        };

        let parents = task.parents.iter().filter_map(|key| kanban::task_key(key));
        Some(TaskForecast {
            address: change.address.clone(),
            action: change.action,
            id: row.map(|row| row.id.clone()),
            title,
            stop,
            assignee: worker.or(assignee).map(str::to_owned),
            parents: parents.map(str::to_owned).collect(),
            status,
            status_after,
            starts_now: worker.is_some() && !could_start,
            releases: releases(change, &self.forecast.released),
        })
    }
}

fn releases(change: &Change, released: &HashMap<String, Vec<String>>) -> Vec<String> {
    match change.last.and_then(|last| released.get(last.run_key()?)) {
        Some(keys) if change.is_applied() => {
            keys.iter().filter(|key| *key != change.address.member()).cloned().collect()
        }
        _ => Vec::new(),
    }
}
