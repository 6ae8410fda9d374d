//! Keeps secrets out of plans and state. Each is replaced by a seal: a salted hash that can be
//! compared, while the value stays in memory on its way to the home.

mod credentials;

use serde_json::Value;

pub use credentials::without_credentials;

use crate::tree::Digest;

const SEAL: &str = "(secret";
/// A seal with nothing to compare, for what people see and what leaves the machine.
pub const MASK: &str = "(secret)";

/// Anything shorter would be found in innocent text.
const SHORTEST_SECRET: usize = 8;
/// No word, version or model name runs this long without a break.
const SHORTEST_TOKEN: usize = 20;

const SECRET_WORDS: [&str; 13] = [
    "apikey",
    "authorization",
    "cookie",
    "credential",
    "credentials",
    "dsn",
    "key",
    "passphrase",
    "passwd",
    "password",
    "pat",
    "secret",
    "token",
];

/// Whether a key such as `api_key`, `GITHUB_TOKEN` or `clientSecret` suggests a secret.
pub fn is_secret_name(key: &str) -> bool {
    let key = key.to_ascii_lowercase().replace('-', "_");
    let ends_secret =
        ["token", "secret", "password", "apikey"].iter().any(|end| key.ends_with(end));
    let mut words = key.split(|c: char| !c.is_ascii_alphanumeric());
    // `key_env` and `token_file` name where a secret is, and `record_key` is on a keyboard.
    let points_elsewhere =
        ["_env", "_file", "_path", "record_key"].iter().any(|e| key.ends_with(e));
    ends_secret || (!points_elsewhere && words.any(|word| SECRET_WORDS.contains(&word)))
}

pub fn new_salt() -> String {
    use std::hash::{BuildHasher, RandomState};
    // The standard library seeds these from the system's random source.
    format!("{:016x}{:016x}", RandomState::new().hash_one(0), RandomState::new().hash_one(1))
}

pub fn seal(text: &str, salt: &str) -> String {
    format!("{SEAL} {})", Digest::of_bytes(format!("{salt}\0{text}").as_bytes()).short())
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

/// Values that are known to be secret, by name, to be looked for in other text.
#[derive(Default)]
pub struct Known(Vec<(String, String)>);

impl Known {
    pub fn add(&mut self, name: &str, value: &str) {
        if value.len() >= SHORTEST_SECRET {
            self.0.push((name.to_owned(), value.to_owned()));
        }
    }

    /// For the entries of a `.env`, which also holds ordinary settings.
    pub fn add_if_secret(&mut self, name: &str, value: &str) {
        if is_secret(name, value) || has_random_run(value) {
            self.add(name, value);
        }
    }

    /// The name of one that `bytes` holds.
    pub fn find(&self, bytes: &[u8]) -> Option<&str> {
        let is_held = |value: &str| memchr::memmem::find(bytes, value.as_bytes()).is_some();
        self.0.iter().find(|(_, value)| is_held(value)).map(|(name, _)| name.as_str())
    }

    pub fn mask(&self, text: &mut String) {
        for (_, value) in &self.0 {
            *text = text.replace(value, MASK);
        }
    }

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

fn looks_sealed(text: &str) -> bool {
    text.starts_with(SEAL) && text.ends_with(')')
}

/// Drops the hashes from any seals in `value`.
pub fn masked(value: &Value) -> Value {
    map_scalars("", value, &|_, scalar| {
        if is_sealed(scalar) { MASK.into() } else { scalar.clone() }
    })
}

pub fn is_sealed(value: &Value) -> bool {
    match value {
        Value::String(text) => looks_sealed(text),
        Value::Array(items) => items.iter().any(is_sealed),
        Value::Object(entries) => entries.values().any(is_sealed),
        _ => false,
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
