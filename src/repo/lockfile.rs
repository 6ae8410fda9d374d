//! `hermes.lock`: what each remote source resolved to, and all that a drift check needs of it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::is_default;
use crate::base::text::without_bom;
use crate::fs;
use crate::resource::{Facts, Package, PackageKind, check_name};
use crate::scan::Verdict;
use crate::source::Revision;
use crate::syntax::{Place, SourceFile, check_toml_size, read_document};
use crate::tree::Digest;

/// Only a lock with a remote include needs it. Any other is written as version 1.
const VERSION: u32 = 2;
const HEADER: &str =
    "# Written by hermesctl. Commit it, and move pins with `hermesctl lock --upgrade`.\n";
const REGENERATE: &str = "restore it from version control, or delete it and run `hermesctl lock`";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lockfile {
    version: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    include: Vec<Pin>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    skill: Vec<Pin>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    collection: Vec<Pin>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    plugin: Vec<Pin>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub name: String,
    pub source: String,
    pub path: Option<String>,
    #[serde(rename = "ref")]
    pub git_ref: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub only: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub except: Vec<String>,
    /// The digests of the patch files.
    #[serde(default, skip_serializing_if = "is_default")]
    pub patches: Vec<Digest>,

    pub url: Option<String>,
    pub commit: Option<String>,
    pub version: Option<String>,
    /// One, or for a collection each of its skills.
    #[serde(rename = "tree")]
    pub trees: Vec<PinnedTree>,
}

/// Its fields from `name` on are [`Facts`], spelt out since flattening is slow to parse.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PinnedTree {
    /// The directory's name in a home.
    pub key: String,
    /// The directory in the repository.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dir: String,
    pub digest: Digest,
    /// The digest before patches, where they change it.
    pub upstream: Option<Digest>,
    pub verdict: Option<Verdict>,
    name: Option<String>,
    files: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    index_tokens: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    requires_env: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    copies: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    outside_links: Vec<String>,
}

impl PinnedTree {
    pub fn new(key: &str, digest: Digest, facts: Facts) -> Self {
        let Facts { name, files, index_tokens, requires_env, copies, outside_links } = facts;
        Self {
            key: key.to_owned(),
            dir: String::new(),
            digest,
            upstream: None,
            verdict: None,
            name: Some(name).filter(|name| name != key),
            files,
            index_tokens,
            requires_env,
            copies,
            outside_links,
        }
    }

    pub fn facts(&self) -> Facts {
        Facts {
            name: self.name.as_ref().unwrap_or(&self.key).clone(),
            files: self.files,
            index_tokens: self.index_tokens,
            requires_env: self.requires_env.clone(),
            copies: self.copies.clone(),
            outside_links: self.outside_links.clone(),
        }
    }

    /// The digest of what the source itself holds.
    pub fn unpatched(&self) -> Digest {
        self.upstream.unwrap_or(self.digest)
    }
}

impl Pin {
    /// What the manifest says, but for the patches. It has no trees yet.
    pub fn declared_by(package: &Package) -> Self {
        Self {
            name: package.name.clone(),
            source: package.spelling.clone(),
            path: package.path.clone(),
            git_ref: package.git_ref.clone(),
            only: package.options.only.iter().map(ToString::to_string).collect(),
            except: package.options.except.iter().map(ToString::to_string).collect(),
            ..Self::default()
        }
    }

    /// Where the content comes from. While this stays, so does the revision.
    pub fn upstream(&self) -> (&str, &str, &Option<String>, &Option<String>) {
        (&self.name, &self.source, &self.path, &self.git_ref)
    }

    /// Which trees it takes from there.
    pub fn selection(&self) -> impl Ord + std::hash::Hash + '_ {
        (self.upstream(), &self.only, &self.except)
    }

    /// Everything that the manifest says of it.
    pub fn declaration(&self) -> impl Ord + std::hash::Hash + '_ {
        (self.selection(), &self.patches)
    }

    pub fn revision(&self) -> Revision {
        Revision {
            url: self.url.clone(),
            commit: self.commit.clone(),
            version: self.version.clone(),
        }
    }

    pub fn tree(&self, key: &str) -> Option<&PinnedTree> {
        self.trees.iter().find(|tree| tree.key == key)
    }

    /// The revision as people name it.
    pub fn label(&self) -> String {
        let digest = || self.trees.first().map(|tree| tree.unpatched().short());
        self.revision().label().or_else(digest).unwrap_or_default()
    }
}

impl Default for Lockfile {
    fn default() -> Self {
        Self {
            version: 1,
            include: Vec::new(),
            skill: Vec::new(),
            collection: Vec::new(),
            plugin: Vec::new(),
        }
    }
}

impl Lockfile {
    pub fn path(manifest: &Path) -> PathBuf {
        manifest.with_file_name("hermes.lock")
    }

    pub fn new(pins: impl IntoIterator<Item = (PackageKind, Pin)>) -> Self {
        let mut lock = Self::default();
        for (kind, pin) in pins {
            match kind {
                PackageKind::Skill => lock.skill.push(pin),
                PackageKind::Collection => lock.collection.push(pin),
                PackageKind::Plugin => lock.plugin.push(pin),
                PackageKind::Include => {
                    lock.include.push(pin);
                    lock.version = VERSION;
                }
            }
        }
        lock.sort();
        lock
    }

    /// By name first, which [`Self::namesakes`] relies on.
    fn sort(&mut self) {
        for pins in [&mut self.include, &mut self.skill, &mut self.collection, &mut self.plugin] {
            pins.sort_by(|a, b| a.declaration().cmp(&b.declaration()));
        }
    }

