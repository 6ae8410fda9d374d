//! Says in one line how two values differ, even where they are too long to show.

use std::collections::HashMap;

use serde_json::Value;

use crate::base::text::{some_of, truncated};
use crate::model::{self, LONGEST_SHOWN};
use crate::resource::Resource;
use crate::secret;

/// How many characters of two long texts are shown before the first that differs.
const LEAD_IN: usize = 12;

/// Such as `default → slate`. A long value is shown without its middle, and the two sides may
/// differ only there. So long lists give `adds c; drops b`, and long texts start where they part.
pub fn difference(resource: &Resource, old: &Value, new: &Value) -> String {
    let (old_shown, new_shown) = (resource.show(old), resource.show(new));
    if is_long(old) || is_long(new) {
        match (old, new) {
            (Value::Array(old), Value::Array(new)) => return list_difference(old, new),
            (Value::String(_), Value::String(_)) if old_shown == new_shown => {
                return text_difference(&secret::masked(old), &secret::masked(new));
            }
            _ => {}
        }
    }
    format!("{old_shown} → {new_shown}")
}

/// Whether one line of a plan leaves some of it out.
pub fn is_long(value: &Value) -> bool {
    secret::masked(value).to_string().chars().count() > LONGEST_SHOWN
}

pub fn list_difference(old: &[Value], new: &[Value]) -> String {
    let mut parts = Vec::new();
    for (verb, members) in [("adds", only_in(new, old)), ("drops", only_in(old, new))] {
        if !members.is_empty() {
            parts.push(format!("{verb} {}", some_of(members)));
        }
    }
    if parts.is_empty() { "the same members in another order".into() } else { parts.join("; ") }
}

/// The members of `list` that `other` lacks, or has fewer of.
fn only_in(list: &[Value], other: &[Value]) -> Vec<String> {
    let mut unmatched = HashMap::<&Value, usize>::new();
    for member in other {
        *unmatched.entry(member).or_default() += 1;
    }
    let mut extra = Vec::new();
    for member in list {
        match unmatched.get_mut(member) {
            Some(count) if *count > 0 => *count -= 1,
            _ => extra.push(model::shown(member)),
        }
    }
    extra
}

fn text_difference(old: &Value, new: &Value) -> String {
    let (old, new) = (old.as_str().unwrap_or_default(), new.as_str().unwrap_or_default());
    if old == new {
        return "a secret in it changes".into();
    }
    let common = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
    let from_there = |text: &str| {
        let rest: String = text.chars().skip(common.saturating_sub(LEAD_IN)).collect();
        truncated(&rest, LONGEST_SHOWN / 2)
    };
    format!("…{} → …{}", from_there(old), from_there(new))
}
