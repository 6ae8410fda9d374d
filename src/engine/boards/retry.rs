//! `apply --retry`: gives a task that has stopped its declaration of today, and unblocks it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::site::Site;
use crate::apply::Rescue;
use crate::base::error::{Error, ErrorKind, Result};
use crate::engine::converge::Approval;
use crate::engine::ui::Ui;
use crate::engine::workspace::Workspace;
use crate::engine::{addresses, home_locks};
use crate::hermes::json::differing_keys;
use crate::hermes::kanban::{self, Op, Row, Task};
use crate::kinds::board::{BOARD, DeclaredTask, TASK, live};
use crate::manifest::Manifest;
use crate::model::Address;
use crate::report::apply::ApplyReport;

pub struct Retry {
    address: Address,
    site: Site,
    key: String,
    /// As it is on the board, and as it is declared.
    seen: Task,
    task: Task,
}

/// The tasks that a name or a glob may mean: those that wait for a person.
pub fn candidates(workspace: &Workspace) -> Result<BTreeSet<Address>> {
    let known = addresses::known(workspace)?;
    let on_boards = known.iter().filter(|address| address.kind == TASK || address.kind == BOARD);
    // `run` uses the default board without declaring it.
    let slugs: BTreeSet<_> = on_boards.map(Address::container).chain(["default"]).collect();
    let mut waiting = BTreeSet::new();
    for slug in slugs {
        let site = Site::read(workspace, slug)?;
        for (key, _) in site.board.ours().filter(|(_, row)| stopped(Some(row), slug).is_ok()) {
            waiting.insert(Address::top_level(TASK, format!("{slug}/{}", kanban::task_name(key))));
        }
    }
    Ok(waiting)
}

impl Retry {
    /// Fails unless the task can be retried.
    pub fn prepare(workspace: &Workspace, manifest: &Manifest, address: &Address) -> Result<Self> {
        if address.kind != TASK || !address.name.contains('/') {
            return Err(Error::new("only a task can be retried")
                .about(address)
                .help("name one as `task.SLUG/KEY`"));
        }
        let site = Site::read(workspace, address.container())?;
        let DeclaredTask { key, task } = declaration(workspace, manifest, &site, address)
            .map_err(|error| error.about(address))?;
        let seen = stopped(site.board.row(&key), &site.slug)
            .map_err(|error| error.about(address))?
            .task
            .clone();
        Ok(Self { address: address.clone(), site, key, seen, task })
    }

    /// Follows the apply that `report` tells of, which may bring a profile or a skill that the task needs.
    pub fn run(
        self,
        workspace: &Workspace,
        approval: Approval,
        ui: &dyn Ui,
        report: &mut ApplyReport,
    ) -> Result<()> {
        let Self { address, site, key, seen, task } = self;
        let name = address.to_string();
        let present = site.board.row(&key).map(|row| row.to_correct(&task));
        let (old, fields) = (json!(seen), differing_keys(&json!(present), &json!(task)));
        let with = if fields.is_empty() {
            "as it is".to_owned()
        } else {
            format!("with its declared {}", fields.join(", "))
        };
        if approval == Approval::Ask && !ui.agree("", &format!("Run {address} again, {with}?"))? {
            return Err(Error::new("it was not retried")
                .about(&address)
                .of_kind(ErrorKind::NotConfirmed)
                .help("answer `y` to go ahead"));
        }

        let state_dir = workspace.state_dir()?;
        let _lock = home_locks::lock(workspace, &state_dir, ui)?;
        if !fields.is_empty() {
            // Somebody may have edited it since it started, which no plan would show.
            let mut text = old.to_string();
            site.secrets.mask(&mut text);
            let kept = text.parse().unwrap_or(Value::String(text));
            report.rescued.push(
                Rescue::new(&state_dir, state_dir.latest()?.number).keep_value(&address, &kept)?,
            );
        }
        if !live::commit(&site.database, &[Op::Retry { key, seen, task }], state_dir.style)?
            .is_empty()
        {
            return Err(Error::new("it changed meanwhile, and was not retried")
                .about(&address)
                .of_kind(ErrorKind::Busy)
                .help("run again"));
        }
        report.retried.push(name);
        report.changed = true;
        Ok(())
    }
}

/// From the manifest's board, or for `KEY@LABEL` from the graph that `hermesctl run` started.
fn declaration(
    workspace: &Workspace,
    manifest: &Manifest,
    site: &Site,
    address: &Address,
) -> Result<DeclaredTask> {
    let declared = manifest.declared.resources.get(address);
    if let Some(DeclaredTask { key, task }) =
        declared.and_then(|declaration| declaration.resource.get())
    {
        return Ok(DeclaredTask { key: key.clone(), task: task.clone() });
    }
    let named = site.board.ours().filter(|(key, _)| kanban::task_name(key) == address.member());
    // Two graphs can share a key and a label.
    let found = named.max_by_key(|(_, row)| row.stop().is_some());
    if let Some((key, row)) = found
        && let Some(((graph, _), label)) = kanban::one_off(key).zip(kanban::run_label(key))
        && let Some(task) = site
            .tasks_of_run(workspace, manifest, graph, &label, &row.parameters)?
            .into_iter()
            .find(|task| task.key == key)
    {
        return Ok(task);
    }
    Err(Error::new("the manifest declares no such task")
        .help(format!("`hermesctl wait {} --timeout 0` names those that have failed", site.slug)))
}

fn stopped<'a>(row: Option<&'a Row>, slug: &str) -> Result<&'a Row> {
    match row {
        Some(row) if row.stop().is_some() && row.started => Ok(row),
        Some(row) if row.stop().is_some() => Err(Error::new("it is held, and has never run")
            .help(format!("let it go with `hermes kanban --board {slug} unblock {}`", row.id))),
        Some(row) => Err(Error::new(format!("it has not failed: it is {}", row.status))
            .help("leave out `--retry`")),
        None => Err(Error::new("it is not on the board").help("leave out `--retry`")),
    }
}
