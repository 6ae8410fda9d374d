//! Where boards are kept.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::environment::Environment;
use crate::base::error::Result;
use crate::fs;
use crate::hermes::dotenv::DotEnv;
use crate::hermes::home::is_slug;

/// The board that every home has.
pub const DEFAULT_SLUG: &str = "default";

const BOARDS_DIR: &str = "kanban/boards";

/// The directory that boards are kept under: the home's root, unless `HERMES_KANBAN_HOME` is set.
/// `HERMES_KANBAN_DB` is ignored: Hermes sets it for workers, and it would make all boards one.
pub fn base_dir(root: &Path, dotenv: Option<&DotEnv>, environment: &Environment) -> PathBuf {
    const VARIABLE: &str = "HERMES_KANBAN_HOME";
    // Hermes loads `.env` over its environment.
    let value = match dotenv.and_then(|dotenv| dotenv.get(VARIABLE)) {
        Some(variable) => variable.value,
        None => environment.variable(VARIABLE).unwrap_or_default().to_string_lossy().into_owned(),
    };
    match value.trim() {
        "" => root.to_owned(),
        moved => environment.expand_tilde(moved).into(),
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BoardPaths {
    pub database: PathBuf,
    pub metadata: PathBuf,
}

impl BoardPaths {
    /// `base` is the [`base_dir`].
    pub fn new(base: &Path, slug: &str) -> Self {
        let board_dir = base.join(BOARDS_DIR).join(slug);
        let database_dir = if slug == DEFAULT_SLUG { base } else { &board_dir };
        Self { database: database_dir.join("kanban.db"), metadata: board_dir.join("board.json") }
    }
}

/// The boards that exist, sorted. `base` is the [`base_dir`].
pub fn slugs(base: &Path) -> Result<Vec<String>> {
    let mut slugs = BTreeSet::new();
    for dir in fs::children(&base.join(BOARDS_DIR))? {
        let name = dir.file_name().unwrap_or_default().to_string_lossy();
        if is_slug(&name) && dir.is_dir() {
            slugs.insert(name.into_owned());
        }
    }
    if BoardPaths::new(base, DEFAULT_SLUG).database.exists() {
        slugs.insert(DEFAULT_SLUG.to_owned());
    }
    Ok(slugs.into_iter().collect())
}
