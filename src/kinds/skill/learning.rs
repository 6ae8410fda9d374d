//! `learn = true`: a skill that is left to Hermes's background review and curator.
//!
//! Hermes lets those two at a skill only if it has no entry in the hub lock, and its usage record
//! says that the agent made it. So that record also holds the digest that we installed.

use std::path::Path;

use jiff::Timestamp;

use super::kind::{Skill, area};
use crate::base::error::Result;
use crate::fs;
use crate::hermes::bundled::{self, Seeded};
use crate::hermes::usage::{self, Usage};
use crate::hermes::{discovery, hub};
use crate::model::{Action, Address, Reason};
use crate::resource::{Advisor, Change, Context, FileEdit, Ownership, Subject};
use crate::tree::Digest;

/// What the usage record says that we installed. It stands in for a lost state.
pub fn installed_by_us(
    skill: &Skill,
    skills_dir: &Path,
    context: Context,
) -> Result<Option<Digest>> {
    let name = &skill.facts.name;
    match context.files.read::<Usage>(usage::path(skills_dir)) {
        Ok(usage) => Ok(usage.installed_by_us(name).filter(|_| usage.is_agent_made(name))),
        Err(error) if skill.learn => Err(error),
        // Any other skill does without that file.
        Err(_) => Ok(None),
    }
}

/// For a skill that is not there. Without the usage file, more is gone than the agent would remove.
pub fn who_removed(
    skill: &Skill,
    subject: Subject,
    skills_dir: &Path,
    context: Context,
) -> Result<Ownership> {
    let was_left_to_agent = match subject.last_as::<Skill>() {
        Some(last) => last.learn,
        None => installed_by_us(skill, skills_dir, context)?.is_some(),
    };
    if !was_left_to_agent || !fs::exists(&usage::path(skills_dir))? {
        return Ok(Ownership::Usual);
    }
    if discovery::archived(skills_dir, skill.key()).exists() {
        Ok(Ownership::Archived)
    } else if subject.last.is_some() {
        Ok(Ownership::Removed)
    } else {
        Ok(Ownership::Usual)
    }
}

pub fn usage_edit<'a>(skills_dir: &Path, change: &Change<'a>) -> Option<FileEdit<'a>> {
    let subject = change.subject();
    let desired = subject.desired_as::<Skill>().filter(|skill| skill.learn);
    let last = subject.last_as::<Skill>().filter(|skill| skill.learn);
    desired.or(last)?;
    let is_gone = change.desired.is_none()
        && (change.action == Action::Delete || change.reason == Reason::Absent);
    let now = Timestamp::now();
    Some(FileEdit::new(usage::path(skills_dir), move |usage: &mut Usage| {
        match last {
            Some(last) if is_gone => usage.forget(&last.facts.name),
            Some(last) => usage.remove_our_mark(&last.facts.name),
            None => {}
        }
        if let Some(skill) = desired {
            usage.leave_to_agent(&skill.facts.name, skill.digest, now);
        }
        Ok(())
    }))
}

/// Warns where an apply ends a skill's curation, and where `learn` cannot start it.
pub fn advise(address: &Address, skill: &Skill, advisor: &mut Advisor) {
    let Some(observation) = advisor.observed.get(address) else { return };
    if !observation.is_unrecorded || observation.state.is_none() {
        return;
    }
    let (files, name) = (advisor.context.files, &skill.facts.name);
    let skills_dir = area(address, advisor.context.layout);
    if skill.learn {
        let seeded = files.read::<Seeded>(bundled::manifest_path(&skills_dir));
        if seeded.is_ok_and(|seeded| seeded.contains(name)) {
            let text = "Hermes's background review edits no skill that has a bundled one's name";
            advisor.warn(address, "not-curated", text);
        }
        return;
    }
    let hub = files.read::<hub::Entries>(hub::path(&skills_dir));
    let usage = files.read::<Usage>(usage::path(&skills_dir));
    if hub.is_ok_and(|hub| hub.get(skill.key()).is_none())
        && usage.is_ok_and(|usage| usage.is_agent_made(name))
    {
        let text =
            "this takes it out of the agent's curation; with `learn = true` it goes on improving";
        advisor.warn(address, "leaves-curation", text);
    }
}
