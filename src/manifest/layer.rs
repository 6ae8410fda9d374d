//! How a later table changes an earlier one, be it an include, an overlay or a profile.

use std::collections::HashSet;

use crate::resource::{Layering, Section};
use crate::syntax::{Node, Shape};

/// The keys under which each entry is again a table of sections.
const SCOPES: [&str; 4] = ["profiles", "os", "labels", "hosts"];

/// Lays `later` over `base`, both of them the top level or a profile.
pub fn lay_over(base: &mut Node, later: Node, sections: &[&Section]) {
    lay_over_at(base, later, &[], sections);
}

/// The rule for the value that `keys` lead to, from the top level or a profile.
fn rule_at(keys: &[&str], sections: &[&Section]) -> Layering {
    let Some((first, below)) = keys.split_first() else { return Layering::Merge };
    match sections.iter().find(|section| section.key == *first) {
        Some(section) => (section.layering)(below),
        None if *first == "enforce" => Layering::APPEND,
        None => Layering::Merge,
    }
}

pub fn is_package(keys: &[&str], sections: &[&Section]) -> bool {
    matches!(rule_at(keys, sections), Layering::Package)
}

/// The keys of the entry `key` in the table at `keys`.
fn keys_below<'a>(keys: &[&'a str], key: &'a str) -> Vec<&'a str> {
    match keys {
        [scope] if SCOPES.contains(scope) => Vec::new(),
        _ => [keys, &[key]].concat(),
    }
}

fn lay_over_at(base: &mut Node, later: Node, keys: &[&str], sections: &[&Section]) {
    if later.is_null() {
        return;
    }
    let rule = rule_at(keys, sections);
    if matches!(rule, Layering::Package) && later.is_table() && later.get("source").is_none() {
        spell_out_source(base);
    }
    match (rule, &mut base.shape, later) {
        (
            Layering::Append { identity },
            Shape::List(items),
            Node { shape: Shape::List(more), .. },
        ) => {
            let replaced: HashSet<_> = more.iter().filter_map(identity).collect();
            items.retain(|item| identity(item).is_none_or(|name| !replaced.contains(&name)));
            items.extend(more);
        }
        (
            Layering::Merge | Layering::Package,
            Shape::Table(table),
            Node { shape: Shape::Table(entries), .. },
        ) => {
            for (key, node) in entries {
                if let Some(earlier) = table.get_mut(&key) {
                    lay_over_at(earlier, node, &keys_below(keys, &key), sections);
                } else {
                    table.insert(key, node);
                }
            }
        }
        (Layering::ReplaceOrDrop, _, later) if later.is_false() && later.place.is_in_template() => {
            *base = later.into_dropped()
        }
        (_, _, later) => *base = later,
    }
}

/// `pdf = "a/b"` is short for a table, to which a layer can add a `ref`.
fn spell_out_source(package: &mut Node) {
    if matches!(&package.shape, Shape::Scalar(value, _) if value.is_string()) {
        package.shape = Shape::Table([("source".to_owned(), package.clone())].into());
    }
}

/// The skills, collections and plugins that a layer mentions, in any profile or volume.
pub fn package_names<'a>(layer: &'a Node, sections: &[&Section]) -> Vec<&'a str> {
    let mut names = Vec::new();
    let mut pending = vec![(Vec::new(), layer)];
    while let Some((keys, table)) = pending.pop() {
        for (key, node) in table.entries() {
            let keys = keys_below(&keys, key);
            if is_package(&keys, sections) {
                names.push(key);
            } else {
                pending.push((keys, node));
            }
        }
    }
    names
}
