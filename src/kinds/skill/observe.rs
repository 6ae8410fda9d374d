//! Looks at a declared skill, and finds the skills that nobody declared.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::kind::{KIND, Skill, area};
use super::{learning, seeded};
use crate::base::error::Result;
use crate::fs;
use crate::hermes::bundled::{self, Seeded};
use crate::hermes::discovery::{self, FoundSkill};
use crate::hermes::hash::Hashes;
use crate::hermes::usage::{self, Usage};
use crate::hermes::{home, hub};
use crate::model::{Address, Profile, State, VOLUME};
use crate::resource::{
    Context, Location, Observation, Observed, Owner, Ownership, Subject, Undeclared, obstacle,
    of_kind,
};
use crate::tree::installed::{Expected, Installed};
use crate::tree::keep::Keep;
use crate::tree::{self, Digest};

pub fn observe(skill: &Skill, subject: Subject, context: Context) -> Result<Observation> {
    let root = area(subject.address, context.layout);
    // Hermes keeps no records of a volume.
    let mut hub = None;
    if subject.address.kind == KIND {
        hub = Some(context.files.read::<hub::Entries>(hub::path(&root))?);
    }
    let record = hub.as_ref().and_then(|hub| hub.get(skill.key()));
    let recorded_dir = record.and_then(|record| record.install_path.as_deref());
    let in_hub = record.and_then(|record| record.digest());
    let in_usage = if hub.is_some() && (skill.learn || in_hub.is_none()) {
        learning::installed_by_us(skill, &root, context)?
    } else {
        None
    };
    let mut expected = subject.expected();
    if subject.last.is_none()
        && let Some(recorded) = in_hub.or(in_usage)
    {
        expected.digests.insert(0, recorded);
    }
    let (dir, Installed { digest, kept }) =
        locate(skill, subject, recorded_dir, |dir| context.examine(&root.join(dir), &expected))?;

    let mut location = Location::new(root.join(dir), root.clone());
    let mut observation = Observation::of(digest.map(State::Content));
    observation.kept = kept;
    observation.blocked = obstacle(&root, &skill.dir).or_else(|| obstacle(&root, dir));
    if dir != skill.dir {
        observation.repair = Some(format!("moves from {dir} to {}", skill.dir));
        location.moves_to = Some(root.join(&skill.dir));
    }
    if digest.is_none() && subject.last.is_some() {
        let was_archived = discovery::archived(&root, skill.key()).exists();
        let note = if was_archived { "Hermes moved it to skills/.archive" } else { "missing" };
        observation.note = Some(note.into());
    }
    if digest != Some(skill.digest) {
        observation.is_link = location.path.is_symlink();
        observation.cannot_be_adopted = !location.path.join("SKILL.md").exists();
    }
    // A link to just what is declared stays. It is never what we wrote, so it is never removed.
    if observation.is_link && leads_to(&location.path, skill, context)? {
        observation.as_last = observation.state.replace(State::Content(skill.digest));
    }
    observation.location = Some(location);
    if hub.is_none() {
        return Ok(observation);
    }

    observation.recorded = in_hub.or(in_usage);
    if skill.learn {
        observation.is_unrecorded = record.is_some() || in_usage != Some(skill.digest);
        if digest.is_none() {
            observation.ownership = learning::who_removed(skill, subject, &root, context)?;
        }
    } else {
        observation.belongs_in_hub = true;
        observation.is_unrecorded =
            in_hub != Some(skill.digest) || recorded_dir != Some(&skill.dir);
    }
    let last = subject.last_as::<Skill>();
    if skill.protect || last.is_some_and(|last| last.protect) {
        let usage = context.files.read::<Usage>(usage::path(&root))?;
        if !usage.protection_is(skill.key(), &skill.facts.name, skill.protect) {
            let change = if skill.protect { "gets protected" } else { "is no longer protected" };
            observation.repair.get_or_insert(change.into());
        }
    }
    let is_foreign =
        digest.is_some() && digest != Some(skill.digest) && digest != last.map(|last| last.digest);
    if is_foreign && !observation.is_link && is_as_hermes_installed(&root, dir, context)? {
        observation.ownership = Ownership::Replaceable;
    }
    Ok(observation)
}

