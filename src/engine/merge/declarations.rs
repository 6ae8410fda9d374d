//! Merges two versions of a manifest file, keeping its comments and its layout.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Map, Value};

use crate::syntax::Node;
use crate::tree::merge::{Strategy, changed_side, merge};
use crate::tree::{File, Tree};

/// Two machines often add their entries at one place. Both are kept if the text then says just what
/// the two sides say, key by key.
pub fn merge_additions(path: &Path, sides: [Option<&File>; 3]) -> Option<File> {
    let value = |file: &File| Some(Node::parse(path, file.text()?).ok()?.value());
    let [base, ours, theirs] = sides.map(|file| file.and_then(value));
    let expected = merged_value(base.as_ref(), Some(&ours?), Some(&theirs?))??;

    let [base, ours, theirs] =
        sides.map(|file| file.cloned().map(Tree::lone_file).unwrap_or_default());
    // A line that both add is either one table's header, or a field of two different tables.
    [true, false].into_iter().find_map(|keeps_repeats| {
        let strategy = Strategy { keeps_additions: |_| true, keeps_repeats, prefer: None };
        let file = merge(&base, &ours, &theirs, strategy).ok()?.as_lone_file()?.clone();
        Some(file).filter(|file| value(file).is_some_and(|found| says_the_same(&found, &expected)))
    })
}

/// The outer `None` is a conflict, and the inner one no value.
fn merged_value(
    base: Option<&Value>,
    ours: Option<&Value>,
    theirs: Option<&Value>,
) -> Option<Option<Value>> {
    if let Some(value) = changed_side(base, ours, theirs) {
        return Some(value.cloned());
    }
    match (ours?, theirs?) {
        (Value::Object(ours), Value::Object(theirs)) => {
            let mut table = Map::new();
            for key in BTreeSet::from_iter(ours.keys().chain(theirs.keys())) {
                let merged = merged_value(
                    base.and_then(|base| base.get(key)),
                    ours.get(key),
                    theirs.get(key),
                )?;
                table.extend(merged.map(|value| (key.clone(), value)));
            }
            Some(Some(table.into()))
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            let base = base.and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
            let kept = theirs.iter().filter(|item| ours.contains(item) || !base.contains(item));
            let added = ours.iter().filter(|item| !theirs.contains(item) && !base.contains(item));
            Some(Some(kept.chain(added).cloned().collect()))
        }
        _ => None,
    }
}

/// The order of a list is left to the merged text.
fn says_the_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Object(one), Value::Object(other)) => {
            one.len() == other.len()
                && one.iter().all(|(key, value)| {
                    other.get(key).is_some_and(|other| says_the_same(value, other))
                })
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && other.iter().all(|item| one.contains(item))
        }
        _ => one == other,
    }
}
