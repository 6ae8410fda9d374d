//! Lays the dependency graph out for the HTML page: one figure for each connected part, read from
//! left to right. Crowds of like resources share a box, which keeps a large plan legible.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;
use serde::Serialize;

use super::view::{BoardView, GraphView};
use super::{style, wording};
use crate::base::text::{one_line, shortened};
use crate::model::Action;

/// This many resources with the same action and neighbours share a box.
const CROWD: usize = 6;
const MAX_LABEL_CHARS: usize = 36;

// In pixels. The style sheet sets labels in a 12 px monospace font.
const CHAR_WIDTH: f32 = 7.3;
const PADDING: usize = 10;
const BOX_HEIGHT: usize = 26;
const ROW_GAP: usize = 8;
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
    /// Its action, or for a task its state.
    class: &'a str,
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

/// Something to draw. Its `parents` are positions of earlier ones.
struct Item<'a> {
    address: &'a str,
    class: &'a str,
    label: String,
    parents: BTreeSet<usize>,
}

/// All but the tasks. Parts with changes come first, and what has no neighbour is in no figure.
pub fn of_resources(graph: &GraphView) -> Vec<Figure<'_>> {
    let mut items = Vec::new();
    for (address, action) in &graph.nodes {
        let label =
            format!("{} {}", wording::symbol(*action), short(address)).trim_start().to_owned();
        items.push(Item { address, class: action.name(), label, parents: BTreeSet::new() });
    }
    for &(first, second) in &graph.edges {
        // A profile comes before all that is in it, which would tie all into one knot.
        if !items[first].address.starts_with("profile.")
            && !items[second].address.starts_with("task.")
        {
            items[second].parents.insert(first);
        }
    }
    let mut figures = figures(&items);
    figures.retain(|figure| figure.nodes.len() > 1);
    figures.sort_by_key(|figure| figure.nodes.iter().all(|node| node.class == Action::None.name()));
    figures
}

pub fn of_board(board: &BoardView) -> Vec<Figure<'_>> {
    let (mut items, mut positions) = (Vec::new(), BTreeMap::new());
    for task in &board.tasks {
        let parents = task.parents.iter().filter_map(|key| positions.get(key).copied()).collect();
        positions.insert(&task.key, items.len());
        // The state is spelt out, for those who cannot tell the colours apart.
        let label = format!("{} · {}", short(&task.key), task.state());
        items.push(Item { address: &task.address, class: task.state(), label, parents });
    }
    figures(&items)
}

fn figures<'a>(items: &[Item<'a>]) -> Vec<Figure<'a>> {
    let mut nodes = gather_crowds(items);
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
    parts.into_values().map(lay_out).collect()
}

/// One node for each box, parents first, with its position in the result as its id.
fn gather_crowds<'a>(items: &[Item<'a>]) -> Vec<Node<'a>> {
    let mut children = vec![BTreeSet::new(); items.len()];
    for (index, item) in items.iter().enumerate() {
        item.parents.iter().for_each(|parent| _ = children[*parent].insert(index));
    }
    let mut alike = IndexMap::<_, Vec<usize>>::new();
    for (index, item) in items.iter().enumerate() {
        alike.entry((item.class, &item.parents, &children[index])).or_default().push(index);
    }
    let mut groups: Vec<&[usize]> = alike
        .values()
        .flat_map(|group| group.chunks(if group.len() < CROWD { 1 } else { group.len() }))
        .collect();
    groups.sort();

    let mut id_of = vec![0; items.len()];
    for (id, group) in groups.iter().enumerate() {
        group.iter().for_each(|index| id_of[*index] = id);
    }
    let node = |(id, group): (usize, &[usize])| {
        let Item { class, label, parents, .. } = &items[group[0]];
        Node {
            id,
            addresses: group.iter().map(|index| items[*index].address).collect(),
            class,
            label: if group.len() > 1 {
                format!("{label} and {} more", group.len() - 1)
            } else {
                label.clone()
            },
            x: 0,
            y: 0,
            width: 0,
            parents: parents.iter().map(|parent| id_of[*parent]).collect(),
        }
    };
    groups.into_iter().enumerate().map(node).collect()
}

