//! `config.yaml`, read as Hermes reads it and edited a leaf or a list member at a time.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::{Value, json};

use super::shared_file::SharedFile;
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::fs;
use crate::yaml::{self, Edit};

/// The config version of Hermes 0.18 and 0.19, which a new file gets if nothing says otherwise.
pub const OLDEST_VERSION: u32 = 33;
/// The config version of the latest Hermes that the tests were run against.
pub const NEWEST_KNOWN_VERSION: u32 = 50;
pub const VERSION_KEY: &str = "_config_version";

/// Keys that Hermes moves whenever it saves the file, and where to.
pub const LEGACY_KEYS: [(&str, &str); 8] = [
    ("provider", "model.provider"),
    ("base_url", "model.base_url"),
    ("api_base", "model.base_url"),
    ("context_length", "model.context_length"),
    ("model.name", "model.default"),
    ("model.model", "model.default"),
    ("model.api_base", "model.base_url"),
    ("max_turns", "agent.max_turns"),
];

/// The lists that are owned member by member.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum List {
    TrustedProjectDirs,
    ExternalDirs,
    DisabledSkills,
    EnabledPlugins,
    DisabledPlugins,
}

impl List {
    const ALL: [Self; 5] = [
        Self::TrustedProjectDirs,
        Self::ExternalDirs,
        Self::DisabledSkills,
        Self::EnabledPlugins,
        Self::DisabledPlugins,
    ];

    pub fn path(self) -> Vec<String> {
        let path = match self {
            Self::TrustedProjectDirs => ["skills", "trusted_project_dirs"],
            Self::ExternalDirs => ["skills", "external_dirs"],
            Self::DisabledSkills => ["skills", "disabled"],
            Self::EnabledPlugins => ["plugins", "enabled"],
            Self::DisabledPlugins => ["plugins", "disabled"],
        };
        path.map(String::from).to_vec()
    }

    fn holds_plugins(self) -> bool {
        matches!(self, Self::EnabledPlugins | Self::DisabledPlugins)
    }
}

pub fn path(home: &Path) -> PathBuf {
    home.join("config.yaml")
}

/// The text that a new file starts with. Hermes migrates a file of an earlier version, which
/// rewrites values, and 0.19 takes one without a version for version 0, and enables every plugin.
pub fn new_file(version: u32) -> String {
    format!("{VERSION_KEY}: {version}\n")
}

/// Whether Hermes runs what the setting holds, such as a shell hook or an MCP server's command.
pub fn holds_command(path: &[String]) -> bool {
    let keys: Vec<&str> = path.iter().map(String::as_str).collect();
    matches!(
        keys[..],
        ["mcp_servers", _, "command" | "args"]
            | ["hooks", _]
            | ["secrets", "command", "command"]
            | ["quick_commands", _, "command"]
            | ["tts" | "stt", "providers", _, "command"]
            | ["plugins", "host", "launcher"]
    )
}

/// The directory of the administrator's `config.yaml`, whose keys win over every profile's.
pub fn managed_dir(environment: &Environment) -> PathBuf {
    environment.variable("HERMES_MANAGED_DIR").map_or("/etc/hermes".into(), PathBuf::from)
}

/// The file that `config.yaml` links to, if that cannot be written, as in the Nix store.
pub fn read_only_target(home: &Path) -> Option<PathBuf> {
    let link = path(home);
    if !link.is_symlink() {
        return None;
    }
    let target = link.canonicalize().ok()?;
    let is_read_only = target.metadata().ok()?.permissions().readonly();
    if is_read_only || fs::check_writable(&target).is_err() { Some(target) } else { None }
}

/// Hermes expands and resolves the directories of a list before it compares them.
pub fn directory(home: &Path, member: &str) -> PathBuf {
    let expanded = shellexpand::full(member).unwrap_or_else(|_| shellexpand::tilde(member));
    fs::resolved(&home.join(&*expanded))
}

pub struct Config {
    home: PathBuf,
    text: String,
    value: Value,
    edits: Vec<Edit>,
    /// For each [`List`], made when it is first searched.
    indexes: [OnceLock<MemberIndex>; List::ALL.len()],
    /// For each [`List`], the items that are removed, but still in `value` and not yet in `edits`.
    /// Taking one out costs a pass over the list, so they are all taken out together.
    removed: [HashSet<Value>; List::ALL.len()],
}

/// A list's items, by [`Config::identity`]. One member can be listed in several spellings.
type MemberIndex = HashMap<OsString, Vec<Value>>;

impl Config {
    pub fn parse(text: Option<&str>, home: &Path) -> Result<Self> {
        let text = text.map_or_else(|| new_file(OLDEST_VERSION), str::to_owned);
        let value = yaml::load(&text).map_err(|error| error.in_file(&path(home)))?;
        if !value.is_object() && !value.is_null() {
            return Err(Error::new(format!("{} is not a mapping", path(home).display()))
                .help("mend the file: line 1 should start a `key: value` pair"));
        }
        Ok(Self {
            home: home.to_owned(),
            text,
            value,
            edits: Vec::new(),
            indexes: Default::default(),
            removed: Default::default(),
        })
    }

