//! A home's boards as they are now, each read once in a run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use crate::base::error::Result;
use crate::fs::{self, FileStyle};
use crate::hermes::kanban::{self, Board, BoardPaths, Dispatcher, Op};
use crate::resource::{FileCache, Layout};

/// The directory that holds the boards, which a variable can move away from the home.
pub fn base_dir(layout: &Layout, files: &FileCache) -> PathBuf {
    // A failure to read `.env` is cached too, and has stopped the run in `secrets_in_home`.
    let dotenv = files.usable_env(&layout.root).unwrap_or_default();
    kanban::base_dir(&layout.root, Option::as_ref(&dotenv), &layout.environment)
}

pub fn paths(slug: &str, layout: &Layout, files: &FileCache) -> BoardPaths {
    BoardPaths::new(&base_dir(layout, files), slug)
}

pub fn board(slug: &str, layout: &Layout, files: &FileCache) -> Result<Arc<Board>> {
    files.remember(slug.into(), |_| Board::read(&paths(slug, layout, files).database))
}

pub fn dispatcher(slugs: &[String], layout: &Layout, files: &FileCache) -> Result<Dispatcher> {
    Dispatcher::read(&layout.root, &base_dir(layout, files), slugs.iter())
}

/// Changes a board in one transaction. Returns the keys of the tasks that had changed meanwhile.
pub fn commit(database: &Path, operations: &[Op], style: FileStyle) -> Result<Vec<String>> {
    // SQLite would give a new file its own owner and mode, and gives its journal this one's.
    fs::create_if_missing(database, b"", style)?;
    let now = Timestamp::now().as_second();
    fs::transact(database, || kanban::commit(database, operations, now))
}
