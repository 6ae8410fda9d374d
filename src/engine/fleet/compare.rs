//! How one declaration differs between two versions, and what an apply does about that.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::version::{Declared, Item, Key};
use crate::base::text::count;
use crate::engine::describe::{self, values};
use crate::hermes::json::differing_keys;
use crate::hermes::kanban::parse_duration;
use crate::kinds::board::DeclaredTask;
use crate::model::{self, Action, Address, Reason, State};
use crate::report::diff::Difference;
use crate::report::reach;
use crate::resolve::content::Content;
use crate::resource::{Resource, Resources, SecretSource, WhenUndeclared};
use crate::scan::{Reach, Verdict};
use crate::secret::Known;
use crate::tree::Tree;
use crate::tree::diff::FileChange;

/// The fields of a stored resource that change nothing in a home.
const BOOKKEEPING: [&str; 4] = ["origin", "facts", "on_edit", "keep"];

pub fn compare(
    key: &Key,
    old: Option<&Item>,
    new: Option<&Item>,
    secrets: &Known,
) -> Option<Difference> {
    if old == new {
        return None;
    }
    let mut difference = match key {
        Key::Rule(name) => {
            let [old, new] = [old, new]
                .map(|item| if let Some(Item::Rule(value)) = item { Some(value) } else { None });
            let mut rule = of_rule(name, old, new)?;
            // A mirror's URL or an enforced setting can hold one.
            secrets.mask(&mut rule.reason);
            rule
        }
        Key::Resource(address) => {
            let [old, new] = [old, new].map(|item| {
                if let Some(Item::Resource(declared)) = item { Some(declared) } else { None }
            });
            of_resource(address, old, new)?
        }
    };
    describe::mask(&mut difference.files, secrets);
    Some(difference)
}

/// What one generation changed, as far as the stored content shows.
pub fn between_generations(
    old: &Resources,
    new: &Resources,
    content: Content,
    secrets: &Known,
) -> Vec<Difference> {
    let content = Arc::new(content);
    let item = |resource: Option<&Resource>| {
        let (written, content) =
            (resource.filter(|it| it.holds_secret()).cloned(), Arc::clone(&content));
        Some(Item::Resource(Declared {
            resource: resource?.masked(),
            written,
            secret_source: None,
            content,
        }))
    };
    let addresses = BTreeSet::from_iter(old.keys().chain(new.keys()));
    let difference = |address: &Address| {
        compare(
            &Key::Resource(address.clone()),
            item(old.get(address)).as_ref(),
            item(new.get(address)).as_ref(),
            secrets,
        )
    };
    addresses.into_iter().filter_map(difference).collect()
}

fn of_resource(
    address: &Address,
    old: Option<&Declared>,
    new: Option<&Declared>,
) -> Option<Difference> {
    let (before, after) = (old.map(|it| &it.resource), new.map(|it| &it.resource));
    let (files, reach) = content_changes(address, old, new);
    let (action, mut reason) = match (old, new) {
        (Some(old), Some(new)) if old.resource.run_key() == new.resource.run_key() => {
            update(old, new, &files)?
        }
        (_, Some(new)) => (Action::Create, new.resource.summary(address)),
        (old, None) if old?.resource.info().when_undeclared == WhenUndeclared::Keep => {
            (Action::Forget, "no longer declared; what else is in it stays".into())
        }
        (_, None) => (Action::Delete, "no longer declared".into()),
    };
    let writes = matches!(action, Action::Create | Action::Update);
    let verdict = after
        .and_then(|it| it.origin()?.verdict)
        .filter(|verdict| writes && *verdict != Verdict::Safe);
    if let Some(verdict) = verdict {
        reason += &format!("; scan: {}", verdict.name());
    }
    if let Some(additions) = reach::additions(&reach) {
        reason += &format!("; {additions}");
    }
    let loosens = after.or(before)?.loosens(address, after.is_none());
    let why = if before.is_some() { Reason::Outdated } else { Reason::Absent };
    let has_command =
        new.is_some_and(|it| matches!(it.secret_source, Some(SecretSource::Command(_))));
    Some(Difference {
        address: address.to_string(),
        is_rule: false,
        action,
        reason,
        runs_code: writes && (has_command || after.is_some_and(|it| it.runs_code(address, why))),
        loosens: action.writes() && (verdict.is_some() || loosens),
        starts_task: starts_task(before.and_then(Resource::get), after.and_then(Resource::get)),
        reach,
        files,
    })
}

