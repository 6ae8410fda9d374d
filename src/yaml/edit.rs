//! Checked edits: make them on the value, carry the difference over to the text, and read that
//! text again to see that it means exactly what was intended.

use std::collections::{HashMap, HashSet};

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::load::{Keys, Loader};
use super::parse::{Body, Node, parse};
use super::scalar::opaque_text;
use super::{Result, YamlError, splice};
use crate::base::text::without_bom;

/// One change. A `path` is the keys that lead to a value.
#[derive(Debug, Clone, PartialEq)]
pub enum Edit {
    /// Replaces any value, and creates parents that are missing or null.
    Set { path: Vec<String>, value: Value },
    /// Removes a key, if it is there.
    Remove { path: Vec<String> },
    /// Appends to a list, which may be missing or null.
    Push { path: Vec<String>, value: Value },
    /// Removes the members of a list that equal `value`.
    Pull { path: Vec<String>, value: Value },
}

impl Edit {
    fn path(&self) -> &[String] {
        match self {
            Self::Set { path, .. }
            | Self::Remove { path }
            | Self::Push { path, .. }
            | Self::Pull { path, .. } => path,
        }
    }
}

/// Edits a document. Every byte outside the values that change stays as it is.
pub fn edit(text: &str, edits: &[Edit]) -> Result<String> {
    // A document's tree takes many times the memory of its text, so each step here lets go of its
    // trees before the next one builds its own.
    let Some(Draft { edited, meaning, first_change }) = draft(text, edits)? else {
        return Ok(text.to_owned());
    };
    // Newer releases of Hermes use another parser, so a second one must take the result too.
    if !reads_as(&edited, edits, meaning)
        || serde_yaml::from_str::<IgnoredAny>(without_bom(&edited)).is_err()
    {
        let message = "this cannot be changed in place without changing other values too; \
                       look for an anchor, a tag or a `|` text nearby";
        return Err(YamlError::at(text, first_change, message));
    }
    Ok(edited)
}

/// An edited text that is yet to be checked.
struct Draft {
    edited: String,
    /// The outline that it is meant to have.
    meaning: Value,
    first_change: usize,
}

fn reads_as(text: &str, edits: &[Edit], meaning: Value) -> bool {
    let Ok(root) = parse(text) else { return false };
    outline(text, root.as_deref(), edits).is_ok_and(|value| value == meaning)
}

/// As much of the document's value as the edits need: see [`Loader::outline`].
fn outline(text: &str, root: Option<&Node>, edits: &[Edit]) -> Result<Value> {
    let Some(root) = root else { return Ok(Value::Null) };
    let paths: Vec<_> = edits.iter().map(Edit::path).collect();
    Loader::new(text, Keys::Typed).outline(root, &paths)
}

/// `None` if the edits change nothing.
fn draft(text: &str, edits: &[Edit]) -> Result<Option<Draft>> {
    let root = parse(text)?;
    let loader = Loader::new(text, Keys::Typed);
    let old = outline(text, root.as_deref(), edits)?;
    let mut new = old.clone();
    let is_removal = |edit: &Edit| matches!(edit, Edit::Remove { .. });
    for run in edits.chunk_by(|a, b| is_removal(a) && is_removal(b)) {
        let [edit] = run else {
            remove_together(&mut new, run);
            continue;
        };
        try_apply(&mut new, edit).map_err(|Obstacle { path, wanted }| {
            let at = root.as_deref().map_or(0, |root| locate(&loader, root, path));
            let name = if path.is_empty() {
                "the document".into()
            } else {
                format!("`{}`", path.join("."))
            };
            YamlError::at(text, at, format!("{name} must be a {wanted} for this change"))
        })?;
    }
    if new == old {
        return Ok(None);
    }
    let (edited, first_change) = splice::rewrite(text, root.as_deref(), &old, &new)?;
    Ok(Some(Draft { edited, meaning: new, first_change }))
}

/// Removes keys with one pass over each map, since removing one moves up all those after it.
fn remove_together(root: &mut Value, removals: &[Edit]) {
    let mut keys_by_parent: HashMap<&[String], HashSet<&String>> = HashMap::new();
    for removal in removals {
        if let Edit::Remove { path } = removal
            && let Some((key, parent)) = path.split_last()
        {
            keys_by_parent.entry(parent).or_default().insert(key);
        }
    }
    for (parent, keys) in keys_by_parent {
        if let Some(Value::Object(map)) = find(root, parent) {
            map.retain(|key, _| !keys.contains(key));
        }
    }
}

/// The same edit on a plain value, but for the order of keys after a removal. One that [`edit`]
/// would refuse changes nothing.
pub fn apply_to(value: &mut Value, edit: &Edit) {
    let Edit::Remove { path } = edit else {
        let _ = try_apply(value, edit);
        return;
    };
    if let Some((key, parent)) = path.split_last()
        && let Some(Value::Object(map)) = find(value, parent)
    {
        map.swap_remove(key);
    }
}

/// A value of the wrong type in an edit's way.
struct Obstacle<'a> {
    path: &'a [String],
    wanted: &'static str,
}

fn try_apply<'a>(root: &mut Value, edit: &'a Edit) -> Result<(), Obstacle<'a>> {
    match edit {
        Edit::Set { path, value } => *create(root, path)? = value.clone(),
        Edit::Remove { path } => {
            if let Some((key, parent)) = path.split_last()
                && let Some(Value::Object(map)) = find(root, parent)
            {
                map.shift_remove(key);
            }
        }
        Edit::Push { path, value } => match create(root, path)? {
            Value::Array(items) => items.push(value.clone()),
            place @ Value::Null => *place = Value::Array(vec![value.clone()]),
            _ => return Err(Obstacle { path, wanted: "list" }),
        },
        Edit::Pull { path, value } => match find(root, path) {
            Some(Value::Array(items)) => items.retain(|item| item != value),
            None | Some(Value::Null) => {}
            Some(_) => return Err(Obstacle { path, wanted: "list" }),
        },
    }
    Ok(())
}

fn find<'v>(root: &'v mut Value, path: &[String]) -> Option<&'v mut Value> {
    path.iter().try_fold(root, |value, key| value.get_mut(key))
}

/// The value at `path`, with any missing parents made as maps and a missing leaf as null.
fn create<'v, 'p>(root: &'v mut Value, path: &'p [String]) -> Result<&'v mut Value, Obstacle<'p>> {
    let mut value = root;
    for (depth, key) in path.iter().enumerate() {
        if value.is_null() {
            *value = Map::new().into();
        }
        // A date is held as a map, but is a scalar.
        let is_scalar = opaque_text(value).is_some();
        match value {
            Value::Object(map) if !is_scalar => value = map.entry(key).or_insert(Value::Null),
            _ => return Err(Obstacle { path: &path[..depth], wanted: "map" }),
        }
    }
    Ok(value)
}

/// The place of the value at `path`, or of its nearest parent in the text.
fn locate(loader: &Loader, node: &Node, path: &[String]) -> usize {
    if let (Body::Map(entries, _), [name, rest @ ..]) = (&node.body, path)
        && let Some((_, value)) =
            entries.iter().find(|(key, _)| loader.key(key) == Ok(Some(name.clone())))
    {
        return locate(loader, value, rest);
    }
    node.span.start
}
