//! What Hermes's records say of a skill: who made it, how it is used, and what waits for approval.

use std::collections::BTreeMap;
use std::path::Path;

use super::kind::{KIND, Skill, area};
use crate::base::error::Result;
use crate::fs;
use crate::hermes::bundled::{self, Seeded};
use crate::hermes::discovery::{self, FoundSkill};
use crate::hermes::installed::Installed;
use crate::hermes::pending::{self, Pending};
use crate::hermes::usage::{self, Counts, Usage};
use crate::hermes::{home, hub};
use crate::model::{Action, Address, Profile, VOLUME};
use crate::resource::{Change, Context};
use crate::secret;
use crate::tree::diff::{self, FileChange};
use crate::tree::{Digest, Tree, disk};

/// Who put a skill into a home.
#[derive(Default)]
pub enum Maker {
    /// Hermes's installer, or hermesctl, from this source.
    Hub(String),
    Bundled,
    BackgroundReview,
    #[default]
    Unknown,
}

/// It is empty for anything but a skill in a home. A record that cannot be read says nothing.
#[derive(Default)]
pub struct SkillHistory {
    pub maker: Maker,
    /// What Hermes's record says that we installed at its place. It stands in for a lost state.
    pub installed_by_us: Option<Digest>,
    pub counts: Option<Counts>,
}

impl SkillHistory {
    pub fn of(change: &Change, context: Context) -> Self {
        let path = match change.observed.path() {
            Some(path) if change.address.kind == KIND => path,
            _ => return Self::default(),
        };
        let (root, files) = (area(change.address, context.layout), context.files);
        let hub = files.read::<hub::Entries>(hub::path(&root)).ok();
        let record = hub.as_ref().and_then(|hub| hub.get(&change.address.name));
        let usage = files.read::<Usage>(usage::path(&root)).ok();
        let name = match FoundSkill::read(path, String::new()).unwrap_or(None) {
            Some(on_disk) => Some(on_disk.name),
            None => change.subject().last_as::<Skill>().map(|last| last.facts.name.clone()),
        };

        let mut history = Self::default();
        if let Some(record) = record
            && record.install_path.as_ref().is_some_and(|dir| root.join(dir) == path)
        {
            history.installed_by_us = record.digest();
        }
        let name = name.unwrap_or_default();
        let in_usage = usage.as_ref().and_then(|usage| usage.installed_by_us(&name));
        history.installed_by_us = history.installed_by_us.or(in_usage);
        let seeded = files.read::<Seeded>(bundled::manifest_path(&root));
        if history.installed_by_us.is_none() && seeded.is_ok_and(|seeded| seeded.contains(&name)) {
            history.maker = Maker::Bundled;
        } else if let Some(source) = record.and_then(|record| record.spelling()) {
            history.maker = Maker::Hub(source);
        } else if usage.as_ref().is_some_and(|usage| usage.is_agent_made(&name)) {
            history.maker = Maker::BackgroundReview;
        }
        if !name.is_empty() {
            history.counts = usage.map(|usage| usage.counts(&name));
        }
        history
    }
}

/// The installed Hermes's own version of an edited bundled skill, and whether that is still the one
/// that was seeded.
pub fn bundled_original(
    change: &Change,
    hermes: &Installed,
    context: Context,
) -> Option<(Tree, bool)> {
    let name = FoundSkill::read(change.observed.path()?, String::new()).ok()??.name;
    let tree = disk::read(&fs::resolved(hermes.bundled_skills.get(&name)?), &[]).ok()?;
    let seeded = bundled::manifest_path(&area(change.address, context.layout));
    let was_seeded = context.files.read::<Seeded>(seeded).ok()?.was(&name, &tree);
    Some((tree, was_seeded))
}

/// A write to a skill that the agent has asked for, and that waits for a person.
pub struct PendingWrite {
    pub address: Address,
    pub id: String,
    pub summary: String,
    /// Who asks: `foreground` or `background_review`.
    pub origin: String,
    pub counts: Option<Counts>,
    pub files: Vec<FileChange>,
}

/// One result for each of a profile's waiting writes, and for each step of a batch. A request with
/// a step that cannot be shown gives only an error, since approval would make all its steps.
pub fn pending_writes(profile: &Profile, context: Context) -> Result<Vec<Result<PendingWrite>>> {
    let home = context.layout.profile_dir(profile);
    let files = pending::files(&home)?;
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let root = home::skills_dir(&home);
    let skills = discovery::find(&root, |_| false).unwrap_or_default();
    let usage = context.files.read::<Usage>(usage::path(&root)).ok();
    let describe = |file: &Path| -> Result<Vec<PendingWrite>> {
        let Pending { id, summary, origin, payload } = Pending::read(file)?;
        let mut writes = Vec::new();
        // Each skill as the earlier steps of a batch leave it.
        let mut changed: BTreeMap<&str, Tree> = BTreeMap::new();
        for (name, step) in payload.steps() {
            let skill = skills.iter().find(|skill| skill.key() == name);
            let tree = match (changed.remove(name), skill) {
                (Some(tree), _) => tree,
                (None, Some(skill)) => disk::read(&skill.path, &[])?,
                (None, None) => Tree::default(),
            };
            let (before, after) = step.effect(tree.clone())?;
            let mut files = diff::compare(&before, &after, true);
            secret::hide_in_trees(&mut files, &before, &after);
            // The two texts of a loose patch are not the skill.
            changed.insert(name, if before == tree { after } else { tree });
            writes.push(PendingWrite {
                address: Address::new(profile, KIND, name),
                id: id.clone(),
                summary: if summary.is_empty() { step.action.clone() } else { summary.clone() },
                origin: origin.clone(),
                counts: skill.zip(usage.as_ref()).map(|(skill, usage)| usage.counts(&skill.name)),
                files,
            });
        }
        Ok(writes)
    };
    let mut results = Vec::new();
    for file in &files {
        match describe(file) {
            Ok(writes) => results.extend(writes.into_iter().map(Ok)),
            Err(error) => results.push(Err(error)),
        }
    }
    Ok(results)
}

/// By how many tokens the change grows the index of skills that every prompt holds.
pub fn index_tokens(change: &Change) -> i64 {
    let is_skill = change.address.kind == KIND || change.address.kind == VOLUME;
    if !is_skill || !(change.replaces() || change.action == Action::Delete) {
        return 0;
    }
    let subject = change.subject();
    let after = subject.desired_as::<Skill>().map_or(0, |skill| skill.facts.index_tokens);
    let before = match (&change.observed.state, subject.last_as::<Skill>()) {
        (None, _) => 0,
        (Some(_), Some(last)) => last.facts.index_tokens,
        (Some(_), None) => {
            let found = change
                .observed
                .path()
                .and_then(|path| FoundSkill::read(path, String::new()).ok()?);
            found.map_or(0, |skill| skill.frontmatter.index_tokens(&skill.name))
        }
    };
    i64::from(after) - i64::from(before)
}
