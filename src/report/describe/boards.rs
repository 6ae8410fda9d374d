//! Each board's tasks, as they are and as the plan leaves them.

use crate::hermes::kanban::{self, Board};
use crate::observe::Standing;
use crate::plan::{BoardPlan, Change, Plan};
use crate::report::view::{BoardView, TaskView};
use crate::resource::{Kind, Resource};
use crate::survey::Survey;

pub fn views(survey: &Survey, plan: &Plan) -> Vec<BoardView> {
    let boards = survey.observed.boards.iter().filter_map(|(slug, board)| {
        let planned = plan.boards.get(slug.as_str())?;
        let on_board =
            |it: &&Change| it.address.kind == Kind::Task && it.address.container() == slug;
        let tasks = plan.changes.iter().filter(on_board).filter_map(|it| task(it, board, planned));
        Some(BoardView { slug: slug.clone(), tasks: tasks.collect() })
    });
    boards.filter(|board| !board.tasks.is_empty()).collect()
}

fn task(change: &Change, board: &Board, planned: &BoardPlan) -> Option<TaskView> {
    let (key, task) = change.resource()?.as_task()?;
    let row = board.row(key);
    let was_deleted = row.is_none() && change.found.standing == Standing::Settled;
    let status = row.map(|row| row.status.clone()).or(was_deleted.then(|| "deleted".to_owned()));
    let status_after = planned.forecast.status.get(key).or(status.as_ref()).cloned();
    let assignee = task.assignee.clone().or_else(|| row?.task.assignee.clone());
    let could_start = row.is_some_and(|row| row.status == "ready" && row.task.assignee.is_some());
    let can_start = status_after.as_deref() == Some("ready") && assignee.is_some();
    Some(TaskView {
        address: change.address.to_string(),
        key: change.address.member().to_owned(),
        id: row.map(|row| row.id.clone()),
        title: task.title.clone(),
        parents: task
            .parents
            .iter()
            .filter_map(|it| kanban::task_key(it))
            .map(Into::into)
            .collect(),
        starts_now: can_start && !could_start && !planned.ops.is_empty(),
        status_after: status_after.unwrap_or_else(|| "not made".to_owned()),
        action: change.action,
        assignee,
        status,
    })
}

/// The waiting tasks that this change lets go.
pub fn released_by<'a>(change: &Change, plan: &'a Plan) -> Vec<&'a str> {
    let board = plan.boards.get(change.address.container());
    let last = change.last.and_then(Resource::as_task).filter(|_| change.is_applied());
    let released = board.zip(last).and_then(|(board, (key, _))| board.forecast.released.get(key));
    let others = released.into_iter().flatten().filter(|name| *name != change.address.member());
    others.map(String::as_str).collect()
}
