//! The manifest that makes a directory a plugin: `plugin.yaml`, or in later versions `plugin.json`.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::base::error::{Error, IoContext, Result};
use crate::hermes::json;
use crate::tree::Tree;
use crate::yaml;

const FILE_NAMES: [&str; 2] = ["plugin.yaml", "plugin.yml"];
const PORTABLE_FILE_NAME: &str = "plugin.json";
const PORTABLE_SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";
/// The fields that we read.
const KEYS: [&str; 5] = ["name", "kind", "requires_env", "requires_hermes", "python_dependencies"];

#[derive(Default)]
pub struct PluginManifest {
    pub name: Option<String>,
    pub requires_env: Vec<String>,
    pub python_dependencies: Vec<String>,
    /// A range of versions, such as `>=0.20`.
    pub requires_hermes: Option<String>,
    pub is_model_provider: bool,
    /// It has only a `plugin.json`, and brings skills and servers but no Python.
    pub is_portable: bool,
}

impl PluginManifest {
    /// Its directory below `plugins/`. Hermes 0.19 looks for model providers in only one place.
    pub fn dir_for(&self, name: &str) -> String {
        if self.is_model_provider { format!("model-providers/{name}") } else { name.to_owned() }
    }

    fn parse_portable(text: &str) -> Result<Self> {
        let fields = json::parse_object(Some(text), Path::new(PORTABLE_FILE_NAME))?;
        let name = fields.get("name").and_then(|name| name.as_str()).map(str::to_owned);
        if name.is_none() || fields.get("$schema").is_none_or(|schema| schema != PORTABLE_SCHEMA) {
            return Err(Error::new(format!("Hermes would skip this {PORTABLE_FILE_NAME}"))
                .help(format!("give it a `name`, and the `$schema` {PORTABLE_SCHEMA}")));
        }
        Ok(Self { name, is_portable: true, ..Self::default() })
    }

    fn parse(text: &str) -> Result<Self> {
        let fields: Lenient<Fields> =
            yaml::deserialize(text).map_err(|error| error.in_file(Path::new(FILE_NAMES[0])))?;
        let Fields(mut fields) = fields.expected().unwrap_or_default();
        let mut text = |key: &str| match fields.remove(key)? {
            Field::Text(text) => Some(text),
            _ => None,
        };
        let (name, kind, requires_hermes) = (text("name"), text("kind"), text("requires_hermes"));
        let mut list = |key: &str| match fields.remove(key) {
            Some(Field::List(members)) => {
                members.into_iter().filter_map(Member::into_name).collect()
            }
            _ => Vec::new(),
        };
        Ok(Self {
            name,
            requires_env: list("requires_env"),
            python_dependencies: list("python_dependencies"),
            requires_hermes,
            is_model_provider: kind.is_some_and(|kind| kind.trim() == "model-provider"),
            is_portable: false,
        })
    }

    pub fn of(tree: &Tree) -> Result<Self> {
        let text_of = |name: &str| tree.get(name)?.text();
        match (FILE_NAMES.into_iter().find_map(text_of), text_of(PORTABLE_FILE_NAME)) {
            (Some(text), _) => Self::parse(text),
            (None, Some(text)) => Self::parse_portable(text),
            (None, None) => Err(Error::new("it has no plugin.yaml or plugin.json")
                .help("point `source` or `path` at the plugin's directory")),
        }
    }

    /// Whether the directory has a manifest, sound or not.
    pub fn is_in(dir: &Path) -> bool {
        FILE_NAMES.iter().chain([&PORTABLE_FILE_NAME]).any(|name| dir.join(name).is_file())
    }

    /// `None` for a directory that is no plugin: a category, or some plugin's data.
    pub fn read(dir: &Path) -> Result<Option<Self>> {
        let mut files = FILE_NAMES.iter().chain([&PORTABLE_FILE_NAME]).map(|name| dir.join(name));
        let Some(file) = files.find(|file| file.is_file()) else { return Ok(None) };
        let bytes = crate::fs::read(&file).cannot("read", &file)?;
        let text = String::from_utf8_lossy(&bytes);
        if file.ends_with(PORTABLE_FILE_NAME) {
            return Ok(Self::parse_portable(&text).ok());
        }
        Ok(Some(Self::parse(&text).unwrap_or_default()))
    }
}

