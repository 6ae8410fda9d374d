//! `plugin.yaml`, the manifest that makes a directory a plugin.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::base::error::{Error, IoContext, Result};
use crate::tree::Tree;
use crate::yaml;

const FILE_NAMES: [&str; 2] = ["plugin.yaml", "plugin.yml"];

#[derive(Default)]
pub struct PluginYaml {
    pub name: Option<String>,
    pub requires_env: Vec<String>,
}

impl PluginYaml {
    fn parse(text: &str) -> Result<Self> {
        let fields: Lenient<Fields> =
            yaml::deserialize(text).map_err(|error| error.in_file(Path::new(FILE_NAMES[0])))?;
        let Fields { name, requires_env } = fields.expected().unwrap_or_default();
        let variables = requires_env.and_then(Lenient::expected).unwrap_or_default();
        Ok(Self {
            name: name.and_then(Lenient::expected),
            requires_env: variables.into_iter().filter_map(RequiredVariable::into_name).collect(),
        })
    }

    pub fn of(tree: &Tree) -> Result<Self> {
        let text = FILE_NAMES.iter().find_map(|name| tree.get(name)?.text()).ok_or_else(|| {
            Error::new("it has no plugin.yaml")
                .help("point `source` or `path` at the plugin's directory")
        })?;
        Self::parse(text)
    }

    /// `None` for a directory that is no plugin: a category, or some plugin's data.
    pub fn read(dir: &Path) -> Result<Option<Self>> {
        let Some(file) = FILE_NAMES.iter().map(|name| dir.join(name)).find(|file| file.is_file())
        else {
            return Ok(None);
        };
        let bytes = crate::fs::read(&file).cannot("read", &file)?;
        Ok(Some(Self::parse(&String::from_utf8_lossy(&bytes)).unwrap_or_default()))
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

/// A member of `requires_env`: `API_KEY`, or `{name: API_KEY, description: …}`.
#[derive(Deserialize)]
#[serde(untagged)]
enum RequiredVariable {
    Name(String),
    Described(HashMap<String, Lenient<String>>),
    Other(IgnoredAny),
}

impl RequiredVariable {
    fn into_name(self) -> Option<String> {
        match self {
            Self::Name(name) => Some(name),
            Self::Described(mut fields) => fields.remove("name")?.expected(),
            Self::Other(_) => None,
        }
    }
}

/// The fields that we read, each `None` if its key is missing.
#[derive(Default)]
struct Fields {
    name: Option<Lenient<String>>,
    requires_env: Option<Lenient<Vec<RequiredVariable>>>,
}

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
            match key.expected().as_deref() {
                Some("name") => fields.name = Some(map.next_value()?),
                Some("requires_env") => fields.requires_env = Some(map.next_value()?),
                Some("<<") => match map.next_value()? {
                    Merged::One(source) => merged.push(source),
                    Merged::Several(sources) => merged.extend(sources),
                },
                _ => {
                    map.next_value::<IgnoredAny>()?;
                }
            }
        }
        for source in merged {
            fields.name = fields.name.or(source.name);
            fields.requires_env = fields.requires_env.or(source.requires_env);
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
            let manifest = PluginYaml::parse(text).unwrap();
            assert_eq!(manifest.name.as_deref(), name, "{text}");
            assert_eq!(manifest.requires_env, variables, "{text}");
        }
    }

    #[test]
    fn invalid_yaml_is_refused_with_its_line() {
        let error = PluginYaml::parse("name: a\nversion: 'open\n").err().unwrap();
        assert!(error.to_string().starts_with("plugin.yaml:2: invalid YAML"), "{error}");
    }
}