fn short(name: &str) -> String {
    shortened(&one_line(name), MAX_LABEL_CHARS)
}

/// An arrow from a grandparent says nothing new.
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

/// Column by column, each box goes as level with its parents as there is room for. The arrows
/// from a box get a lane through each column that they pass, so none runs behind another box.
fn lay_out(mut nodes: BTreeMap<usize, Node>) -> Figure {
    let columns = columns(&nodes);
    let mut last_use = BTreeMap::new();
    for (at, column) in columns.iter().enumerate() {
        last_use.extend(column.iter().flat_map(|id| &nodes[id].parents).map(|id| (*id, at)));
    }
    let (mut width, mut height, mut arrows) = (0, 0, Vec::new());
    let mut lanes = BTreeMap::<usize, Lane>::new();
    for (at, column) in columns.iter().enumerate() {
        let cells = column.iter().map(|id| style::width(&nodes[id].label)).max().unwrap_or(0);
        let x = if at == 0 { 0 } else { width + COLUMN_GAP };
        width = x + (cells as f32 * CHAR_WIDTH) as usize + 2 * PADDING;

        let level = |id: &usize| {
            let parents = &nodes[id].parents;
            parents.iter().map(|parent| lanes[parent].y).sum::<usize>().checked_div(parents.len())
        };
        let passing = lanes.iter().filter(|(id, _)| last_use.get(id) > Some(&at));
        let mut wishes: Vec<_> = passing.map(|(id, lane)| (Some(lane.y), *id)).collect();
        wishes.extend(column.iter().map(|id| (level(id), *id)));
        // Boxes without parents go last, so that they push nothing aside.
        wishes.sort_by_key(|(wish, id)| (wish.is_none(), *wish, *id));

        let (mut free, mut next) = (0, BTreeMap::new());
        for (wish, id) in wishes {
            let half = if lanes.contains_key(&id) { 0 } else { BOX_HEIGHT / 2 };
            let y = wish.unwrap_or(0).max(free + half);
            (free, height) = (y + half + ROW_GAP, height.max(y + half));
            if let Some(lane) = lanes.get(&id) {
                next.insert(id, lane.turned(x, y));
            } else if let Some(node) = nodes.get_mut(&id) {
                (node.x, node.y, node.width) = (x, y - half, width - x);
                arrows.extend(node.parents.iter().map(|from| {
                    let path = format!("{}H{x}", lanes[from].turned(x, y).path);
                    Arrow { from: *from, to: id, path }
                }));
                next.insert(id, Lane { y, path: format!("M{width} {y}") });
            }
        }
        lanes = next;
    }
    Figure { width, height, arrows, nodes: nodes.into_values().collect() }
}

/// A node goes one column past its last parent, or if it has none, one before its first child.
fn columns(nodes: &BTreeMap<usize, Node>) -> Vec<Vec<usize>> {
    let (mut column_of, mut before_child) = (BTreeMap::new(), BTreeMap::new());
    for (id, node) in nodes {
        let last = node.parents.iter().map(|parent| column_of[parent]).max();
        column_of.insert(id, last.map_or(0, |last| last + 1));
        for (parent, last) in node.parents.iter().zip(last.into_iter().cycle()) {
            let column: &mut usize = before_child.entry(parent).or_insert(last);
            *column = last.min(*column);
        }
    }
    let mut columns = BTreeMap::<usize, Vec<usize>>::new();
    for (id, node) in nodes {
        let late = if node.parents.is_empty() { before_child.get(id) } else { None };
        columns.entry(*late.unwrap_or(&column_of[id])).or_default().push(*id);
    }
    columns.into_values().collect()
}

/// How far the arrows from one box have come.
struct Lane {
    y: usize,
    path: String,
}

impl Lane {
    /// Runs level, and bends to `y` in the gap before the column at `x`.
    fn turned(&self, x: usize, y: usize) -> Self {
        let (start, middle, end) = (x - COLUMN_GAP, x - COLUMN_GAP / 2, x - PADDING / 2);
        let mut path = self.path.clone();
        if y != self.y {
            path += &format!("H{start}C{middle} {} {middle} {y} {end} {y}", self.y);
        }
        Self { y, path }
    }
}
