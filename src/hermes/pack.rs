//! A plugin pack: a list of pinned plugins, which later versions install together.

use std::path::Path;

use serde_json::{Map, Value};

use crate::base::error::{Error, Result};
use crate::yaml;

pub struct Pack {
    pub plugins: Vec<PackedPlugin>,
    /// By plugin, the settings for `plugins.entries`.
    pub config: Map<String, Value>,
    /// Skills that its author suggests. Hermes does not install them.
    pub skills: Vec<String>,
}

pub struct PackedPlugin {
    /// Its name in Hermes's catalogue, or its repository.
    pub label: String,
    /// `None` if only the catalogue knows.
    pub repo: Option<String>,
    pub subdir: Option<String>,
    pub commit: String,
}

impl Pack {
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let fields = yaml::load(text).map_err(|error| error.in_file(path))?;
        let Some(entries) = fields["plugins"].as_array().filter(|entries| !entries.is_empty())
        else {
            return Err(Error::new(format!("{} lists no `plugins`", path.display()))
                .help("name a file such as `hermes plugins pack export` writes"));
        };
        let plugins = entries.iter().map(PackedPlugin::read).collect::<Result<_>>();
        let skills = fields["skills"].as_array().into_iter().flatten().filter_map(Value::as_str);
        Ok(Self {
            plugins: plugins.map_err(|error| error.about(path.display()))?,
            config: fields["config"].as_object().cloned().unwrap_or_default(),
            skills: skills.map(str::to_owned).collect(),
        })
    }
}

impl PackedPlugin {
    fn read(entry: &Value) -> Result<Self> {
        let text = |keys: &[&str]| {
            let text = keys.iter().find_map(|key| entry[*key].as_str())?.trim();
            if text.is_empty() { None } else { Some(text.to_owned()) }
        };
        let repo =
            text(&["repo", "source"]).map(|repo| repo.trim_start_matches("github:").to_owned());
        let Some(label) = text(&["name"]).or(repo.clone()) else {
            return Err(Error::new("a plugin has no `name` or `repo`").help("give it one"));
        };
        let is_commit = |id: &String| id.len() == 40 && id.bytes().all(|c| c.is_ascii_hexdigit());
        let Some(commit) = text(&["ref", "version"]).filter(is_commit) else {
            return Err(Error::new("a plugin is not pinned, so Hermes would refuse the pack")
                .help("give each a `ref` that is a whole commit id"));
        };
        let subdir = text(&["subdir"]).map(|dir| dir.trim_matches('/').to_owned());
        Ok(Self { label, repo, subdir, commit: commit.to_lowercase() })
    }
}

/// Whether the key grants a plugin something, which only its user may do.
pub fn grants_trust(key: &str) -> bool {
    key.starts_with("allow_") || ["granted_capabilities", "capabilities_consent"].contains(&key)
}
