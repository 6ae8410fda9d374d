//! The skills and plugins in a profile.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};

use super::{Entry, Inventory};
use crate::adopt::Item;
use crate::base::error::{Error, Result};
use crate::hermes::config::List;
use crate::hermes::discovery::{self, FoundSkill};
use crate::hermes::hash::Hashes;
use crate::hermes::plugins::{self, EXAMPLE_SUFFIX, Identity};
use crate::manifest::{self, PackageKind};
use crate::observe::obstacle;
use crate::resolve::builtin;
use crate::resource::{self, Address, Kind};
use crate::secret::without_credentials;
use crate::source::Source;
use crate::tree::{Tree, disk, folded};

const BUILTIN: &str = "builtin";

/// What becomes of something that was installed from a remote source, and not edited since.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origins {
    /// It is declared by that source, which may have moved on.
    Follow,
    /// It is copied, so that what is declared is exactly what is there.
    Copy,
}

/// A skill from a remote source.
pub fn hub_skill(address: &Address, source: &str, category: &str) -> Result<Item> {
    let source = without_credentials(source);
    match Source::parse(&source, None, None)? {
        Source::Remote(_) => {
            Ok(Item::new(address, &["skills", &address.name], skill_entry(source, category)))
        }
        _ => Err(Error::new(format!("`{source}` is no remote source")).help("declare it by hand")),
    }
}

fn skill_entry(source: String, category: &str) -> Value {
    if category.is_empty() {
        source.into()
    } else {
        json!({ "source": source, "category": category })
    }
}

fn is_builtin(kind: PackageKind, name: &str, tree: &Tree) -> bool {
    builtin::tree(kind, name).is_ok_and(|builtin| builtin == *tree)
}