fn leads_to(link: &Path, skill: &Skill, context: Context) -> Result<bool> {
    if !link.join("SKILL.md").is_file() {
        return Ok(false);
    }
    let keep = Keep { globs: skill.keep.clone(), names: vec![".git".to_owned()] };
    let expected = Expected { keep, digests: vec![skill.digest], files: skill.facts.files };
    Ok(context.examine(&fs::resolved(link), &expected)?.digest == Some(skill.digest))
}

/// The directory that holds the skill now, and its digest. Hermes knows a skill by its key alone,
/// so if its own directory is empty, one of that key in another category is this one.
fn locate<'a>(
    skill: &'a Skill,
    subject: Subject<'a>,
    recorded_dir: Option<&'a str>,
    examine: impl Fn(&str) -> Result<Installed>,
) -> Result<(&'a str, Installed)> {
    let at_its_place = examine(&skill.dir)?;
    if at_its_place.digest.is_some() || subject.desired.is_none() {
        return Ok((&skill.dir, at_its_place));
    }
    let is_its_own =
        |dir: &&str| tree::check_path(dir).is_ok() && dir.rsplit('/').next() == Some(skill.key());
    let last_dir = subject.last_as::<Skill>().map(|last| last.dir.as_str());
    for other in last_dir.into_iter().chain(recorded_dir.filter(is_its_own)) {
        if other == skill.dir {
            continue;
        }
        let elsewhere = examine(other)?;
        if elsewhere.digest.is_some() {
            return Ok((other, elsewhere));
        }
    }
    Ok((&skill.dir, at_its_place))
}

/// Whether Hermes's own records show it as unmodified. Our entries do not count, since Hermes's
/// hash cannot see a changed mode.
fn is_as_hermes_installed(root: &Path, dir: &str, context: Context) -> Result<bool> {
    let Some(skill) = FoundSkill::read(root, dir.to_owned())? else {
        return Ok(false);
    };
    let hub = context.files.read::<hub::Entries>(hub::path(root))?;
    let record = hub.get(skill.key()).filter(|record| record.digest().is_none());
    if let Some(hash) = record.and_then(|record| record.content_hash.as_ref())
        && Hashes::of_dir(&skill.path)?.matches_hub(hash)
    {
        return Ok(true);
    }
    context.files.read::<Seeded>(bundled::manifest_path(root))?.is_unmodified(&skill)
}

/// The skills below one directory that are neither desired nor applied.
pub struct OtherSkills(pub Vec<FoundSkill>);

pub fn other_skills(
    root: PathBuf,
    context: Context,
    observed: &Observed,
) -> Result<Arc<OtherSkills>> {
    context.files.remember(root, |root| {
        let prefix = format!("{}/", root.display());
        let paths = observed.values().filter_map(|observation| observation.path()?.to_str());
        let known: HashSet<_> = paths.filter_map(|path| path.strip_prefix(&prefix)).collect();
        Ok(OtherSkills(discovery::find(root, |dir| known.contains(dir))?))
    })
}

/// A profile's undeclared skills, other than unmodified bundled ones.
pub fn unmanaged_in(
    profile: &Profile,
    context: Context,
    observed: &Observed,
) -> Result<Vec<Undeclared>> {
    let is_unmanaged =
        |skill: &FoundSkill, seeded: &Seeded| Ok(!seeded::observe(skill, seeded, context)?);
    undeclared_in(profile, Ownership::Unmanaged, is_unmanaged, context, observed)
}

/// A profile's undeclared and unmodified bundled skills, of the names that it `rejects`.
pub fn unwanted_in(
    profile: &Profile,
    rejects: impl Fn(&str) -> bool,
    context: Context,
    observed: &Observed,
) -> Result<Vec<Undeclared>> {
    let is_unwanted = |skill: &FoundSkill, seeded: &Seeded| {
        Ok(rejects(&skill.name) && seeded.is_unmodified(skill)?)
    };
    undeclared_in(profile, Ownership::Unwanted, is_unwanted, context, observed)
}

