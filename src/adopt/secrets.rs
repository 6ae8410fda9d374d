//! Keeps secrets out of the repository. In doubt, something is left out.

use serde_json::Value;

use crate::error::{Error, Result};
use crate::hermes::dotenv::DotEnv;
use crate::secret::{is_placeholder, is_secret_name, seal_setting};
use crate::tree::Tree;

/// Anything shorter would be found in innocent text.
const SHORTEST_SECRET: usize = 8;
/// No word, version or model name runs this long without a break.
const SHORTEST_TOKEN: usize = 20;

/// The values in a profile's `.env` that are secrets, by name.
#[derive(Default)]
pub struct Secrets(Vec<(String, String)>);

impl Secrets {
    pub fn of(env: &DotEnv) -> Self {
        let entries = env.names().filter_map(|name| Some((name.to_owned(), env.get(name)?.value)));
        let is_secret = |(name, value): &(String, String)| {
            value.len() >= SHORTEST_SECRET && (is_secret_name(name) || has_token(value))
        };
        Self(entries.filter(is_secret).collect())
    }

    fn find(&self, bytes: &[u8]) -> Option<&str> {
        let found = self
            .0
            .iter()
            .find(|(_, value)| memchr::memmem::find(bytes, value.as_bytes()).is_some());
        found.map(|(name, _)| name.as_str())
    }

    pub fn check_tree(&self, tree: &Tree) -> Result<()> {
        tree.iter().try_for_each(|(path, file)| {
            let file_name = if tree.as_lone_file().is_some() { "it" } else { path };
            let problem = match self.find(&file.bytes) {
                Some(name) => format!("{file_name} holds the value of {name}"),
                None if path.rsplit('/').next() == Some(".env") => format!("{path} is for secrets"),
                None => return Ok(()),
            };
            Err(Error::new(problem).help("take the secret out; it belongs in the home's .env"))
        })
    }

    /// For a bundle, job, task or the like, whose text is prose.
    pub fn check_value(&self, value: &Value) -> Result<()> {
        self.find(value.to_string().as_bytes()).map_or(Ok(()), |name| {
            Err(Error::new(format!("it holds the value of {name}"))
                .help(format!("write ${{{name}}} there")))
        })
    }

    pub fn check_setting(&self, path: &[String], value: &Value) -> Result<()> {
        self.check_value(value)?;
        let in_secret_section = path.split_last().is_some_and(|(_, sections)| {
            sections
                .iter()
                .skip(1)
                .any(|key| key == "env" || key.ends_with("headers") || is_secret_name(key))
        });
        let is_secret = seal_setting(path.last().map_or("", String::as_str), value, "") != *value
            || texts(value)
                .iter()
                .any(|text| !is_placeholder(text) && (in_secret_section || has_token(text)))
            || texts(value)
                .windows(2)
                .any(|pair| is_secret_flag(pair[0]) && !is_placeholder(pair[1]));
        (!is_secret).then_some(()).ok_or_else(|| {
            Error::new("its value looks secret")
                .help("put it in .env, and write ${NAME} in its place")
        })
    }
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) if !text.is_empty() => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(entries) => entries.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

fn is_secret_flag(text: &str) -> bool {
    text.starts_with('-') && is_secret_name(text)
}

/// A long run of letters and digits, or a value given to a secret's name as in `?token=…`.
fn has_token(text: &str) -> bool {
    let is_random =
        |run: &str| run.len() >= SHORTEST_TOKEN && run.contains(|c: char| c.is_ascii_digit());
    let mut assignments = text.split(['?', '&', ' ', ';']).filter_map(|part| part.split_once('='));
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
        || assignments.any(|(name, value)| is_secret_name(name) && !is_placeholder(value))
        || crate::source::without_credentials(text) != text
}
