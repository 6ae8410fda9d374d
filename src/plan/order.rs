//! What must come before what, and so also what `--target` brings along and a conflict holds back.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed};

use super::{Action, Change, Request};
use crate::base::error::{Error, Result};
use crate::hermes::kanban;
use crate::observe::Standing;
use crate::resource::{Address, Kind, Resource, profile_named};

type Graph = DiGraph<(), ()>;
type Edges = Vec<(usize, usize)>;

/// Selects and orders `changes`, which come sorted by address.
pub fn arrange<'a>(
    mut changes: Vec<Change<'a>>,
    request: &Request,
) -> Result<(Vec<Change<'a>>, Edges)> {
    let graph = dependencies(&changes);
    let mut order = sorted(&graph, &changes)?;
    hold_back(&graph, &order, &mut changes);

    let mut needed = Dfs::empty(Reversed(&graph));
    needed.stack.extend(order.iter().filter(|node| request.targets(changes[node.index()].address)));
    while needed.next(Reversed(&graph)).is_some() {}
    order.retain(|node| match &request.only {
        Some(only) => only.contains(changes[node.index()].address),
        None => needed.discovered.contains(node.index()),
    });

    let mut position = vec![None; changes.len()];
    order.iter().enumerate().for_each(|(at, node)| position[node.index()] = Some(at));
    let edges = graph.raw_edges().iter();
    let edges = edges
        .filter_map(|edge| position[edge.source().index()].zip(position[edge.target().index()]));
    let edges = edges.collect();
    let mut placed: Vec<_> =
        position.into_iter().zip(changes).filter(|(at, _)| at.is_some()).collect();
    placed.sort_by_key(|(at, _)| *at);
    Ok((placed.into_iter().map(|(_, change)| change).collect(), edges))
}

/// What is desired comes after what it needs, and what leaves comes after what needed it.
fn dependencies(changes: &[Change]) -> Graph {
    let index = Index::new(changes);
    let mut edges = Vec::new();
    for (at, change) in changes.iter().enumerate() {
        let is_staying = |other: &usize| changes[*other].desired.is_some();
        // A task that has started needs nothing of us any more.
        if let Some(desired) = change.desired {
            let needs =
                index.needs(change.address, desired, change.found.standing == Standing::Settled);
            edges.extend(needs.into_iter().filter(is_staying).map(|need| (need, at)));
        }
        if let Some(last) =
            change.last.filter(|last| change.desired != Some(last) || index.has_leavers)
        {
            let needs = index.needs(change.address, last, false);
            edges.extend(needs.into_iter().filter(|need| !is_staying(need)).map(|need| (at, need)));
        }
    }
    edges.sort_unstable();
    edges.dedup();
    let mut graph = Graph::with_capacity(changes.len(), edges.len());
    changes.iter().for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(edges.into_iter().map(|(a, b)| (NodeIndex::new(a), NodeIndex::new(b))));
    graph
}

struct Index<'a> {
    changes: &'a [Change<'a>],
    /// By profile, and by every name that means the skill.
    skills: HashMap<(Option<&'a str>, &'a str), usize>,
    has_leavers: bool,
}

impl<'a> Index<'a> {
    fn new(changes: &'a [Change<'a>]) -> Self {
        let mut skills = HashMap::new();
        let names_skills =
            |c: &Change| matches!(c.address.kind, Kind::Bundle | Kind::Cron | Kind::Task);
        if changes.iter().any(names_skills) {
            for (at, change) in
                changes.iter().enumerate().filter(|(_, c)| c.address.kind == Kind::Skill)
            {
                let names =
                    change.resource().and_then(Resource::as_skill).map(|skill| skill.names());
                skills.extend(
                    names.into_iter().flatten().map(|name| ((change.address.owner(), name), at)),
                );
            }
        }
        Self { changes, skills, has_leavers: changes.iter().any(|change| change.desired.is_none()) }
    }

    fn find(&self, address: &Address) -> Option<usize> {
        self.changes.binary_search_by_key(&address, |change| change.address).ok()
    }

    fn needs(&self, address: &Address, resource: &Resource, is_settled: bool) -> Vec<usize> {
        let top = |kind, name: &str| Address::new(&None, kind, name);
        let mut profile = address.profile.clone();
        let mut needs = Vec::new();
        let mut skills: &[String] = &[];
        match resource {
            Resource::Skill(_) if address.kind == Kind::Volume => {
                needs.push(top(Kind::Volume, address.container()))
            }
            Resource::Skill(skill) => {
                let source = &skill.origin.source;
                let repo =
                    source.match_indices('/').nth(1).map_or(&**source, |(end, _)| &source[..end]);
                needs.push(Address::new(&profile, Kind::Tap, repo));
            }
            Resource::Bundle(bundle) => skills = &bundle.skills,
            Resource::Cron(job) => {
                skills = &job.skills;
                let script = job.script.as_ref().map(|script| format!("scripts/{script}"));
                needs.extend(script.map(|script| Address::new(&profile, Kind::File, script)));
            }
            Resource::Task { task, .. } => {
                let board = address.container();
                let parents = task.parents.iter().filter_map(|key| kanban::task_key(key));
                needs.extend(parents.map(|parent| top(Kind::Task, &format!("{board}/{parent}"))));
                needs.push(top(Kind::Board, board));
                if !is_settled {
                    (profile, skills) =
                        (task.assignee.as_deref().and_then(profile_named), &task.skills);
                }
            }
            _ => {}
        }
        needs.extend(profile.as_ref().map(|name| top(Kind::Profile, name)));
        let skills =
            skills.iter().filter_map(|name| self.skills.get(&(profile.as_deref(), name)).copied());
        needs.iter().filter_map(|need| self.find(need)).chain(skills).collect()
    }
}

/// Kahn's algorithm, taking removals last and in reverse, and breaking ties by address.
fn sorted(graph: &Graph, changes: &[Change]) -> Result<Vec<NodeIndex>> {
    let turn = |node: NodeIndex| {
        let Change { desired, address, .. } = &changes[node.index()];
        Reverse((desired.is_none().then_some(Reverse(address.kind)), node))
    };
    let mut waiting: Vec<_> =
        graph.node_indices().map(|n| graph.neighbors_directed(n, Incoming).count()).collect();
    let mut ready: BinaryHeap<_> = graph.externals(Incoming).map(turn).collect();
    let mut order = Vec::with_capacity(changes.len());
    while let Some(Reverse((_, node))) = ready.pop() {
        order.push(node);
        for next in graph.neighbors_directed(node, Outgoing) {
            waiting[next.index()] -= 1;
            ready.extend((waiting[next.index()] == 0).then(|| turn(next)));
        }
    }
    // A manifest cannot declare a cycle, but generations from several manifests can add up to one.
    match waiting.iter().position(|count| *count > 0) {
        Some(stuck) => {
            Err(Error::new(format!("{} waits for a cycle of tasks", changes[stuck].address))
                .help("apply a manifest that declares the board's tasks"))
        }
        None => Ok(order),
    }
}

fn hold_back(graph: &Graph, order: &[NodeIndex], changes: &mut [Change]) {
    let mut causes = vec![None; changes.len()];
    for node in order {
        let change = &mut changes[node.index()];
        let inherited =
            graph.neighbors_directed(*node, Incoming).find_map(|before| causes[before.index()]);
        causes[node.index()] = match change.action {
            Action::Conflict => Some(change.address),
            _ if change.found.standing == Standing::Settled => None,
            _ => inherited,
        };
        change.held_by = inherited.filter(|_| change.action.writes());
    }
}
