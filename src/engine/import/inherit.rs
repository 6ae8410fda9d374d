//! Declares a profile that is much like the default one, as `--clone` makes it, by its differences.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::kinds::{self, env, skill};
use crate::model::{Address, PROFILE, Profile};
use crate::resource::{Item, ItemShape, Level};
use crate::syntax::edit::{Edit, section};

/// What a profile has beside its items.
pub struct Undeclared<'a> {
    /// What every profile has, and no manifest can declare.
    pub skipped: &'a [&'a Address],
    /// Settings that are at Hermes's default, and so are only declared to override another value.
    pub defaults: &'a [Item],
}

/// Gives the profile `inherit = true` if it can then say exactly what it holds, and in fewer
/// entries. Its items that the top level has too then need no declaration. Returns the edits that
/// drop or reset the rest of the top level's.
pub fn shorten(profile: &Profile, items: &mut [Item], undeclared: &Undeclared) -> Vec<Edit> {
    let Some(differences) = compare(profile, items, undeclared) else { return Vec::new() };
    if differences.same.len() <= differences.edits.len() {
        return Vec::new();
    }
    for index in differences.same {
        items[index].value = Value::Null;
    }
    for item in items {
        if item.address.kind == PROFILE && item.address.owner() == profile.name() {
            item.value["inherit"] = true.into();
        }
    }
    differences.edits
}

#[derive(Default)]
struct Differences {
    /// The indices of the profile's items that the top level has too.
    same: Vec<usize>,
    edits: Vec<Edit>,
}

/// `None` if the top level has something that the profile lacks and cannot drop.
fn compare(profile: &Profile, items: &[Item], undeclared: &Undeclared) -> Option<Differences> {
    let in_profile = |address: &Address| Address::new(profile, address.kind, &address.name);
    // A secret that is filled in at the top level would reach a profile that does not have it.
    let skipped: HashSet<&Address> = undeclared.skipped.iter().copied().collect();
    for address in &skipped {
        let is_top_secret = address.kind == env::KIND && address.profile.is_default();
        if is_top_secret && !skipped.contains(&in_profile(address)) {
            return None;
        }
    }

    let sections = kinds::sections().into_iter().filter(|section| section.level == Level::Profile);
    let inherited: HashSet<_> = sections.map(|section| section.key).collect();
    let indices: HashMap<_, _> =
        items.iter().enumerate().map(|(index, item)| (&item.address, index)).collect();
    let defaults: HashMap<_, _> =
        undeclared.defaults.iter().map(|item| (&item.address, item)).collect();

    let mut differences = Differences::default();
    for top in items.iter().filter(|item| inherited.contains(item.keys[0].as_str())) {
        let address = in_profile(&top.address);
        let keys: Vec<_> = top.keys.iter().map(String::as_str).collect();
        let path = section(profile.name(), &keys);
        if let Some(&index) = indices.get(&address) {
            if items[index].value == top.value {
                differences.same.push(index);
            } else {
                differences.edits.extend(resets(top, &items[index])?);
            }
        } else if let Some(default) = defaults.get(&address) {
            differences.edits.push(Edit::Set { path, value: default.value.clone() });
        } else if kinds::is_droppable(keys[0]) {
            differences.edits.push(Edit::Set { path, value: false.into() });
        } else {
            return None;
        }
    }
    Some(differences)
}

/// Tables are merged, so `own` would get each field of `top` that it lacks. These edits empty such
/// fields. `None` if that cannot be done.
fn resets(top: &Item, own: &Item) -> Option<Vec<Edit>> {
    if matches!(own.shape, ItemShape::Member { .. }) {
        return None;
    }
    let (Value::Object(inherited), Value::Object(fields)) = (&top.value, &own.value) else {
        return Some(Vec::new());
    };
    let mut edits = Vec::new();
    for (field, value) in inherited {
        if value.is_object() && fields.get(field) != Some(value) {
            return None;
        }
        if fields.contains_key(field) {
            continue;
        }
        let empty = match field.as_str() {
            "category" if own.address.kind == skill::KIND => json!(""),
            "learn" if own.address.kind == skill::KIND => json!(false),
            "patches" if own.address.kind == skill::KIND => json!([]),
            _ => return None,
        };
        let path = [&own.keys[..], std::slice::from_ref(field)].concat();
        edits.push(Edit::Set { path, value: empty });
    }
    Some(edits)
}
