//! Turns each skill, collection and plugin into resources.

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;

use super::content::{Content, Recipe};
use super::gate;
use super::patches::Patches;
use super::pins::Pins;
use crate::base::error::{Error, Result, collect_all};
use crate::kinds;
use crate::manifest::Manifest;
use crate::model::{Address, KindId};
use crate::repo::lockfile::Pin;
use crate::resource::{Facts, Origin, Owner, Package, PackageKind, Resource, Resources};
use crate::source::local;
use crate::tree::{Digest, Tree, folded};

/// A package that the lock does not cover.
#[derive(Clone)]
pub struct Unpinned {
    kind: PackageKind,
    installs: &'static KindId,
    owner: Owner,
    name: String,
}

impl Unpinned {
    pub fn label(&self) -> String {
        self.owner.label(self.kind, &self.name)
    }

    /// What is known of it: the resources that it was last applied as.
    pub fn applied<'a>(
        &'a self,
        last: &'a Resources,
    ) -> impl Iterator<Item = (&'a Address, &'a Resource)> {
        last.iter().filter(|(address, resource)| {
            let Some(origin) = resource.origin() else { return false };
            if self.kind != PackageKind::Collection {
                return **address == self.owner.address(self.installs, &self.name);
            }
            origin.collection.as_ref() == Some(&self.name)
                && **address == self.owner.address(self.installs, address.member())
        })
    }
}

/// One skill or plugin that a package installs.
struct Member<'a> {
    package: &'a Package,
    key: String,
    digest: Digest,
    facts: Facts,
    origin: Origin,
}

pub fn declare(
    manifest: &Manifest,
    pins: &Pins,
    resources: &mut Resources,
    content: &mut Content,
) -> Result<Vec<Unpinned>> {
    let mut members = Vec::new();
    let own: Vec<_> =
        manifest.declared.packages.iter().filter(|package| package.remote().is_none()).collect();
    let read: Vec<_> = own
        .par_iter()
        .map(|package| read_own(package).map_err(|error| package.blame(error)))
        .collect();
    for (member, recipe) in collect_all(read)?.into_iter().flatten() {
        content.learn(member.digest, recipe);
        members.push(member);
    }

    let mut unpinned = Vec::new();
    for (package, pin) in pins.iter().take(manifest.declared.packages.len() - own.len()) {
        members.extend(pinned(manifest, package, pin));
        if pin.trees.is_empty() {
            let (kind, owner, name) = (package.kind, package.owner.clone(), package.name.clone());
            unpinned.push(Unpinned { kind, installs: package.installs, owner, name });
        }
    }

    check_distinct(&members)?;
    for Member { package, key, digest, facts, origin } in members {
        let resource = kinds::installed_resource(package, &key, digest, facts, origin);
        resources.insert(package.address(&key), resource);
    }
    Ok(unpinned)
}

fn origin(package: &Package, source: String) -> Origin {
    let collection = (package.kind == PackageKind::Collection).then(|| package.name.clone());
    Origin { source, collection, git_ref: package.git_ref.clone(), ..Origin::default() }
}

/// Reads a local or built-in package. Local files are not kept, but read again when needed.
fn read_own(package: &Package) -> Result<Vec<(Member<'_>, Recipe)>> {
    let patches = Patches::read(&package.options.patches)?;
    let member = |key: &str, tree: &Tree| -> Result<Member> {
        let (facts, origin) =
            (kinds::facts(package.kind, key, tree)?, origin(package, package.spelling.clone()));
        Ok(Member { package, key: key.to_owned(), digest: tree.digest(), facts, origin })
    };
    let Some(root) = &package.local_dir else {
        let tree = patches.apply(kinds::builtin_tree(package.kind, &package.name)?)?;
        return Ok(vec![(member(&package.name, &tree)?, Recipe::Held(tree))]);
    };
    let read = |key: &str, dir: &Path| {
        let patches = patches.for_member(package, key);
        let tree = patches.apply(local::read_within(dir, root)?)?;
        Ok((member(key, &tree)?, Recipe::Local { dir: dir.into(), root: root.clone(), patches }))
    };
    if package.kind != PackageKind::Collection {
        return Ok(vec![read(&package.name, root)?]);
    }
    let (mut skills, takes) = (local::skills_below(root)?, package.filter());
    skills.retain(|(name, _)| takes(name));
    if skills.is_empty() {
        return Err(Error::new("`only` and `except` leave none of its skills").help("widen them"));
    }
    patches.check_members(|name| {
        package.excepts(name) || skills.iter().any(|(member, _)| member == name)
    })?;
    skills.par_iter().map(|(name, dir)| read(name, dir)).collect()
}

fn pinned<'a>(manifest: &Manifest, package: &'a Package, pin: &Pin) -> Vec<Member<'a>> {
    let Some(remote) = package.remote() else {
        return Vec::new();
    };
    let shared = Origin {
        revision: pin.commit.clone().or(pin.version.clone()),
        trust: Some(gate::trust(&manifest.policy, &package.spelling, remote)),
        ..origin(package, remote.identifier())
    };
    let members = pin.trees.iter().map(|tree| {
        let clone_url = match (&pin.url, package.kind) {
            (Some(url), PackageKind::Plugin) if tree.dir.is_empty() => Some(url.clone()),
            (Some(url), PackageKind::Plugin) => Some(format!("{url}#{}", tree.dir)),
            _ => None,
        };
        let origin = Origin { clone_url, verdict: tree.verdict, ..shared.clone() };
        Member { package, key: tree.key.clone(), digest: tree.digest, facts: tree.facts(), origin }
    });
    members.collect()
}

/// Refuses two members that Hermes, or a file system, could not tell apart.
fn check_distinct(members: &[Member]) -> Result<()> {
    let is_plugin = |member: &Member| member.package.kind == PackageKind::Plugin;
    let clash = |a: &Member, b: &Member, what: String| {
        let (first, position) = (a.package.address(&a.key), a.package.place.position());
        let error = Error::new(format!("`{}` {what} {first}, declared at {position}", b.key));
        b.package.blame(error.help("rename or drop one of them; a collection has `except`"))
    };
    let (mut keys, mut names, mut dirs) = (HashMap::new(), HashMap::new(), HashMap::new());
    let mut errors = Vec::new();
    for member in members {
        let place = (&member.package.owner, is_plugin(member));
        let is_nested_plugin = is_plugin(member) && member.key.contains('/');
        let name = if is_nested_plugin { &member.key } else { &member.facts.name };
        dirs.insert((place, folded(&member.package.dir(&member.key))), member);
        if let Some(first) = keys.insert((place, folded(&member.key)), member) {
            errors.push(clash(first, member, "has the same directory name as".into()));
        } else if let Some(first) = names.insert((place, name), member) {
            errors.push(clash(first, member, format!("calls itself `{name}`, as does")));
        }
    }
    for member in members {
        let (place, dir) =
            ((&member.package.owner, is_plugin(member)), folded(&member.package.dir(&member.key)));
        let outer =
            dir.match_indices('/').find_map(|(end, _)| dirs.get(&(place, dir[..end].to_owned())));
        errors.extend(outer.map(|outer| clash(outer, member, "would be inside".into())));
    }
    Error::all(errors)
}
