//! Carries out operations on a board in one transaction, with the events that Hermes would write.

use std::collections::HashSet;
use std::path::Path;

use rusqlite::types::Value as Sql;
use rusqlite::{Connection, TransactionBehavior, params, params_from_iter};
use serde_json::{Value, json};

use super::connection::{self, RESTORE, explain};
use super::draft::{Draft, Step};
use super::inherit::Inheritance;
use super::task::OPTIONAL_FIELDS;
use super::{AUTHOR, Board, Op, RETIRED, Task};
use crate::base::error::{Error, ErrorKind, Result};

/// Returns the keys that it skipped, because their task started or changed since the plan.
///
/// A dispatcher sees all of it or none, so it never claims a task whose links are yet to come.
pub fn commit(database: &Path, ops: &[Op], now: i64) -> Result<Vec<String>> {
    let failed = |cause| explain(cause, "write", database);
    let _init_lock = connection::init_lock(database)?;
    let mut db = connection::open_to_write(database)?;
    let transaction =
        db.transaction_with_behavior(TransactionBehavior::Immediate).map_err(failed)?;

    let health: String =
        transaction.query_row("PRAGMA quick_check(1)", [], |row| row.get(0)).map_err(failed)?;
    if health != "ok" {
        let message = format!("the board {} is corrupt: {health}", database.display());
        return Err(Error::new(message).of_kind(ErrorKind::Damaged).help(RESTORE));
    }
    let mut board = Board::load(&transaction).map_err(failed)?;
    if board.index.columns.is_empty() {
        // The journal mode is left to Hermes, which turns WAL on where that is safe, and never off.
        transaction.execute_batch(include_str!("schema.sql")).map_err(failed)?;
        board = Board::load(&transaction).map_err(failed)?;
    }
    if !board.index.columns.contains("idempotency_key") {
        return Err(Error::new(format!("the board {} is too old", database.display()))
            .help("run `hermes kanban init` with Hermes 0.13 or later to bring it up to date"));
    }

    if add_optional_columns(&transaction, &board, ops).map_err(failed)? {
        board = Board::load(&transaction).map_err(failed)?;
    }

    let inheritance = Inheritance::of_board(&transaction).map_err(failed)?;
    let draft = Draft::new(&board, ops)?;
    let ids = ids(&board, draft.nodes.len());
    Writer { db: &transaction, board: &board, draft: &draft, ids, inheritance, now }
        .run()
        .map_err(failed)?;
    transaction.commit().map_err(failed)?;
    Ok(draft.skipped)
}

/// Adds the columns that the tasks need and the board lacks, as a later Hermes would. Waiting for
/// that Hermes would let it start a task without them. Returns whether it added any.
fn add_optional_columns(db: &Connection, board: &Board, ops: &[Op]) -> rusqlite::Result<bool> {
    let mut is_changed = false;
    for (field, column) in OPTIONAL_FIELDS {
        let needs_it = |op: &Op| op.task().is_some_and(|task| task.optional.contains_key(field));
        if !board.index.columns.contains(column) && ops.iter().any(needs_it) {
            db.execute_batch(&format!("ALTER TABLE tasks ADD COLUMN {column} TEXT"))?;
            is_changed = true;
        }
    }
    Ok(is_changed)
}

/// The ids of the board's rows, and then unused ones, `count` in all.
fn ids(board: &Board, count: usize) -> Vec<String> {
    let mut ids: Vec<String> = board.rows.iter().map(|row| row.id.clone()).collect();
    let mut taken: HashSet<String> = ids.iter().cloned().collect();
    let random = std::iter::repeat_with(|| format!("t_{:08x}", fastrand::u32(..)));
    ids.extend(random.filter(|id| taken.insert(id.clone())).take(count - board.rows.len()));
    ids
}

fn columns(task: &Task) -> Vec<(&'static str, Sql)> {
    let skills = if task.skills.is_empty() { None } else { Some(json!(task.skills).to_string()) };
    let mut columns = vec![
        ("title", task.title.clone().into()),
        ("body", task.body.clone().into()),
        ("assignee", task.assignee.clone().into()),
        ("priority", task.priority.into()),
        ("tenant", task.tenant.clone().into()),
        ("workspace_kind", task.workspace.kind.as_str().to_owned().into()),
        ("workspace_path", task.workspace.path.clone().into()),
        ("branch_name", task.branch.clone().into()),
        ("skills", skills.into()),
        ("max_retries", task.max_retries.into()),
        ("max_runtime_seconds", task.max_runtime.into()),
        ("goal_mode", task.goal.into()),
        ("goal_max_turns", task.goal_max_turns.into()),
    ];
    for (field, column) in OPTIONAL_FIELDS {
        columns.push((column, task.optional.get(field).cloned().into()));
    }
    columns
}

struct Writer<'a> {
    db: &'a Connection,
    board: &'a Board,
    draft: &'a Draft<'a>,
    ids: Vec<String>,
    inheritance: Option<Inheritance>,
    now: i64,
}

