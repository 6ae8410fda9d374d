//! The part of a manifest that some overlays can change. Another machine is read for that part
//! alone, so that an overlay costs what it says and not what the whole manifest says.

use std::collections::{BTreeMap, BTreeSet};

use crate::kinds::CHECKED_TOGETHER;
use crate::resource::{Layering, Section};
use crate::syntax::{Node, Shape};

const PROFILES: &str = "profiles";
const INHERIT: &str = "inherit";

pub enum Excerpt<'a> {
    /// These parts of sections, at the top level and in every profile. For an overlay that sets
    /// `config.display.skin`, that is `config.display`.
    Sections(BTreeMap<&'a str, Part<'a>>),
    /// All of the top level and of these profiles, whose `inherit` an overlay sets.
    Profiles(BTreeSet<&'a str>),
}

pub enum Part<'a> {
    Whole,
    Entries(BTreeSet<&'a str>),
}

impl<'a> Excerpt<'a> {
    /// The excerpts that together hold everything that `overlays` can change.
    pub fn changed_by(overlays: &[&'a Node], sections: &[&Section]) -> Vec<Self> {
        let (mut parts, mut inheriting) = (BTreeMap::new(), BTreeSet::new());
        for overlay in overlays {
            add_parts(&mut parts, overlay, sections);
            for (name, profile) in overlay.get(PROFILES).into_iter().flat_map(Node::entries) {
                add_parts(&mut parts, profile, sections);
                if profile.get(INHERIT).is_some() {
                    inheriting.insert(name);
                }
            }
        }
        add_related(&mut parts);
        let mut excerpts = vec![Self::Sections(parts)];
        if !inheriting.is_empty() {
            excerpts.push(Self::Profiles(inheriting));
        }
        excerpts
    }

    /// Like [`Self::changed_by`], for machines that are read in full: this has the `templates`
    /// too, which can come out differently there. `None` if only the whole manifest will do.
    pub fn with_templates(
        overlays: &[&'a Node],
        templates: &[(&'a str, Option<&'a str>)],
        sections: &[&Section],
    ) -> Option<Self> {
        let mut excerpts = Self::changed_by(overlays, sections);
        let (Some(Self::Sections(mut parts)), true) = (excerpts.pop(), excerpts.is_empty()) else {
            return None;
        };
        for (section, entry) in templates.iter().chain(&[("vars", None), ("enforce", None)]) {
            add_part(&mut parts, section, *entry);
        }
        add_related(&mut parts);
        Some(Self::Sections(parts))
    }

    /// A copy of this much of the top level, or of an overlay.
    pub fn of(&self, layer: &Node) -> Node {
        map_entries(layer, |key, node| match self {
            Self::Sections(parts) if key == PROFILES => Some(map_entries(node, |_, profile| {
                Some(map_entries(profile, |key, node| part_of(parts, key, node)))
            })),
            Self::Sections(parts) => part_of(parts, key, node),
            Self::Profiles(names) if key == PROFILES => Some(node.with_only(names)),
            Self::Profiles(_) => Some(node.clone()),
        })
    }
}

fn add_parts<'a>(parts: &mut BTreeMap<&'a str, Part<'a>>, scope: &'a Node, sections: &[&Section]) {
    for (key, node) in scope.entries() {
        let is_merged_by_entry = sections.iter().any(|section| {
            section.key == key && matches!((section.layering)(&[]), Layering::Merge)
        });
        if is_merged_by_entry && node.is_table() {
            parts.entry(key).or_insert(Part::Entries(BTreeSet::new()));
            for (name, _) in node.entries() {
                add_part(parts, key, Some(name));
            }
        } else {
            add_part(parts, key, None);
        }
    }
}

/// With no `entry`, adds the whole section.
fn add_part<'a>(parts: &mut BTreeMap<&'a str, Part<'a>>, section: &'a str, entry: Option<&'a str>) {
    let part = parts.entry(section).or_insert(Part::Entries(BTreeSet::new()));
    match (part, entry) {
        (Part::Entries(names), Some(name)) => {
            names.insert(name);
        }
        (part, _) => *part = Part::Whole,
    }
}

/// With no `entry`, whether any of the section is included.
fn includes(parts: &BTreeMap<&str, Part>, section: &str, entry: Option<&str>) -> bool {
    match (parts.get(section), entry) {
        (Some(Part::Entries(names)), Some(name)) => names.contains(name),
        (part, _) => part.is_some(),
    }
}

fn part_of(parts: &BTreeMap<&str, Part>, key: &str, node: &Node) -> Option<Node> {
    match parts.get(key) {
        Some(Part::Whole) => Some(node.clone()),
        Some(Part::Entries(names)) => Some(node.with_only(names)),
        None if key == INHERIT => Some(node.clone()),
        None => None,
    }
}

/// The table with what `copy` makes of each entry. Any other value is copied, to be reported.
fn map_entries(table: &Node, copy: impl Fn(&str, &Node) -> Option<Node>) -> Node {
    if !table.is_table() {
        return table.clone();
    }
    let entries =
        table.entries().filter_map(|(key, node)| Some((key.to_owned(), copy(key, node)?)));
    table.with_shape(Shape::Table(entries.collect()))
}

fn add_related<'a>(parts: &mut BTreeMap<&'a str, Part<'a>>) {
    for group in CHECKED_TOGETHER {
        if group.iter().any(|(section, entry)| includes(parts, section, *entry)) {
            for (section, entry) in *group {
                add_part(parts, section, *entry);
            }
        }
    }
}
