//! The tables of a board's tasks become tasks, which are checked against each other.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use schemars::JsonSchema;
use serde::Deserialize;

use super::kind::DeclaredTask;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::text::{nearest, without_bom};
use crate::hermes::kanban::{self, Task, Workspace};
use crate::syntax::{FilePath, Name, Node, Reader, Trimmed, read_document};

pub const FOR_EACH: &str = "for_each";
/// Suggesting a key compares it with at most this many.
const KEYS_COMPARED: usize = 2_000;
const CYCLE_KEYS_SHOWN: usize = 20;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TaskFields {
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

/// One task, with its templates rendered.
pub struct TaskTable {
    pub key: String,
    /// The key as it was written, which all the tasks of a `for_each` share.
    pub written_key: String,
    pub table: Node,
}

/// What the tasks of one board share.
pub struct Shared<'a> {
    /// The idempotency key for a task's key.
    pub key_on_board: &'a dyn Fn(&str) -> String,
    pub workdir: Option<&'a str>,
}

/// The tasks that have no mistake, parents first.
pub fn read_tasks<'t>(
    tables: &'t [TaskTable],
    shared: Shared,
    reader: &Reader,
) -> Vec<(&'t TaskTable, DeclaredTask)> {
    let mut graph = Graph { shared, tables, positions: HashMap::new(), reader };
    let mut links = DiGraph::<(), ()>::new();
    for (position, TaskTable { key, written_key, table }) in tables.iter().enumerate() {
        links.add_node(());
        reader.check(&table.key_place(), check_key(key));
        if graph.positions.insert(key, vec![position]).is_some() {
            let error = Error::new(format!("two tasks have the key `{key}`"));
            reader.fail(
                &table.key_place(),
                error.help("rename one, or remove the item that `for_each` repeats"),
            );
        }
        if key != written_key {
            graph.positions.entry(written_key).or_default().push(position);
        }
    }
    let mut tasks = Vec::new();
    for (position, TaskTable { key, table, .. }) in tables.iter().enumerate() {
        let parents = graph.parents(table);
        if links.edge_count() + parents.len() > limits::BOARD_LINKS {
            let error = Error::new(format!(
                "a board is limited to {} links between tasks",
                limits::BOARD_LINKS
            ));
            reader.fail(
                &table.key_place(),
                error.help("have one task wait for the many, and the others wait for that"),
            );
            return Vec::new();
        }
        for parent in &parents {
            links.add_edge(NodeIndex::new(*parent), NodeIndex::new(position), ());
        }
        let task = graph
            .task(table, &parents)
            .filter(|task| reader.check(&table.key_place(), task.check()).is_some());
        tasks.push(task.map(|task| DeclaredTask { key: (graph.shared.key_on_board)(key), task }));
    }
    let mut groups = kosaraju_scc(&links);
    for group in &mut groups {
        if group.len() > 1 || links.contains_edge(group[0], group[0]) {
            refuse_cycle(group, tables, reader);
        }
    }
    let in_order = groups.into_iter().rev().flatten().map(NodeIndex::index);
    in_order.filter_map(|position| Some((&tables[position], tasks[position].take()?))).collect()
}

pub fn is_key_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_.-".contains(character)
}

fn check_key(key: &str) -> Result<()> {
    if key.is_empty() || !key.chars().all(is_key_character) {
        return Err(Error::new(format!("`{key}` is not a task's key"))
            .help("use letters, digits, `_`, `.` and `-`"));
    }
    Ok(())
}

fn refuse_cycle(cycle: &mut [NodeIndex], tables: &[TaskTable], reader: &Reader) {
    cycle.sort();
    let keys = Vec::from_iter(
        cycle.iter().take(CYCLE_KEYS_SHOWN).map(|task| tables[task.index()].key.as_str()),
    );
    let error =
        Error::new(format!("these tasks wait for each other in a cycle: {}", keys.join(", ")));
    let first = &tables[cycle[0].index()].table;
    reader.fail(
        &first.get("parents").unwrap_or(first).place,
        error.help("remove one of them from another's `parents`"),
    );
}

struct Graph<'a> {
    shared: Shared<'a>,
    tables: &'a [TaskTable],
    /// Where in `tables` the tasks are that each name in `parents` stands for.
    positions: HashMap<&'a str, Vec<usize>>,
    reader: &'a Reader<'a>,
}

impl Graph<'_> {
    /// The positions of a task's parents among the board's tasks.
    fn parents(&self, task: &Node) -> BTreeSet<usize> {
        let listed = task.get("parents").map(|list| self.reader.items(list)).unwrap_or_default();
        let found = listed
            .into_iter()
            .filter_map(|node| self.reader.check(&node.place, self.named_by(node)));
        found.flatten().copied().collect()
    }

    fn named_by(&self, parent: &Node) -> Result<&Vec<usize>> {
        let key = parent.trimmed()?;
        self.positions.get(key.as_str()).ok_or_else(|| {
            let error = Error::new(format!("unknown parent: this board has no task `{key}`"));
            let tables = self.tables.iter().take(KEYS_COMPARED);
            match nearest(&key, tables.flat_map(|task| [task.written_key.as_str(), &task.key])) {
                Some(meant) => error.help(format!("did you mean `{meant}`?")),
                None => error.help("declare that task on this board, or drop it from `parents`"),
            }
        })
    }

    /// `None` if it has no title. Every other mistake is reported, and the field left empty.
    fn task(&self, table: &Node, parents: &BTreeSet<usize>) -> Option<Task> {
        let reader = self.reader;
        let fields: TaskFields = reader.parse_beside(table, &[FOR_EACH]);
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
                .map(|parent| (self.shared.key_on_board)(&self.tables[*parent].key))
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
            None => self.shared.workdir.map(str::to_owned),
        };
        Ok(workspace)
    }
}
