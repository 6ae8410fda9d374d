//! Boards and their task graphs in the manifest.

use std::collections::BTreeSet;
use std::path::PathBuf;

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::kind::{BOARD, DeclaredBoard, DeclaredTask, task_address};
use crate::base::error::{Error, Result};
use crate::base::text::{nearest, without_bom};
use crate::hermes::home::is_slug;
use crate::hermes::kanban::{self, Task, Workspace};
use crate::model::Address;
use crate::resource::{Declarer, Layering, Level, Section};
use crate::syntax::{FilePath, Name, Node, Reader, Trimmed, read_document, schema};

/// Suggesting a key compares it with at most this many.
const KEYS_COMPARED: usize = 2_000;
const CYCLE_KEYS_SHOWN: usize = 20;

pub const SECTION: Section = Section {
    key: "boards",
    about: "Kanban boards, by slug.",
    level: Level::Top,
    layering: Layering::merged,
    schema: || {
        let mut board = schema::of::<BoardFields>();
        board["properties"]["tasks"] = schema::named(vec![schema::of::<TaskFields>()]);
        board["properties"]["tasks"]["description"] = "Tasks, by key.".into();
        schema::named(vec![board])
    },
    read: |section, declarer| {
        for (slug, table) in declarer.reader.entries(section) {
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
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct TaskFields {
    /// The title.
    title: Option<Name>,
    /// The description.
    body: Option<String>,
    /// A file that holds the description.
    body_file: Option<FilePath>,
    /// The profile that works on it.
    assignee: Option<Name>,
    /// Keys of the tasks that must be done first.
    #[serde(rename = "parents")]
    _parents: Vec<Trimmed>,
    /// Higher goes first.
    priority: i64,
    /// The tenant.
    tenant: Option<Name>,
    /// scratch, worktree, worktree:PATH or dir:PATH.
    workspace: Option<Trimmed>,
    /// A worktree's branch.
    branch: Option<Name>,
    /// Skills for its worker.
    skills: Vec<Name>,
    /// Failures before it is blocked.
    max_retries: Option<i64>,
    /// Seconds, or such as 30m.
    #[schemars(extend("type" = ["string", "integer"]))]
    max_runtime: Option<String>,
    /// Work until a judge finds it done.
    goal: bool,
    /// The most turns for that.
    goal_max_turns: Option<i64>,
    /// Create it in triage.
    triage: bool,
    /// Create it blocked, until a person unblocks it.
    hold: bool,
    /// The worker's model, in place of its profile's.
    model: Option<Name>,
    /// That model's provider.
    provider: Option<Name>,
    /// How hard the model thinks: none, minimal, low, medium, high, xhigh, max or ultra.
    reasoning_effort: Option<Name>,
    /// What counts as done: local-only, OWNER/REPO, or a pull request's URL.
    completion_contract: Option<Name>,
}

fn read_board(slug: &str, table: &Node, declarer: &mut Declarer) {
    let reader = declarer.reader;
    let address = Address::top_level(BOARD, slug);
    declarer.refuse_twice(&address, table);
    if !is_slug(slug) {
        let error = Error::new(format!("`{slug}` is not a board's slug"));
        reader.fail(&table.key_place(), error.help("use up to 64 letters, digits, `_` and `-`"));
    }
    let fields: BoardFields = reader.parse_beside(table, &["tasks"]);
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

    let tasks = table.get("tasks").map(|tasks| reader.entries(tasks)).unwrap_or_default();
    let keys = tasks.iter().map(|(key, _)| *key).collect();
    let graph = Graph { run: fields.run.map(String::from), workdir, keys, reader };
    let mut links = DiGraph::<(), ()>::new();
    for _ in &tasks {
        links.add_node(());
    }
    for (index, (key, node)) in tasks.iter().enumerate() {
        let parents = graph.parents(node);
        for parent in &parents {
            links.add_edge(NodeIndex::new(*parent), NodeIndex::new(index), ());
        }
        let task = graph.task(node, &parents);
        if reader.check(&node.key_place(), check_key(key)).is_some()
            && let Some(task) = task
        {
            let task =
                task.check().map(|()| DeclaredTask { key: graph.idempotency_key(key), task });
            declarer.declare(task_address(slug, key), node, task);
        }
    }
    refuse_cycles(&links, &tasks, reader);
}

fn check_key(key: &str) -> Result<()> {
    if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c)) {
        return Err(Error::new(format!("`{key}` is not a task's key"))
            .help("use letters, digits, `_`, `.` and `-`"));
    }
    Ok(())
}

fn refuse_cycles(links: &DiGraph<(), ()>, tasks: &[(&str, &Node)], reader: &Reader) {
    for mut group in kosaraju_scc(links) {
        if group.len() == 1 && !links.contains_edge(group[0], group[0]) {
            continue;
        }
        group.sort();
        let (keys, tables): (Vec<_>, Vec<_>) =
            group.iter().take(CYCLE_KEYS_SHOWN).map(|task| tasks[task.index()]).unzip();
        let error =
            Error::new(format!("these tasks wait for each other in a cycle: {}", keys.join(", ")));
        let place = &tables[0].get("parents").unwrap_or(tables[0]).place;
        reader.fail(place, error.help("remove one of them from another's `parents`"));
    }
}

/// What the tasks of one board share.
struct Graph<'a> {
    run: Option<String>,
    workdir: Option<String>,
    keys: IndexSet<&'a str>,
    reader: &'a Reader<'a>,
}