/// `None` if only its pin has moved.
fn update(old: &Declared, new: &Declared, files: &[FileChange]) -> Option<(Action, String)> {
    let (before, after) = (&old.resource, &new.resource);
    let reason = match (before.state(), after.state()) {
        (State::Value(old @ Value::Object(_)), State::Value(new @ Value::Object(_)))
            if old != new =>
        {
            format!("changes {}", differing_keys(&old, &new).join(", "))
        }
        (State::Value(old), State::Value(new)) if old != new => {
            values::difference(after, &old, &new)
        }
        (old, new) if old != new => {
            let what = if files.is_empty() {
                "its files change".to_owned()
            } else {
                format!("{} changed", count(files.len(), "file"))
            };
            let labels =
                before.origin().zip(after.origin()).map(|(old, new)| (old.label(), new.label()));
            labels
                .filter(|(old, new)| old != new)
                .map_or(what.clone(), |(old, new)| format!("{old} → {new}, {what}"))
        }
        _ if old.secret_source != new.secret_source => "its secret comes from another place".into(),
        _ if old.written != new.written => "a secret in it changes".into(),
        _ => {
            let (old, new) = (before.to_json(), after.to_json());
            let mut fields = differing_keys(&old, &new);
            let is_bookkeeping = fields.iter().all(|field| BOOKKEEPING.contains(&field.as_str()));
            fields.retain(|field| {
                field != "facts"
                    && (field != "origin" || old["origin"]["source"] != new["origin"]["source"])
            });
            let shown = |field: &String| match (&old[field], &new[field]) {
                (Value::Object(_), _) => format!("new {field}"),
                (old, new) => format!("{field}: {} → {}", model::shown(old), model::shown(new)),
            };
            let reason = Vec::from_iter(fields.iter().map(shown)).join("; ");
            return (!fields.is_empty())
                .then_some((if is_bookkeeping { Action::Claim } else { Action::Update }, reason));
        }
    };
    Some((Action::Update, reason))
}

/// The changed files, and what they add to a package's reach. Both are empty where content cannot be
/// had, and for what is only removed.
fn content_changes(
    address: &Address,
    old: Option<&Declared>,
    new: Option<&Declared>,
) -> (Vec<FileChange>, Reach) {
    let Some(new) =
        new.filter(|new| old.is_none_or(|old| old.resource.state() != new.resource.state()))
    else {
        return Default::default();
    };
    if new.resource.digest().is_none() {
        let (before, after) = (old.map(|old| old.resource.state()), new.resource.state());
        let files = describe::values_changed(&address.name, before.as_ref(), Some(&after));
        return (files.unwrap_or_default(), Reach::default());
    }
    let tree = |side: &Declared| side.content.find(side.resource.digest()?).ok()?;
    let Some((before, after)) = old.map_or(Some(Tree::default()), tree).zip(tree(new)) else {
        return Default::default();
    };
    let is_package = new.resource.origin().is_some();
    let reach = if is_package { Reach::added(&before, &after) } else { Reach::default() };
    (describe::trees_changed(address.name.as_ref(), &before, &after), reach)
}

/// Whether nothing keeps it back any more. A task with parents starts when they are done.
fn starts_task(old: Option<&DeclaredTask>, new: Option<&DeclaredTask>) -> bool {
    let is_free = |declared: &DeclaredTask| declared.task.parents.is_empty() && !declared.task.hold;
    new.is_some_and(|new| is_free(new) && old.is_none_or(|old| old.key != new.key || !is_free(old)))
}

fn of_rule(name: &str, old: Option<&Value>, new: Option<&Value>) -> Option<Difference> {
    let action = match (old, new) {
        (None, _) => Action::Create,
        (_, None) => Action::Delete,
        _ => Action::Update,
    };
    let reason = if old.or(new)?.is_array() {
        let [old, new] =
            [old, new].map(|list| list.and_then(Value::as_array).map_or(&[][..], Vec::as_slice));
        values::list_difference(old, new)
    } else {
        let [old, new] = [old, new].map(|value| value.map_or("unset".to_owned(), model::shown));
        format!("{old} → {new}")
    };
    Some(Difference {
        is_rule: true,
        loosens: rule_loosens(name, old, new),
        ..Difference::plain(name.to_owned(), action, reason)
    })
}

fn rule_loosens(name: &str, old: Option<&Value>, new: Option<&Value>) -> bool {
    let members =
        |list: Option<&Value>| list.and_then(Value::as_array).cloned().unwrap_or_default();
    let is_within = |some: Option<&Value>, all: Option<&Value>| {
        members(some).iter().all(|one| members(all).contains(one))
    };
    let age = |value: Option<&Value>| parse_duration(value?.to_string().trim_matches('"')).ok();
    match name {
        // Each list that held must still hold, or one that allows no more than it did.
        "enforce.allow_sources" | "enforce.licenses" => members(old)
            .iter()
            .any(|held| !members(new).iter().any(|holds| is_within(Some(holds), Some(held)))),
        _ if name.starts_with("enforce.") => !is_within(old, new),
        "policy.allow_sources" => old.is_some() && (new.is_none() || !is_within(new, old)),
        "policy.trusted_sources" | "policy.ignore" | "sync.adopt" => !is_within(new, old),
        "policy.waive_dangerous" => new == Some(&json!(true)),
        "policy.unmanaged" => {
            new.is_none_or(|new| new == "keep") || old.is_some_and(|old| old == "remove")
        }
        "policy.min_age" => age(new) < age(old),
        _ => name.starts_with("registries."),
    }
}
