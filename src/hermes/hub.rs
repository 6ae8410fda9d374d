//! `skills/.hub/lock.json` and `audit.log`: Hermes's record of the skills that were installed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::shared_file::{SharedFile, lock_beside};
use super::{hash, json};
use crate::base::error::{Error, Result};
use crate::tree::{Digest, Tree};

/// A `url` entry whose identifier is no URL is inert: Hermes lists it as hub-installed and its
/// curator spares it, but `hermes skills update` cannot move it off its pin.
const INERT_SOURCE: &str = "url";
const INERT_SCHEME: &str = "hermesctl:";

/// Hermes looks for no skills in here.
pub fn dir(skills: &Path) -> PathBuf {
    skills.join(".hub")
}

pub fn path(skills: &Path) -> PathBuf {
    dir(skills).join("lock.json")
}

pub fn audit_path(skills: &Path) -> PathBuf {
    dir(skills).join("audit.log")
}

/// The fields of an entry that we read. Hermes tolerates the absence of each.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct HubEntry {
    pub source: Option<String>,
    pub identifier: Option<String>,
    pub content_hash: Option<String>,
    pub install_path: Option<String>,
    pub metadata: Option<Metadata>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Metadata {
    hermesctl_digest: Option<Digest>,
    source_url: Value,
}

impl HubEntry {
    /// What hermesctl installed, if this entry is one of ours.
    pub fn digest(&self) -> Option<Digest> {
        self.metadata.as_ref()?.hermesctl_digest
    }

    /// Where the skill came from.
    pub fn spelling(&self) -> Option<String> {
        match self.metadata.as_ref().filter(|metadata| metadata.hermesctl_digest.is_some()) {
            Some(ours) => ours.source_url.as_str().map(str::to_owned),
            None => spelling(self.source.as_ref()?, self.identifier.as_ref()?),
        }
    }
}

/// An entry's `source` and `identifier` as a manifest spells them, unless the entry is ours.
pub fn spelling(source: &str, identifier: &str) -> Option<String> {
    let prefix = match source {
        "clawhub" | "lobehub" | "browse-sh" | "official" => format!("{source}/"),
        _ => String::new(),
    };
    let name = identifier.strip_prefix(&prefix).unwrap_or(identifier);
    if name.is_empty() || name.starts_with(INERT_SCHEME) {
        return None;
    }
    Some(format!("{prefix}{name}"))
}

/// The parts of an entry that come from the skill's files.
pub struct Contents {
    hash: String,
    files: Vec<String>,
}

impl Contents {
    pub fn of(tree: &Tree) -> Self {
        Self {
            hash: hash::content_hash(tree),
            files: tree.iter().map(|(path, _)| path.to_owned()).collect(),
        }
    }
}

pub struct Install<'a> {
    pub key: &'a str,
    pub install_path: &'a str,
    pub digest: Digest,
    pub contents: &'a Contents,
    pub source: &'a str,
    pub revision: Option<&'a str>,
    pub trust: &'a str,
    pub verdict: &'a str,
}

impl Install<'_> {
    fn entry(&self, now: Timestamp) -> Value {
        let now = now.strftime("%Y-%m-%dT%H:%M:%S%.6f+00:00").to_string();
        json!({
            "source": INERT_SOURCE,
            "identifier": format!("{INERT_SCHEME}{}", self.key),
            "trust_level": self.trust,
            "scan_verdict": self.verdict,
            "content_hash": self.contents.hash,
            "install_path": self.install_path,
            "files": self.contents.files,
            "metadata": {
                "source_url": self.source,
                "source_revision": self.revision.unwrap_or_default(),
                "hermesctl_digest": self.digest,
            },
            "installed_at": now,
            "updated_at": now,
        })
    }

    pub fn audit_line(&self, now: Timestamp) -> String {
        audit_line(now, "INSTALL", self.key, self.trust, self.verdict, &self.contents.hash)
    }
}

pub fn uninstall_audit_line(key: &str, now: Timestamp) -> String {
    audit_line(now, "UNINSTALL", key, "community", "n/a", "hermesctl")
}

