//! Boards and their tasks as reports show them. What Hermes's workers wrote may hold a secret.

use crate::base::text::{one_line, shortened};
use crate::hermes::kanban::{self, Row, Stop};
use crate::kinds::board::{BoardForecast, task_address};
use crate::model::Action;
use crate::report::view::{BoardView, NOT_MADE, StopView, TaskView};
use crate::secret::Known;

const LONGEST_REASON: usize = 300;
/// Hermes keeps this many characters of an error.
const KEPT_OF_ERROR: usize = 500;

pub fn planned(board: BoardForecast, secrets: &Known) -> BoardView {
    let tasks = board.tasks.into_iter().map(|task| TaskView {
        address: task.address.to_string(),
        key: task.address.member().to_owned(),
        id: task.id,
        title: masked_title(&task.title, secrets),
        assignee: task.assignee,
        parents: task.parents,
        status: task.status,
        status_after: task.status_after.unwrap_or_else(|| NOT_MADE.to_owned()),
        starts_now: task.starts_now,
        action: task.action,
        stop: task.stop.map(|stop| stop_view(stop, secrets)),
    });
    BoardView::new(&board.slug, tasks.collect())
}

/// A task as it is now. One that is not ours goes by its id.
pub fn live(slug: &str, row: &Row, stop: Option<Stop>, secrets: &Known) -> TaskView {
    let key = row.key.as_deref().map_or(row.id.clone(), kanban::task_name);
    TaskView {
        address: task_address(slug, &key).to_string(),
        key,
        id: Some(row.id.clone()),
        title: masked_title(&row.task.title, secrets),
        assignee: row.task.assignee.clone(),
        parents: row.task.parents.iter().map(|key| kanban::task_name(key)).collect(),
        status: Some(row.status.clone()),
        status_after: row.status.clone(),
        starts_now: false,
        action: Action::None,
        stop: stop.map(|stop| stop_view(stop, secrets)),
    }
}

fn masked_title(title: &str, secrets: &Known) -> String {
    secrets.mask_name(title, usize::MAX)
}

fn stop_view(stop: Stop, secrets: &Known) -> StopView {
    let (kind, reason) = match stop {
        Stop::Failed(error) => ("failed", error),
        Stop::Held(reason) => ("held", reason),
    };
    StopView {
        kind,
        reason: shortened(&one_line(&secrets.mask_name(&reason, KEPT_OF_ERROR)), LONGEST_REASON),
    }
}