impl Writer<'_> {
    fn run(&self) -> rusqlite::Result<()> {
        for step in &self.draft.steps {
            self.step(step)?;
        }
        for (at, (row, node)) in self.board.rows.iter().zip(&self.draft.nodes).enumerate() {
            if row.status != node.status {
                self.set(at, "status", node.status.to_owned().into())?;
            }
        }
        Ok(())
    }

    fn step(&self, step: &Step) -> rusqlite::Result<()> {
        let link = |parent: &str, child: &str| json!({ "parent": parent, "child": child });
        match *step {
            Step::Insert { at, key, task, status } => self.insert(at, key, task, status),
            Step::Edit { at, ref from, to } => self.edit(at, from, to),
            Step::Link { parent, child } => {
                self.link(parent, child)?;
                self.event(child, "linked", link(&self.ids[parent], &self.ids[child]))?;
                self.pass_subscriptions(parent, child)
            }
            Step::Unlink { parent, child } => {
                self.db
                    .prepare_cached("DELETE FROM task_links WHERE parent_id = ? AND child_id = ?")?
                    .execute([&self.ids[parent], &self.ids[child]])?;
                self.event(child, "unlinked", link(&self.ids[parent], &self.ids[child]))
            }
            // Without this event Hermes would promote the task at its next tick.
            Step::Hold { at, reason, is_declared: true } => {
                self.event(at, "blocked", json!({ "reason": reason, "actor": AUTHOR }))
            }
            Step::Hold { at, reason, .. } => self.event(at, "blocked", json!({ "reason": reason })),
            Step::Note { at, parameters } => self.event(at, "parameters", json!(parameters)),
            Step::Unblock { at, status } => {
                self.set(at, "consecutive_failures", Sql::Integer(0))?;
                self.set(at, "last_failure_error", Sql::Null)?;
                self.set(at, "current_run_id", Sql::Null)?;
                self.event(at, "unblocked", json!({ "status": status }))
            }
            Step::LiftHold { at, status } => {
                self.event(at, "unblocked", json!({ "status": status, "actor": AUTHOR }))
            }
            Step::Retire(at) => {
                let key = self.board.rows[at].key.clone().map(|key| key + RETIRED);
                self.set(at, "idempotency_key", key.into())?;
                self.event(at, "archived", Value::Null)
            }
            Step::Promote(at) => self.event(at, "promoted", Value::Null),
        }
    }

    fn insert(&self, at: usize, key: &str, task: &Task, status: &str) -> rusqlite::Result<()> {
        let texts = [
            ("id", self.ids[at].as_str()),
            ("idempotency_key", key),
            ("status", status),
            ("created_by", AUTHOR),
        ];
        let (names, values): (Vec<&str>, Vec<Sql>) = columns(task)
            .into_iter()
            .chain(texts.map(|(name, text)| (name, text.to_owned().into())))
            .chain([("created_at", self.now.into())])
            .filter(|(name, _)| self.board.index.columns.contains(*name))
            .unzip();
        let marks = vec!["?"; names.len()].join(",");
        self.db
            .prepare_cached(&format!("INSERT INTO tasks ({}) VALUES ({marks})", names.join(",")))?
            .execute(params_from_iter(values))?;

        let parents = &self.draft.nodes[at].parents;
        for &parent in parents {
            self.link(parent, at)?;
            if let Some(inheritance) = &self.inheritance {
                inheritance.pass_tenant(self.db, &self.ids[parent], &self.ids[at])?;
            }
        }
        let payload = json!({
            "assignee": task.assignee,
            "status": status,
            "parents": parents.iter().map(|&parent| &self.ids[parent]).collect::<Vec<_>>(),
            "tenant": task.tenant,
            "branch_name": task.branch,
            "skills": if task.skills.is_empty() { None } else { Some(&task.skills) },
            "goal_mode": if task.goal { Some(true) } else { None },
        });
        self.event(at, "created", payload)?;
        parents.iter().try_for_each(|&parent| self.pass_subscriptions(parent, at))
    }

    fn pass_subscriptions(&self, parent: usize, child: usize) -> rusqlite::Result<()> {
        let Some(inheritance) = &self.inheritance else { return Ok(()) };
        inheritance.pass_subscriptions(self.db, &self.ids[parent], &self.ids[child], self.now)
    }

    fn edit(&self, at: usize, from: &Task, to: &Task) -> rusqlite::Result<()> {
        let mut is_edited = false;
        for ((name, old), (_, new)) in columns(from).into_iter().zip(columns(to)) {
            if old == new {
                continue;
            }
            self.set(at, name, new)?;
            match name {
                "assignee" => {
                    self.set(at, "consecutive_failures", Sql::Integer(0))?;
                    self.set(at, "last_failure_error", Sql::Null)?;
                    self.event(at, "assigned", json!({ "assignee": to.assignee }))?;
                }
                "priority" => {
                    self.event(at, "reprioritized", json!({ "priority": to.priority }))?
                }
                _ => is_edited = true,
            }
        }
        if is_edited { self.event(at, "edited", Value::Null) } else { Ok(()) }
    }

    fn set(&self, at: usize, column: &'static str, value: Sql) -> rusqlite::Result<()> {
        if self.board.index.columns.contains(column) {
            self.db
                .prepare_cached(&format!("UPDATE tasks SET {column} = ? WHERE id = ?"))?
                .execute(params![value, self.ids[at]])?;
        }
        Ok(())
    }

    fn link(&self, parent: usize, child: usize) -> rusqlite::Result<()> {
        self.db
            .prepare_cached("INSERT INTO task_links (parent_id, child_id) VALUES (?, ?)")?
            .execute([&self.ids[parent], &self.ids[child]])?;
        Ok(())
    }

    fn event(&self, at: usize, kind: &str, payload: Value) -> rusqlite::Result<()> {
        let payload = if payload.is_null() { None } else { Some(payload.to_string()) };
        self.db
            .prepare_cached(
                "INSERT INTO task_events (task_id, kind, payload, created_at) VALUES (?, ?, ?, ?)",
            )?
            .execute(params![self.ids[at], kind, payload, self.now])?;
        Ok(())
    }
}