fn undeclared_in(
    profile: &Profile,
    ownership: Ownership,
    is_meant: impl Fn(&FoundSkill, &Seeded) -> Result<bool>,
    context: Context,
    observed: &Observed,
) -> Result<Vec<Undeclared>> {
    let root = home::skills_dir(&context.layout.profile_dir(profile));
    let others = other_skills(root.clone(), context, observed)?;
    let declared = of_kind(&context.desired.resources, KIND)
        .filter(|(address, _)| address.profile == *profile);
    let mut names: HashSet<&str> =
        declared.filter_map(|(_, skill)| Some(skill.facts()?.name.as_str())).collect();
    let mut found = Vec::new();
    for skill in discovery::outermost(&others.0) {
        let seeded = context.files.read::<Seeded>(bundled::manifest_path(&root))?;
        if is_meant(skill, &seeded)? {
            let one = undeclared(skill, &root, ownership, |name| Address::new(profile, KIND, name));
            found.push(Undeclared { has_namesake: !names.insert(&skill.name), ..one });
        }
    }
    Ok(found)
}

pub fn undeclared_in_volumes(context: Context, observed: &Observed) -> Result<Vec<Undeclared>> {
    let mut found = Vec::new();
    for (volume, root) in &context.layout.volumes {
        let others = other_skills(root.clone(), context, observed)?;
        let address = |name: &str| Address::top_level(VOLUME, format!("{volume}/{name}"));
        for skill in discovery::outermost(&others.0) {
            found.push(undeclared(skill, root, Ownership::Unmanaged, address));
        }
    }
    Ok(found)
}

fn undeclared(
    skill: &FoundSkill,
    root: &Path,
    ownership: Ownership,
    address: impl Fn(&str) -> Address,
) -> Undeclared {
    Undeclared {
        addresses: [skill.key(), &skill.dir, &format!("./{}", skill.dir)].map(address).to_vec(),
        location: Location::new(skill.path.clone(), root.to_owned()),
        ownership,
        blocked: obstacle(root, &skill.dir),
        has_namesake: false,
    }
}

/// The source and the digest that Hermes's records give a skill, which a clone of a profile copies too.
fn recorded(skill: &FoundSkill, root: &Path, context: Context) -> (Option<String>, Option<Digest>) {
    // A recall goes on where a record cannot be read.
    let hub = context.files.read::<hub::Entries>(hub::path(root)).ok();
    let entry = hub.as_ref().and_then(|hub| hub.get(skill.key()));
    let in_usage =
        || context.files.read::<Usage>(usage::path(root)).ok()?.installed_by_us(&skill.name);
    let digest = entry.and_then(|entry| entry.digest()).or_else(in_usage);
    // A skill that is left to the agent has only a digest on record, and its original has the source.
    let original = || {
        context
            .last
            .resources
            .values()
            .find(|it| digest.is_some() && it.digest() == digest)?
            .origin()
    };
    (
        entry
            .and_then(|entry| entry.spelling())
            .or_else(|| original().map(|origin| origin.source.clone())),
        digest,
    )
}

pub fn denied(context: Context, observed: &Observed) -> Result<Vec<Undeclared>> {
    let profiles = context.profiles_in_home()?.into_iter();
    let mut areas = Vec::from_iter(profiles.map(|profile| {
        (home::skills_dir(&context.layout.profile_dir(&profile)), Owner::Home(profile))
    }));
    areas.extend(
        context
            .layout
            .volumes
            .iter()
            .map(|(name, root)| (root.clone(), Owner::Volume(name.clone()))),
    );
    let mut found: Vec<Undeclared> = Vec::new();
    for (root, owner) in areas {
        for skill in &other_skills(root.clone(), context, observed)?.0 {
            let one = undeclared(skill, &root, Ownership::Denied, |name| owner.address(KIND, name));
            let goes_anyway =
                found.iter().any(|outer| skill.path.starts_with(&outer.location.path));
            if !goes_anyway
                && context.is_denied(
                    &one.addresses[0],
                    &skill.name,
                    &skill.path,
                    recorded(skill, &root, context),
                )?
            {
                found.push(one);
            }
        }
    }
    Ok(found)
}

/// The skills of ours that `hermes profile create --clone` has copied into profiles that nobody declared.
pub fn clones(context: Context, observed: &Observed) -> Result<Vec<Undeclared>> {
    let mut found = Vec::new();
    for profile in
        context.profiles_in_home()?.iter().filter(|profile| !context.desired.declares(profile))
    {
        let root = home::skills_dir(&context.layout.profile_dir(profile));
        let is_ours =
            |skill: &FoundSkill, _: &Seeded| Ok(recorded(skill, &root, context).1.is_some());
        found.extend(undeclared_in(profile, Ownership::Unmanaged, is_ours, context, observed)?);
    }
    Ok(found)
}
