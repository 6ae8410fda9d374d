//! `webhook_subscriptions.json`: the routes on which the gateway accepts signed HTTP requests.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use indexmap::IndexMap;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::json::{self, Object};
use super::python::is_truthy;
use super::shared_file::SharedFile;
use crate::base::error::{Error, ErrorKind, Result};

/// The fields of a route that can be declared. Hermes 0.19 reads none of the last four.
pub const FIELDS: [&str; 15] = [
    "description",
    "enabled",
    "events",
    "filters",
    "script",
    "prompt",
    "skills",
    "deliver",
    "deliver_only",
    "deliver_extra",
    "secret",
    "profile",
    "mirror_to_session",
    "coalesce",
    "toolsets",
];

/// The gateway serves no route until this setting in `config.yaml`, or the variable, is true.
pub const ENABLED_SETTING: [&str; 3] = ["platforms", "webhook", "enabled"];
pub const ENABLED_VARIABLE: &str = "WEBHOOK_ENABLED";

const CREATED_AT: &str = "created_at";
/// As many random bytes as in a secret that Hermes makes.
const SECRET_BYTES: usize = 32;

pub fn path(home: &Path) -> PathBuf {
    home.join("webhook_subscriptions.json")
}

pub fn check_name(name: &str) -> Result<()> {
    let is_valid = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-'));
    if !is_valid {
        return Err(Error::new(format!("`{name}` is not a name for a webhook")).help(
            "use lower-case letters, digits, `_` and `-`, and start with a letter or digit",
        ));
    }
    Ok(())
}

/// Refuses a route that Hermes would not create, or that its gateway would skip.
pub fn check(route: &Object) -> Result<()> {
    if route.get("secret").is_some_and(|secret| !is_usable_secret(secret)) {
        return Err(Error::new("the secret is empty or not text, so Hermes would skip the route")
            .help("give a secret, or leave `secret` out to have a random one made"));
    }
    let has_target = route.get("deliver").is_some_and(|to| is_truthy(to) && to != "log");
    if route.get("deliver_only").is_some_and(is_truthy) && !has_target {
        return Err(Error::new("a route with `deliver_only` has nowhere to deliver to")
            .help("set `deliver` to a platform such as \"telegram\", or remove `deliver_only`"));
    }
    Ok(())
}

fn is_usable_secret(secret: &Value) -> bool {
    secret.as_str().is_some_and(|text| !text.is_empty())
}

/// The route without `created_at`, and without the fields that are null or at their default. Two
/// routes that mean the same to Hermes are then equal.
pub fn normalized(mut route: Object) -> Object {
    route.retain(|field, value| {
        field != CREATED_AT && !value.is_null() && *value != default_of(field)
    });
    route
}

/// What Hermes takes a missing field to be. Null if the field has no default.
fn default_of(field: &str) -> Value {
    match field {
        "description" | "prompt" | "script" => json!(""),
        "events" | "filters" | "skills" | "toolsets" => json!([]),
        "deliver" => json!("log"),
        "deliver_extra" | "coalesce" => json!({}),
        "profile" => json!("default"),
        "deliver_only" | "mirror_to_session" => json!(false),
        "enabled" => json!(true),
        _ => Value::Null,
    }
}

/// It has no `Debug`, since routes hold secrets.
pub struct Webhooks {
    routes: IndexMap<String, Object>,
    /// Routes that are gone. They leave `routes` together, since each removal moves all the rest.
    removed: HashSet<String>,
    is_changed: bool,
}

