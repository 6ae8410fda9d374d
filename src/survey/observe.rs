//! Has each kind look at its resources in the home, and seals what they find.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::base::error::{Error, Result};
use crate::kinds;
use crate::model::{Address, Request, State, VOLUME};
use crate::resource::{
    Context, Observation, Observed, Obstacle, Ownership, Resource, Secrets, Subject, Undeclared,
};
use crate::secret::{Secret, is_sealed};
use crate::tree::disk;
use crate::tree::installed::{Expected, Installed};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnUnreadable {
    /// What cannot be read is an error, and never "absent".
    Fail,
    /// A shared file that cannot be read hides only the resources in it, and is reported. This is
    /// for looking: no plan that is applied may leave resources out.
    Skip,
}

/// Observes what is desired or was applied, and what the policy wants found besides. It also
/// returns the errors that were skipped.
pub fn observe(
    context: Context,
    request: &Request,
    on_unreadable: OnUnreadable,
) -> Result<(Observed, Vec<Error>)> {
    let (desired, last) = (&context.desired.resources, &context.last.resources);
    let leaving = last.keys().filter(|address| !desired.contains_key(address));
    let addresses = desired.keys().chain(leaving).filter(|address| request.includes(address));
    let subjects: Vec<_> = addresses.map(|address| Subject::new(address, desired, last)).collect();
    let results: Vec<_> =
        subjects.par_iter().map(|subject| observe_one(*subject, context)).collect();

    let (mut observations, mut skipped) = (Vec::with_capacity(subjects.len()), Vec::new());
    for (subject, result) in subjects.iter().zip(results) {
        let has_files = || subject.resource().and_then(Resource::digest).is_some();
        match result {
            Ok(observation) => observations.push((subject.address.clone(), observation)),
            Err(error) if on_unreadable == OnUnreadable::Skip && !has_files() => {
                skipped.push(error)
            }
            Err(error) => return Err(error),
        }
    }
    let mut observed = Observed::from_iter(observations);
    note_renames(&mut observed, context);
    free_vacated_places(&subjects, &mut observed, context)?;
    add_undeclared(&mut observed, context, request)?;
    Ok((observed, skipped))
}

fn observe_one(subject: Subject, context: Context) -> Result<Observation> {
    let Some((resource, handler)) =
        subject.resource().and_then(|resource| Some((resource, kinds::handler_of(resource)?)))
    else {
        return Err(Error::new("its type is not in the list of kinds").about(subject.address));
    };
    let mut observation = handler.observe(subject, context)?;
    if resource.info().secrets == Secrets::None {
        return Ok(observation);
    }
    let seal = |model: &Resource, state: State| match state {
        State::Value(plain) => State::Value(context.seal_like(model, subject.address, plain)),
        content => content,
    };
    if let Some(last) = subject.last {
        let as_last = observation.as_last.take().or_else(|| observation.state.clone());
        observation.as_last = as_last.map(|state| seal(last, state));
    }
    let plain = observation.value().cloned();
    observation.state = observation.state.take().map(|state| seal(resource, state));
    let has_seal =
        |state: &Option<State>| state.as_ref().and_then(State::value).is_some_and(is_sealed);
    if observation.plain.is_none()
        && (has_seal(&observation.state) || has_seal(&observation.as_last))
    {
        observation.plain = plain.map(Secret::new);
    }
    Ok(observation)
}

/// What has left the manifest is not removed if another address now declares its place.
fn note_renames(observed: &mut Observed, context: Context) {
    let mut renames = Vec::new();
    for (address, observation) in &*observed {
        renames.extend(observation.takes_over.iter().map(|old| (old.clone(), address.clone())));
    }
    for (old, new) in renames {
        if !context.desired.resources.contains_key(&old)
            && let Some(observation) = observed.get_mut(&old)
        {
            *observation = Observation { renamed_to: Some(new), ..Observation::default() };
        }
    }
}

