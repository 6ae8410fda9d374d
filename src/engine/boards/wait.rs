//! Waits until a board's tasks are done, or cannot go on without a person.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::site::Site;
use crate::base::error::{Error, Result};
use crate::engine::describe::boards;
use crate::engine::ui::Ui;
use crate::engine::workspace::Workspace;
use crate::hermes::kanban::{self, Row};
use crate::kinds::board::TASK;
use crate::report::boards::{Ending, WaitReport};
use crate::report::view::BoardView;
use crate::report::wording;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

pub fn run(
    workspace: &Workspace,
    slug: &str,
    label: Option<&str>,
    timeout: Duration,
    ui: &dyn Ui,
) -> Result<WaitReport> {
    let start = Instant::now();
    let mut site = Site::read(workspace, slug)?;
    let keys = select(workspace, &site, label)?;
    let (mut shown, mut was_stuck) = (None, false);
    loop {
        let Site { slug, board, dispatcher, secrets, .. } = &site;
        let mut rows: Vec<&Row> = keys.iter().filter_map(|key| board.row(key)).collect();
        // An apply archives the waiting tasks of a run that it leaves. They are gone, and not done.
        let was_abandoned =
            keys.iter().any(|key| board.row(key).is_none() && board.has_retired(key));
        rows.extend(board.awaited_by(&rows));
        let is_stuck = !rows.iter().any(|row| board.is_moving(row, slug, dispatcher));
        let is_late = start.elapsed() >= timeout;
        let ending = if was_abandoned {
            Some(Ending::Abandoned)
        } else if rows.iter().all(|row| row.is_over()) {
            Some(Ending::Done)
        } else if is_stuck && (was_stuck || is_late) {
            // One look is not enough: within a tick, Hermes can block a task and let it go again.
            Some(Ending::Stuck)
        } else {
            is_late.then_some(Ending::TimedOut)
        };

        let tasks = rows
            .iter()
            .map(|row| boards::live(slug, row, board.stop_of(row, slug, dispatcher), secrets));
        let view = BoardView::new(slug, tasks.collect());
        if let Some(ending) = ending {
            return Ok(WaitReport { run: label.map(str::to_owned), ending, board: view });
        }
        if shown.replace(view.progress) != Some(view.progress) {
            ui.note(&format!("{slug}: {}", wording::progress(&view.progress)));
        }
        was_stuck = is_stuck;
        std::thread::sleep(POLL_INTERVAL.min(timeout.saturating_sub(start.elapsed())));
        site = Site::read(workspace, &site.slug)?;
    }
}

/// The keys of the run with this label. Without one, of the applied run and of every one-off run.
fn select(workspace: &Workspace, site: &Site, label: Option<&str>) -> Result<Vec<String>> {
    let ledger = workspace.state_dir()?.latest()?.ledger;
    let on_board = ledger
        .resources
        .iter()
        .filter(|(address, _)| address.kind == TASK && address.container() == site.slug);
    let applied: HashSet<_> = on_board.filter_map(|(_, task)| task.run_key()).collect();
    let is_selected = |key: &&str| match label {
        Some(label) => kanban::run_label(key).as_deref() == Some(label),
        None => applied.is_empty() || applied.contains(key) || kanban::one_off(key).is_some(),
    };
    let mut keys: Vec<_> = site.board.ours().map(|(key, _)| key).filter(is_selected).collect();
    // The applied run is whole without the tasks that have left its declaration.
    let is_applied_run = applied.iter().any(|key| kanban::run_label(key).as_deref() == label);
    if label.is_some()
        && !applied.is_empty()
        && !is_applied_run
        && !keys.iter().any(|key| kanban::one_off(key).is_some())
    {
        keys.extend(site.board.retired().filter(is_selected));
    }
    if keys.is_empty() {
        let what = label.map_or("no task of ours".to_owned(), |label| format!("no run `{label}`"));
        return Err(Error::new(format!("the board `{}` has {what}", site.slug))
            .help("check the spelling, or start it with `hermesctl apply` or `hermesctl run`"));
    }
    Ok(keys.into_iter().map(str::to_owned).collect())
}
