//! Lays out a generated manifest as a person would write it.

use std::path::Path;

use toml_edit::{DocumentMut, Item, Table};

use super::node::Syntax;
use crate::base::error::{Error, Result};

/// A group of settings with more than this many gets a table of its own.
const MOST_DOTTED: usize = 5;
/// A wider list gets a line for each item.
const WIDEST_LIST: usize = 72;

/// Puts a comment above each top-level key that `comments` names, and gathers the settings.
pub fn arrange(file: &Path, text: &str, comments: &[(&str, &str)]) -> Result<String> {
    if Syntax::of(file) == Syntax::Yaml {
        return Ok(comment_yaml(text, comments));
    }
    let mut document: DocumentMut = text.parse().map_err(Error::new)?;
    arrange_profile(&mut document);
    if let Some(profiles) = document.get_mut("profiles").and_then(Item::as_table_mut) {
        for profile in profiles.iter_mut().filter_map(|(_, item)| item.as_table_mut()) {
            arrange_profile(profile);
        }
    }
    for (name, comment) in comments {
        let Some((mut key, item)) = document.get_key_value_mut(name) else { continue };
        let above = format!("\n# {comment}\n");
        match item.as_table_mut() {
            Some(table) => comment_first_header(table, above),
            None => key.leaf_decor_mut().set_prefix(above),
        }
    }
    Ok(document.to_string())
}

fn comment_yaml(text: &str, comments: &[(&str, &str)]) -> String {
    let mut commented = String::new();
    for line in text.split_inclusive('\n') {
        let key = line.split_once(':').map(|(key, _)| key);
        if let Some((_, comment)) = comments.iter().find(|(name, _)| Some(*name) == key) {
            commented += &format!("\n# {comment}\n");
        }
        commented += line;
    }
    commented
}

/// A table that holds only tables has no header, so its first table's takes the comment.
fn comment_first_header(table: &mut Table, above: String) {
    if table.is_implicit()
        && table.get_values().is_empty()
        && let Some(first) = table.iter_mut().find_map(|(_, item)| item.as_table_mut())
    {
        return comment_first_header(first, above);
    }
    table.decor_mut().set_prefix(above);
}

fn arrange_profile(profile: &mut Table) {
    wrap_lists(profile);
    let Some(config) = profile.get_mut("config").and_then(Item::as_table_mut) else { return };
    for (key, item) in config.iter_mut() {
        let Some(group) = item.as_table_mut() else { continue };
        if key == "mcp_servers" {
            group.iter_mut().filter_map(|(_, item)| item.as_table_mut()).for_each(dot_tables);
        } else {
            dot_tables(group);
            group.set_dotted(group.get_values().len() <= MOST_DOTTED);
        }
    }
}

/// Writes what is below `table` as `a.b = 1`, without headers.
fn dot_tables(table: &mut Table) {
    for inner in table.iter_mut().filter_map(|(_, item)| item.as_table_mut()) {
        inner.set_dotted(true);
        dot_tables(inner);
    }
}

fn wrap_lists(table: &mut Table) {
    for (_, item) in table.iter_mut() {
        if let Some(inner) = item.as_table_mut() {
            wrap_lists(inner);
        } else if let Some(list) = item.as_array_mut()
            && list.to_string().len() > WIDEST_LIST
        {
            for member in list.iter_mut() {
                member.decor_mut().set_prefix("\n  ");
            }
            list.set_trailing_comma(true);
            list.set_trailing("\n");
        }
    }
}
