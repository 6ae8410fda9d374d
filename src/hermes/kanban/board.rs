//! A snapshot of a board, and the line between what is ours in a task and what is Hermes's.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde_json::Value;

use super::task::OPTIONAL_FIELDS;
use super::{AUTHOR, Parameters, RETIRED, Task, Workspace, WorkspaceKind, connection, task_key};
use crate::base::error::Result;

/// The columns that we read, in the order that [`read_row`] takes them.
const COLUMNS: &str = "id idempotency_key status started_at title body assignee priority tenant \
    workspace_kind workspace_path branch_name skills max_retries max_runtime_seconds goal_mode \
    goal_max_turns";
/// The columns in which Hermes notes how a task came about, and how its runs went.
const RUN_TIME_COLUMNS: &str = "created_by claim_lock claim_expires result consecutive_failures \
    worker_pid current_run_id current_step_key session_id block_kind block_recurrences \
    spawn_failures";

#[derive(Debug, Default)]
pub struct Board {
    /// Everyone's tasks, oldest first.
    pub(super) rows: Vec<Row>,
    pub(super) index: Arc<Index>,
}

/// What a row must know of its board.
#[derive(Debug, Default)]
pub(super) struct Index {
    /// The columns of `tasks`, which vary with the version of Hermes. Empty for a new board.
    pub columns: HashSet<String>,
    /// Where in `rows` each of our keys is.
    pub keys: HashMap<String, usize>,
    /// The keys of the tasks that we archived.
    pub retired: HashSet<String>,
}

#[derive(Debug, Default)]
pub struct Row {
    pub id: String,
    pub status: String,
    /// As stored. `parents` names our tasks only, and `hold` says whether our hold is in force.
    pub task: Task,
    /// The columns that are set, and that neither a manifest declares nor a run fills in.
    pub unknown_fields: Vec<String>,
    /// Its idempotency key, if it is ours.
    pub key: Option<String>,
    /// What `hermesctl run` gave its graph.
    pub parameters: Parameters,
    /// The key that it had before we archived it.
    retired_key: Option<String>,
    /// Where in `rows` all its parents are.
    pub(super) parents: BTreeSet<usize>,
    pub started: bool,
    /// What stopped it last, unless it has been let go since.
    pub(super) last_stop: Option<Stop>,
    /// The latest `blocked` or `unblocked` event is `blocked`, which stops Hermes promoting it.
    pub(super) stays_blocked: bool,
    /// We put it on hold, and did not lift that ourselves.
    was_held: bool,
    /// Hermes took it out of triage, and so wrote its title, body and assignee.
    rewritten: bool,
    index: Arc<Index>,
}

/// Why Hermes will not run a task until a person steps in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stop {
    /// The dispatcher gave up on it, after this error.
    Failed(String),
    /// Anything else, such as a block by a person or by its worker.
    Held(String),
}

pub(super) fn is_over(status: &str) -> bool {
    status == "done" || status == "archived"
}

impl Board {
    /// Reads without writing anything. A missing file is an empty board.
    pub fn read(database: &Path) -> Result<Self> {
        Ok(connection::read(database, Self::load)?.unwrap_or_default())
    }

    /// Our task with this key, archived or not.
    pub fn row(&self, idempotency_key: &str) -> Option<&Row> {
        self.index.keys.get(idempotency_key).map(|&at| &self.rows[at])
    }

    /// Our tasks that are not retired, by idempotency key, oldest first.
    pub fn ours(&self) -> impl Iterator<Item = (&str, &Row)> {
        self.rows.iter().enumerate().filter_map(|(at, row)| {
            let key = row.key.as_deref()?;
            // Of several rows with one key, the index holds the one that counts.
            if self.index.keys.get(key) == Some(&at) { Some((key, row)) } else { None }
        })
    }

    /// Whether we once archived a task with this key.
    pub fn has_retired(&self, idempotency_key: &str) -> bool {
        self.index.retired.contains(idempotency_key)
    }

    pub fn retired(&self) -> impl Iterator<Item = &str> {
        self.index.retired.iter().map(String::as_str)
    }

    /// How many tasks are not ours, and not archived.
    pub fn others(&self) -> usize {
        self.rows.iter().filter(|row| row.key.is_none() && row.status != "archived").count()
    }

    /// The caller holds a transaction, so that the queries see one state.
    pub(super) fn load(db: &Connection) -> rusqlite::Result<Self> {
        let columns = columns_of(db, "tasks")?;
        if columns.is_empty() {
            return Ok(Self::default());
        }
        let known: Vec<&str> =
            COLUMNS.split(' ').chain(OPTIONAL_FIELDS.map(|(_, column)| column)).collect();
        let mut unknown: Vec<&str> = columns.iter().map(String::as_str).collect();
        unknown.retain(|column| !known.contains(column) && !is_run_time(column));
        unknown.sort_unstable();
        let selected: Vec<String> = (known.iter().chain(&unknown))
            .map(|&column| if columns.contains(column) { quoted(column) } else { "NULL".into() })
            .collect();
        let mut rows: Vec<Row> = db
            .prepare(&format!("SELECT {} FROM tasks ORDER BY rowid", selected.join(", ")))?
            .query_map([], |row| read_row(row, &unknown))?
            .collect::<rusqlite::Result<_>>()?;

        let ids = rows.iter().enumerate().map(|(at, row)| (row.id.clone(), at)).collect();
        read_links(db, &ids, &mut rows)?;
        read_events(db, &ids, &mut rows)?;
        let retired = rows.iter_mut().filter_map(|row| row.retired_key.take()).collect();
        let index = Arc::new(Index { columns, keys: index_keys(&rows), retired });
        for row in &mut rows {
            row.index = Arc::clone(&index);
        }
        Ok(Self { rows, index })
    }
}