impl Graph<'_> {
    fn idempotency_key(&self, key: &str) -> String {
        kanban::idempotency_key(key, self.run.as_deref())
    }

    /// The positions of a task's parents among the board's tasks.
    fn parents(&self, task: &Node) -> BTreeSet<usize> {
        let listed = task.get("parents").map(|list| self.reader.items(list)).unwrap_or_default();
        listed
            .into_iter()
            .filter_map(|node| self.reader.check(&node.place, self.parent(node)))
            .collect()
    }

    fn parent(&self, node: &Node) -> Result<usize> {
        let key = node.trimmed()?;
        self.keys.get_index_of(key.as_str()).ok_or_else(|| {
            let error = Error::new(format!("unknown parent: this board has no task `{key}`"));
            match nearest(&key, self.keys.iter().copied().take(KEYS_COMPARED)) {
                Some(meant) => error.help(format!("did you mean `{meant}`?")),
                None => error.help("declare that task on this board, or drop it from `parents`"),
            }
        })
    }

    /// `None` if it has no title. Every other mistake is reported, and the field left empty.
    fn task(&self, table: &Node, parents: &BTreeSet<usize>) -> Option<Task> {
        let reader = self.reader;
        let fields: TaskFields = reader.parse(table);
        let body = self.body(fields.body, fields.body_file.map(|path| reader.source(path.into())));
        let workspace = fields.workspace.map(|Trimmed(typed)| self.workspace(&typed, table));
        let max_runtime = fields.max_runtime.map(|typed| kanban::parse_duration(&typed));
        let skills: IndexSet<_> = fields.skills.into_iter().map(String::from).collect();
        let optional = [
            ("model", fields.model.map(String::from)),
            ("provider", fields.provider.map(String::from)),
            ("reasoning_effort", fields.reasoning_effort.map(|Name(name)| name.to_lowercase())),
            ("completion_contract", fields.completion_contract.map(String::from)),
        ];
        Some(Task {
            optional: optional
                .into_iter()
                .filter_map(|(key, text)| Some((key.into(), text?)))
                .collect(),
            body: reader.check_field(table, "body_file", body).flatten(),
            assignee: fields.assignee.map(|Name(name)| name.to_lowercase()),
            parents: parents
                .iter()
                .map(|parent| self.idempotency_key(self.keys[*parent]))
                .collect(),
            priority: fields.priority,
            tenant: fields.tenant.map(String::from),
            workspace: reader
                .check_field(table, "workspace", workspace.transpose())
                .flatten()
                .unwrap_or_default(),
            branch: fields.branch.map(String::from),
            skills: skills.into_iter().collect(),
            max_retries: fields.max_retries,
            max_runtime: reader
                .check_field(table, "max_runtime", max_runtime.transpose())
                .flatten(),
            goal: fields.goal,
            goal_max_turns: fields.goal_max_turns,
            triage: fields.triage,
            hold: fields.hold,
            title: reader.require(table, "title", fields.title)?.into(),
        })
    }

    fn body(&self, text: Option<String>, file: Option<PathBuf>) -> Result<Option<String>> {
        match (text, file) {
            (text, None) => Ok(text),
            (Some(_), Some(_)) => {
                Err(Error::new("a task has one body").help("give either `body` or `body_file`"))
            }
            (None, Some(_)) if self.reader.is_for_another_machine => Ok(None),
            (None, Some(file)) => {
                Ok(Some(without_bom(&read_document(&file)?).replace("\r\n", "\n")))
            }
        }
    }

    fn workspace(&self, typed: &str, task: &Node) -> Result<Workspace> {
        let mut workspace = Workspace::parse(typed)?;
        let place = &task.get("workspace").unwrap_or(task).place;
        workspace.path = match &workspace.path {
            Some(path) => Some(self.reader.path(path, place)?.display().to_string()),
            None if workspace == Workspace::default() => None,
            None => self.workdir.clone(),
        };
        Ok(workspace)
    }
}
