//! Starts one run of a graph, which no plan then owns.

use super::site::Site;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::warning::Warning;
use crate::engine::converge::Approval;
use crate::engine::describe::boards;
use crate::engine::ui::Ui;
use crate::engine::workspace::Workspace;
use crate::hermes::kanban::{self, Op, Parameters, Row, Stop};
use crate::kinds::board::{DeclaredTask, live};
use crate::model::Action;
use crate::report::boards::RunReport;
use crate::report::view::{BoardView, TaskView};

pub struct Options {
    pub graph: String,
    pub board: String,
    pub label: String,
    pub parameters: Parameters,
    pub approval: Approval,
}

pub fn run(workspace: &Workspace, options: &Options, ui: &dyn Ui) -> Result<RunReport> {
    let Options { graph, label, parameters, .. } = options;
    let site = Site::read(workspace, &options.board)?;
    let tasks = site.tasks_of_run(workspace, &workspace.manifest()?, graph, label, parameters)?;
    if tasks.is_empty() {
        return Err(
            Error::new(format!("the graph `{graph}` has no task")).help("add one to its `tasks`")
        );
    }
    let report = |created, tasks| RunReport {
        graph: graph.clone(),
        run: label.clone(),
        created,
        board: BoardView::new(&site.slug, tasks),
    };
    if let Some(existing) = tasks_on(&site, options)? {
        return Ok(report(false, existing));
    }

    let start = |DeclaredTask { key, task }: &DeclaredTask| Op::Start {
        key: key.clone(),
        task: task.clone(),
        parameters: parameters.clone(),
    };
    let operations = Vec::from_iter(tasks.iter().map(start));
    let mut planned = report(true, forecast(&site, &tasks, &operations, ui)?);
    if options.approval == Approval::Ask {
        let question =
            if site.exists() { "Start this run?" } else { "Create the board, and start this run?" };
        if !ui.agree(&planned.tasks_text(), question)? {
            return Err(Error::new("nothing was started")
                .of_kind(ErrorKind::NotConfirmed)
                .help("answer `y` to go ahead"));
        }
    }
    live::commit(&site.database, &operations, workspace.state_dir()?.style)?;

    // Another process may have started the run meanwhile, and with other values.
    let after = Site::read(workspace, &site.slug)?;
    tasks_on(&after, options)?;
    for (view, task) in planned.board.tasks.iter_mut().zip(&tasks) {
        view.id = after.board.row(&task.key).map(|row| row.id.clone());
    }
    Ok(planned)
}

/// The run's tasks, if it has been started.
fn tasks_on(site: &Site, options: &Options) -> Result<Option<Vec<TaskView>>> {
    let mut views = Vec::new();
    for (key, row) in site.board.ours() {
        let is_of_graph = kanban::one_off(key).is_some_and(|(graph, _)| graph == options.graph);
        if !is_of_graph || kanban::run_label(key).as_ref() != Some(&options.label) {
            continue;
        }
        // Hermes drops the events of old tasks, and so their parameters.
        if !row.parameters.is_empty() && row.parameters != options.parameters {
            return Err(Error::new(format!(
                "the run `{}` was started with other values",
                options.label
            ))
            .help("give this one another `--run` label"));
        }
        views.push(boards::live(&site.slug, row, row.stop(), &site.secrets));
    }
    Ok(Some(views).filter(|views| !views.is_empty()))
}

fn forecast(
    site: &Site,
    tasks: &[DeclaredTask],
    operations: &[Op],
    ui: &dyn Ui,
) -> Result<Vec<TaskView>> {
    let forecast = site.board.forecast(operations)?;
    let mut views = Vec::new();
    for DeclaredTask { key, task } in tasks {
        let row = Row::planned(key, task, &forecast.status[key]);
        let stop = forecast.blocked.get(key).map(|reason| Stop::Held(reason.to_string()));
        let view = boards::live(&site.slug, &row, stop, &site.secrets);
        let worker = site.dispatcher.worker(&site.slug, task.assignee.as_deref());
        if let Err(reason) = &worker {
            ui.warn(&Warning::new(
                "no-worker",
                format!("{}: it will not start, since {reason}", view.address),
            ));
        }
        let starts_now = row.status == "ready" && worker.is_ok();
        let assignee = worker.ok().map(str::to_owned).or(view.assignee);
        views.push(TaskView {
            id: None,
            status: None,
            action: Action::Create,
            starts_now,
            assignee,
            ..view
        });
    }
    Ok(views)
}
