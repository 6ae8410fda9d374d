//! The block at the top of a `SKILL.md`, read as Hermes 0.19 reads it.

#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fmt::{self, Display};

use serde_json::{Map, Value};

use super::dotenv::is_name;
use super::python::{is_space, is_truthy, strip, to_str};
use crate::base::text::without_bom;
use crate::yaml::{self, YamlError};

/// Hermes's listing reads this many characters of the file.
const LISTED_CHARS: usize = 4000;
pub const NAME_CHARS: usize = 64;
/// The prompt's index holds this many characters of a description.
pub const INDEXED_CHARS: usize = 60;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Frontmatter {
    /// Without one, Hermes takes the directory's name.
    pub name: Option<String>,
    /// The field, or else the first line of the body that is no heading.
    pub description: String,
    /// In lower case. Empty means all.
    pub platforms: Vec<String>,
    /// In lower case. Empty means all.
    pub environments: Vec<String>,
    pub requires_toolsets: Vec<String>,
    pub requires_tools: Vec<String>,
    pub fallback_for_toolsets: Vec<String>,
    pub fallback_for_tools: Vec<String>,
    /// The variables that the skill cannot do without.
    pub required_env: Vec<String>,
    pub config: Vec<ConfigKey>,
    /// What follows the block, with `\n` for every line ending.
    pub body: String,
    pub quirks: Vec<Quirk>,
    pub fields: Map<String, Value>,
}

/// A setting that the skill reads from `skills.config` in `config.yaml`.
#[derive(Debug, Clone, PartialEq)]
pub struct ConfigKey {
    pub key: String,
    pub default: Option<Value>,
}

/// Something about the file that its author would want to know.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Quirk {
    Bom,
    Crlf,
    NoBlock,
    InvalidYaml(YamlError),
    DuplicateKey(YamlError),
    LongBlock,
    LongName,
    NameNotText,
    DescriptionNotText,
    InvalidUtf8,
}

impl Quirk {
    /// Whether Hermes leaves the skill out of its list for this.
    pub fn drops_skill(&self) -> bool {
        matches!(self, Self::NameNotText | Self::DescriptionNotText | Self::InvalidUtf8)
    }
}

impl Display for Quirk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bom => {
                write!(f, "it starts with a byte order mark, which other tools may not skip")
            }
            Self::Crlf => write!(f, "it has CRLF line endings"),
            Self::NoBlock => {
                write!(f, "it has no frontmatter: a map between two `---` lines at the top")
            }
            Self::InvalidYaml(error) => {
                write!(f, "Hermes reads each line of its frontmatter as plain text ({error})")
            }
            Self::DuplicateKey(error) => write!(f, "its frontmatter repeats a key ({error})"),
            Self::LongBlock => write!(
                f,
                "its frontmatter ends past {LISTED_CHARS} characters, so Hermes's list ignores it"
            ),
            Self::LongName => write!(f, "Hermes cuts its name at {NAME_CHARS} characters"),
            Self::NameNotText => write!(f, "its `name` is not a string, so Hermes drops the skill"),
            Self::DescriptionNotText => {
                write!(f, "its `description` is not a string, so Hermes drops the skill")
            }
            Self::InvalidUtf8 => write!(f, "it is not UTF-8, so Hermes drops the skill"),
        }
    }
}

impl Frontmatter {
    /// Later versions hide the skill unless a plugin finds each of these on the machine.
    pub fn required_apps(&self) -> Vec<String> {
        let name = |app: &Value| strip(&to_str(app)).to_owned();
        match self.fields.get("requires_apps").filter(|apps| is_truthy(apps)) {
            Some(Value::Array(apps)) => apps.iter().map(name).collect(),
            app => app.map(name).into_iter().collect(),
        }
    }

