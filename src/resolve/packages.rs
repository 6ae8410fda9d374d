//! Turns each skill, collection and plugin into resources.

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;

use super::pins::Pins;
use super::{Unpinned, gate};
use crate::base::error::{Error, Result, collect_all};
use crate::hermes::frontmatter::Frontmatter;
use crate::hermes::plugins::{self, PluginYaml};
use crate::manifest::{self, Manifest, Package, PackageKind};
use crate::repo::lockfile::Pin;
use crate::resolve::builtin;
use crate::resolve::content::{Content, Patches, Recipe};
use crate::resource::{Facts, Origin, Plugin, Resource, Resources, Skill};
use crate::source::local;
use crate::tree::{Digest, Tree, folded};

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
        manifest.packages.iter().filter(|package| package.remote().is_none()).collect();
    let read: Vec<_> =
        own.par_iter().map(|p| read_own(p).map_err(|error| p.blame(error))).collect();
    for (member, recipe) in collect_all(read)?.into_iter().flatten() {
        content.learn(member.digest, recipe);
        members.push(member);
    }

    let mut unpinned = Vec::new();
    for (package, pin) in pins.iter().take(manifest.packages.len() - own.len()) {
        members.extend(pinned(manifest, package, pin));
        if pin.trees.is_empty() {
            let (kind, owner, name) = (package.kind, package.owner.clone(), package.name.clone());
            unpinned.push(Unpinned { kind, owner, name });
        }
    }

    check_distinct(&members)?;
    resources.extend(members.into_iter().map(|m| (m.package.address(&m.key), m.into_resource())));
    Ok(unpinned)
}

pub fn patches_for(package: &Package, patches: &Patches, key: &str) -> Patches {
    if package.kind == PackageKind::Collection { patches.for_member(key) } else { patches.clone() }
}

pub fn facts(kind: PackageKind, key: &str, tree: &Tree) -> Result<Facts> {
    let files = tree.iter().len();
    if kind == PackageKind::Plugin {
        let PluginYaml { name, requires_env } = PluginYaml::of(tree)?;
        let name = name.unwrap_or_else(|| key.rsplit('/').next().unwrap_or(key).to_owned());
        return Ok(Facts {
            name,
            files,
            requires_env,
            copies: plugins::copies(tree),
            index_tokens: 0,
        });
    }
    manifest::check_name(key)?;
    let skill_md = tree.get("SKILL.md").ok_or_else(|| {
        Error::new("the source has no SKILL.md").help(
            "point at the skill's own directory, or declare a directory of skills as a collection",
        )
    })?;
    let frontmatter = Frontmatter::parse(&skill_md.bytes);
    let name = frontmatter.name.clone().unwrap_or_else(|| key.to_owned());
    let index_tokens = frontmatter.index_tokens(&name);
    Ok(Facts {
        name,
        files,
        index_tokens,
        requires_env: frontmatter.required_env,
        copies: Vec::new(),
    })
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
            (facts(package.kind, key, tree)?, origin(package, package.spelling.clone()));
        Ok(Member { package, key: key.to_owned(), digest: tree.digest(), facts, origin })
    };
    let Some(root) = &package.local_dir else {
        let tree = patches.apply(builtin::tree(package.kind, &package.name)?)?;
        return Ok(vec![(member(&package.name, &tree)?, Recipe::Held(tree))]);
    };
    let read = |key: &str, dir: &Path| {
        let patches = patches_for(package, &patches, key);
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
        let clone_url = pin.url.as_ref().filter(|_| package.kind == PackageKind::Plugin);
        let clone_url = clone_url.map(|url| match tree.dir.as_str() {
            "" => url.clone(),
            dir => format!("{url}#{dir}"),
        });
        let origin = Origin { clone_url, verdict: tree.verdict, ..shared.clone() };
        Member { package, key: tree.key.clone(), digest: tree.digest, facts: tree.facts(), origin }
    });
    members.collect()
}

impl Member<'_> {
    fn dir(&self) -> String {
        match &self.package.options.category {
            Some(category) => format!("{category}/{}", self.key),
            None => self.key.clone(),
        }
    }

    fn into_resource(self) -> Resource {
        let (dir, options) = (self.dir(), &self.package.options);
        let Self { digest, facts, origin, .. } = self;
        if self.package.kind == PackageKind::Plugin {
            return Resource::Plugin(
                Plugin { digest, facts, origin, enabled: !options.disabled }.into(),
            );
        }
        let (on_edit, protect) = (options.on_edit, options.protect);
        Resource::Skill(Skill { dir, digest, facts, origin, on_edit, protect }.into())
    }
}

/// Refuses two members that Hermes, or a file system, could not tell apart.
fn check_distinct(members: &[Member]) -> Result<()> {
    let area = |m: &Member| m.package.kind == PackageKind::Plugin;
    let clash = |a: &Member, b: &Member, what: String| {
        let (first, position) = (a.package.address(&a.key), a.package.place.position());
        let error = Error::new(format!("`{}` {what} {first}, declared at {position}", b.key));
        b.package.blame(error.help("rename or drop one of them; a collection has `except`"))
    };
    let (mut keys, mut names, mut dirs) = (HashMap::new(), HashMap::new(), HashMap::new());
    let mut errors = Vec::new();
    for member in members {
        let place = (&member.package.owner, area(member));
        let is_nested_plugin = area(member) && member.key.contains('/');
        let name = if is_nested_plugin { &member.key } else { &member.facts.name };
        dirs.insert((place, folded(&member.dir())), member);
        if let Some(first) = keys.insert((place, folded(&member.key)), member) {
            errors.push(clash(first, member, "has the same directory name as".into()));
        } else if let Some(first) = names.insert((place, name), member) {
            errors.push(clash(first, member, format!("calls itself `{name}`, as does")));
        }
    }
    for member in members {
        let (place, dir) = ((&member.package.owner, area(member)), folded(&member.dir()));
        let outer =
            dir.match_indices('/').find_map(|(end, _)| dirs.get(&(place, dir[..end].to_owned())));
        errors.extend(outer.map(|outer| clash(outer, member, "would be inside".into())));
    }
    Error::all(errors)
}