fn audit_line(
    now: Timestamp,
    verb: &str,
    key: &str,
    trust: &str,
    verdict: &str,
    note: &str,
) -> String {
    let now = now.strftime("%Y-%m-%dT%H:%M:%SZ");
    format!("{now} {verb} {key} {INERT_SOURCE}:{trust} {verdict} {note}\n")
}

/// Adds and removes entries. All others keep their exact bytes, and are never parsed.
pub fn edit(
    text: Option<&str>,
    path: &Path,
    installs: &[Install],
    removals: &[&str],
    now: Timestamp,
) -> Result<Option<String>> {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Part<'a> {
        Kept(&'a RawValue),
        New(NewEntry<'a>),
        Entries(IndexMap<String, Part<'a>>),
    }
    struct NewEntry<'a> {
        install: &'a Install<'a>,
        now: Timestamp,
    }
    impl Serialize for NewEntry<'_> {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            self.install.entry(self.now).serialize(serializer)
        }
    }
    type Raw<'a> = IndexMap<String, &'a RawValue>;
    fn kept(raw: Raw<'_>) -> IndexMap<String, Part<'_>> {
        raw.into_iter().map(|(key, value)| (key, Part::Kept(value))).collect()
    }

    let mut top: Raw = json::parse(text.unwrap_or("{}"), path)?;
    let version = to_raw_value(&1).map_err(Error::new)?;
    top.entry("version".into()).or_insert(&version);
    let mut entries = kept(json::parse(top.get("installed").map_or("{}", |raw| raw.get()), path)?);
    let before = entries.len();
    let removals: std::collections::HashSet<_> = removals.iter().copied().collect();
    entries.retain(|key, _| !removals.contains(key.as_str()));
    if installs.is_empty() && entries.len() == before {
        return Ok(None);
    }
    for install in installs {
        entries.insert(install.key.to_owned(), Part::New(NewEntry { install, now }));
    }
    let mut top = kept(top);
    top.insert("installed".into(), Part::Entries(entries));
    json::render(&top).map(Some)
}

/// `lock.json`, for reading. [`LockFile`] is for editing it.
#[derive(Default, Deserialize)]
pub struct Entries {
    #[serde(default)]
    installed: HashMap<String, HubEntry>,
}

impl Entries {
    /// `key` is the name of the skill's directory.
    pub fn get(&self, key: &str) -> Option<&HubEntry> {
        self.installed.get(key)
    }
}

impl SharedFile for Entries {
    const IS_PRIVATE: bool = false;

    fn parse(text: Option<&str>, path: &Path) -> Result<Self> {
        text.map_or(Ok(Self::default()), |text| json::parse(text, path))
    }

    fn into_text(self) -> Result<Option<String>> {
        Ok(None)
    }

    fn lock_path(path: &Path) -> Option<PathBuf> {
        Some(lock_beside(path))
    }
}

/// `lock.json`, for editing. It stays text, so that other programs' entries keep their bytes.
pub struct LockFile {
    path: PathBuf,
    text: String,
    is_changed: bool,
}

impl LockFile {
    /// Adds or replaces the entries of `installs`, and removes those with the keys in `removals`.
    pub fn edit(&mut self, installs: &[Install], removals: &[&str], now: Timestamp) -> Result<()> {
        if let Some(text) = edit(Some(&self.text), &self.path, installs, removals, now)? {
            self.text = text;
            self.is_changed = true;
        }
        Ok(())
    }
}

impl SharedFile for LockFile {
    const IS_PRIVATE: bool = false;

    fn parse(text: Option<&str>, path: &Path) -> Result<Self> {
        let text = text.unwrap_or("{}");
        json::parse::<serde::de::IgnoredAny>(text, path)?;
        Ok(Self { path: path.to_owned(), text: text.to_owned(), is_changed: false })
    }

    fn into_text(self) -> Result<Option<String>> {
        if self.is_changed { Ok(Some(self.text)) } else { Ok(None) }
    }

    fn lock_path(path: &Path) -> Option<PathBuf> {
        Some(lock_beside(path))
    }
}
