//! Takes skills, collections or plugins out of the manifest and the lock.

use std::collections::BTreeSet;
use std::path::PathBuf;

use glob::Pattern;
use serde_json::{Value, json};

use super::ui::Ui;
use super::workspace::Workspace;
use crate::base::error::{Error, Result};
use crate::base::text::nearest;
use crate::kinds::plugin;
use crate::manifest::Manifest;
use crate::model::{Profile, means_package};
use crate::repo::drafts::Drafts;
use crate::repo::lockfile::Lockfile;
use crate::repo::transaction;
use crate::report::remove::{RemoveReport, Removed};
use crate::resource::{Owner, Package, PackageKind};
use crate::source::local;
use crate::syntax::Place;
use crate::syntax::edit::{self, Edit};

/// Each name is a key in the manifest or a skill of a collection, or either as a plan names it.
pub fn run(workspace: &Workspace, names: &[String], ui: &dyn Ui) -> Result<RemoveReport> {
    transaction::retry(|| {
        let (manifest, drafts) = workspace.manifest_to_edit()?;
        let mut removal = Removal { workspace, manifest, drafts };
        let mut removed = Vec::new();
        for typed in names {
            for name in removal.expand(typed)? {
                removed.push(removal.remove(&name)?);
            }
        }
        let lock = workspace.resolve(&removal.manifest, workspace.pinning())?.lock;
        workspace.save(&removal.drafts, &lock, ui)?;
        Ok(RemoveReport { removed, changes: lock.changes })
    })
}

/// A declared package, a plugin that is only enabled or disabled, or a skill of a collection.
struct Removable<'a> {
    kind: PackageKind,
    owner: Owner,
    name: String,
    place: &'a Place,
    /// The collection that brings it, if it has no declaration of its own.
    collection: Option<&'a Package>,
}

struct Removal<'a> {
    workspace: &'a Workspace,
    /// With the drafts in it.
    manifest: Manifest,
    drafts: Drafts,
}

impl Removal<'_> {
    /// The names that a glob stands for, or else the name itself. A collection stands for its skills.
    fn expand(&self, typed: &str) -> Result<Vec<String>> {
        if !typed.contains(['*', '?']) {
            return Ok(vec![typed.to_owned()]);
        }
        let (profile, glob) = self.split(typed);
        let lock = Lockfile::read(&Lockfile::path(&self.manifest.path))?;
        let is_matched = |kind: PackageKind, name: &str| means_package(glob, kind.word(), name);
        let mut names = BTreeSet::new();
        for entry in entries(&self.manifest, &lock) {
            let goes_anyway = entry.collection.is_some_and(|it| is_matched(it.kind, &it.name));
            let is_here = entry.owner == Owner::Home(profile.clone());
            if is_here && is_matched(entry.kind, &entry.name) && !goes_anyway {
                names.insert(format!("{profile}:{}.{}", entry.kind.word(), entry.name));
            }
        }
        if names.is_empty() {
            return Err(Error::new(format!(
                "no declared skill, collection or plugin matches `{typed}`"
            ))
            .help("match its key in the manifest"));
        }
        Ok(Vec::from_iter(names))
    }

    fn split<'t>(&self, typed: &'t str) -> (Profile, &'t str) {
        match typed.split_once(':') {
            Some((profile, name)) => (Profile::parse(profile), name),
            None => (self.workspace.profile_or_default(), typed),
        }
    }

    fn remove(&mut self, typed: &str) -> Result<Removed> {
        let (profile, name) = self.split(typed);
        let lock = Lockfile::read(&Lockfile::path(&self.manifest.path))?;
        let address = find(&entries(&self.manifest, &lock), &profile, name)?.label();
        let mut file = None;
        // Taking it out of one layer can lay bare another.
        while let Some(entry) =
            entries(&self.manifest, &lock).into_iter().find(|entry| entry.label() == address)
        {
            let before = self.drafts.edited();
            let edited = entry.take_out(&self.manifest, &mut self.drafts)?;
            if self.drafts.edited() == before {
                let error = Error::new(format!("another layer brings {address} back"));
                return Err(entry.place.point(error.help("edit the manifest by hand")));
            }
            let is_denied = entry.kind == PackageKind::Plugin && entry.is_inherited()?;
            file.get_or_insert(edited);
            self.reload(&profile)?;
            if is_denied {
                break;
            }
        }
        Ok(Removed { address, file: file.unwrap_or_default() })
    }

    /// In TOML a profile can be declared by nothing but its last skill, and is not to go with it.
    fn reload(&mut self, profile: &Profile) -> Result<()> {
        let path = self.manifest.path.clone();
        let mut edited = self.workspace.manifest_with(&path, &self.drafts)?;
        if self.manifest.declares(profile) && !edited.declares(profile) {
            let keys = edit::section(profile.name(), &["inherit"]);
            self.drafts.edit(&path, &[Edit::Set { path: keys, value: false.into() }])?;
            edited = self.workspace.manifest_with(&path, &self.drafts)?;
        }
        self.manifest = edited;
        Ok(())
    }
}

