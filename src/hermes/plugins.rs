//! `plugins/`: how Hermes names, finds and enables a plugin, and notes where it came from.

mod manifest;

use std::path::{Path, PathBuf};

pub use manifest::PluginManifest;
use serde_json::{Value, json};

use super::config::{Config, List};
use super::json::{self, Object};
use super::shared_file::{SharedFile, lock_beside};
use crate::base::error::Result;
use crate::fs;
use crate::tree::Tree;

pub const ENTRY_POINT: &str = "__init__.py";
pub const EXAMPLE_SUFFIX: &str = ".example";
/// What Hermes's own installer leaves in a plugin. The second is a later version's copy of the
/// `catalog` block in the [`Provenance`].
pub const INSTALLER_FILES: [&str; 2] = [".git", ".hermes-catalog.json"];

pub fn dir(home: &Path) -> PathBuf {
    home.join("plugins")
}

/// Nix deletes and remakes these links at each activation.
pub fn is_nix_link(key: &str) -> bool {
    key.starts_with("nix-managed-")
}

/// Each top-level `X` of which the tree has only `X.example`. Hermes makes these copies too.
pub fn copies(tree: &Tree) -> Vec<String> {
    let names = tree.iter().filter_map(|(path, _)| path.strip_suffix(EXAMPLE_SUFFIX));
    let is_copy = |name: &&str| !name.is_empty() && !name.contains('/') && tree.get(name).is_none();
    names.filter(is_copy).map(str::to_owned).collect()
}

/// The directories below `plugins/` that hold a plugin, one or two levels deep.
pub fn installed(home: &Path) -> Result<Vec<String>> {
    let root = dir(home);
    let mut found = Vec::new();
    for top in fs::children(&root)?.into_iter().filter(|path| path.is_dir()) {
        if PluginManifest::read(&top)?.is_some() {
            found.push(top);
            continue;
        }
        for dir in fs::children(&top)? {
            if PluginManifest::read(&dir)?.is_some() {
                found.push(dir);
            }
        }
    }
    Ok(found
        .iter()
        .filter_map(|path| Some(path.strip_prefix(&root).ok()?.to_str()?.to_owned()))
        .collect())
}

/// The opt-in plugin shipped with Hermes that `key` is one or two typos away from.
pub fn misspelt(key: &str) -> Option<&'static str> {
    const OPT_IN: [&str; 7] = [
        "cron_providers/chronos",
        "disk-cleanup",
        "google_meet",
        "observability/langfuse",
        "observability/nemo_relay",
        "security-guidance",
        "teams_pipeline",
    ];
    OPT_IN.into_iter().find(|known| matches!(strsim::osa_distance(key, known), 1..=2))
}

/// The variables that the opt-in plugins shipped with Hermes require.
pub fn shipped_requires_env(key: &str) -> &'static [&'static str] {
    match key {
        "observability/langfuse" | "langfuse" => {
            &["HERMES_LANGFUSE_PUBLIC_KEY", "HERMES_LANGFUSE_SECRET_KEY"]
        }
        _ => &[],
    }
}

/// The two spellings by which `config.yaml` can turn a plugin on or off.
#[derive(PartialEq)]
pub struct Identity {
    key: String,
    name: String,
}

impl Identity {
    /// For the plugin at `plugins/<dir>` whose manifest says `name`.
    pub fn new(dir: &str, name: &str) -> Self {
        let key = if dir.contains('/') { dir } else { name };
        Self { key: key.to_owned(), name: name.to_owned() }
    }

    /// For a plugin that we do not install: the user's own if it is there, else a shipped one.
    pub fn of_existing(home: &Path, key: &str) -> Result<Self> {
        if let Some(name) = PluginManifest::read(&dir(home).join(key))?.and_then(|yaml| yaml.name) {
            return Ok(Self::new(key, &name));
        }
        Ok(match key.split_once('/') {
            Some(("platforms", platform)) => Self::new("", &format!("{platform}-platform")),
            Some((group @ ("web" | "browser"), last)) => {
                Self::new(key, &format!("{group}-{}", last.replace('_', "-")))
            }
            Some(("dashboard_auth", last)) => Self::new(key, &last.replace('_', "-")),
            Some((_, last)) => Self::new(key, last),
            None => Self::new(key, key),
        })
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.key == name || self.name == name
    }

    /// On, off, or on neither list. The deny list wins.
    pub fn status(&self, config: &Config) -> Option<bool> {
        let is_listed =
            |list| config.contains(list, &self.key) || config.contains(list, &self.name);
        if is_listed(List::DisabledPlugins) {
            Some(false)
        } else if is_listed(List::EnabledPlugins) {
            Some(true)
        } else {
            None
        }
    }

    /// Puts it on the list for `enabled`, and takes it off the other one.
    pub fn switch(&self, config: &mut Config, enabled: bool) {
        if self.status(config) != Some(enabled) {
            config.add(list_for(enabled), &self.key);
            if config.needs_repair(list_for(!enabled)) {
                config.ensure_list(list_for(!enabled));
            }
            self.unlist(config, !enabled);
        }
    }

    /// Takes it off the list for `enabled`.
    pub fn unlist(&self, config: &mut Config, enabled: bool) {
        config.remove(list_for(enabled), &self.key);
        config.remove(list_for(enabled), &self.name);
    }
}

pub fn list_for(enabled: bool) -> List {
    if enabled { List::EnabledPlugins } else { List::DisabledPlugins }
}

/// `.install-metadata.json`, by which later versions know that a plugin is pinned.
pub struct Provenance {
    records: Object,
    is_changed: bool,
}

impl Provenance {
    pub fn path(home: &Path) -> PathBuf {
        dir(home).join(".install-metadata.json")
    }

    /// The clone URL, with `#` and a directory if it has one, and the commit.
    pub fn get(&self, dir: &str) -> Option<(&str, &str)> {
        let record = self.records.get(dir)?;
        Some((record["source"].as_str()?, record["revision"].as_str()?))
    }

    /// Returns whether anything changed.
    pub fn set(&mut self, dir: &str, pin: Option<(&str, &str)>) -> bool {
        if self.get(dir) == pin {
            return false;
        }
        if let Some((source, revision)) = pin {
            // Hermes's other fields, such as `catalog`, describe the source, so they go with it.
            let mut record = match self.records.get(dir) {
                Some(record) if record["source"] == source => record.clone(),
                _ => json!({ "source": source }),
            };
            record["pinned"] = json!(true);
            record["revision"] = json!(revision);
            // `catalog.pin` says that the commit was reviewed, which does not hold for another.
            if let Some(Value::Object(catalog)) = record.get_mut("catalog") {
                catalog.insert("sha".into(), json!(revision));
                catalog.insert("pin".into(), json!(""));
            }
            self.records.insert(dir.to_owned(), record);
        } else {
            self.records.remove(dir);
        }
        self.is_changed = true;
        true
    }

    pub fn render(self) -> Result<String> {
        let mut records = Value::Object(self.records);
        records.sort_all_objects();
        json::render(&records)
    }
}

impl SharedFile for Provenance {
    const IS_PRIVATE: bool = false;

    fn parse(text: Option<&str>, path: &Path) -> Result<Self> {
        Ok(Self { records: json::parse_object(text, path)?, is_changed: false })
    }

    fn into_text(self) -> Result<Option<String>> {
        if !self.is_changed {
            return Ok(None);
        }
        self.render().map(Some)
    }

    fn lock_path(path: &Path) -> Option<PathBuf> {
        Some(lock_beside(path))
    }
}
