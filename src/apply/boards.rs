//! Runs one transaction on each board that has task changes.

use std::path::PathBuf;

use super::Run;
use crate::base::error::Result;
use crate::fs;
use crate::hermes::kanban::{self, Board, BoardPaths, Op};
use crate::resource::{Address, Kind};

fn busy<'a>(run: Run<'a>) -> impl Iterator<Item = (&'a str, PathBuf, &'a [Op])> {
    let boards = run.plan.boards.iter().filter(|(_, board)| !board.ops.is_empty());
    boards.map(move |(slug, board)| {
        (*slug, BoardPaths::new(&run.survey.layout.root, slug).database, &board.ops[..])
    })
}

pub fn check_writable(run: Run) -> Result<()> {
    busy(run).try_for_each(|(_, database, _)| fs::check_writable(&database))
}

/// Returns the tasks that Hermes got to first, and whether each is settled.
pub fn commit(run: Run) -> Result<Vec<(Address, bool)>> {
    let mut overtaken = Vec::new();
    for (slug, database, ops) in busy(run) {
        // SQLite would give a new file its own owner and mode, and gives its journal this one's.
        fs::create_if_missing(&database, b"", run.survey.home.site.style)?;
        let now = jiff::Timestamp::now().as_second();
        let skipped = fs::transact(&database, || kanban::commit(&database, ops, now))?;
        let board = if skipped.is_empty() { Board::default() } else { Board::read(&database)? };
        overtaken.extend(skipped.iter().filter_map(|key| {
            let address =
                Address::new(&None, Kind::Task, format!("{slug}/{}", kanban::task_key(key)?));
            Some((address, board.row(key).is_none_or(|row| row.is_settled())))
        }));
    }
    Ok(overtaken)
}
