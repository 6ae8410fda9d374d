//! Boards in the manifest.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::graphs::{self, Graph};
use super::kind::{BOARD, DeclaredBoard, task_address};
use super::read_tasks::{Shared, read_tasks};
use crate::base::error::{Error, Result};
use crate::hermes::home::is_slug;
use crate::hermes::kanban;
use crate::kinds::related::GRAPHS;
use crate::model::Address;
use crate::resource::{Declarer, Layering, Level, Section};
use crate::syntax::{FilePath, Name, Node, Trimmed, schema};

pub const SECTION: Section = Section {
    key: "boards",
    about: "Kanban boards, by slug.",
    level: Level::Top,
    is_droppable: false,
    layering: Layering::merged,
    schema: || {
        let mut board = schema::of::<BoardFields>();
        board["properties"]["tasks"] = graphs::tasks_schema();
        board["properties"]["with"] = json!({ "description": "A value for each of the graph's params.", "type": ["object", "null"] });
        schema::named(vec![board, schema::dropped()])
    },
    read: |section, declarer| {
        for (slug, table) in declarer.reader.kept_entries(section) {
            read_board(&slug.trim().to_lowercase(), table, declarer);
        }
    },
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct BoardFields {
    /// The name shown.
    name: Option<Trimmed>,
    /// What it is for.
    description: Option<Trimmed>,
    /// An emoji.
    icon: Option<Trimmed>,
    /// A colour.
    color: Option<Trimmed>,
    /// For workspaces without a path.
    default_workdir: Option<FilePath>,
    /// A label whose change runs the whole graph anew.
    #[schemars(extend("type" = ["string", "number"]))]
    run: Option<Name>,
    /// The name in `graphs` of the tasks that it gets, beside its own.
    graph: Option<Name>,
}

pub fn check_slug(slug: &str) -> Result<()> {
    if !is_slug(slug) {
        return Err(Error::new(format!("`{slug}` is not a board's slug"))
            .help("use up to 64 letters, digits, `_` and `-`"));
    }
    Ok(())
}

fn read_board(slug: &str, table: &Node, declarer: &mut Declarer) {
    let reader = declarer.reader;
    let address = Address::top_level(BOARD, slug);
    declarer.refuse_twice(&address, table);
    reader.check(&table.key_place(), check_slug(slug));
    let fields: BoardFields = reader.parse_beside(table, &["tasks", "with"]);
    let workdir = fields.default_workdir.map(String::from);
    let details = [
        ("name", fields.name.map(String::from)),
        ("description", fields.description.map(String::from)),
        ("icon", fields.icon.map(String::from)),
        ("color", fields.color.map(String::from)),
        ("default_workdir", workdir.clone()),
    ];
    let given =
        details.into_iter().filter_map(|(key, text)| Some((key.into(), Value::from(text?))));
    declarer.declare(address, table, Ok(DeclaredBoard(Map::from_iter(given))));

    let mut names = declarer.names();
    let mut graph = Graph::default();
    if let Some(Name(name)) = &fields.graph {
        let found = Graph::named(name, declarer.scope.get(GRAPHS), reader);
        // A graph that has templates is read only on the machines that it is for.
        if found.is_err() && reader.is_for_another_machine {
            return;
        }
        let Some(found) = reader.check_field(table, "graph", found) else { return };
        graph = found;
    }
    let given = table.get("with").map(|with| reader.entries(with)).unwrap_or_default();
    let bound = graph.bind(given.into_iter().map(|(name, node)| (name, node.value())), &mut names);
    if reader
        .check(&table.get("with").or(table.get("graph")).unwrap_or(table).place, bound)
        .is_none()
    {
        return;
    }

    let (tables, run) =
        (graph.expand(table.get("tasks"), &names, reader), fields.run.map(String::from));
    let shared = Shared {
        key_on_board: &|key| kanban::idempotency_key(key, run.as_deref()),
        workdir: workdir.as_deref(),
    };
    for (written, task) in read_tasks(&tables, shared, reader) {
        declarer.declare(task_address(slug, &written.key), &written.table, Ok(task));
    }
}