/// Hermes checks no types in a manifest, so a value of another type is ignored, not refused.
#[derive(Deserialize)]
#[serde(untagged)]
enum Lenient<T> {
    Expected(T),
    Other(IgnoredAny),
}

impl<T> Lenient<T> {
    fn expected(self) -> Option<T> {
        match self {
            Self::Expected(value) => Some(value),
            Self::Other(_) => None,
        }
    }
}

/// A member of a list: `API_KEY`, or in `requires_env` also `{name: API_KEY, description: …}`.
#[derive(Deserialize)]
#[serde(untagged)]
enum Member {
    Name(String),
    Described(HashMap<String, Lenient<String>>),
    Other(IgnoredAny),
}

impl Member {
    fn into_name(self) -> Option<String> {
        match self {
            Self::Name(name) => Some(name),
            Self::Described(mut fields) => fields.remove("name")?.expected(),
            Self::Other(_) => None,
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Field {
    Text(String),
    List(Vec<Member>),
    Other(IgnoredAny),
}

/// The manifest's fields, by their keys.
#[derive(Default)]
struct Fields(HashMap<String, Field>);

/// Not derived, since a derived reader refuses a repeated key, of which Hermes takes the last, and
/// knows nothing of `<<`.
impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(FieldsVisitor)
    }
}

/// The value of `<<`: the maps whose keys are merged in. Earlier ones win.
#[derive(Deserialize)]
#[serde(untagged)]
enum Merged {
    One(Fields),
    Several(Vec<Fields>),
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields, A::Error> {
        let mut fields = Fields::default();
        let mut merged = Vec::new();
        while let Some(key) = map.next_key::<Lenient<String>>()? {
            match key.expected() {
                Some(key) if key == "<<" => match map.next_value()? {
                    Merged::One(source) => merged.push(source),
                    Merged::Several(sources) => merged.extend(sources),
                },
                Some(key) if KEYS.contains(&key.as_str()) => {
                    fields.0.insert(key, map.next_value()?);
                }
                _ => {
                    map.next_value::<IgnoredAny>()?;
                }
            }
        }
        for (key, field) in merged.into_iter().flat_map(|Fields(source)| source) {
            fields.0.entry(key).or_insert(field);
        }
        Ok(fields)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_what_hermes_takes() {
        let cases: [(&str, Option<&str>, &[&str]); _] = [
            ("", None, &[]),
            ("# nothing\n", None, &[]),
            ("\u{feff}name: a\r\nrequires_env:\r\n  - A\r\n", Some("a"), &["A"]),
            ("name: a\nx: {y: 1, y: 2}\nname: b", Some("b"), &[]),
            ("name: 12\nrequires_env: A", None, &[]),
            ("name: '12'\nrequires_env:\n3: 2026-01-02", Some("12"), &[]),
            (
                "name: [a]\nrequires_env: [A, 1, {name: B, secret: true}, {url: x}, [C]]",
                None,
                &["A", "B"],
            ),
            ("base: &base {name: a, requires_env: [A]}\nname: b\n<<: *base", Some("b"), &["A"]),
        ];
        for (text, name, variables) in cases {
            let manifest = PluginManifest::parse(text).unwrap();
            assert_eq!(manifest.name.as_deref(), name, "{text}");
            assert_eq!(manifest.requires_env, variables, "{text}");
        }
    }

    #[test]
    fn invalid_yaml_is_refused_with_its_line() {
        let error = PluginManifest::parse("name: a\nversion: 'open\n").err().unwrap();
        assert!(error.to_string().starts_with("plugin.yaml:2: invalid YAML"), "{error}");
    }
}
