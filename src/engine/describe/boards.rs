//! Each board's tasks, as they are and as the plan leaves them.

use crate::hermes::kanban::{self, Board, DEFAULT_ASSIGNEE, Dispatcher};
use crate::observe::Standing;
use crate::plan::{BoardPlan, Change, Plan};
use crate::report::view::{BoardView, TaskView};
use crate::resource::{Kind, Resource, State};
use crate::survey::Survey;

pub fn views(survey: &Survey, plan: &Plan) -> Vec<BoardView> {
    let dispatchers = [&survey.observed.dispatcher, &dispatcher_after(survey, plan)];
    let boards = survey.observed.boards.iter().filter_map(|(slug, board)| {
        let planned = plan.boards.get(slug.as_str())?;
        let on_board =
            |it: &&Change| it.address.kind == Kind::Task && it.address.container() == slug;
        let tasks = plan
            .changes
            .iter()
            .filter(on_board)
            .filter_map(|it| task(it, board, planned, dispatchers));
        Some(BoardView { slug: slug.clone(), tasks: tasks.collect() })
    });
    boards.filter(|board| !board.tasks.is_empty()).collect()
}

/// A new profile or default assignee starts tasks that were ready all along.
fn dispatcher_after(survey: &Survey, plan: &Plan) -> Dispatcher {
    let mut dispatcher = survey.observed.dispatcher.clone();
    for change in plan.applied().filter(|it| it.action.writes() && it.address.profile.is_none()) {
        match change.resource() {
            Some(Resource::Profile { .. }) => {
                dispatcher.profiles.insert(change.address.name.clone());
            }
            Some(Resource::Setting { path, value }) if *path == DEFAULT_ASSIGNEE => {
                let prior = survey.last.priors.get(change.address);
                dispatcher.set_default_assignee(change.desired.map(|_| value).or(prior));
            }
            _ => {}
        }
    }
    dispatcher
}

fn task(
    change: &Change,
    board: &Board,
    planned: &BoardPlan,
    [before, after]: [&Dispatcher; 2],
) -> Option<TaskView> {
    let (key, task) = change.resource()?.as_task()?;
    let row = board.row(key);
    let was_deleted = row.is_none() && change.found.standing == Standing::Settled;
    let status = row.map(|row| row.status.clone()).or(was_deleted.then(|| "deleted".to_owned()));
    let status_after = planned.forecast.status.get(key).or(status.as_ref()).cloned();
    let is_ready = status_after.as_deref() == Some("ready");
    // With nothing to write, whatever becomes ready is promoted by Hermes alone.
    let was_ready = status.as_deref() == Some("ready") || (is_ready && planned.ops.is_empty());

    let slug = change.address.container();
    let assignee_now = row.and_then(|row| row.task.assignee.as_deref());
    let assignee = match change.found.state.as_ref().and_then(State::value) {
        None => task.assignee.as_deref(),
        // An assignee that Hermes chose is not in the state, and stays.
        Some(state)
            if change.is_applied()
                && change.replaces()
                && state["assignee"].as_str() != task.assignee.as_deref() =>
        {
            task.assignee.as_deref()
        }
        Some(_) => assignee_now,
    };
    let worker = after.worker(slug, assignee).filter(|_| is_ready);
    let could_start = was_ready && before.worker(slug, assignee_now).is_some();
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
        starts_now: worker.is_some() && !could_start,
        status_after: status_after.unwrap_or_else(|| "not made".to_owned()),
        action: change.action,
        assignee: worker.or(assignee).map(str::to_owned),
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