/// What any machine is given, this one's first.
fn entries<'a>(manifest: &'a Manifest, lock: &Lockfile) -> Vec<Removable<'a>> {
    let packages = || manifest.declared.packages.iter().chain(&manifest.packages_elsewhere);
    let entry = |package: &'a Package| {
        let Package { kind, owner, name, place, .. } = package;
        Removable { kind: *kind, owner: owner.clone(), name: name.clone(), place, collection: None }
    };
    let switches =
        manifest.declared.resources.iter().filter(|(address, _)| address.kind == plugin::KIND);
    let switches = switches.map(|(address, declaration)| Removable {
        kind: PackageKind::Plugin,
        owner: Owner::Home(address.profile.clone()),
        name: address.name.clone(),
        place: &declaration.place,
        collection: None,
    });
    let members =
        packages().filter(|package| package.kind == PackageKind::Collection).flat_map(|package| {
            let (kind, collection) = (PackageKind::Skill, Some(package));
            let names = members(package, lock).into_iter();
            names.map(move |name| Removable { kind, name, collection, ..entry(package) })
        });
    packages().map(entry).chain(switches).chain(members).collect()
}

/// As far as they are known without a fetch.
fn members(collection: &Package, lock: &Lockfile) -> Vec<String> {
    let local = collection.local_dir.iter().flat_map(|dir| local::skills_below(dir));
    let pins = lock.pins().filter(|(kind, pin)| {
        (*kind, &pin.name, &pin.source) == (collection.kind, &collection.name, &collection.spelling)
    });
    let pinned = pins.flat_map(|(_, pin)| &pin.trees).map(|tree| tree.key.clone());
    let takes = collection.filter();
    local.flatten().map(|(name, _)| name).chain(pinned).filter(|name| takes(name)).collect()
}

fn find<'a, 'm>(
    entries: &'a [Removable<'m>],
    profile: &Profile,
    name: &str,
) -> Result<&'a Removable<'m>> {
    let is_named = |entry: &&Removable| {
        entry.name == name || name.split_once('.') == Some((entry.kind.word(), &entry.name))
    };
    let is_here = |entry: &&Removable| entry.owner == Owner::Home(profile.clone());
    let is_meant = |entry: &&Removable| match entry.owner {
        Owner::Home(_) => is_here(entry) && is_named(entry),
        Owner::Volume(_) => entry.label() == name,
    };
    let choices = |keep: &dyn Fn(&&Removable) -> bool| {
        let labels: BTreeSet<_> = entries.iter().filter(keep).map(Removable::label).collect();
        Vec::from_iter(labels)
    };
    if let labels @ [_, _, ..] = &choices(&is_meant)[..] {
        return Err(Error::new(format!("several things are called `{name}`"))
            .help(format!("name one: `{}`", labels.join("`, `"))));
    }
    entries.iter().find(is_meant).ok_or_else(|| {
        let near = nearest(name, entries.iter().filter(is_here).map(|entry| &*entry.name));
        let help = match (&choices(&is_named)[..], near) {
            (labels @ [_, ..], _) => format!("did you mean `{}`?", labels.join("` or `")),
            (_, Some(near)) => format!("did you mean `{near}`?"),
            _ => "give its key in the manifest".to_owned(),
        };
        let place =
            profile.name().map_or("the top level".into(), |name| format!("profile `{name}`"));
        Error::new(format!("{place} declares no skill, collection or plugin `{name}`")).help(help)
    })
}

