//! `[boards]` and their task graphs.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use serde_json::Map;

use super::node::{Node, read_document};
use super::reader::{Fields, Reader};
use super::scope::not_blank;
use super::top_level::refuse_twice;
use super::{Manifest, Spec};
use crate::base::error::{Error, Result};
use crate::base::text::{nearest, without_bom};
use crate::hermes::home::is_slug;
use crate::hermes::kanban::{self, Task, Workspace};
use crate::resource::{Address, Kind, Resource};

pub fn read(slug: &str, node: &Node, reader: &Reader, manifest: &mut Manifest) {
    let slug = slug.trim().to_lowercase();
    let address = Address::new(&None, Kind::Board, &slug);
    refuse_twice(&address, node, reader, manifest);
    if !is_slug(&slug) {
        let error = Error::new(format!("`{slug}` is not a board's slug"));
        reader.fail(&node.key_place(), error.help("use up to 64 letters, digits, `_` and `-`"));
    }
    reader.table(node, |fields| {
        let mut metadata = Map::new();
        for key in ["name", "description", "icon", "color"] {
            metadata.extend(fields.get(key, Node::trimmed).map(|text| (key.into(), text.into())));
        }
        let workdir =
            fields.get("default_workdir", |n| Ok(reader.path_at(n)?.display().to_string()));
        metadata.extend(workdir.clone().map(|dir| ("default_workdir".into(), dir.into())));
        manifest.declare(address, Spec::Complete(Resource::Board(metadata)), node.key_place());

        let tasks = fields.entries("tasks");
        let keys = tasks.iter().map(|(key, _)| *key).collect();
        let board = Board { run: fields.get("run", not_blank), workdir, keys };
        let mut links = DiGraph::<(), ()>::new();
        tasks.iter().for_each(|_| _ = links.add_node(()));
        for (index, (key, node)) in tasks.iter().enumerate() {
            let (task, parents) = reader.table(node, |fields| board.task(fields));
            links.extend_with_edges(parents.iter().map(|parent| (*parent as u32, index as u32)));
            let checked = check_key(key).and_then(|()| task.as_ref().map_or(Ok(()), Task::check));
            if let (Some(()), Some(task)) = (reader.check(&node.key_place(), checked), task) {
                let resource =
                    Resource::Task { key: board.idempotency_key(key), task: task.into() };
                let address = Address::new(&None, Kind::Task, format!("{slug}/{key}"));
                manifest.declare(address, Spec::Complete(resource), node.key_place());
            }
        }
        refuse_cycles(&links, &tasks, reader);
    });
}

fn check_key(key: &str) -> Result<()> {
    let is_plain = key.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    (is_plain && !key.is_empty()).then_some(()).ok_or_else(|| {
        Error::new(format!("`{key}` is not a task's key"))
            .help("use letters, digits, `_`, `.` and `-`")
    })
}

fn refuse_cycles(links: &DiGraph<(), ()>, tasks: &[(&str, &Node)], reader: &Reader) {
    let is_cycle =
        |group: &Vec<NodeIndex>| group.len() > 1 || links.contains_edge(group[0], group[0]);
    for mut cycle in kosaraju_scc(links).into_iter().filter(is_cycle) {
        cycle.sort();
        let keys: Vec<_> = cycle.iter().take(20).map(|task| tasks[task.index()].0).collect();
        let error =
            Error::new(format!("these tasks wait for each other in a cycle: {}", keys.join(", ")));
        let first = tasks[cycle[0].index()].1;
        let place = &first.get("parents").unwrap_or(first).place;
        reader.fail(place, error.help("remove one of them from another's `parents`"));
    }
}

struct Board<'a> {
    run: Option<String>,
    workdir: Option<String>,
    keys: IndexSet<&'a str>,
}

impl Board<'_> {
    fn idempotency_key(&self, key: &str) -> String {
        kanban::idempotency_key(key, self.run.as_deref())
    }

    /// The task, if it has a title, and the indices of its parents.
    fn task(&self, fields: &mut Fields) -> (Option<Task>, BTreeSet<usize>) {
        let reader = fields.reader;
        let title = fields.require("title", not_blank);
        let parents: BTreeSet<_> = fields.list("parents", |n| self.parent(n)).into_iter().collect();
        let body = fields.get("body", Node::text);
        let body_from_file = fields.get("body_file", |node| match body {
            Some(_) => {
                Err(Error::new("a task has one body").help("give either `body` or `body_file`"))
            }
            None if reader.is_elsewhere => Ok(String::new()),
            None => Ok(without_bom(&read_document(&reader.path_at(node)?)?).replace("\r\n", "\n")),
        });
        let skills: IndexSet<_> = fields.list("skills", not_blank).into_iter().collect();
        let task = Task {
            title: String::new(),
            body: body.or(body_from_file),
            assignee: fields.get("assignee", not_blank).map(|name| name.to_lowercase()),
            parents: parents
                .iter()
                .map(|parent| self.idempotency_key(self.keys[*parent]))
                .collect(),
            priority: fields.get("priority", Node::integer).unwrap_or_default(),
            tenant: fields.get("tenant", not_blank),
            workspace: fields.get("workspace", |n| self.workspace(n, reader)).unwrap_or_default(),
            branch: fields.get("branch", not_blank),
            skills: skills.into_iter().collect(),
            max_retries: fields.get("max_retries", Node::integer),
            max_runtime: fields.get("max_runtime", |node| kanban::parse_duration(&node.text()?)),
            goal: fields.get("goal", Node::flag).unwrap_or_default(),
            goal_max_turns: fields.get("goal_max_turns", Node::integer),
            triage: fields.get("triage", Node::flag).unwrap_or_default(),
            hold: fields.get("hold", Node::flag).unwrap_or_default(),
        };
        (title.map(|title| Task { title, ..task }), parents)
    }

    fn parent(&self, node: &Node) -> Result<usize> {
        let key = node.trimmed()?;
        self.keys.get_index_of(key.as_str()).ok_or_else(|| {
            let error = Error::new(format!("unknown parent: this board has no task `{key}`"));
            match nearest(&key, self.keys.iter().copied().take(2000)) {
                Some(meant) => error.help(format!("did you mean `{meant}`?")),
                None => error.help("declare that task on this board, or drop it from `parents`"),
            }
        })
    }

    fn workspace(&self, node: &Node, reader: &Reader) -> Result<Workspace> {
        let mut workspace = Workspace::parse(&node.trimmed()?)?;
        workspace.path = match &workspace.path {
            Some(path) => Some(reader.path(path, &node.place)?.display().to_string()),
            None if workspace == Workspace::default() => None,
            None => self.workdir.clone(),
        };
        Ok(workspace)
    }
}
