//! The boards of a home, and those of their tasks that a manifest once declared.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::kind::{BOARD, TASK, task_address};
use super::live;
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::hermes::json;
use crate::hermes::kanban::{self, Task, Workspace};
use crate::model::Address;
use crate::resource::{Candidate, Inventory, Item, ItemShape};

/// A board with a secret anywhere is left out whole, since its tasks name each other.
pub fn list(inventory: &Inventory) -> Result<Vec<Candidate>> {
    let mut candidates = Vec::new();
    if !inventory.profile.is_default() {
        return Ok(candidates);
    }
    for slug in kanban::slugs(&live::base_dir(inventory.layout, inventory.files))? {
        let address = Address::top_level(BOARD, slug);
        match board_and_tasks(&address, inventory) {
            Ok(found) => candidates.extend(found),
            Err(error) => candidates.push(Candidate { address, item: Err(error) }),
        }
    }
    Ok(candidates)
}

fn board_and_tasks(address: &Address, inventory: &Inventory) -> Result<Vec<Candidate>> {
    let (slug, Inventory { layout, files, .. }) = (address.name.as_str(), inventory);
    let mut fields = json::read_object(&live::paths(slug, layout, files).metadata)?;
    let is_set = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    fields
        .retain(|field, value| kanban::METADATA_FIELDS.contains(&field.as_str()) && is_set(value));

    // Only the latest run is declared.
    let board = live::board(slug, layout, files)?;
    let mut rows: Vec<_> = board.ours().filter(|(key, _)| kanban::one_off(key).is_none()).collect();
    let run = rows.last().and_then(|(key, _)| kanban::run_label(key));
    rows.retain(|(key, row)| kanban::run_label(key) == run && row.status != "archived");
    fields.extend(run.map(|run| ("run".to_owned(), run.into())));
    let keys: HashSet<_> = rows.iter().map(|(key, _)| *key).collect();

    // Every home has the default board, and a task declares the board that it is on.
    let mut items = Vec::new();
    if !fields.is_empty() || (rows.is_empty() && slug != kanban::DEFAULT_SLUG) {
        items.push(Item::new(address, &["boards", slug], fields));
    } else if !rows.is_empty() {
        items.push(Item::new(address, &["boards", slug], Value::Null));
    }
    let mut left_out = Vec::new();
    for (key, row) in rows {
        let Some(name) = kanban::task_key(key) else { continue };
        left_out.extend(inventory.unknown_fields(&task_address(slug, name), &row.unknown_fields));
        let fields = declaration(&row.task, &keys);
        items.push(Item::new(&task_address(slug, name), &["boards", slug, "tasks", name], fields));
    }

    let mut candidates = Vec::new();
    for item in items {
        inventory.check_item(&item)?;
        candidates.push(Candidate {
            address: item.address.clone(),
            item: Ok(item.shaped(ItemShape::TABLE)),
        });
    }
    candidates.extend(left_out);
    if board.others() > 0 {
        let error = Error::new(format!("{} made in Hermes", count(board.others(), "task")))
            .help("leave them to it, since declaring one would run it twice");
        candidates.push(Candidate { address: Address::top_level(TASK, slug), item: Err(error) });
    }
    Ok(candidates)
}

fn declaration(task: &Task, keys: &HashSet<&str>) -> Value {
    let parents = task.parents.iter().filter(|key| keys.contains(key.as_str()));
    let parents = parents.filter_map(|key| kanban::task_key(key)).map(str::to_owned).collect();
    let mut optional = task.optional.clone();
    optional.retain(|field, value| field != "completion_contract" || value != kanban::NO_CONTRACT);
    let mut fields =
        json!(Task { parents, optional, workspace: Workspace::default(), ..task.clone() });
    if task.workspace.kind != Workspace::default().kind {
        fields["workspace"] = task.workspace.to_string().into();
    }
    fields
}