    pub fn parse(skill_md: &[u8]) -> Self {
        let Ok(raw) = str::from_utf8(skill_md) else {
            return Self { quirks: vec![Quirk::InvalidUtf8], ..Self::default() };
        };
        let mut quirks = Vec::new();
        if raw.starts_with('\u{feff}') {
            quirks.push(Quirk::Bom);
        }
        let mut text = std::borrow::Cow::from(raw);
        if raw.contains('\r') {
            if raw.contains("\r\n") {
                quirks.push(Quirk::Crlf);
            }
            text = raw.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        let (fields, body) = match split(&text) {
            Some((block, body)) => (read_fields(block, &mut quirks), body),
            None => (None, without_bom(&text)),
        };
        let listed = text.char_indices().nth(LISTED_CHARS).map_or(&*text, |(end, _)| &text[..end]);
        if fields.is_none() {
            quirks.push(Quirk::NoBlock);
        } else if split(listed).is_none() {
            quirks.push(Quirk::LongBlock);
        }
        Self::from_fields(fields.unwrap_or_default(), body, quirks)
    }

    fn from_fields(fields: Map<String, Value>, body: &str, mut quirks: Vec<Quirk>) -> Self {
        let field = |name| fields.get(name).unwrap_or(&Value::Null);
        let name = field("name").as_str().map(str::to_owned);
        let description = Some(field("description")).filter(|value| is_truthy(value));
        // The listing never sees the fields of a block that is too long for it.
        if !quirks.contains(&Quirk::LongBlock) {
            match &name {
                None if fields.contains_key("name") => quirks.push(Quirk::NameNotText),
                Some(name) if name.chars().count() > NAME_CHARS => quirks.push(Quirk::LongName),
                _ => {}
            }
            let has_no_length = |value: &Value| {
                value.is_number() || value.is_boolean() || yaml::opaque_text(value).is_some()
            };
            if description.is_some_and(has_no_length) {
                quirks.push(Quirk::DescriptionNotText);
            }
        }
        let mut prose =
            body.split('\n').map(strip).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let tags = |name| {
            members(field(name)).iter().map(|tag| strip(&to_str(tag)).to_lowercase()).collect()
        };
        let hermes = &field("metadata")["hermes"];
        let condition = |name: &str| members(&hermes[name]).iter().map(to_str).collect();
        Self {
            name,
            description: description
                .map_or_else(|| prose.next().unwrap_or_default().to_owned(), to_str),
            platforms: tags("platforms"),
            environments: tags("environments"),
            requires_toolsets: condition("requires_toolsets"),
            requires_tools: condition("requires_tools"),
            fallback_for_toolsets: condition("fallback_for_toolsets"),
            fallback_for_tools: condition("fallback_for_tools"),
            required_env: required_env(
                field("required_environment_variables"),
                &field("setup")["collect_secrets"],
                &field("prerequisites")["env_vars"],
            ),
            config: config_keys(&hermes["config"]),
            body: body.to_owned(),
            quirks,
            fields,
        }
    }

    /// An estimate of the tokens that the skill's line takes in every prompt: one for four ASCII
    /// characters, and one for each other character.
    pub fn index_tokens(&self, name: &str) -> u32 {
        let quarters: u32 =
            self.index_line(name).chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum();
        quarters.div_ceil(4)
    }

    fn index_line(&self, name: &str) -> String {
        let declared = self.fields.get("description").is_some_and(is_truthy);
        let description =
            strip(if declared { &self.description } else { "" }).trim_matches(['\'', '"']);
        match description.chars().count() {
            0 => format!("    - {name}\n"),
            1..=INDEXED_CHARS => format!("    - {name}: {description}\n"),
            _ => format!("    - {name}: {description:.*}...\n", INDEXED_CHARS - 3),
        }
    }
}

/// The block and the body. The closing `---` must be followed by a line break.
fn split(text: &str) -> Option<(&str, &str)> {
    let text = without_bom(text).strip_prefix("---")?;
    text.match_indices("\n---").find_map(|(end, fence)| {
        let after = &text[end + fence.len()..];
        let gap = after.len() - after.trim_start_matches(is_space).len();
        Some((&text[..end], &after[after[..gap].rfind('\n')? + 1..]))
    })
}

/// `None` if the block is YAML, but no map.
fn read_fields(block: &str, quirks: &mut Vec<Quirk>) -> Option<Map<String, Value>> {
    let loaded = yaml::load(block).or_else(|duplicate| {
        yaml::load_last_wins(block).inspect(|_| quirks.push(Quirk::DuplicateKey(duplicate)))
    });
    match loaded {
        Ok(scalar) if yaml::opaque_text(&scalar).is_some() => None,
        Ok(Value::Object(fields)) => Some(fields),
        Ok(_) => None,
        Err(error) => {
            quirks.push(Quirk::InvalidYaml(error));
            let pairs = block.split('\n').filter_map(|line| line.split_once(':'));
            Some(pairs.map(|(key, value)| (strip(key).to_owned(), strip(value).into())).collect())
        }
    }
}

/// A list's members. One value stands for a list of it.
fn members(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        _ if is_truthy(value) => std::slice::from_ref(value),
        _ => &[],
    }
}

#[derive(PartialEq)]
enum Need {
    Required,
    Optional,
}

/// Of the three ways to ask for a variable, the first mention of each name counts.
fn required_env(declared: &Value, secrets: &Value, prerequisites: &Value) -> Vec<String> {
    let mut seen = HashSet::new();
    let mut required = Vec::new();
    let mut mention = |name: Option<&str>, need: Need| {
        let name = strip(name.unwrap_or_default());
        if is_name(name) && seen.insert(name.to_owned()) && need == Need::Required {
            required.push(name.to_owned());
        }
    };
    // Here alone, Hermes does not take a lone string for a list of one.
    if !declared.is_string() {
        for entry in members(declared) {
            let name =
                [entry, &entry["name"], &entry["env_var"]].into_iter().find_map(Value::as_str);
            let need = if is_truthy(&entry["optional"]) { Need::Optional } else { Need::Required };
            mention(name, need);
        }
    }
    for entry in members(secrets) {
        mention(entry["env_var"].as_str(), Need::Required);
    }
    for entry in members(prerequisites) {
        mention(entry.as_str(), Need::Required);
    }
    for name in prerequisites.as_object().into_iter().flat_map(Map::keys) {
        mention(Some(name), Need::Required);
    }
    required
}

/// A key counts only with a description, and only the first time.
fn config_keys(declared: &Value) -> Vec<ConfigKey> {
    let text = |entry: &Value, name: &str| {
        Some(strip(&to_str(entry.get(name)?)).to_owned()).filter(|text| !text.is_empty())
    };
    let mut seen = HashSet::new();
    let mut keys = Vec::new();
    for entry in members(declared) {
        if let Some(key) = text(entry, "key")
            && text(entry, "description").is_some()
            && seen.insert(key.clone())
        {
            let default = entry.get("default").filter(|value| !value.is_null()).cloned();
            keys.push(ConfigKey { key, default });
        }
    }
    keys
}
