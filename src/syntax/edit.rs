//! Edits to manifest files that keep their comments.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use serde_json::Value;
use similar::{ChangeTag, TextDiff};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike};

pub use crate::yaml::Edit;

use super::node::{Node, Syntax};
use super::place::Place;
use crate::base::error::{Error, Result};
use crate::base::text::without_bom;
use crate::yaml;

/// The keys that lead to the entry declared at `place`, within its own file.
pub fn keys_to(place: &Place) -> Result<Vec<String>> {
    let root = Node::parse(&place.file.path, &place.file.text)?;
    root.path_to(&place.span).ok_or_else(|| not_editable(place))
}

pub fn not_editable(place: &Place) -> Error {
    place.point(Error::new("this entry cannot be edited in place").help("edit it by hand"))
}

/// [`keys_to`] for every entry of a file at once, by the span of its key.
pub fn keys_by_span(root: &Node) -> HashMap<Range<usize>, Vec<String>> {
    fn visit(table: &Node, above: &[String], found: &mut HashMap<Range<usize>, Vec<String>>) {
        for (key, node) in table.entries() {
            let keys = [above, &[key.to_owned()]].concat();
            // A YAML alias repeats the spans of its anchor, which comes first.
            found.entry(node.key_place().span).or_insert_with(|| keys.clone());
            visit(node, &keys, found);
        }
    }
    let mut found = HashMap::new();
    visit(root, &[], &mut found);
    found
}

/// The keys of a section such as `skills`, in a profile or at the top level.
pub fn section(profile: Option<&str>, keys: &[&str]) -> Vec<String> {
    let profile = profile.into_iter().flat_map(|name| ["profiles", name]);
    profile.chain(keys.iter().copied()).map(str::to_owned).collect()
}

/// The keys as TOML writes them: `hosts."web-*".skills`.
pub fn dotted(keys: &[String]) -> String {
    Vec::from_iter(keys.iter().map(|key| toml_edit::Key::new(key).to_string())).join(".")
}

/// The keys under which each entry is an overlay.
pub const OVERLAYS: [&str; 3] = ["os", "labels", "hosts"];

/// The same keys from the top of their overlay, if they are in one.
pub fn without_overlay(keys: &[String]) -> &[String] {
    match keys {
        [group, _, rest @ ..] if OVERLAYS.contains(&group.as_str()) => rest,
        _ => keys,
    }
}

/// The edit that takes the item at `place` out of its list, if that is a list's item.
pub fn pull_at(place: &Place) -> Result<Option<Edit>> {
    let root = Node::parse(&place.file.path, &place.file.text)?;
    let mut pending = vec![(Vec::new(), &root)];
    while let Some((path, node)) = pending.pop() {
        if !node.is_table()
            && let Ok(items) = node.items()
            && let Some(item) = items.iter().find(|item| item.key_place().span == place.span)
        {
            return Ok(Some(Edit::Pull { path, value: item.value() }));
        }
        pending.extend(
            node.entries().map(|(key, child)| ([&path[..], &[key.to_owned()]].concat(), child)),
        );
    }
    Ok(None)
}

pub fn edit_text(file: &Path, text: &str, edits: &[Edit]) -> Result<String> {
    if Syntax::of(file) == Syntax::Yaml {
        return yaml::edit(text, edits).map_err(|error| error.in_file(file));
    }
    Node::parse(file, text)?; // Its errors point at the place, and quote no secret.
    let mut document: DocumentMut = without_bom(text).parse().map_err(Error::new)?;
    let original = document.to_string();
    for edit in edits {
        let before = may_remove_comments(&document, edit).then(|| document.to_string());
        edit_toml(&mut document, edit).map_err(|error| error.about(file.display()))?;
        if let Some(before) = before {
            let restored = restore_comments(&before, &document.to_string());
            document = restored.parse().map_err(Error::new)?;
        }
    }
    let bom = &text[..text.len() - without_bom(text).len()];
    let edited = format!("{bom}{}", keep_last_comments(&original, &document));
    Ok(if text.contains("\r\n") {
        edited.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        edited
    })
}

/// Whether [`restore_comments`], which goes over the whole file, can have anything to do.
fn may_remove_comments(document: &DocumentMut, edit: &Edit) -> bool {
    let Edit::Remove { path } = edit else { return false };
    let Some((key, parents)) = path.split_last() else { return false };
    let table = parents.iter().try_fold(document.as_item(), Item::get);
    match table.and_then(Item::as_table).and_then(|table| table.get_key_value(key)) {
        Some((key, Item::Value(_))) => {
            let above = key.leaf_decor().prefix().and_then(|prefix| prefix.as_str());
            above.is_some_and(|above| above.contains('#'))
        }
        _ => true,
    }
}

