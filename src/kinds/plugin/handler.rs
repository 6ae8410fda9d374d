//! Joins the parts of the plugin kind for the stages. [`Plugins`] does all that the two types share.

use std::path::Path;

use serde_json::Value;

use super::kind::{PLUGIN_INFO, Plugin, PluginToggle, TOGGLE_INFO};
use super::{declare, edits, import, needs, observe};
use crate::base::error::Result;
use crate::hermes::config::{self, Config, List};
use crate::hermes::plugins::{self, Identity, PluginManifest};
use crate::kinds::{env, setting};
use crate::model::{Address, KindId};
use crate::resource::{
    Advisor, BUILTIN_SOURCE, Candidate, Change, Context, Editing, FileCache, FileEdit, Handler,
    Inventory, KindInfo, Ledger, Observation, Observed, Resource, Section, Subject, Undeclared,
};

pub struct Plugins;

impl Handler for Plugins {
    fn info(&self) -> &'static KindInfo {
        PLUGIN_INFO
    }

    fn decode(&self, json: &str) -> serde_json::Result<Resource> {
        serde_json::from_str::<Plugin>(json).map(Resource::from)
    }

    fn sections(&self) -> &'static [Section] {
        &[declare::SECTION]
    }

    fn observe(&self, subject: Subject, context: Context) -> Result<Observation> {
        observe::observe(subject, context)
    }

    fn list(&self, _kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        import::list(inventory)
    }

    fn find_undeclared(&self, context: Context, _observed: &Observed) -> Result<Vec<Undeclared>> {
        observe::undeclared(context)
    }

    fn find_denied(&self, context: Context, _observed: &Observed) -> Result<Vec<Undeclared>> {
        observe::denied(context)
    }

    fn advise(&self, subject: Subject, advisor: &mut Advisor) {
        let address = subject.address;
        if let Some(plugin) = subject.desired_as::<Plugin>().filter(|plugin| plugin.enabled) {
            env::warn_if_missing(address, &plugin.facts.requires_env, advisor);
            let present = advisor.observed.get(address).and_then(Observation::digest);
            if present != Some(plugin.digest)
                && let Some(tree) = (advisor.cached_tree)(&plugin.digest)
            {
                needs::warn_if_not_loadable(address, &tree, advisor);
            }
            if plugin.origin.source == BUILTIN_SOURCE {
                needs::warn_if_isolated(address, advisor);
            }
        }
        setting::warn_if_pinned(address, &List::EnabledPlugins.path(), advisor);
    }

    fn edits<'a>(&self, editing: Editing<'a>) -> Result<Vec<FileEdit<'a>>> {
        Ok(edits::edits(editing))
    }
}

pub struct Toggles;

impl Handler for Toggles {
    fn info(&self) -> &'static KindInfo {
        TOGGLE_INFO
    }

    fn decode(&self, json: &str) -> serde_json::Result<Resource> {
        serde_json::from_str::<PluginToggle>(json).map(Resource::from)
    }

    fn sections(&self) -> &'static [Section] {
        &[]
    }

    fn observe(&self, subject: Subject, context: Context) -> Result<Observation> {
        observe::observe(subject, context)
    }

    fn stand_in(&self, address: &Address, home: &Path, files: &FileCache) -> Option<Resource> {
        if plugins::dir(home).join(&address.name).exists() {
            return None;
        }
        let config = files.read::<Config>(config::path(home)).ok()?;
        let enabled = Identity::of_existing(home, &address.name).ok()?.status(&config)?;
        Some(PluginToggle { enabled }.into())
    }

    fn list(&self, _kind: &'static KindId, _inventory: &Inventory) -> Result<Vec<Candidate>> {
        Ok(Vec::new())
    }

    fn advise(&self, subject: Subject, advisor: &mut Advisor) {
        let (address, key) = (subject.address, &subject.address.name);
        if subject.desired_as::<PluginToggle>().is_some_and(|toggle| toggle.enabled) {
            let dir = plugins::dir(&advisor.context.layout.home(address)).join(key);
            if let Ok(Some(own)) = PluginManifest::read(&dir) {
                env::warn_if_missing(address, &own.requires_env, advisor);
            } else {
                env::warn_if_missing(address, plugins::shipped_requires_env(key), advisor);
                // Any name may be that of a plugin from pip or a later Hermes, so only a near miss
                // is suspect.
                if let Some(meant) = plugins::misspelt(key) {
                    let text = format!("no such plugin is known; did you mean `{meant}`?");
                    advisor.warn(address, "unknown-plugin", text);
                }
            }
        }
        setting::warn_if_pinned(address, &List::EnabledPlugins.path(), advisor);
    }

    fn prior(&self, change: &Change, _last: &Ledger) -> Option<Value> {
        if change.replaces() { change.observed.value().cloned() } else { None }
    }
}