    /// The value exactly at `path`, with no shorthand expanded. Null counts as missing.
    fn raw(&self, path: &[impl AsRef<str>]) -> Option<&Value> {
        let value = path.iter().try_fold(&self.value, |value, key| value.get(key.as_ref()));
        value.filter(|value| !value.is_null())
    }

    /// `model: NAME` is short for `model.default`.
    fn model_shorthand(&self) -> Option<&Value> {
        self.raw(&["model"]).filter(|model| model.is_string())
    }

    pub fn get(&self, path: &[impl AsRef<str>]) -> Option<&Value> {
        let is_default_model = path.iter().map(AsRef::as_ref).eq(["model", "default"]);
        match self.raw(path) {
            None if is_default_model => self.model_shorthand(),
            value => value,
        }
    }

    /// Each setting that has a value, less the lists of members and Hermes's own version stamp.
    pub fn leaves(&self) -> Vec<(Vec<String>, &Value)> {
        self.leaves_under(&[])
    }

    /// Those of [`Self::leaves`] that are at or below `start`.
    pub fn leaves_under(&self, start: &[String]) -> Vec<(Vec<String>, &Value)> {
        let mut leaves = Vec::new();
        let mut pending = Vec::from_iter(self.raw(start).map(|value| (start.to_vec(), value)));
        while let Some((path, value)) = pending.pop() {
            let is_owned =
                path == [VERSION_KEY] || List::ALL.iter().any(|list| list.path() == path);
            match value {
                _ if is_owned || value.is_null() => {}
                Value::Object(entries) if yaml::opaque_text(value).is_none() => {
                    let below = |key: &String| [&path[..], std::slice::from_ref(key)].concat();
                    pending.extend(entries.iter().rev().map(|(key, value)| (below(key), value)));
                }
                _ if path == ["model"] => {
                    leaves.push((["model", "default"].map(String::from).into(), value))
                }
                _ => leaves.push((path, value)),
            }
        }
        leaves
    }

