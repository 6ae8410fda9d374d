//! The edit to `config.yaml`: settings, list members, and which plugins are on.

use serde_json::Value;

use super::{Batch, Document};
use crate::hermes::config::{self, Config, List};
use crate::plan::{Action, Change};
use crate::resource::{Kind, Resource};

pub fn config<'a>(batch: &Batch<'a>) -> Option<Document<'a>> {
    let mut changes = batch.pick(|change| match change.address.kind {
        Kind::Plugin => change.action.writes() || change.found.state.is_none(),
        kind => change.action.writes() && (kind == Kind::Config || kind.list().is_some()),
    })?;
    // The plan has blocked all that needs this file. What is left is only tidying.
    if config::read_only_target(&batch.home).is_some() {
        return None;
    }
    // What leaves goes first. A leaf may give way to a mapping of the same name, and a claim may
    // be of that very entry under another spelling.
    let claims = batch.pick(|change| {
        let kind = change.address.kind;
        change.action == Action::Claim
            && (matches!(kind, Kind::Plugin | Kind::Config) || kind.list().is_some())
            && !change.desired.is_some_and(Resource::holds_secret)
    });
    changes.extend(claims.into_iter().flatten());
    changes.sort_by_key(|change| change.desired.is_some());

    let own = batch.clone();
    let edit = move |text: Option<&str>| {
        let mut config = Config::parse(text, &own.home)?;
        for change in &changes {
            match (change.address.kind.list(), change.desired) {
                (Some(list), Some(_)) => config.add(list, &change.address.name),
                (Some(list), None) => config.remove(list, &change.address.name),
                _ if change.address.kind == Kind::Plugin => switch(change, &own, &mut config),
                _ => set(change, &own, &mut config),
            }
        }
        config.edited()
    };
    Some(batch.document(config::path(&batch.home), edit).private())
}

fn set(change: &Change, batch: &Batch, config: &mut Config) {
    let Some(Resource::Setting { path, value }) = change.resource() else { return };
    let value = match change.desired {
        Some(_) => Some(batch.goal.desired.secrets.get(change.address).unwrap_or(value)),
        None => batch.survey.last.priors.get(change.address),
    };
    match value {
        Some(value) => config.set(path, value.clone()),
        None => config.unset(path),
    }
}

fn switch(change: &Change, batch: &Batch, config: &mut Config) {
    let home = &batch.home;
    let prior = batch.survey.last.priors.get(change.address).and_then(Value::as_bool);
    let prior = prior.filter(|_| change.action == Action::Delete);
    let prior = prior.map(|enabled| Resource::Switch { enabled });
    let [desired, last] = [change.desired.or(prior.as_ref()), change.last]
        .map(|it| it?.switch(home, &change.address.name));
    if let Some((identity, enabled)) = last
        && desired.as_ref().is_none_or(|(same, _)| *same != identity)
    {
        identity.unlist(config, enabled);
    }
    match desired {
        Some((identity, enabled)) => {
            identity.switch(config, enabled);
            // Without this list, migrating an old file enables every plugin that it finds.
            if change.action == Action::Create && change.found.path.is_some() {
                config.ensure_list(List::EnabledPlugins);
            }
        }
        None if change.last.is_none() => {
            crate::hermes::plugins::Identity::of_existing(home, &change.address.name)
                .unlist(config, true);
        }
        None => {}
    }
}
