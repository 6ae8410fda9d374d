//! Keeps secrets out of plans and state. Each is replaced by a seal: a salted hash that can be
//! compared, while the value stays in memory on its way to the home.

use serde_json::Value;

use crate::tree::Digest;

const SEAL: &str = "(secret";
/// A seal with nothing to compare, for what people see and what leaves the machine.
pub const MASK: &str = "(secret)";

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
    let key = key.to_ascii_lowercase();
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
    !text.is_empty() && !is_placeholder(text) && (is_secret_name(key) || has_password())
}

/// Drops the hashes from any seals in `value`.
pub fn masked(value: &Value) -> Value {
    map_scalars("", value, &|_, scalar| {
        if is_sealed(scalar) { MASK.into() } else { scalar.clone() }
    })
}

pub fn is_sealed(value: &Value) -> bool {
    match value {
        Value::String(text) => text.starts_with(SEAL) && text.ends_with(')'),
        Value::Array(items) => items.iter().any(is_sealed),
        Value::Object(entries) => entries.values().any(is_sealed),
        _ => false,
    }
}

fn map_scalars(key: &str, value: &Value, map: &impl Fn(&str, &Value) -> Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| map_scalars(key, item, map)).collect(),
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| (key.clone(), map_scalars(key, value, map))).collect()
        }
        scalar => map(key, scalar),
    }
}
