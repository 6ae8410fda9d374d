//! Observes a skill, in a home or a volume.

use std::path::Path;

use super::{Found, Observer, ProfileView, Standing, Subject};
use crate::base::error::Result;
use crate::hermes::discovery::{self, FoundSkill};
use crate::hermes::hash::Hashes;
use crate::resource::{Kind, Resource, Skill, State};
use crate::tree;

pub fn look(observer: &Observer, subject: Subject, skill: &Skill) -> Result<Found> {
    let root = observer.layout.skills(subject.address);
    let last = subject.last.and_then(Resource::as_skill);
    let view = Some(observer.view(subject.address)).filter(|_| subject.address.kind == Kind::Skill);

    let mut dir = skill.dir.as_str();
    let mut digest = observer.stats.digest(&root.join(dir), &[])?;
    let entry = view.map(ProfileView::hub).transpose()?.and_then(|hub| hub.get(skill.key()));
    let listed_dir = entry.and_then(|entry| entry.install_path.as_deref());
    // Hermes knows a skill by its key alone, so one in another category is this one.
    let is_sound =
        |dir: &&str| tree::check_path(dir).is_ok() && dir.rsplit('/').next() == Some(skill.key());
    for other in last.map(|last| last.dir.as_str()).into_iter().chain(listed_dir.filter(is_sound)) {
        if digest.is_none() && other != skill.dir && subject.desired.is_some() {
            digest = observer.stats.digest(&root.join(other), &[])?;
            dir = if digest.is_some() { other } else { dir };
        }
    }

    let path = root.join(dir);
    let mut found = Found { state: digest.map(State::Content), ..Found::default() };
    found.blocked = obstacle(&root, &skill.dir).or_else(|| obstacle(&root, dir));
    if dir != skill.dir {
        found.repair = Some(format!("moves from {dir} to {}", skill.dir));
    }
    if digest.is_none() && last.is_some() {
        let was_archived = discovery::archived(&root, skill.key()).exists();
        found.note = Some(
            if was_archived { "Hermes moved it to skills/.archive" } else { "missing" }.into(),
        );
    }
    if digest != Some(skill.digest) && path.is_symlink() {
        found.note = Some("it is a link".into());
    }

    if let Some(view) = view {
        found.recorded = entry.and_then(|entry| entry.digest());
        found.is_unrecorded =
            found.recorded != Some(skill.digest) || listed_dir != Some(&skill.dir);
        let is_protected = skill.protect || last.is_some_and(|last| last.protect);
        if is_protected
            && !view.usage()?.protection_is(skill.key(), &skill.facts.name, skill.protect)
        {
            let change = if skill.protect { "gets protected" } else { "is no longer protected" };
            found.repair.get_or_insert(change.into());
        }
        let is_foreign = digest.is_some_and(|digest| {
            digest != skill.digest && last.is_none_or(|last| last.digest != digest)
        });
        if is_foreign && found.note.is_none() && is_as_hermes_installed(view, skill.key(), dir)? {
            found.standing = Standing::Replaceable;
        }
    }
    Ok(Found { path: Some(path), ..found })
}

/// Whether Hermes's own records show it as unmodified. Our entries do not count, since Hermes's
/// hash cannot see a changed mode.
fn is_as_hermes_installed(view: &ProfileView, key: &str, dir: &str) -> Result<bool> {
    let Some(skill) = FoundSkill::read(&view.skills, dir.to_owned()) else {
        return Ok(false);
    };
    let entry = view.hub()?.get(key).filter(|entry| entry.digest().is_none());
    if let Some(hash) = entry.and_then(|entry| entry.content_hash.as_ref())
        && Hashes::of_dir(&skill.path)?.matches_hub(hash)
    {
        return Ok(true);
    }
    view.seeded()?.is_unmodified(&skill)
}

/// What is wrong with the categories on the way to `dir`, if anything.
pub fn obstacle(root: &Path, dir: &str) -> Option<String> {
    dir.match_indices('/').map(|(end, _)| &dir[..end]).find_map(|category| {
        let path = root.join(category);
        let metadata = path.symlink_metadata().ok()?;
        let what = if metadata.is_symlink() {
            "a link, and nothing is written through one"
        } else if !metadata.is_dir() {
            "a file"
        } else if path.join("SKILL.md").exists() {
            "itself a skill"
        } else {
            return None;
        };
        Some(format!("{} is {what}; move it, or choose another category", path.display()))
    })
}
