//! The edits that go with a plugin: its switch in `config.yaml`, and Hermes's record of its pin.

use std::path::Path;

use super::kind::{KIND, Switch};
use crate::base::error::Result;
use crate::hermes::config::{self, Config, List};
use crate::hermes::plugins::{Identity, Provenance};
use crate::model::{Action, Reason, State};
use crate::resource::{Change, EditRole, Editing, FileEdit, Ledger, Resource};

pub fn edits(editing: Editing<'_>) -> Vec<FileEdit<'_>> {
    let mut edits = Vec::new();
    for change in editing.of_kind(KIND) {
        let home = editing.context.layout.home(change.address);
        edits.extend(provenance_edit(change, &home));
        edits.extend(switch_edit(change, &home, editing.context.last));
    }
    edits
}

fn pin(side: Option<&Resource>) -> Option<(&str, &str)> {
    side?.origin()?.pin()
}

fn provenance_edit<'a>(change: &'a Change<'a>, home: &Path) -> Option<FileEdit<'a>> {
    let has_record = pin(change.desired).or(pin(change.last)).is_some();
    if !has_record
        && !matches!(change.reason, Reason::Unmanaged | Reason::Discarded | Reason::Denied)
    {
        return None;
    }
    Some(FileEdit::new(Provenance::path(home), move |records: &mut Provenance| {
        records.set(&change.address.name, pin(change.desired));
        Ok(())
    }))
}

fn switch_edit<'a>(change: &'a Change<'a>, home: &Path, last: &'a Ledger) -> Option<FileEdit<'a>> {
    let role = match (change.desired, change.action) {
        (Some(_), Action::Claim) => EditRole::Restate,
        (Some(_), _) => EditRole::Write,
        // A plugin that is already gone still leaves the list.
        (None, action) if action.writes() || change.observed.state.is_none() => EditRole::Remove,
        (None, _) => return None,
    };
    // The plan has blocked all that needs a read-only file. What is left is only tidying.
    if config::read_only_target(home).is_some() {
        return None;
    }
    let (path, home) = (config::path(home), home.to_owned());
    let edit =
        FileEdit::new(path, move |config: &mut Config| set_switch(change, &home, last, config));
    Some(edit.with_role(role))
}

fn set_switch(change: &Change, home: &Path, ledger: &Ledger, config: &mut Config) -> Result<()> {
    let key = &change.address.name;
    let mut wanted = change.desired.cloned();
    if change.action == Action::Delete
        && let Some(prior) = ledger.priors.get(change.address)
    {
        wanted = change.last.and_then(|last| last.with_state(&State::Value(prior.clone())));
    }
    let wanted = Switch::of(wanted.as_ref(), home, key)?;
    let last = Switch::of(change.last, home, key)?;

    if let Some(last) = &last
        && wanted.as_ref().is_none_or(|wanted| wanted.identity != last.identity)
    {
        last.identity.unlist(config, last.enabled);
    }
    match wanted {
        Some(wanted) => {
            let is_installed = change.observed.digest().is_some();
            let is_off_already = is_installed && wanted.identity.status(config).is_none();
            if wanted.enabled || !is_off_already {
                wanted.identity.switch(config, wanted.enabled);
            }
            // Without this list, migrating an old file enables every plugin that it finds.
            if change.action == Action::Create && change.observed.location.is_some() {
                config.ensure_list(List::EnabledPlugins);
            }
        }
        None if last.is_none() => Identity::of_existing(home, key)?.unlist(config, true),
        None => {}
    }
    Ok(())
}
