//! The boards of a home, and those of their tasks that a manifest once declared.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};

use super::Entry;
use crate::adopt::Item;
use crate::adopt::secrets::Secrets;
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::hermes::json;
use crate::hermes::kanban::{self, Board, BoardPaths, Task, Workspace};
use crate::resource::{Address, Kind};

/// A board with a secret anywhere is left out whole, since its tasks name each other.
pub fn boards(root: &Path, secrets: &Secrets) -> Result<Vec<Entry>> {
    let entries = kanban::slugs(root)?.into_iter().flat_map(|slug| {
        let address = Address::new(&None, Kind::Board, slug);
        board(root, &address, secrets).unwrap_or_else(|error| vec![(address, Err(error))])
    });
    Ok(entries.collect())
}

fn board(root: &Path, address: &Address, secrets: &Secrets) -> Result<Vec<Entry>> {
    let slug = address.name.as_str();
    let paths = BoardPaths::new(root, slug);
    let mut fields = json::read_object(&paths.metadata)?;
    let is_set = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    fields
        .retain(|field, value| kanban::METADATA_FIELDS.contains(&field.as_str()) && is_set(value));

    let board = Board::read(&paths.database)?;
    let run = board.ours().last().and_then(|(key, _)| kanban::run_label(key));
    let mut rows: Vec<_> = board.ours().filter(|(key, _)| kanban::run_label(key) == run).collect();
    rows.retain(|(_, row)| row.status != "archived");
    fields.extend(run.map(|run| ("run".to_owned(), run.into())));
    let keys: HashSet<_> = rows.iter().map(|(key, _)| *key).collect();

    // Every home has the default board, and a task declares the board that it is on.
    let mut items = Vec::new();
    if !fields.is_empty() || (rows.is_empty() && slug != kanban::DEFAULT_SLUG) {
        items.push(Item::new(address, &["boards", slug], fields));
    } else if !rows.is_empty() {
        items.push(Item::new(address, &["boards", slug], Value::Null));
    }
    for (name, row) in rows.iter().filter_map(|(key, row)| Some((kanban::task_key(key)?, row))) {
        let address = Address::new(&None, Kind::Task, format!("{slug}/{name}"));
        let fields = declaration(&row.task, &keys);
        items.push(Item::new(&address, &["boards", slug, "tasks", name], fields));
    }
    items.iter().try_for_each(|item| secrets.check_value(&item.value))?;
    let mut entries: Vec<_> = items.into_iter().map(|it| (it.address.clone(), Ok(it))).collect();
    if board.others() > 0 {
        let error = Error::new(format!("{} made in Hermes", count(board.others(), "task")))
            .help("leave them to it, since declaring one would run it twice");
        entries.push((Address::new(&None, Kind::Task, slug), Err(error)));
    }
    Ok(entries)
}

fn declaration(task: &Task, keys: &HashSet<&str>) -> Value {
    let parents = task.parents.iter().filter(|key| keys.contains(key.as_str()));
    let parents = parents.filter_map(|key| kanban::task_key(key)).map(str::to_owned).collect();
    let mut fields = json!(Task { parents, workspace: Workspace::default(), ..task.clone() });
    if task.workspace.kind != Workspace::default().kind {
        fields["workspace"] = task.workspace.to_string().into();
    }
    fields
}
