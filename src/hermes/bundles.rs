//! `skill-bundles/*.yaml`: named groups of skills that one slash command loads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::error::{IoContext, Result, if_present};
use crate::fs;
use crate::yaml;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bundle {
    pub skills: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub instruction: String,
}

impl Bundle {
    pub fn render(&self, name: &str) -> String {
        let mut fields = json!({ "name": name });
        for (key, value) in json!(self).as_object().into_iter().flatten() {
            fields[key] = value.clone();
        }
        yaml::dump(&fields)
    }
}

pub struct BundleFile {
    pub path: PathBuf,
    pub name: String,
    pub bundle: Bundle,
}

pub fn dir(home: &Path) -> PathBuf {
    home.join("skill-bundles")
}

/// Where Hermes itself would save the bundle.
pub fn path(home: &Path, name: &str) -> PathBuf {
    dir(home).join(format!("{}.yaml", slug(name)))
}

/// The slash command for a bundle or skill of this name.
pub fn slug(name: &str) -> String {
    let kept = name.to_lowercase().replace([' ', '_'], "-");
    let kept = kept.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "");
    kept.split('-').filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// The bundles that Hermes loads, by slug. It skips invalid files, and the first of a slug wins.
pub fn read(home: &Path) -> Result<BTreeMap<String, BundleFile>> {
    let paths = fs::children(&dir(home))?;
    let mut bundles = BTreeMap::new();
    for extension in ["yaml", "yml"] {
        for path in paths
            .iter()
            .filter(|path| path.extension() == Some(extension.as_ref()) && path.is_file())
        {
            let bytes = if_present(fs::read(path)).cannot("read", path)?.unwrap_or_default();
            if let Some(file) = parse(&bytes, path).filter(|file| !slug(&file.name).is_empty()) {
                bundles.entry(slug(&file.name)).or_insert(file);
            }
        }
    }
    Ok(bundles)
}

fn parse(bytes: &[u8], path: &Path) -> Option<BundleFile> {
    let fields = yaml::load(str::from_utf8(bytes).ok()?).ok()?;
    let text = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        other => other.to_string(),
    };
    let skills = fields["skills"].as_array()?.iter().map(text).filter(|name| !name.is_empty());
    let bundle = Bundle {
        skills: skills.collect(),
        description: text(&fields["description"]),
        instruction: text(&fields["instruction"]),
    };
    if bundle.skills.is_empty() {
        return None;
    }
    let mut name = text(&fields["name"]);
    if name.is_empty() {
        name = path.file_stem()?.to_str()?.to_owned();
    }
    Some(BundleFile { path: path.to_owned(), name, bundle })
}