    pub fn pins(&self) -> impl Iterator<Item = (PackageKind, &Pin)> {
        let kinds = [
            (PackageKind::Include, &self.include),
            (PackageKind::Skill, &self.skill),
            (PackageKind::Collection, &self.collection),
            (PackageKind::Plugin, &self.plugin),
        ];
        kinds.into_iter().flat_map(|(kind, pins)| pins.iter().map(move |pin| (kind, pin)))
    }

    /// The pins of this name. There can be several, for different profiles or machines.
    pub fn namesakes(&self, kind: PackageKind, name: &str) -> &[Pin] {
        let pins = match kind {
            PackageKind::Include => &self.include,
            PackageKind::Skill => &self.skill,
            PackageKind::Collection => &self.collection,
            PackageKind::Plugin => &self.plugin,
        };
        let from_name = &pins[pins.partition_point(|pin| pin.name.as_str() < name)..];
        &from_name[..from_name.partition_point(|pin| pin.name == name)]
    }

    /// The pin that has the package's trees, with whichever patches.
    pub fn pin_of(&self, package: &Package) -> Option<&Pin> {
        let declared = Pin::declared_by(package);
        let mut pins = self.namesakes(package.kind, &package.name).iter();
        pins.find(|pin| pin.selection() == declared.selection())
    }

    /// A missing lock is an empty one.
    pub fn read(path: &Path) -> Result<Self> {
        Ok(StoredLock::read(path)?.lockfile)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        check_toml_size(path, text)?;
        let mut lock = match toml::from_str::<Self>(text) {
            Ok(lock) if lock.version <= VERSION => lock,
            other => return Err(explain(path, text, other.err())),
        };
        lock.check().map_err(|error| error.about(path.display()).help(REGENERATE))?;
        // A merge, by git or by hand, can leave the pins in any order.
        lock.sort();
        Ok(lock)
    }

    /// These names become paths in a home, and anyone can edit a lock.
    fn check(&self) -> Result<()> {
        for (kind, pin) in self.pins() {
            let flaw = |what| Err(Error::new(format!("the pin of `{}` {what}", pin.name)));
            let is_id = |id: &String| id.len() == 40 && id.bytes().all(|c| c.is_ascii_hexdigit());
            match (kind, &pin.trees[..]) {
                _ if !pin.commit.iter().all(is_id) => flaw("needs a whole commit id"),
                (PackageKind::Collection, trees @ [_, ..]) => {
                    trees.iter().try_for_each(|tree| check_name(&tree.key))
                }
                (_, [tree]) if tree.key == pin.name => Ok(()),
                _ => flaw("needs one tree"),
            }?;
            for tree in &pin.trees {
                let dir = Some(&tree.dir).filter(|dir| !dir.is_empty());
                tree.copies.iter().chain(dir).try_for_each(|path| crate::tree::check_path(path))?;
            }
        }
        Ok(())
    }

    pub fn render(&self) -> Result<String> {
        Ok(format!("{HEADER}{}", toml::to_string(self).map_err(Error::new)?))
    }
}

/// A lock, and the text that a transaction must still find in order to replace it.
pub struct StoredLock {
    pub lockfile: Lockfile,
    /// `None` if there is no file.
    pub text: Option<String>,
}

impl StoredLock {
    pub fn read(path: &Path) -> Result<Self> {
        if !fs::exists(path)? {
            return Ok(Self { lockfile: Lockfile::default(), text: None });
        }
        let text = read_document(path)?;
        Ok(Self { lockfile: Lockfile::parse(path, without_bom(&text))?, text: Some(text) })
    }
}

/// A manifest's lock, parsed once, by whichever thread needs it first.
pub struct LockOnDemand {
    path: PathBuf,
    stored: OnceLock<Result<StoredLock>>,
}

impl LockOnDemand {
    pub fn beside(manifest: &Path) -> Self {
        Self { path: Lockfile::path(manifest), stored: OnceLock::new() }
    }

    pub fn get(&self) -> Result<&Lockfile> {
        match self.stored.get_or_init(|| StoredLock::read(&self.path)) {
            Ok(stored) => Ok(&stored.lockfile),
            Err(error) => Err(error.clone()),
        }
    }

    pub fn into_stored(self) -> Result<StoredLock> {
        self.stored.into_inner().unwrap_or_else(|| StoredLock::read(&self.path))
    }
}

fn explain(path: &Path, text: &str, cause: Option<toml::de::Error>) -> Error {
    let version = text.parse::<toml::Table>().ok().and_then(|top| top.get("version")?.as_integer());
    if let Some(newer) = version.filter(|version| *version > VERSION.into()) {
        return Error::newer_format(path.display(), newer);
    }
    let file = SourceFile::new(path, text);
    let marker =
        text.match_indices("<<<<<<<").next().map(|(start, found)| start..start + found.len());
    if let Some(span) = marker {
        let error = Error::new("the lock has merge conflict markers").help(
            "run `hermesctl merge`; or take either side (`git checkout --ours hermes.lock`), and \
             run `hermesctl lock` to pin what the other side added",
        );
        return Place { file, span }.point(error);
    }
    let span = cause.as_ref().and_then(toml::de::Error::span).unwrap_or_default();
    let message = cause.as_ref().map_or("", toml::de::Error::message);
    Place { file, span }.point(Error::new(format!("invalid lock: {message}")).help(REGENERATE))
}

#[cfg(test)]
mod tests;
