//! A home's boards as they are now, each read once in a run.

use std::path::PathBuf;
use std::sync::Arc;

use crate::base::error::Result;
use crate::hermes::kanban::{self, Board, BoardPaths};
use crate::resource::{FileCache, Layout};

/// The directory that holds the boards, which a variable can move away from the home.
struct BaseDir(PathBuf);

pub fn base_dir(layout: &Layout, files: &FileCache) -> PathBuf {
    let find = |root: &_| Ok(BaseDir(kanban::base_dir(root, &layout.environment)));
    match files.remember(layout.root.clone(), find) {
        Ok(base) => base.0.clone(),
        Err(_) => layout.root.clone(),
    }
}

pub fn paths(slug: &str, layout: &Layout, files: &FileCache) -> BoardPaths {
    BoardPaths::new(&base_dir(layout, files), slug)
}

pub fn board(slug: &str, layout: &Layout, files: &FileCache) -> Result<Arc<Board>> {
    files.remember(slug.into(), |_| Board::read(&paths(slug, layout, files).database))
}
