//! Kanban boards: a SQLite database that a dispatcher may be working on, and `board.json`.
//!
//! Our tasks are known by their idempotency key. [`Board`] is a snapshot, `draft` works out what
//! some [`Op`]s do to it, and both [`Board::forecast`] and [`commit`] use that one answer.

mod board;
mod connection;
mod dispatch;
mod draft;
mod task;
#[cfg(test)]
mod tests;
mod write;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

pub use board::{Board, Row};
pub use dispatch::{DEFAULT_ASSIGNEE, Dispatcher};
pub use draft::{Forecast, Op};
pub use task::{Task, Workspace, WorkspaceKind, parse_duration};
pub use write::commit;

use super::dotenv::DotEnv;
use crate::base::error::Result;
use crate::fs;

/// The board that every home has.
pub const DEFAULT_SLUG: &str = "default";

/// Our name in `created_by`, and as the actor of a hold.
const AUTHOR: &str = "hermesctl";
const KEY_PREFIX: &str = "hermesctl:";
/// Ends the key of a task that we archived, which frees the key for the task's return.
const RETIRED: &str = "#retired";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BoardPaths {
    pub database: PathBuf,
    pub metadata: PathBuf,
}

impl BoardPaths {
    /// `HERMES_KANBAN_DB` is ignored: Hermes sets it for workers, and it would make all boards one.
    pub fn new(root: &Path, slug: &str) -> Self {
        const VARIABLE: &str = "HERMES_KANBAN_HOME";
        // Hermes loads `.env` over its environment.
        let entry = DotEnv::entry_in(root, VARIABLE).map(|entry| entry.value);
        let moved = entry.or_else(|| std::env::var(VARIABLE).ok()).unwrap_or_default();
        let base = match moved.trim() {
            "" => root.to_owned(),
            moved => PathBuf::from(shellexpand::tilde(moved).as_ref()),
        };
        let directory = base.join("kanban/boards").join(slug);
        Self {
            database: if slug == DEFAULT_SLUG { &base } else { &directory }.join("kanban.db"),
            metadata: directory.join("board.json"),
        }
    }
}

/// The boards that exist.
pub fn slugs(root: &Path) -> Result<Vec<String>> {
    let default = BoardPaths::new(root, DEFAULT_SLUG);
    let dirs = fs::children(fs::parent(fs::parent(&default.metadata)))?;
    let names = dirs.iter().filter(|dir| dir.is_dir()).filter_map(|dir| dir.file_name()?.to_str());
    let slugs: BTreeSet<_> =
        names.chain(default.database.exists().then_some(DEFAULT_SLUG)).collect();
    Ok(slugs.into_iter().filter(|slug| super::home::is_slug(slug)).map(str::to_owned).collect())
}

/// The fields of a task that a board from Hermes 0.13 has no column for.
pub const LATER_FIELDS: [&str; 3] = ["branch", "goal", "goal_max_turns"];

/// The fields of `board.json` that a manifest can declare.
pub const METADATA_FIELDS: [&str; 5] = ["name", "description", "icon", "color", "default_workdir"];

/// The `board.json` of a board that Hermes was told nothing about but its slug.
pub fn new_metadata(slug: &str, now: i64) -> Map<String, Value> {
    let words: Vec<String> = slug
        .split(['-', '_'])
        .filter_map(|word| word.split_at_checked(1))
        .map(|(initial, rest)| initial.to_uppercase() + rest)
        .collect();
    let fields: [(&str, Value); _] = [
        ("slug", slug.into()),
        ("name", words.join(" ").into()),
        ("description", "".into()),
        ("icon", "".into()),
        ("color", "".into()),
        ("default_workdir", Value::Null),
        ("created_at", now.into()),
        ("archived", false.into()),
    ];
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

pub fn render_metadata(metadata: &Map<String, Value>) -> String {
    format!("{:#}\n", Value::Object(metadata.clone()))
}

/// `hermesctl:api`, or `hermesctl:api@nightly` on a board with a `run` label.
pub fn idempotency_key(task_key: &str, run: Option<&str>) -> String {
    match run {
        // No label may make a key look retired.
        Some(run) => format!("{KEY_PREFIX}{task_key}@{}", run.replace('#', "%23")),
        None => format!("{KEY_PREFIX}{task_key}"),
    }
}

/// The manifest's key for a task, unless it is someone else's or retired.
pub fn task_key(idempotency_key: &str) -> Option<&str> {
    let ours = idempotency_key.strip_prefix(KEY_PREFIX).filter(|key| !key.ends_with(RETIRED))?;
    ours.split('@').next()
}

pub fn run_label(idempotency_key: &str) -> Option<String> {
    Some(idempotency_key.split_once('@')?.1.replace("%23", "#"))
}