/// Empty if there is no such table.
pub(super) fn columns_of(db: &Connection, table: &str) -> rusqlite::Result<HashSet<String>> {
    db.prepare("SELECT name FROM pragma_table_info(?)")?
        .query_map([table], |row| row.get(0))?
        .collect()
}

/// A column's name as SQL.
pub(super) fn quoted(column: &str) -> String {
    format!("\"{}\"", column.replace('"', "\"\""))
}

fn is_run_time(column: &str) -> bool {
    RUN_TIME_COLUMNS.split(' ').any(|name| name == column)
        || column.starts_with("last_")
        || column.ends_with("_at")
}

/// Keys need not be unique. As in Hermes, the newest task that is not archived wins.
fn index_keys(rows: &[Row]) -> HashMap<String, usize> {
    let mut keys = HashMap::new();
    for (at, row) in rows.iter().enumerate() {
        let Some(key) = &row.key else { continue };
        let chosen: &mut usize = keys.entry(key.clone()).or_insert(at);
        if row.status != "archived" || rows[*chosen].status == "archived" {
            *chosen = at;
        }
    }
    keys
}

/// `row` has [`COLUMNS`], then those of [`OPTIONAL_FIELDS`], then the `unknown` ones.
fn read_row(row: &rusqlite::Row, unknown: &[&str]) -> rusqlite::Result<Row> {
    let text = |column: usize| row.get::<_, Option<String>>(column);
    let number = |column: usize| row.get::<_, Option<i64>>(column);
    let retired_key = text(1)?.and_then(|key| key.strip_suffix(RETIRED).map(str::to_owned));
    let key = text(1)?.filter(|key| task_key(key).is_some());
    let mut task = Task { title: row.get(4)?, ..Task::default() };
    let mut unknown_fields = Vec::new();
    if key.is_some() {
        let kind = text(9)?.and_then(|kind| WorkspaceKind::named(&kind)).unwrap_or_default();
        task = Task {
            body: text(5)?,
            assignee: text(6)?,
            priority: number(7)?.unwrap_or(0),
            tenant: text(8)?,
            workspace: Workspace { kind, path: text(10)? },
            branch: text(11)?,
            skills: text(12)?.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default(),
            max_retries: number(13)?,
            max_runtime: number(14)?,
            goal: number(15)?.is_some_and(|goal| goal != 0),
            goal_max_turns: number(16)?,
            ..task
        };
        let mut positions = COLUMNS.split(' ').count()..;
        for ((field, _), at) in OPTIONAL_FIELDS.into_iter().zip(&mut positions) {
            if let Some(value) = text(at)?.filter(|value| !value.is_empty()) {
                task.optional.insert(field.to_owned(), value);
            }
        }
        for (&column, at) in unknown.iter().zip(positions) {
            if !matches!(
                row.get_ref(at)?,
                ValueRef::Null | ValueRef::Integer(0) | ValueRef::Text(b"")
            ) {
                unknown_fields.push(column.to_owned());
            }
        }
    }
    let (id, status, started) = (row.get(0)?, row.get(2)?, number(3)?.is_some());
    Ok(Row { id, status, task, unknown_fields, key, retired_key, started, ..Row::default() })
}

/// Where in `rows` each task's id is.
type Ids = HashMap<String, usize>;

fn read_links(db: &Connection, ids: &Ids, rows: &mut [Row]) -> rusqlite::Result<()> {
    let mut statement = db.prepare("SELECT parent_id, child_id FROM task_links")?;
    for link in statement.query_map([], |link| <(String, String)>::try_from(link))? {
        let (parent, child) = link?;
        // A link to a missing task holds nothing back.
        if let (Some(&parent), Some(&child)) = (ids.get(&parent), ids.get(&child)) {
            let key = rows[parent].key.clone();
            rows[child].task.parents.extend(key);
            rows[child].parents.insert(parent);
        }
    }
    Ok(())
}

