//! Joins the parts of the skill kind for the stages.

use std::path::{Path, PathBuf};

use super::kind::{INFO, KIND, Skill};
use super::{declare, import, learning, links, loadable, observe, records};
use crate::base::error::Result;
use crate::fs;
use crate::hermes::home;
use crate::kinds::env;
use crate::kinds::list_entry::EXTERNAL;
use crate::model::{Address, KindId, Unmanaged};
use crate::resource::{
    Advisor, Candidate, Context, Editing, FileEdit, Handler, Inventory, KindInfo, Need,
    Observation, Observed, Resource, Section, Subject, Undeclared,
};

pub struct Skills;

impl Handler for Skills {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn decode(&self, json: &str) -> serde_json::Result<Resource> {
        serde_json::from_str::<Skill>(json).map(Resource::from)
    }

    fn sections(&self) -> &'static [Section] {
        declare::SECTIONS
    }

    fn observe(&self, subject: Subject, context: Context) -> Result<Observation> {
        match subject.get::<Skill>() {
            Some(skill) => observe::observe(skill, subject, context),
            None => Ok(Observation::default()),
        }
    }

    /// A volume's undeclared skills belong to every home that reads it, and are not listed.
    fn list(&self, kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        if kind == KIND { import::list(inventory) } else { Ok(Vec::new()) }
    }

    fn find_undeclared(&self, context: Context, observed: &Observed) -> Result<Vec<Undeclared>> {
        let mut found = Vec::new();
        if context.desired.unmanaged != Unmanaged::Keep {
            for profile in context.desired.profiles() {
                found.extend(observe::unmanaged_in(&profile, context, observed)?);
            }
            found.extend(observe::clones(context, observed)?);
            found.extend(observe::undeclared_in_volumes(context, observed)?);
        }
        Ok(found)
    }

    fn find_denied(&self, context: Context, observed: &Observed) -> Result<Vec<Undeclared>> {
        observe::denied(context, observed)
    }

    fn advise(&self, subject: Subject, advisor: &mut Advisor) {
        let Some(skill) = subject.desired_as::<Skill>() else { return };
        links::warn_if_broken(subject.address, skill, advisor);
        if subject.address.kind == KIND {
            env::warn_if_missing(subject.address, &skill.facts.requires_env, advisor);
            learning::advise(subject.address, skill, advisor);
            loadable::warn_of_namesakes(subject.address, &skill.facts.name, advisor);
        }
    }

    fn advise_on_others(&self, subject: Subject, advisor: &mut Advisor) {
        if subject.address.kind == EXTERNAL {
            loadable::warn_of_shadowed(subject.address, advisor);
        }
    }

    fn check_need(&self, address: &Address, need: &Need, advisor: &mut Advisor) {
        if let Need::Named { profile, name, .. } = need {
            loadable::warn_if_missing(address, profile, name, advisor);
        }
    }

    /// Any profile's agent may edit a volume's skill, each under a lock in its own home.
    fn swap_locks(&self, address: &Address, path: &Path, context: Context) -> Result<Vec<PathBuf>> {
        let Some(name) = path.file_name() else { return Ok(Vec::new()) };
        let homes = if address.kind == KIND {
            vec![context.layout.home(address)]
        } else {
            home::all_dirs(&context.layout.root)?
        };
        let mut locks: Vec<_> = homes.iter().map(|dir| home::skill_lock(dir, name)).collect();
        // A Hermes that takes these locks has made their directory, and nobody edits a skill that
        // is not there yet. So a first apply creates no lock.
        locks.retain(|lock| fs::parent(lock).is_dir() && (path.exists() || lock.exists()));
        Ok(locks)
    }

    fn edits<'a>(&self, editing: Editing<'a>) -> Result<Vec<FileEdit<'a>>> {
        Ok(records::edits(editing))
    }
}
