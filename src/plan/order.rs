//! What must come before what, and so also what `--target` brings along and a conflict holds back.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed};
use tracing::debug;

use crate::base::error::{Error, Result};
use crate::model::{Action, Address, KindId, PROFILE, Profile, Reason, Request};
use crate::resource::{Change, Need, Ownership, Resource, WhenUndeclared};

type Graph = DiGraph<(), ()>;

/// Two indices into a plan's changes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub first: usize,
    pub then: usize,
}

/// Selects and orders `changes`, which come sorted by address.
pub fn arrange<'a>(
    mut changes: Vec<Change<'a>>,
    request: &Request,
) -> Result<(Vec<Change<'a>>, Vec<Edge>)> {
    let graph = dependencies(&changes);
    let mut order = sorted(&graph, &changes)?;
    hold_back(&graph, &order, &mut changes);

    // The targets, and all that is before them in the graph.
    let mut needed = Dfs::empty(Reversed(&graph));
    needed.stack.extend(order.iter().filter(|node| request.targets(changes[node.index()].address)));
    while needed.next(Reversed(&graph)).is_some() {}
    order.retain(|node| match &request.only {
        Some(only) => only.contains(changes[node.index()].address),
        None => needed.discovered.contains(node.index()),
    });

    let mut new_index = vec![None; changes.len()];
    for (index, node) in order.iter().enumerate() {
        new_index[node.index()] = Some(index);
    }
    let edges = graph.raw_edges().iter().filter_map(|edge| {
        Some(Edge {
            first: new_index[edge.source().index()]?,
            then: new_index[edge.target().index()]?,
        })
    });
    let edges = edges.collect();
    let mut selected: Vec<_> =
        new_index.into_iter().zip(changes).filter(|(index, _)| index.is_some()).collect();
    selected.sort_by_key(|(index, _)| *index);
    Ok((selected.into_iter().map(|(_, change)| change).collect(), edges))
}

/// What is desired comes after what it needs, and what leaves comes after what needed it.
fn dependencies(changes: &[Change]) -> Graph {
    let mut index = Index { changes, by_name: None };
    let anything_leaves = changes.iter().any(|change| change.desired.is_none());
    let mut edges = Vec::new();
    for (this, change) in changes.iter().enumerate() {
        if let Some(desired) = change.desired {
            for need in index.needs(change.address, desired, change.observed.ownership) {
                if changes[need].desired.is_some() {
                    edges.push(Edge { first: need, then: this });
                }
            }
        }
        if let Some(last) = change.last
            && anything_leaves
        {
            for need in index.needs(change.address, last, Ownership::Usual) {
                if changes[need].desired.is_none() {
                    edges.push(Edge { first: this, then: need });
                }
            }
        }
    }
    edges.sort_unstable();
    edges.dedup();

    let mut graph = Graph::with_capacity(changes.len(), edges.len());
    for _ in changes {
        graph.add_node(());
    }
    for Edge { first, then } in edges {
        graph.add_edge(NodeIndex::new(first), NodeIndex::new(then), ());
    }
    graph
}

type Name = (&'static KindId, Profile, String);

/// Finds the change that a need means.
struct Index<'a> {
    changes: &'a [Change<'a>],
    /// It is made when first needed, since most plans name nothing.
    by_name: Option<HashMap<Name, usize>>,
}

impl Index<'_> {
    fn needs(
        &mut self,
        address: &Address,
        resource: &Resource,
        ownership: Ownership,
    ) -> Vec<usize> {
        let mut needs = resource.needs(address);
        needs.extend(Address::of_profile(&address.profile).map(Need::Resource));
        if ownership == Ownership::Settled {
            // A task that has started keeps its place on its board, but has its worker already.
            needs.retain(|need| matches!(need, Need::Resource(other) if other.kind != PROFILE));
        }
        needs.into_iter().filter_map(|need| self.find(need)).collect()
    }

    fn find(&mut self, need: Need) -> Option<usize> {
        let changes = self.changes;
        match need {
            Need::Resource(address) => {
                changes.binary_search_by_key(&&address, |change| change.address).ok()
            }
            Need::Named { kind, profile, name } => {
                let by_name = self.by_name.get_or_insert_with(|| names(changes));
                by_name.get(&(kind, profile, name)).copied()
            }
        }
    }
}

fn names(changes: &[Change]) -> HashMap<Name, usize> {
    let mut by_name = HashMap::new();
    for (index, change) in changes.iter().enumerate() {
        let Address { kind, profile, .. } = change.address;
        for name in change.resource().iter().flat_map(|resource| resource.names()) {
            by_name.insert((*kind, profile.clone(), name.to_owned()), index);
        }
    }
    by_name
}

/// Which of the changes that are free to go goes first: the least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    /// By address.
    Desired(NodeIndex),
    /// Removals come last, with the kinds in reverse.
    Removal(Reverse<&'static KindId>, NodeIndex),
}

/// Kahn's algorithm.
fn sorted(graph: &Graph, changes: &[Change]) -> Result<Vec<NodeIndex>> {
    let turn = |node: NodeIndex| {
        let change = &changes[node.index()];
        Reverse(match change.desired {
            Some(_) => Turn::Desired(node),
            None => Turn::Removal(Reverse(change.address.kind), node),
        })
    };
    let mut waits_for: Vec<_> =
        graph.node_indices().map(|node| graph.neighbors_directed(node, Incoming).count()).collect();
    let mut ready: BinaryHeap<_> = graph.externals(Incoming).map(turn).collect();
    let mut order = Vec::with_capacity(changes.len());
    while let Some(Reverse(Turn::Desired(node) | Turn::Removal(_, node))) = ready.pop() {
        order.push(node);
        for next in graph.neighbors_directed(node, Outgoing) {
            waits_for[next.index()] -= 1;
            if waits_for[next.index()] == 0 {
                ready.push(turn(next));
            }
        }
    }
    // A manifest cannot declare a cycle, but generations from several manifests can add up to one.
    match waits_for.iter().position(|count| *count > 0) {
        Some(stuck) => {
            Err(Error::new(format!("{} waits for a cycle of tasks", changes[stuck].address))
                .help("apply a manifest that declares the board's tasks"))
        }
        None => Ok(order),
    }
}

/// Marks each write that comes after a conflict in the graph, however far.
fn hold_back(graph: &Graph, order: &[NodeIndex], changes: &mut [Change]) {
    let mut conflict_before = vec![None; changes.len()];
    for node in order {
        let change = &mut changes[node.index()];
        let mut earlier = graph.neighbors_directed(*node, Incoming);
        let inherited = earlier.find_map(|before| conflict_before[before.index()]);
        conflict_before[node.index()] = match change.action {
            // A profile or board is there for its contents, whatever its description says.
            Action::Conflict if is_container(change) => inherited,
            Action::Conflict => Some(change.address),
            _ if change.observed.ownership == Ownership::Settled => None,
            _ => inherited,
        };
        if let Some(conflict) = inherited
            && change.action.writes()
            && change.reason != Reason::Denied
        {
            debug!("{}: held back by the conflict at {conflict}", change.address);
            change.held_by = Some(conflict);
        }
    }
}

fn is_container(change: &Change) -> bool {
    let rule = change.resource().map(|resource| resource.info().when_undeclared);
    rule == Some(WhenUndeclared::Keep) && change.reason != Reason::Blocked
}