fn read_events(db: &Connection, ids: &Ids, rows: &mut [Row]) -> rusqlite::Result<()> {
    let mut statement = db.prepare(
        "SELECT task_id, kind, payload FROM task_events
         WHERE kind IN ('blocked', 'unblocked', 'specified', 'decomposed', 'gave_up',
                        'block_loop_detected', 'claimed', 'parameters') ORDER BY id",
    )?;
    for event in statement.query_map([], |row| <(String, String, Option<String>)>::try_from(row))? {
        let (id, kind, payload) = event?;
        let Some(row) = ids.get(&id).map(|&at| &mut rows[at]) else { continue };
        let payload: Value = payload.and_then(|json| json.parse().ok()).unwrap_or_default();
        let text = |field: &str| payload[field].as_str().unwrap_or_default().to_owned();
        row.last_stop = match kind.as_str() {
            "gave_up" => Some(Stop::Failed(text("error"))),
            "blocked" | "block_loop_detected" => Some(Stop::Held(text("reason"))),
            _ => None,
        };
        match kind.as_str() {
            "specified" | "decomposed" => row.rewritten = true,
            "parameters" => row.parameters = serde_json::from_value(payload).unwrap_or_default(),
            "blocked" | "unblocked" => {
                let is_ours = payload["actor"] == AUTHOR;
                row.stays_blocked = kind == "blocked";
                row.task.hold = is_ours && row.stays_blocked && row.status == "blocked";
                if is_ours {
                    row.was_held = row.stays_blocked;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

impl Row {
    pub fn is_over(&self) -> bool {
        is_over(&self.status)
    }

    pub fn stop(&self) -> Option<Stop> {
        match self.status.as_str() {
            "blocked" => Some(self.last_stop.clone().unwrap_or(Stop::Held(String::new()))),
            // Hermes sends a task there that its worker blocks again and again.
            "triage" => self.last_stop.clone(),
            _ => None,
        }
    }

    /// A task that is yet to be created.
    pub fn planned(key: &str, task: &Task, status: &str) -> Self {
        Self {
            key: Some(key.to_owned()),
            task: task.clone(),
            status: status.to_owned(),
            ..Self::default()
        }
    }

    /// It has started at some time, or is over. Such a task is never changed.
    pub fn is_settled(&self) -> bool {
        self.started || matches!(self.status.as_str(), "running" | "review" | "done" | "archived")
    }

    /// Like [`Self::as_declared`], for a retry: a `model` or the like that the declaration has lost
    /// may be just what was wrong, and a hold is long past.
    pub fn to_correct(&self, declared: &Task) -> Task {
        let stored = Task { optional: self.task.optional.clone(), ..Task::default() };
        Task { hold: declared.hold, ..self.as_declared(&[declared, &stored]) }
    }

    /// The stored task, ready to compare with `declared[0]`: each field that Hermes controls is
    /// copied from that one, so `==` tells whether anything of ours differs. For example, an
    /// assignee that Hermes chose is left out if the manifest names none.
    ///
    /// `declared` holds the desired and the last applied task, in either order, or only one.
    pub fn as_declared(&self, declared: &[&Task]) -> Task {
        let mut task = self.task.clone();
        let Some(&first) = declared.first() else { return task };

        // Hermes fills these in where they are empty.
        if first.assignee.is_none() && declared.iter().all(|side| side.assignee != task.assignee) {
            task.assignee = None;
        }
        if first.tenant.is_none() && declared.iter().all(|side| side.tenant != task.tenant) {
            task.tenant = None;
        }
        task.optional.retain(|field, value| {
            first.optional.contains_key(field)
                || declared.iter().any(|side| side.optional.get(field) == Some(value))
        });
        if self.rewritten {
            task.title.clone_from(&first.title);
            task.body.clone_from(&first.body);
            task.assignee.clone_from(&first.assignee);
        }

        task.parents.retain(|key| declared.iter().any(|side| side.parents.contains(key)));
        // A missing parent that was applied before has been deleted, and its links with it.
        // One that is newly declared is yet to be created, and the child needs the link.
        let is_deleted = |key: &&String| {
            !self.index.keys.contains_key(*key)
                && declared.get(1).is_some_and(|other| other.parents.contains(*key))
        };
        task.parents.extend(first.parents.iter().filter(is_deleted).cloned());

        // As it starts a task, Hermes notes the directory and the branch that it made for it.
        let path = |task: &Task| PathBuf::from(task.workspace.path.clone().unwrap_or_default());
        let is_made = task.workspace.kind == first.workspace.kind
            && task.workspace.kind != WorkspaceKind::Dir;
        if self.started && is_made && path(&task).starts_with(path(first)) {
            task.workspace = first.workspace.clone();
            task.branch = task.branch.filter(|_| first.branch.is_some());
        }

        task.triage = first.triage;
        let can_be_held = matches!(self.status.as_str(), "triage" | "todo" | "ready");
        if !task.hold && (self.was_held || !can_be_held) {
            task.hold = first.hold;
        }

        // What an older schema has no column for.
        let lacks = |column| !self.index.columns.contains(column);
        if lacks("branch_name") {
            task.branch.clone_from(&first.branch);
        }
        if lacks("skills") {
            task.skills.clone_from(&first.skills);
        }
        if lacks("max_retries") {
            task.max_retries = first.max_retries;
        }
        if lacks("max_runtime_seconds") {
            task.max_runtime = first.max_runtime;
        }
        if lacks("goal_mode") {
            (task.goal, task.goal_max_turns) = (first.goal, first.goal_max_turns);
        }
        task
    }
}
