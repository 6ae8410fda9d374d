//! `[graphs]`: tasks as a template, which a board or `hermesctl run` fills in.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::read_tasks::{FOR_EACH, TaskFields, TaskTable, is_key_character};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::text::some_of;
use crate::kinds::related::GRAPHS;
use crate::resource::{Layering, Level, Section};
use crate::syntax::template::Names;
use crate::syntax::{Name, Node, Reader, Shape, schema};

pub const SECTION: Section = Section {
    key: GRAPHS,
    about: "Task graphs with parameters, by name, for boards and for `hermesctl run`.",
    level: Level::Top,
    is_droppable: false,
    layering: Layering::merged,
    schema: || {
        let mut graph = schema::of::<GraphFields>();
        graph["properties"]["defaults"] = schema::of::<TaskFields>();
        graph["properties"]["defaults"]["description"] =
            "Fields for each task that leaves them out.".into();
        graph["properties"]["tasks"] = tasks_schema();
        schema::named(vec![graph, schema::dropped()])
    },
    read: |section, declarer| {
        for (name, table) in declarer.reader.kept_entries(section) {
            check(name, table, declarer.reader);
        }
    },
};

pub fn tasks_schema() -> Value {
    let mut task = schema::of::<TaskFields>();
    task["properties"][FOR_EACH] = json!({ "description": "Makes one task for each `item` of this list.", "type": ["array", "string", "null"] });
    let mut tasks = schema::named(vec![task, schema::dropped()]);
    tasks["description"] = "Tasks, by key.".into();
    tasks
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct GraphFields {
    /// The names that each use of the graph gives a value.
    params: Vec<Name>,
}

/// Checks what can be checked without values, so that a graph which no board uses is sound too.
fn check(name: &str, table: &Node, reader: &Reader) {
    if name.is_empty() || !name.chars().all(is_key_character) {
        let error = Error::new(format!("`{name}` is not a graph's name"));
        reader.fail(&table.key_place(), error.help("use letters, digits, `_`, `.` and `-`"));
    }
    reader.check_templates(table);
    let graph = Graph::read(table, reader);
    let tasks = graph.tasks.map(|tasks| reader.kept_entries(tasks)).unwrap_or_default();
    for task in tasks.into_iter().map(|(_, task)| task).chain(graph.defaults) {
        let plain = task.entries().filter(|(_, field)| !field.holds_template()).map(|(key, _)| key);
        reader.parse_beside::<TaskFields>(&task.with_only(&plain.collect()), &[FOR_EACH]);
    }
}

/// A board that names no graph has the empty one.
#[derive(Default)]
pub struct Graph<'a> {
    params: Vec<String>,
    defaults: Option<&'a Node>,
    tasks: Option<&'a Node>,
}

impl<'a> Graph<'a> {
    /// `graphs` is the whole section.
    pub fn named(name: &str, graphs: Option<&'a Node>, reader: &Reader) -> Result<Self> {
        let all = graphs.map(|graphs| reader.kept_entries(graphs)).unwrap_or_default();
        if let Some((_, table)) = all.iter().find(|(key, _)| *key == name) {
            return Ok(Self::read(table, reader));
        }
        let error = Error::new(format!("there is no graph `{name}`"));
        if all.is_empty() {
            return Err(error.help(format!("declare it as `[graphs.{name}]`")));
        }
        Err(error.help(format!(
            "the graphs are {}",
            some_of(all.iter().map(|(key, _)| key.to_string()).collect())
        )))
    }

    fn read(table: &'a Node, reader: &Reader) -> Self {
        let GraphFields { params } = reader.parse_beside(table, &["defaults", "tasks"]);
        Self {
            params: params.into_iter().map(String::from).collect(),
            defaults: table.get("defaults"),
            tasks: table.get("tasks"),
        }
    }

    /// Adds the parameters to `names`. Each must be given, and nothing else.
    pub fn bind<'v>(
        &self,
        given: impl Iterator<Item = (&'v str, Value)>,
        names: &mut Names,
    ) -> Result<()> {
        let mut missing = self.params.clone();
        for (name, value) in given {
            if !self.params.iter().any(|param| param == name) {
                let help = match self.params.join(", ") {
                    none if none.is_empty() => "name it in a graph's `params`".to_owned(),
                    params => format!("the graph's params are {params}"),
                };
                return Err(Error::new(format!("there is no parameter `{name}`")).help(help));
            }
            missing.retain(|param| param != name);
            names.set(name, &value);
        }
        if missing.is_empty() {
            return Ok(());
        }
        Err(Error::new(format!("the graph needs a value for {}", missing.join(", ")))
            .help("give each in the board's `with`, or to `hermesctl run` as `--set NAME=VALUE`"))
    }

    /// Lays a board's `own` tasks over the graph's, repeats those that have a `for_each`, and renders them.
    pub fn expand(&self, own: Option<&Node>, names: &Names, reader: &Reader) -> Vec<TaskTable> {
        let mut layers = IndexMap::<&str, Vec<&Node>>::new();
        for (key, task) in self.tasks.into_iter().chain(own).flat_map(|tasks| reader.entries(tasks))
        {
            let earlier = layers.entry(key).or_default();
            if task.is_false() { earlier.clear() } else { earlier.push(task) }
        }
        let mut tables = Vec::new();
        for (key, layers) in layers {
            let Some(last) = layers.last() else { continue };
            let fields =
                self.defaults.iter().chain(&layers).flat_map(|layer| reader.entries(layer));
            let fields = fields
                .filter(|(_, field)| !field.is_null())
                .map(|(name, field)| (name.to_owned(), field.clone()));
            let mut table = last.with_shape(Shape::Table(fields.collect()));
            let Some(list) = table.take(FOR_EACH) else {
                tables.push(TaskTable {
                    key: key.into(),
                    written_key: key.into(),
                    table: reader.rendered(&table, names),
                });
                continue;
            };
            let (list, mut names) = (reader.rendered(&list, names), names.clone());
            for item in reader.check(&list.place, items(&list, tables.len())).unwrap_or_default() {
                let Some(suffix) = reader.check(&item.place, key_suffix(item)) else { continue };
                names.set("item", &item.value());
                tables.push(TaskTable {
                    key: format!("{key}-{suffix}"),
                    written_key: key.into(),
                    table: reader.rendered(&table, &names),
                });
            }
        }
        tables
    }
}

fn items(list: &Node, tasks_so_far: usize) -> Result<&[Node]> {
    let items = list.items()?;
    if items.is_empty() {
        // Its children would lose their parent, and start at once.
        return Err(Error::new("`for_each` has no item")
            .help("add one, or drop the task with `KEY = false`"));
    }
    if tasks_so_far + items.len() > limits::BOARD_TASKS {
        return Err(Error::new(format!("a board is limited to {} tasks", limits::BOARD_TASKS))
            .help("shorten the list, or use several boards"));
    }
    Ok(items)
}

/// An item, or the `name` of one that is a table, as part of a key: `linux/arm` is `linux-arm`.
fn key_suffix(item: &Node) -> Result<String> {
    let name = match item.get("name") {
        Some(name) => name.not_blank()?,
        None if item.is_table() => {
            return Err(
                Error::new("this item has no `name`").help("give it one, for its task's key")
            );
        }
        None => item.not_blank()?,
    };
    Ok(name.replace(|character| !is_key_character(character), "-"))
}