impl Removable<'_> {
    fn label(&self) -> String {
        self.owner.label(self.kind, &self.name)
    }

    fn profile(&self) -> Option<&str> {
        if let Owner::Home(profile) = &self.owner { profile.name() } else { None }
    }

    /// The keys that lead to its declaration, from the top level or from its overlay.
    fn keys(&self) -> Result<Vec<String>> {
        Ok(edit::without_overlay(&edit::keys_to(self.place)?).to_vec())
    }

    fn is_inherited(&self) -> Result<bool> {
        Ok(self.profile().is_some() && self.keys()?.first().is_none_or(|key| key != "profiles"))
    }

    /// Drafts the edit, and returns its file. What a profile inherits, it overrides: the others
    /// are to stay as they are.
    fn take_out(&self, manifest: &Manifest, drafts: &mut Drafts) -> Result<PathBuf> {
        let (file, keys) = if self.is_inherited()? {
            (&manifest.path, [edit::section(self.profile(), &[]), self.keys()?].concat())
        } else {
            (&self.place.file.path, drafts.keys_to(self.place)?)
        };
        if let Some(collection) = self.collection {
            let edit = except(&self.name, collection, drafts.value(file, &keys)?, keys);
            drafts.edit(file, &[edit])?;
        } else if self.is_inherited()? {
            drafts.edit(file, &[Edit::Set { path: keys, value: false.into() }])?;
        } else {
            for file in [file, &manifest.path] {
                let edits =
                    in_every_layer(&drafts.value(file, &[])?.unwrap_or_default(), &self.keys()?);
                if !edits.is_empty() {
                    drafts.edit(file, &edits)?;
                }
            }
        }
        Ok(file.clone())
    }
}

/// Adds a skill to the `except` of a collection that is `declared` at `keys`.
pub fn except(
    skill: &str,
    collection: &Package,
    declared: Option<Value>,
    keys: Vec<String>,
) -> Edit {
    let (name, path) = (Pattern::escape(skill), [&keys[..], &["except".into()]].concat());
    let all = collection.options.except.iter().map(Pattern::as_str).chain([&*name]);
    let all = json!(all.collect::<Vec<_>>());
    match declared.unwrap_or_default() {
        source @ Value::String(_) => {
            Edit::Set { path: keys, value: json!({ "source": source, "except": all }) }
        }
        table if table["except"].as_array().is_some_and(|list| !list.contains(&json!(name))) => {
            Edit::Push { path, value: name.into() }
        }
        _ => Edit::Set { path, value: all },
    }
}

/// Removes `keys` from a file's top level and from each of its overlays, where one that only adds
/// a `ref` would be left without a source.
pub fn in_every_layer(root: &Value, keys: &[String]) -> Vec<Edit> {
    let overlays = edit::OVERLAYS.into_iter().flat_map(|group| {
        let names = root[group].as_object().into_iter().flat_map(|overlays| overlays.keys());
        names.map(move |name| vec![group.to_owned(), name.clone()])
    });
    let paths = overlays.chain([Vec::new()]).map(|layer| [&layer, keys].concat());
    let is_there = |path: &Vec<String>| path.iter().try_fold(root, Value::get).is_some();
    paths.filter(is_there).map(|path| Edit::Remove { path }).collect()
}
