//! The fourth pass: text from a `version = 2` file is rendered as a template.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::identity::{Identity, VARS};
use super::layer::is_package;
use crate::base::error::Error;
use crate::kinds;
use crate::model::Profile;
use crate::resource::Section;
use crate::syntax::edit::{Edit, without_overlay};
use crate::syntax::template::{self, Names};
use crate::syntax::{Node, Reader, Shape};

const PROFILES: &str = "profiles";
const BUILT_IN: [&str; 4] = ["host", "os", "labels", "profile"];
/// The fields of a package on which its pin depends. One lock has to serve every machine.
const PINNED_FIELDS: [&str; 7] = ["source", "path", "ref", "version", "only", "except", "patches"];

/// Whether the text at these keys, from the top level or a profile, always stays as it is.
fn is_literal(keys: &[&str], is_table: bool, sections: &[&Section]) -> bool {
    match keys {
        // A tap's path says where a skill is looked for.
        ["taps", ..] => true,
        // A rule that used a variable could be loosened by any layer that sets it.
        ["enforce", ..] => true,
        [package @ .., field] if PINNED_FIELDS.contains(field) && is_package(package, sections) => {
            true
        }
        _ => !is_table && is_package(keys, sections),
    }
}

/// Renders the top level and each profile, takes their `vars` out, and returns each one's names.
pub fn render(
    root: &mut Node,
    identity: &Identity,
    reader: &Reader,
    sections: &[&Section],
) -> BTreeMap<Profile, Names> {
    let top_vars = root.take(VARS);
    let names_of = |profile: &Profile, own: Option<Node>| {
        let mut names = Names::default();
        let values = [
            json!(identity.host),
            json!(identity.os),
            json!(identity.labels),
            json!(profile.to_string()),
        ];
        BUILT_IN.iter().zip(&values).for_each(|(name, value)| names.set(name, value));
        add_vars(&mut names, [top_vars.as_ref(), own.as_ref(), identity.vars.as_ref()], reader);
        names
    };
    let mut all = BTreeMap::from([(Profile::Default, names_of(&Profile::Default, None))]);
    if let Some(Node { shape: Shape::Table(profiles), .. }) = root.get_mut(PROFILES) {
        for (name, table) in profiles {
            let profile = Profile::Named(name.trim().to_lowercase());
            let names = names_of(&profile, table.take(VARS));
            render_below(table, &[], &names, reader, sections);
            all.insert(profile, names);
        }
    }
    render_below(root, &[], &all[&Profile::Default], reader, sections);
    all
}

/// A variable can use those before it. A later table changes its value, and not its turn.
fn add_vars(names: &mut Names, tables: [Option<&Node>; 3], reader: &Reader) {
    let mut vars = indexmap::IndexMap::new();
    for table in tables.into_iter().flatten() {
        vars.extend(reader.entries(table));
    }
    // Plain values go first, so that any template can use them.
    let (templates, plain): (Vec<_>, Vec<_>) =
        vars.into_iter().partition(|(_, node)| node.holds_template());
    for (name, node) in plain.into_iter().chain(templates) {
        if BUILT_IN.contains(&name) {
            reader.fail(
                &node.key_place(),
                Error::new(format!("`{name}` is built in")).help("give the variable another name"),
            );
        }
        names.set(name, &reader.rendered(node, names).value());
    }
}

fn render_below(
    table: &mut Node,
    keys: &[&str],
    names: &Names,
    reader: &Reader,
    sections: &[&Section],
) {
    let Shape::Table(entries) = &mut table.shape else { return };
    for (key, node) in entries {
        let keys = [keys, &[key.as_str()]].concat();
        if keys == [PROFILES]
            || !node.holds_template()
            || kinds::renders_itself(&keys)
            || is_literal(&keys, node.is_table(), sections)
        {
            continue;
        }
        if node.is_table() {
            render_below(node, &keys, names, reader, sections);
        } else {
            *node = reader.rendered(node, names);
        }
    }
}

/// For another machine, whose own variables are not known here: checks each template's syntax, and
/// drops the entries that have one. Packages stay, since nothing that pins them is a template.
pub fn leave_out(scope: &mut Node, reader: &Reader, sections: &[&Section]) {
    scope.take(VARS).iter().for_each(|vars| reader.check_templates(vars));
    let Shape::Table(table) = &mut scope.shape else { return };
    table.retain(|key, node| match &mut node.shape {
        Shape::Table(profiles) if key == PROFILES => {
            profiles.values_mut().for_each(|profile| leave_out(profile, reader, sections));
            true
        }
        Shape::Table(entries) if sections.iter().any(|section| section.key == key) => {
            entries.retain(|name, entry| keeps(entry, &[key, name], reader, sections));
            !entries.is_empty()
        }
        _ => keeps(node, &[key], reader, sections),
    });
}

fn keeps(node: &mut Node, keys: &[&str], reader: &Reader, sections: &[&Section]) -> bool {
    if !node.holds_template() || is_literal(keys, node.is_table(), sections) {
        return true;
    }
    let is_volume = keys[0] == "volumes" && keys.len() <= 3;
    match &mut node.shape {
        Shape::Table(fields) if is_volume || is_package(keys, sections) => {
            fields.retain(|key, field| {
                keeps(field, &[keys, &[key.as_str()]].concat(), reader, sections)
            });
            true
        }
        // Any text will do for the path of a volume that is not written here.
        _ => {
            reader.check_templates(node);
            is_volume
        }
    }
}

/// The edit as a `version = 2` file needs it, so that its text reads back the same.
pub fn escape(edit: &Edit) -> Edit {
    let (mut edit, sections) = (edit.clone(), kinds::sections());
    if let Edit::Set { path, value } | Edit::Push { path, value } = &mut edit {
        let keys = Vec::from_iter(without_overlay(path).iter().map(String::as_str));
        escape_value(value, &keys, &sections);
    }
    edit
}

fn escape_value(value: &mut Value, keys: &[&str], sections: &[&Section]) {
    let keys = if let [PROFILES, _, rest @ ..] = keys { rest } else { keys };
    if is_literal(keys, value.is_object(), sections) {
        return;
    }
    match value {
        Value::String(text) => *text = template::escape(text).into_owned(),
        Value::Array(items) => {
            items.iter_mut().for_each(|item| escape_value(item, &[keys, &[""]].concat(), sections))
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                escape_value(field, &[keys, &[key.as_str()]].concat(), sections);
            }
        }
        _ => {}
    }
}