/// New tables go after the comments that end the file, which belong to what is above them.
fn keep_last_comments(original: &str, document: &DocumentMut) -> String {
    let (edited, comments) =
        (document.to_string(), document.trailing().as_str().unwrap_or_default());
    if !comments.contains('#') {
        return edited;
    }
    let body = original.strip_suffix(comments);
    let added = body.and_then(|body| edited.strip_prefix(body)?.strip_suffix(comments));
    match added.map(str::trim_start).filter(|added| added.starts_with('[')) {
        Some(tables) => format!("{}\n\n{tables}", original.trim_end()),
        None => edited,
    }
}

fn edit_toml(document: &mut DocumentMut, edit: &Edit) -> Result<()> {
    let (Edit::Set { path, .. }
    | Edit::Remove { path }
    | Edit::Push { path, .. }
    | Edit::Pull { path, .. }) = edit;
    let in_the_way = || {
        Error::new(format!("cannot edit `{}`: another kind of value is in the way", path.join(".")))
            .help("edit it by hand")
    };
    let (key, parents) = path.split_last().ok_or_else(in_the_way)?;
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for parent in parents {
        if !table.contains_key(parent) {
            let mut section = Table::new();
            section.set_implicit(true);
            table.insert(parent, Item::Table(section));
        }
        table = table.get_mut(parent).and_then(Item::as_table_like_mut).ok_or_else(in_the_way)?;
    }
    match edit {
        Edit::Set { value, .. } => set(table, key, value)?,
        Edit::Remove { .. } => {
            table.remove(key);
        }
        Edit::Push { value, .. } => {
            let list = table.entry(key).or_insert(Array::new().into());
            push(list.as_array_mut().ok_or_else(in_the_way)?, to_toml(value)?);
        }
        Edit::Pull { value, .. } => {
            let list = table.get_mut(key).and_then(Item::as_array_mut).ok_or_else(in_the_way)?;
            list.retain(|item| from_toml(item).as_ref() != Some(value));
        }
    }
    Ok(())
}

fn set(table: &mut dyn TableLike, key: &str, value: &Value) -> Result<()> {
    let mut new = to_toml(value)?;
    match table.get_mut(key) {
        Some(Item::Value(old)) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        _ => {
            table.insert(key, new.into());
        }
    }
    Ok(())
}

/// Puts back the comment lines that went with a removed entry because they stood above it. They
/// may well be about the entries after it too, or about the whole file.
fn restore_comments(before: &str, after: &str) -> String {
    let diff = TextDiff::from_lines(before, after);
    let mut restored = String::new();
    for op in diff.ops() {
        let lines = |tag| diff.iter_changes(op).filter(move |line| line.tag() == tag);
        let gone = lines(ChangeTag::Delete).map(|line| line.value());
        let above =
            gone.take_while(|line| line.trim().is_empty() || line.trim_start().starts_with('#'));
        let above: String = above.collect();
        if above.contains('#') {
            restored += above.trim_end();
            restored += "\n";
        }
        restored.extend(
            lines(ChangeTag::Equal).chain(lines(ChangeTag::Insert)).map(|line| line.value()),
        );
    }
    restored
}

/// In a list with a line for each item, the new one gets a line too.
fn push(list: &mut Array, value: toml_edit::Value) {
    let last_prefix = list.iter().last().and_then(|item| item.decor().prefix()?.as_str());
    let Some((_, indent)) = last_prefix.and_then(|prefix| prefix.rsplit_once('\n')) else {
        return list.push(value);
    };
    let (indent, trailing) = (indent.to_owned(), list.trailing().as_str().unwrap_or_default());
    let prefix = format!("{}\n{indent}", trailing.trim_end());
    list.push_formatted(value.decorated(prefix, ""));
    list.set_trailing_comma(true);
    list.set_trailing("\n");
}

fn to_toml(value: &Value) -> Result<toml_edit::Value> {
    let unwritable = || Error::new("TOML cannot hold this value").help("use a YAML manifest");
    Ok(match value {
        Value::Null => return Err(unwritable()),
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => text.into(),
        Value::Number(number) if number.is_f64() => number.as_f64().ok_or_else(unwritable)?.into(),
        Value::Number(number) => number.as_i64().ok_or_else(unwritable)?.into(),
        Value::Array(items) => items.iter().map(to_toml).collect::<Result<Array>>()?.into(),
        Value::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| Ok((key, to_toml(value)?)));
            entries.collect::<Result<InlineTable>>()?.into()
        }
    })
}

fn from_toml(value: &toml_edit::Value) -> Option<Value> {
    Some(toml::from_str::<Value>(&format!("item = {}", value.clone().decorated("", ""))).ok()?["item"].take())
}