    /// The start of `path` that holds a value where `path` needs a mapping.
    pub fn obstacle<'a>(&self, path: &'a [String]) -> Option<&'a [String]> {
        let is_shorthand =
            |start: &[String]| start == ["model"] && self.model_shorthand().is_some();
        (1..path.len()).map(|length| &path[..length]).find(|start| {
            self.raw(start).is_some_and(|value| !value.is_object()) && !is_shorthand(start)
        })
    }

    fn edit(&mut self, edit: Edit) {
        // Whoever pushes or pulls a member keeps that list's index up to date.
        if let Edit::Set { path, .. } | Edit::Remove { path } = &edit {
            self.take_out_removed_near(path);
            for list in List::ALL {
                let list_path = list.path();
                if list_path.starts_with(path) || path.starts_with(&list_path) {
                    self.indexes[list as usize].take();
                }
            }
        }
        yaml::apply_to(&mut self.value, &edit);
        self.edits.push(edit);
    }

    /// The edits that take the removed items out of `list`.
    fn removals(&self, list: List) -> Vec<Edit> {
        let removed = &self.removed[list as usize];
        if removed.is_empty() {
            return Vec::new();
        }
        let kept: Vec<Value> = self.items(list).cloned().collect();
        // A mapping's keys lose their YAML types in `value`, so it must not be written from there.
        if kept.iter().any(|item| item.is_object() || item.is_array()) {
            let pull = |item: &Value| Edit::Pull { path: list.path(), value: item.clone() };
            return removed.iter().map(pull).collect();
        }
        vec![Edit::Set { path: list.path(), value: kept.into() }]
    }

    /// Brings `value` and `edits` up to date for the lists at, above or below `path`.
    fn take_out_removed_near(&mut self, path: &[String]) {
        for list in List::ALL {
            if self.removed[list as usize].is_empty() {
                continue;
            }
            let list_path = list.path();
            if list_path.starts_with(path) || path.starts_with(&list_path) {
                for edit in self.removals(list) {
                    yaml::apply_to(&mut self.value, &edit);
                    self.edits.push(edit);
                }
                self.removed[list as usize].clear();
            }
        }
    }

    pub fn set(&mut self, path: &[String], value: Value) {
        self.take_out_removed_near(path);
        if self.get(path) == Some(&value) {
            return;
        }
        if let (Some(name), [top, _, ..]) = (self.model_shorthand(), path)
            && top == "model"
        {
            let value = if name == "" { json!({}) } else { json!({ "default": name }) };
            self.edit(Edit::Set { path: vec![top.clone()], value });
        }
        self.edit(Edit::Set { path: path.to_vec(), value });
    }

    /// Removes a setting, and the mappings that this empties.
    /// To Hermes, `mcp_servers.x: {}` is a server.
    pub fn unset(&mut self, mut path: &[String]) {
        while let [parent @ .., last] = path
            && !parent.is_empty()
            && self.raw(parent).is_some_and(|siblings| match siblings {
                Value::Object(siblings) => siblings.keys().eq([last]),
                _ => self.get(path).is_some(),
            })
        {
            path = parent;
        }
        self.edit(Edit::Remove { path: path.to_vec() });
    }

    /// What the list was meant to hold, even if it is a lone string or JSON inside a string.
    fn intended(&self, list: List) -> Vec<Value> {
        match self.raw(&list.path()) {
            Some(Value::Array(items)) => items.clone(),
            Some(Value::String(text)) if text.trim().is_empty() => Vec::new(),
            Some(Value::String(text)) => serde_json::from_str(text).unwrap_or(vec![json!(text)]),
            other => other.cloned().into_iter().collect(),
        }
    }

    /// Whether adding a member will first rewrite the value as a list.
    pub fn needs_repair(&self, list: List) -> bool {
        self.raw(&list.path()).is_some_and(|value| !value.is_array())
    }

    /// A note for each of `lists` that [`Self::needs_repair`], or `None` if none does.
    pub fn repairs(&self, lists: &[List]) -> Option<String> {
        let mut notes = Vec::new();
        for list in lists {
            if self.needs_repair(*list) {
                notes.push(format!("{} is made a list", list.path().join(".")));
            }
        }
        if notes.is_empty() { None } else { Some(notes.join("; ")) }
    }

    /// The members as every version of Hermes sees them.
    pub fn members(&self, list: List) -> Vec<String> {
        self.items(list).map(member_text).collect()
    }

    fn items(&self, list: List) -> impl Iterator<Item = &Value> {
        let items: &[Value] = match self.raw(&list.path()) {
            Some(Value::Array(items)) => items,
            Some(lone @ Value::String(_)) if !list.holds_plugins() => std::slice::from_ref(lone),
            _ => &[],
        };
        items.iter().filter(move |item| !self.removed[list as usize].contains(item))
    }

    pub fn directory(&self, member: &str) -> PathBuf {
        directory(&self.home, member)
    }

    /// What two spellings of one member have in common.
    fn identity(&self, list: List, member: &str) -> OsString {
        match list {
            List::TrustedProjectDirs | List::ExternalDirs => {
                self.directory(member).components().collect::<PathBuf>().into()
            }
            _ => member.into(),
        }
    }

    fn index(&self, list: List) -> &MemberIndex {
        self.indexes[list as usize].get_or_init(|| {
            let mut index = MemberIndex::new();
            for item in self.items(list) {
                index
                    .entry(self.identity(list, &member_text(item)))
                    .or_default()
                    .push(item.clone());
            }
            index
        })
    }

    pub fn contains(&self, list: List, member: &str) -> bool {
        self.index(list).contains_key(&self.identity(list, member))
    }

    /// Makes the value a list, if it is anything else or nothing.
    pub fn ensure_list(&mut self, list: List) {
        if !self.raw(&list.path()).is_some_and(Value::is_array) {
            self.edit(Edit::Set { path: list.path(), value: self.intended(list).into() });
        }
    }

    pub fn add(&mut self, list: List, member: &str) {
        if self.needs_repair(list) && !self.contains(list, member) {
            self.ensure_list(list);
        }
        if !self.contains(list, member) {
            if self.removed[list as usize].contains(&Value::from(member)) {
                self.take_out_removed_near(&list.path());
            }
            self.edit(Edit::Push { path: list.path(), value: member.into() });
            let identity = self.identity(list, member.trim());
            if let Some(index) = self.indexes[list as usize].get_mut() {
                index.entry(identity).or_default().push(member.into());
            }
        }
    }

    pub fn remove(&mut self, list: List, member: &str) {
        if !self.contains(list, member) {
            return;
        }
        self.ensure_list(list);
        let identity = self.identity(list, member);
        let items = self.index(list).get(&identity).cloned().unwrap_or_default();
        self.removed[list as usize].extend(items);
        if let Some(index) = self.indexes[list as usize].get_mut() {
            index.remove(&identity);
        }
    }

    /// The text with the edits made, or `None` if there were none.
    pub fn edited(&self) -> Result<Option<String>> {
        let mut edits = Cow::from(&self.edits);
        for removal in List::ALL.into_iter().flat_map(|list| self.removals(list)) {
            edits.to_mut().push(removal);
        }
        if edits.is_empty() {
            return Ok(None);
        }
        let text =
            yaml::edit(&self.text, &edits).map_err(|error| error.in_file(&path(&self.home)))?;
        Ok(Some(text))
    }
}

fn member_text(member: &Value) -> String {
    member.as_str().map_or_else(|| member.to_string(), |text| text.trim().to_owned())
}

impl SharedFile for Config {
    const IS_PRIVATE: bool = true;

    fn parse(text: Option<&str>, path: &Path) -> Result<Self> {
        Config::parse(text, fs::parent(path))
    }

    fn into_text(mut self) -> Result<Option<String>> {
        self.take_out_removed_near(&[]);
        // The edit reads the text anew, and a large file's value is worth freeing first.
        self.value = Value::Null;
        self.edited()
    }

    fn lock_path(_: &Path) -> Option<PathBuf> {
        None
    }
}
