//! Observes the resources that are a file or a directory of their own.

use std::path::Path;

use super::{Found, Observer, ProfileView, Standing, Subject};
use crate::base::error::Result;
use crate::fs;
use crate::hermes::{bundled, bundles, home, hub, soul};
use crate::resource::{self, Address, Kind, Resource, Resources, State};
use crate::tree::disk;

pub fn profile(observer: &Observer, address: &Address, declared: &Option<String>) -> Result<Found> {
    if !home::profile_exists(&observer.layout.root, &address.name) {
        return Ok(Found::default());
    }
    let dir = observer.layout.home(address);
    let description = if declared.is_some() { home::description(&dir)? } else { None };
    Ok(Found {
        repair: (!home::is_complete(&dir)).then(|| "lacks files that Hermes needs".into()),
        ..Found::replaceable(Some(State::of(description)))
    })
}

/// Taking a volume's lock makes its directory, so that alone is not yet a volume.
pub fn volume(subject: Subject, path: &Path) -> Result<Found> {
    let has_content = || Result::Ok(fs::children(path)?.iter().any(|it| *it != hub::dir(path)));
    let exists = subject.last.is_some() || has_content()?;
    Ok(Found::replaceable(exists.then(|| State::of(true))))
}

pub fn marker(view: &ProfileView) -> Result<Found> {
    let path = bundled::marker_path(&view.home);
    let state = Some(State::of(fs::exists(&path)?));
    Ok(Found { path: Some(path), ..Found::replaceable(state) })
}

pub fn file(view: &ProfileView, subject: Subject) -> Result<Found> {
    let is_soul = subject.address.kind == Kind::Soul;
    let path = if is_soul { soul::path(&view.home) } else { view.home.join(&subject.address.name) };
    let mut above = path.ancestors().skip(1).take_while(|dir| *dir != view.home);
    if let Some(file) = above.find(|dir| dir.is_file()) {
        let blocked = Some(format!("{} is a file; move it", file.display()));
        return Ok(Found { path: Some(path), blocked, ..Found::default() });
    }
    let tree = path.is_file().then(|| disk::read_lone_file(&path)).transpose()?;
    let text = tree.as_ref().and_then(|tree| tree.as_lone_file()?.text());
    let mut found = at(&path, tree.as_ref().map(|tree| State::Content(tree.digest())))?;
    if is_soul && !path.is_symlink() && text.is_some_and(soul::is_stock) {
        found.standing = Standing::Replaceable;
    }
    Ok(found)
}

/// Hermes knows a bundle by its slug, so one that is only spelled anew keeps its file.
pub fn bundle(observer: &Observer, subject: Subject) -> Result<Found> {
    let (address, view) = (subject.address, observer.view(subject.address));
    if subject.desired.is_none()
        && let Some((heir, _)) = same_bundle(address, &observer.desired.resources)
    {
        return Ok(Found { heir: Some(heir.clone()), ..Found::default() });
    }
    let mut found = match view.bundles()?.get(&bundles::slug(&address.name)) {
        Some(file) => at(&file.path, Some(State::of(&file.bundle)))?,
        None => at(&bundles::path(&view.home, &address.name), None)?,
    };
    if subject.last.is_none()
        && found.is_as_applied(same_bundle(address, &observer.last.resources).map(|(_, it)| it))
    {
        found.standing = Standing::Replaceable;
    }
    Ok(found)
}

fn same_bundle<'a>(address: &Address, among: &'a Resources) -> Option<(&'a Address, &'a Resource)> {
    let slug = bundles::slug(&address.name);
    resource::of_kind(among, Kind::Bundle)
        .find(|(other, _)| other.profile == address.profile && bundles::slug(&other.name) == slug)
}

/// `state` is what reading `path` gave, through any link. A link can be as desired, but is never
/// what we wrote, and anything unreadable that is there is somebody's.
fn at(path: &Path, state: Option<State>) -> Result<Found> {
    let itself = || Ok(disk::digest(path, &[])?.map(State::Content));
    let is_link = path.is_symlink();
    Ok(Found {
        state: state.map_or_else(itself, |state| Result::Ok(Some(state)))?,
        as_last: if is_link { itself()? } else { None },
        note: is_link.then(|| "it is a link".into()),
        path: Some(path.to_owned()),
        ..Found::default()
    })
}
