//! Takes something that was deleted in the home out of the repository.

use std::path::{Path, PathBuf};

use super::sources::{Destination, Sources};
use crate::base::error::{Error, Result};
use crate::engine::{patching, remove};
use crate::kinds;
use crate::manifest::Manifest;
use crate::model::{Address, Overlay};
use crate::repo::drafts::Drafts;
use crate::resource::{Package, PackageKind, Resource, WhenUndeclared};
use crate::survey::Survey;
use crate::syntax::Place;
use crate::syntax::edit::{self, Edit, dotted, section, without_overlay};
use crate::tree::disk;

pub struct Dropped {
    /// The manifest file that gets the edits, or with none, the source that goes.
    pub file: PathBuf,
    pub table: String,
    pub edits: Vec<Edit>,
    /// The files and directories that go with it.
    pub sources: Vec<PathBuf>,
}

/// Whether it is declared, was applied, and is gone from the home.
pub fn is_deleted(address: &Address, survey: &Survey) -> bool {
    let (Some(last), Some(found)) =
        (survey.last.resources.get(address), survey.observed.get(address))
    else {
        return false;
    };
    let is_gone = found.state.is_none()
        || (found.state == last.absent_state() && found.state != Some(last.state()));
    is_gone
        && survey.desired.resources.contains_key(address)
        && last.info().when_undeclared != WhenUndeclared::Keep
}

/// Whether a profile has it from the top level, given the keys at which it is declared.
pub fn is_inherited(address: &Address, keys: &[String]) -> bool {
    !address.profile.is_default()
        && without_overlay(keys).first().is_none_or(|key| key != "profiles")
}

pub fn plan<'a>(
    address: &Address,
    manifest: &'a Manifest,
    survey: &Survey,
    overlay: Option<&Overlay>,
    sources: &mut Sources<'a>,
    drafts: &mut Drafts,
) -> Result<Dropped> {
    let resource = &survey.desired.resources[address];
    if resource.digest().is_some() && resource.state() != survey.last.resources[address].state() {
        return Err(Error::new("its source has changed since it was installed here").help(
            "`hermesctl apply` installs the new version; to drop that too, edit the manifest",
        ));
    }
    if let Some((package, key)) = sources.package(address, resource) {
        let dir = sources.local_dir(package, key)?;
        return of_package(address, package, dir, (manifest, survey), overlay, drafts);
    }
    if let Some(declaration) = manifest.declared.resources.get(address) {
        return of_entry(address, &declaration.place, overlay, drafts);
    }
    // It is one file of a declared directory.
    match sources.destination(address, resource, false)? {
        Destination::Source(file) if overlay.is_none() => Ok(only_source(file)),
        _ => Err(cannot_be_dropped()),
    }
}

fn only_source(path: PathBuf) -> Dropped {
    Dropped { file: path.clone(), table: String::new(), edits: Vec::new(), sources: vec![path] }
}

fn cannot_be_dropped() -> Error {
    Error::new("a later layer cannot drop it")
        .help("declare it only for the hosts or profiles that want it")
}

/// The keys at which a later layer overrides what is declared at `keys`, if it takes such a layer.
fn overriding_keys(
    address: &Address,
    keys: &[String],
    overlay: Option<&Overlay>,
) -> Option<Vec<String>> {
    let inherits = is_inherited(address, keys);
    if !inherits && overlay.is_none() {
        return None;
    }
    let layer = overlay.map_or(Vec::new(), Overlay::keys);
    let profile = if inherits { section(address.profile.name(), &[]) } else { Vec::new() };
    Some([&layer, &profile, without_overlay(keys)].concat())
}

fn of_entry(
    address: &Address,
    place: &Place,
    overlay: Option<&Overlay>,
    drafts: &mut Drafts,
) -> Result<Dropped> {
    let ((file, keys), pull) = match (edit::pull_at(place)?, place.layer()) {
        (Some(_), Some(layer)) => return Err(layer.not_editable()),
        (Some(Edit::Pull { path, value }), _) => {
            ((place.file.path.clone(), path.clone()), Some(Edit::Pull { path, value }))
        }
        _ => (drafts.place_to_change(place)?, None),
    };
    let overriding =
        overriding_keys(address, &keys, overlay).or(place.layer().map(|_| keys.clone()));
    let path = overriding.as_ref().unwrap_or(&keys);
    let (_, table) = path.split_last().ok_or_else(cannot_be_dropped)?;
    let edits = match (&overriding, pull) {
        (Some(_), None) if table.last().is_some_and(|key| kinds::is_droppable(key)) => {
            vec![Edit::Set { path: path.clone(), value: false.into() }]
        }
        (Some(_), _) => return Err(cannot_be_dropped()),
        (None, Some(pull)) => vec![pull],
        // An overlay that only adds a field would be left without the rest.
        (None, None) if without_overlay(&keys) == keys => {
            remove::in_every_layer(&drafts.value(&file, &[])?.unwrap_or_default(), &keys)
        }
        (None, None) => vec![Edit::Remove { path: keys.clone() }],
    };
    Ok(Dropped { file, table: dotted(table), edits, sources: Vec::new() })
}

fn of_package(
    address: &Address,
    package: &Package,
    dir: Option<PathBuf>,
    (manifest, survey): (&Manifest, &Survey),
    overlay: Option<&Overlay>,
    drafts: &mut Drafts,
) -> Result<Dropped> {
    let (file, keys) = drafts.place_to_change(&package.place)?;
    let overriding = overriding_keys(address, &keys, overlay);
    let may_go = |path: &Path| overriding.is_none() && is_only_for(package, path, manifest);
    let digest = survey.desired.resources.get(address).and_then(Resource::digest);
    // A source with anything else in it, such as a `.git` or a link, is more than was installed.
    let dir =
        dir.filter(|dir| may_go(dir) && disk::digest(dir, &[]).is_ok_and(|found| found == digest));

    if package.kind != PackageKind::Collection {
        let mut dropped = of_entry(address, &package.place, overlay, drafts)?;
        let patches =
            patching::files_of(package, address.member())?.into_iter().map(|(file, _)| file);
        dropped.sources = dir
            .into_iter()
            .chain(patches.filter(|file| may_go(file)).map(Path::to_owned))
            .collect();
        return Ok(dropped);
    }
    // A collection that is left with no skill is an error, so its last one is not deleted.
    let stays = |(other, resource): (&Address, &Resource)| {
        resource.origin().is_some_and(|origin| origin.collection.as_ref() == Some(&package.name))
            && *other == package.address(other.member())
            && !is_deleted(other, survey)
    };
    if !survey.desired.resources.iter().any(stays) {
        return Err(Error::new(format!("no other skill of {} is left", package.label()))
            .help(format!("drop them all with `hermesctl remove {}`", package.label())));
    }
    if let Some(dir) = dir {
        return Ok(only_source(dir));
    }
    let keys = overriding.unwrap_or(keys);
    let edit = remove::except(address.member(), package, drafts.value(&file, &keys)?, keys.clone());
    Ok(Dropped { file, table: dotted(&keys), edits: vec![edit], sources: Vec::new() })
}

/// Whether the path is in the repository, and no declaration but the package's own leads to it.
fn is_only_for(package: &Package, path: &Path, manifest: &Manifest) -> bool {
    let is_another = |place: &Place| {
        place.file.path != package.place.file.path || place.span != package.place.span
    };
    let mut others = manifest.local_sources.iter().filter(|(_, place)| is_another(place));
    path.starts_with(manifest.dir())
        && path != manifest.dir()
        && !others.any(|(other, _)| path.starts_with(other) || other.starts_with(path))
}