/// Counts a place as free if all that is in its way leaves in the same apply. Examples: the file
/// `scripts/x` gives way to `scripts/x/run.sh`, or the skill `office/pdf` to the skill `office`.
fn free_vacated_places(
    subjects: &[Subject],
    observed: &mut Observed,
    context: Context,
) -> Result<()> {
    let leaving = vacated_places(subjects, observed, context);
    if leaving.is_empty() {
        return Ok(());
    }
    for subject in subjects.iter().filter(|subject| subject.desired.is_some()) {
        let Some(observation) = observed.get_mut(subject.address) else { continue };
        let Some(location) = observation.location.clone() else { continue };
        let place = location.moves_to.as_deref().unwrap_or(&location.path);
        let around = place
            .ancestors()
            .skip(1)
            .find(|dir| leaving.get(*dir).is_some_and(|leaver| *leaver != subject.address));
        let next = leaving.range::<Path, _>((Excluded(place), Unbounded)).next();
        if let Some(around) = around {
            observation.blocked.take_if(|obstacle| obstacle.path.as_deref() == Some(around));
        } else if let Some((_, leaver)) = next.filter(|(other, _)| other.starts_with(place)) {
            if !holds_only(place, &leaving)? {
                observation.blocked = Some(Obstacle::new(format!(
                    "its place holds more than {leaver}; move the rest, and apply again"
                )));
                continue;
            }
        } else {
            continue;
        }
        if location.moves_to.is_none() {
            observation.state = None;
            observation.as_last = None;
        }
    }
    Ok(())
}

/// The present places of the unedited resources that an apply deletes or moves.
fn vacated_places<'a>(
    subjects: &[Subject<'a>],
    observed: &Observed,
    context: Context,
) -> BTreeMap<PathBuf, &'a Address> {
    let mut places = BTreeMap::new();
    for subject in subjects {
        let Some(observation) = observed.get(subject.address) else { continue };
        let Some(location) = &observation.location else { continue };
        let is_deleted =
            subject.desired.is_none() && !context.desired.leave_in_place.contains(subject.address);
        if (is_deleted || location.moves_to.is_some())
            && observation.blocked.is_none()
            && observation.is_as_applied(subject.last)
        {
            places.insert(location.path.clone(), subject.address);
        }
    }
    places
}

/// Whether every file below `dir` is at or below one of these places.
fn holds_only(dir: &Path, places: &BTreeMap<PathBuf, &Address>) -> Result<bool> {
    let is_covered = |path: PathBuf| path.ancestors().any(|place| places.contains_key(place));
    let entries = disk::walk(dir, &[])?;
    Ok(entries.iter().all(|entry| entry.metadata.is_dir() || is_covered(dir.join(&entry.path))))
}

fn add_undeclared(observed: &mut Observed, context: Context, request: &Request) -> Result<()> {
    let mut found = Vec::new();
    if !context.desired.deny.is_empty() {
        for handler in kinds::ALL {
            found.extend(handler.find_denied(context, observed)?);
        }
    }
    let denied: HashSet<_> = found.iter().map(|one| one.location.path.clone()).collect();
    for handler in kinds::ALL {
        let undeclared = handler.find_undeclared(context, observed)?;
        found.extend(undeclared.into_iter().filter(|one| !denied.contains(&one.location.path)));
    }
    for Undeclared { addresses, location, ownership, blocked, has_namesake } in found {
        let free = addresses.iter().find(|address| !observed.contains_key(address)).cloned();
        let Some(address) = free.filter(|address| request.includes(address)) else { continue };
        if is_from_nix(&location.path) && ownership != Ownership::Denied {
            continue;
        }
        let Installed { digest, kept } = context.examine(&location.path, &Expected::default())?;
        let observation = Observation {
            state: digest.map(State::Content),
            kept,
            location: Some(location),
            ownership,
            blocked,
            // What is in a volume belongs to every home that reads it.
            cannot_be_adopted: has_namesake || address != addresses[0] || address.kind == VOLUME,
            ..Observation::default()
        };
        observed.insert(address, observation);
    }
    Ok(())
}

/// Nix declares it, so it is not unmanaged.
fn is_from_nix(path: &Path) -> bool {
    let is_in_store =
        |path: &Path| path.canonicalize().is_ok_and(|real| real.starts_with("/nix/store"));
    is_in_store(path) || is_in_store(&path.join("SKILL.md"))
}
