//! Lays the dependency graph out for the HTML page: one figure for each connected part, read from
//! left to right. Crowds of like resources share a box, which keeps a large plan legible.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;
use serde::Serialize;

use super::view::GraphView;
use super::wording;
use crate::plan::Action;
use crate::text::one_line;

/// This many resources with the same action and neighbours share a box.
const CROWD: usize = 6;
const MAX_LABEL_CHARS: usize = 36;

// In pixels. The style sheet sets labels in a 12 px monospace font.
const CHAR_WIDTH: f32 = 7.3;
const PADDING: usize = 10;
const BOX_HEIGHT: usize = 26;
const ROW_HEIGHT: usize = 34;
const COLUMN_GAP: usize = 48;

#[derive(Serialize)]
pub struct Figure<'a> {
    width: usize,
    height: usize,
    nodes: Vec<Node<'a>>,
    arrows: Vec<Arrow>,
}

#[derive(Serialize)]
struct Node<'a> {
    id: usize,
    addresses: Vec<&'a str>,
    action: Action,
    label: String,
    x: usize,
    y: usize,
    width: usize,
    #[serde(skip)]
    parents: BTreeSet<usize>,
}

#[derive(Serialize)]
struct Arrow {
    from: usize,
    to: usize,
    path: String,
}

/// Parts with changes come first. A resource that has no neighbour is in no figure.
pub fn figures(graph: &GraphView) -> Vec<Figure<'_>> {
    let mut nodes = gather_crowds(graph);
    drop_shortcuts(&mut nodes);

    let mut connected = UnionFind::new(nodes.len());
    for node in &nodes {
        for parent in &node.parents {
            connected.union(node.id, *parent);
        }
    }
    let mut parts = IndexMap::<usize, BTreeMap<usize, Node>>::new();
    for node in nodes {
        parts.entry(connected.find_mut(node.id)).or_default().insert(node.id, node);
    }
    let mut figures: Vec<_> =
        parts.into_values().filter(|part| part.len() > 1).map(lay_out).collect();
    figures.sort_by_key(|figure| figure.nodes.iter().all(|node| node.action == Action::None));
    figures
}

/// One node for each box, parents first, with its position in the result as its id.
fn gather_crowds(graph: &GraphView) -> Vec<Node<'_>> {
    let mut parents = vec![BTreeSet::new(); graph.nodes.len()];
    let mut children = parents.clone();
    for &(first, second) in &graph.edges {
        parents[second].insert(first);
        children[first].insert(second);
    }
    let mut alike = IndexMap::<_, Vec<usize>>::new();
    for (index, (_, action)) in graph.nodes.iter().enumerate() {
        alike.entry((action.name(), &parents[index], &children[index])).or_default().push(index);
    }
    let mut groups: Vec<&[usize]> = alike
        .values()
        .flat_map(|group| group.chunks(if group.len() < CROWD { 1 } else { group.len() }))
        .collect();
    groups.sort();

    let mut id_of = vec![0; graph.nodes.len()];
    for (id, group) in groups.iter().enumerate() {
        group.iter().for_each(|index| id_of[*index] = id);
    }
    let node = |(id, group): (usize, &[usize])| {
        let (address, action) = &graph.nodes[group[0]];
        Node {
            id,
            addresses: group.iter().map(|index| graph.nodes[*index].0.as_str()).collect(),
            action: *action,
            label: label(address, *action, group.len() - 1),
            x: 0,
            y: 0,
            width: 0,
            parents: parents[group[0]].iter().map(|parent| id_of[*parent]).collect(),
        }
    };
    groups.into_iter().enumerate().map(node).collect()
}

fn label(address: &str, action: Action, others: usize) -> String {
    let address = wording::shortened(&one_line(address), MAX_LABEL_CHARS);
    let more = if others > 0 { format!(" and {others} more") } else { String::new() };
    format!("{} {address}{more}", wording::symbol(action)).trim_start().to_owned()
}

/// An arrow from a grandparent says nothing new, and would run behind the parent.
fn drop_shortcuts(nodes: &mut [Node]) {
    for id in (0..nodes.len()).rev() {
        let mut parents = nodes[id].parents.clone();
        for parent in &nodes[id].parents {
            for shortcut in nodes[*parent].parents.intersection(&nodes[id].parents) {
                parents.remove(shortcut);
            }
        }
        nodes[id].parents = parents;
    }
}

/// Each node goes one column past its last parent, as level with its parents as there is room for.
fn lay_out(mut nodes: BTreeMap<usize, Node>) -> Figure {
    let (mut width, mut height) = (0, 0);
    for column in columns(&nodes) {
        let level = |id: &usize| {
            let parents = &nodes[id].parents;
            parents.iter().map(|parent| nodes[parent].y).sum::<usize>() / parents.len().max(1)
        };
        let mut wishes: Vec<_> = column.iter().map(|id| (level(id), *id)).collect();
        wishes.sort();
        let chars = column.iter().map(|id| nodes[id].label.chars().count()).max().unwrap_or(0);
        let column_width = (chars as f32 * CHAR_WIDTH) as usize + 2 * PADDING;
        let x = if width == 0 { 0 } else { width + COLUMN_GAP };
        let mut free = 0;
        for (wish, id) in wishes {
            let y = wish.max(free);
            nodes.entry(id).and_modify(|node| (node.x, node.y, node.width) = (x, y, column_width));
            free = y + ROW_HEIGHT;
            height = height.max(y + BOX_HEIGHT);
        }
        width = x + column_width;
    }
    let pairs = nodes.values().flat_map(|node| node.parents.iter().map(move |id| (id, node)));
    let arrows = pairs.map(|(parent, node)| arrow(&nodes[parent], node)).collect();
    Figure { width, height, arrows, nodes: nodes.into_values().collect() }
}

fn columns(nodes: &BTreeMap<usize, Node>) -> Vec<Vec<usize>> {
    let mut column_of = BTreeMap::new();
    let mut columns = BTreeMap::<usize, Vec<usize>>::new();
    for (id, node) in nodes {
        let after = node.parents.iter().filter_map(|parent| column_of.get(parent)).max();
        let column = after.map_or(0, |last| last + 1);
        column_of.insert(id, column);
        columns.entry(column).or_default().push(*id);
    }
    columns.into_values().collect()
}

/// Runs level from its start, and bends in the gap before its end.
fn arrow(from: &Node, to: &Node) -> Arrow {
    let (start, y1, y2) = (from.x + from.width, from.y + BOX_HEIGHT / 2, to.y + BOX_HEIGHT / 2);
    let (bend, middle) = (to.x.saturating_sub(COLUMN_GAP), to.x.saturating_sub(COLUMN_GAP / 2));
    let (tip, end) = (to.x.saturating_sub(PADDING / 2), to.x);
    let path = format!("M{start} {y1}H{bend}C{middle} {y1} {middle} {y2} {tip} {y2}H{end}");
    Arrow { from: from.id, to: to.id, path }
}