impl Webhooks {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.routes.keys().filter(|name| !self.removed.contains(*name)).map(String::as_str)
    }

    /// The [`normalized`] route, with its secret and with any fields outside [`FIELDS`].
    pub fn get(&self, name: &str) -> Option<Object> {
        if self.removed.contains(name) {
            return None;
        }
        self.routes.get(name).cloned().map(normalized)
    }

    /// Adds a route, or replaces its [`FIELDS`]. Other fields stay, unless `fields` gives them.
    /// If `fields` has no secret, the route keeps its present one, or else gets a random one.
    pub fn set(&mut self, name: &str, fields: &Object, now: Timestamp) -> Result<()> {
        if self.removed.remove(name) {
            self.routes.shift_remove(name);
        }
        let mut route = normalized(fields.clone());
        for (field, value) in self.routes.get(name).into_iter().flatten() {
            let stays = match field.as_str() {
                CREATED_AT => true,
                "secret" => is_usable_secret(value),
                other => !FIELDS.contains(&other) && !fields.contains_key(other),
            };
            if stays && !route.contains_key(field) {
                route.insert(field.clone(), value.clone());
            }
        }
        if !route.contains_key("secret") {
            route.insert("secret".into(), random_secret()?.into());
        }
        if !route.contains_key(CREATED_AT) {
            route.insert(CREATED_AT.into(), now.strftime("%Y-%m-%dT%H:%M:%SZ").to_string().into());
        }
        if self.get(name) != Some(normalized(route.clone())) {
            self.routes.insert(name.to_owned(), route);
            self.is_changed = true;
        }
        Ok(())
    }

    pub fn remove(&mut self, name: &str) {
        if self.routes.contains_key(name) {
            self.removed.insert(name.to_owned());
            self.is_changed = true;
        }
    }
}

fn random_secret() -> Result<String> {
    let mut bytes = [0; SECRET_BYTES];
    getrandom::fill(&mut bytes).map_err(|cause| {
        Error::new(format!("cannot make a random secret: {cause}"))
            .of_kind(ErrorKind::Io)
            .help("give the route a `secret`")
    })?;
    Ok(URL_SAFE_NO_PAD.encode(bytes))
}

impl SharedFile for Webhooks {
    const IS_PRIVATE: bool = true;

    fn parse(text: Option<&str>, path: &Path) -> Result<Self> {
        let routes = json::parse(text.unwrap_or("{}"), path)?;
        Ok(Self { routes, removed: HashSet::new(), is_changed: false })
    }

    fn into_text(mut self) -> Result<Option<String>> {
        if !self.is_changed {
            return Ok(None);
        }
        self.routes.retain(|name, _| !self.removed.contains(name));
        json::render(&self.routes).map(Some)
    }

    fn lock_path(_: &Path) -> Option<PathBuf> {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = r#"{
        "ci": {"events": [], "deliver": "log", "prompt": "old", "secret": "s", "created_at": "then", "later": 1},
        "other": {"events": [], "secret": "t", "later": 2}
    }"#;

    fn object(value: Value) -> Object {
        serde_json::from_value(value).unwrap()
    }

    fn after_setting(name: &str, fields: Value) -> Option<Value> {
        let mut file = Webhooks::parse(Some(FILE), Path::new("routes.json")).unwrap();
        file.set(name, &object(fields), Timestamp::UNIX_EPOCH).unwrap();
        Some(serde_json::from_str(&file.into_text().unwrap()?).unwrap())
    }

    #[test]
    fn a_changed_route_keeps_its_secret_its_date_and_unknown_fields() {
        let file = after_setting("ci", json!({ "events": ["push"] })).unwrap();
        let expected = json!({"events": ["push"], "secret": "s", "created_at": "then", "later": 1});
        assert_eq!(file["ci"], expected);
        assert_eq!(file["other"], json!({ "events": [], "secret": "t", "later": 2 }));
    }

    #[test]
    fn spelling_out_a_default_is_no_change() {
        assert_eq!(after_setting("ci", json!({ "prompt": "old", "enabled": true })), None);
    }

    #[test]
    fn a_new_route_gets_a_random_secret() {
        let secret = || after_setting("new", json!({})).unwrap()["new"]["secret"].clone();
        assert_eq!(secret().as_str().unwrap().len(), 43);
        assert_ne!(secret(), secret());
    }

    #[test]
    fn routes_that_hermes_would_not_serve_are_refused() {
        assert!(check(&object(json!({ "secret": "" }))).is_err());
        assert!(check(&object(json!({ "deliver_only": true }))).is_err());
        assert!(check(&object(json!({ "deliver_only": true, "deliver": "log" }))).is_err());
        assert!(check(&object(json!({ "deliver_only": true, "deliver": "slack" }))).is_ok());
    }
}
