//! The earlier interface, kept until its callers use `Sealer` and `find_in_value`.

use serde_json::Value;

use super::known::Known;
use super::names::is_secret_name;
use super::seal::{Seal, looks_sealed};

const SHORTEST_TOKEN: usize = 20;

pub fn legacy_salt() -> String {
    use std::hash::{BuildHasher, RandomState};
    // The standard library seeds these from the system's random source.
    format!("{:016x}{:016x}", RandomState::new().hash_one(0), RandomState::new().hash_one(1))
}

pub fn seal(text: &str, salt: &str) -> String {
    Seal::of(text, salt).to_string()
}

/// Seals what looks secret in the value of the setting named `key`.
pub fn seal_setting(key: &str, value: &Value, salt: &str) -> Value {
    map_scalars(key, value, &|key, scalar| match scalar {
        Value::String(text) if is_secret(key, text) => seal(text, salt).into(),
        Value::Number(pin) if key.ends_with("password") => seal(&pin.to_string(), salt).into(),
        other => other.clone(),
    })
}

/// Such as `${KEY}` or `Bearer ${KEY}`, which is no secret.
pub fn is_placeholder(text: &str) -> bool {
    text.contains("${") && text.ends_with('}')
}

fn is_secret(key: &str, text: &str) -> bool {
    let has_password = || url::Url::parse(text).is_ok_and(|url| url.password().is_some());
    // A text that only looks like a seal must take a secret's way, or it would be masked for good.
    looks_sealed(text)
        || (!text.is_empty()
            && !is_placeholder(text)
            && (is_secret_name(key) || has_password() || (is_word(text) && assigns_secret(text))))
}

/// One word, or two as in `Bearer …`. Prose is not masked for what it mentions.
fn is_word(text: &str) -> bool {
    text.split_whitespace().nth(2).is_none()
}

/// As in `?token=…` or `--api-key=…`.
pub fn assigns_secret(text: &str) -> bool {
    let mut assignments = text.split(['?', '&', ' ', ';']).filter_map(|part| part.split_once('='));
    assignments.any(|(name, value)| is_secret_name(name) && !is_placeholder(value))
}

/// A long run of letters and digits.
pub fn has_random_run(text: &str) -> bool {
    let is_random =
        |run: &str| run.len() >= SHORTEST_TOKEN && run.contains(|c: char| c.is_ascii_digit());
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
}

impl Known {
    /// For a setting's value that no manifest holds, and that has been through [`seal_setting`]:
    /// here, what is in doubt is sealed too.
    pub fn seal_foreign(&self, value: &Value, salt: &str) -> Value {
        map_scalars("", value, &|_, scalar| match scalar.as_str().filter(|it| !looks_sealed(it)) {
            Some(text) if self.find(text.as_bytes()).is_some() => seal(text, salt).into(),
            Some(text) if is_word(text) && has_random_run(text) => seal(text, salt).into(),
            _ => scalar.clone(),
        })
    }
}

fn is_option(word: &str) -> bool {
    word.starts_with('-') && !word.contains('=') && is_secret_name(word)
}

fn map_scalars(key: &str, value: &Value, map: &impl Fn(&str, &Value) -> Value) -> Value {
    match value {
        Value::Array(items) => {
            // In a command's arguments, an option such as `--token` names the word after it.
            let options = items.iter().map(|item| item.as_str().filter(|it| is_option(it)));
            let keys = [None].into_iter().chain(options).map(|option| option.unwrap_or(key));
            items.iter().zip(keys).map(|(item, key)| map_scalars(key, item, map)).collect()
        }
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| (key.clone(), map_scalars(key, value, map))).collect()
        }
        scalar => map(key, scalar),
    }
}