impl Inventory<'_> {
    pub(super) fn skills(&self) -> Result<Vec<Entry>> {
        let declared = resource::of_kind(self.declared, Kind::Skill)
            .filter(|(at, _)| at.profile == *self.profile);
        let declared: Vec<_> = declared.filter_map(|(_, resource)| resource.as_skill()).collect();
        let dirs: HashSet<_> = declared.iter().map(|skill| skill.dir.as_str()).collect();
        let names = |key: &str, name: &str| [format!("/{}", folded(key)), name.to_owned()];
        let mut taken = HashMap::new();
        for skill in &declared {
            taken.extend(
                names(skill.key(), &skill.facts.name).map(|name| (name, skill.dir.clone())),
            );
        }

        let found = discovery::find(&self.view.skills, |dir| dirs.contains(dir));
        let mut entries = Vec::new();
        for skill in discovery::outermost(&found) {
            if self.view.seeded()?.is_unmodified(skill).unwrap_or_default() {
                continue;
            }
            let own = names(skill.key(), &skill.name);
            let address = self.address(
                Kind::Skill,
                if taken.contains_key(&own[0]) { &skill.dir } else { skill.key() },
            );
            let item = match own.iter().find_map(|name| taken.get(name)) {
                Some(other) => Err(Error::new(format!("it has the same name as {other}"))
                    .help("rename one of them")),
                None => self.skill(&address, skill),
            };
            taken.extend(
                own.into_iter().filter(|_| item.is_ok()).map(|name| (name, skill.dir.clone())),
            );
            entries.push((address, item));
        }
        Ok(entries)
    }

    fn skill(&self, address: &Address, skill: &FoundSkill) -> Result<Item> {
        skill.dir.split('/').try_for_each(manifest::check_name)?;
        let category = skill.dir.rsplit_once('/').map_or("", |(category, _)| category);
        let tree = read(&self.view.skills, &skill.dir, &[])?;
        if let Some(item) =
            self.installed_source(skill).and_then(|it| hub_skill(address, &it, category).ok())
        {
            return Ok(item);
        }
        let mut item = Item::new(address, &["skills", skill.key()], Value::Null);
        let source = if is_builtin(PackageKind::Skill, skill.key(), &tree) {
            Some(BUILTIN.to_owned())
        } else {
            self.secrets.check_tree(skill.key(), &tree)?;
            self.repo.shelve_skill(&mut item, category, tree)?
        };
        item.value = source.map(|source| skill_entry(source, category)).unwrap_or_default();
        Ok(item)
    }

    fn installed_source(&self, skill: &FoundSkill) -> Option<String> {
        let entry =
            self.view.hub().ok()?.get(skill.key()).filter(|_| self.origins == Origins::Follow)?;
        // What we installed may have been patched, and its entry does not say.
        let hash = entry.content_hash.as_ref().filter(|_| entry.digest().is_none())?;
        let is_unedited = Hashes::of_dir(&skill.path).ok()?.matches_hub(hash);
        entry.spelling().filter(|_| is_unedited)
    }

    pub(super) fn plugins(&self) -> Result<Vec<Entry>> {
        let (home, config) = (&self.view.home, self.view.config()?);
        let mut keys = plugins::installed(home)?;
        keys.retain(|key| !plugins::is_nix_link(key));
        let identities: Vec<_> = keys.iter().map(|key| Identity::of_existing(home, key)).collect();
        let mut entries = Vec::new();
        for (key, identity) in keys.iter().zip(&identities) {
            let address = self.address(Kind::Plugin, key);
            let item = self.plugin(&address, identity.status(config) == Some(true));
            entries.push((address, item));
        }

        let mut listed =
            [List::EnabledPlugins, List::DisabledPlugins].map(|list| config.members(list)).concat();
        listed
            .retain(|name| !keys.contains(name) && !identities.iter().any(|it| it.is_called(name)));
        for name in indexmap::IndexSet::<String>::from_iter(listed) {
            let address = self.address(Kind::Plugin, &name);
            let enabled = Identity::of_existing(home, &name).status(config) == Some(true);
            entries.push((address.clone(), Ok(Item::new(&address, &["plugins", &name], enabled))));
        }
        Ok(entries)
    }

    fn plugin(&self, address: &Address, enabled: bool) -> Result<Item> {
        let (root, key) = (plugins::dir(&self.view.home), address.name.as_str());
        let mut item = Item::new(address, &["plugins", key], json!({}));
        match self.view.provenance()?.get(key).filter(|_| self.origins == Origins::Follow) {
            Some((url, commit)) => {
                let (url, dir) = url.split_once('#').unwrap_or((url, ""));
                let url = without_credentials(url);
                let is_plain = url.starts_with("http") && !url.ends_with(".git");
                item.value = json!({ "source": if is_plain { format!("git+{url}") } else { url }, "ref": commit });
                if !dir.is_empty() {
                    item.value["path"] = dir.into();
                }
            }
            None => {
                // What was copied from an example and filled in is this machine's own.
                let names = crate::fs::children(&root.join(key))?;
                let copies = names
                    .iter()
                    .filter_map(|it| it.file_name()?.to_str()?.strip_suffix(EXAMPLE_SUFFIX));
                let ignored: Vec<_> = copies.chain([".git"]).map(str::to_owned).collect();
                let tree = read(&root, key, &ignored)?;
                plugins::PluginYaml::of(&tree)?;
                item.value["source"] = if is_builtin(PackageKind::Plugin, key, &tree) {
                    BUILTIN.into()
                } else {
                    self.secrets.check_tree(key, &tree)?;
                    self.repo.shelve(&mut item, &format!("plugins/{key}"), tree)?.into()
                };
            }
        }
        if !enabled {
            item.value["enabled"] = false.into();
        }
        Ok(item)
    }
}

/// The tree at `dir`, if a source could hold exactly that.
pub fn read(root: &Path, dir: &str, ignored: &[String]) -> Result<Tree> {
    let path = root.join(dir);
    if let Some(obstacle) = obstacle(root, dir) {
        return Err(Error::new(obstacle).help("then run again"));
    } else if path.is_symlink() {
        return Err(Error::new("it is a link").help("declare the directory that it leads to"));
    }
    disk::read_exactly(&path, ignored)
}
