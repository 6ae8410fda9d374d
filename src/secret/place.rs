//! Where a text sits in a JSON value. The keys and options that lead to it are evidence too.

use serde_json::{Number, Value};

use super::detect::{self, Confidence, Finding, Form, password_of_login};
use super::names::{
    ends_in, is_identifier_name, is_password_name, is_prose_name, is_secret_name, is_secret_table,
    is_setting_name,
};
use super::shape::{
    has_random_run, is_harmless_under, is_mixed_word, is_path, is_stand_in, scheme_length,
};

#[derive(Clone, Copy, Default)]
pub struct Place<'a> {
    /// The last key, or in a list of arguments the option before the word.
    name: &'a str,
    /// The key before that.
    table: &'a str,
    /// How many keys lead here.
    depth: usize,
    /// Whether it is below `env`, `headers` or the like, where a secret may have any name.
    in_secret_section: bool,
}

impl<'a> Place<'a> {
    pub fn at(keys: &'a [String]) -> Self {
        keys.iter().fold(Self::default(), |place, key| place.entry(key))
    }

    pub fn entry(self, key: &'a str) -> Self {
        // Hermes's top-level `secrets` holds the settings of password managers.
        let opens_section = ends_in(self.name, &["env", "environment", "headers"])
            || (self.depth > 1 && is_secret_name(self.name));
        Self {
            name: key,
            table: self.name,
            depth: self.depth + 1,
            in_secret_section: self.in_secret_section || opens_section,
        }
    }

    /// The place of `items[index]`. An option such as `--token` names the word after it.
    pub fn item(self, items: &'a [Value], index: usize) -> Self {
        let is_option = |word: &&str| word.starts_with('-') && !word.contains(['=', ' ']);
        let is_long_option = items[index].as_str().is_some_and(|word| word.starts_with("--"));
        match items[..index].last().and_then(Value::as_str).filter(is_option) {
            Some(option) if !is_long_option && !is_secret_name(self.name) => {
                Self { name: option, ..self }
            }
            _ => self,
        }
    }

    /// Calls `visit` with each text and number in `value`.
    pub fn each_scalar(self, value: &'a Value, visit: &mut impl FnMut(Self, &'a Value)) {
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.item(items, index).each_scalar(item, visit);
                }
            }
            Value::Object(entries) => {
                for (key, entry) in entries {
                    self.entry(key).each_scalar(entry, visit);
                }
            }
            scalar => visit(self, scalar),
        }
    }

    /// What the detector finds in `text` here, with at least the confidence `least`.
    pub fn find(self, text: &str, least: Confidence) -> Vec<Finding> {
        let mut found = detect::find(text);
        found.retain(|finding| finding.confidence >= least && !self.explains(finding));
        if let Some(start) = self.secret_start(text) {
            found.push(Finding::new(start..text.len(), Form::Labelled, Confidence::Likely));
        }
        found
    }

    /// Most numbers under a secret's name are limits, as in `token_cap: 100000`.
    pub fn is_secret_number(self, number: &Number) -> bool {
        is_password_name(self.name)
            || (ends_in(self.name, &["key", "secret", "token"])
                && is_secret_name(self.name)
                && number.to_string().len() >= 6)
    }

    /// Whether a random word is to be expected here: a `voice_id`, or a link in a prompt.
    fn explains(self, finding: &Finding) -> bool {
        match finding.form {
            Form::Random => is_identifier_name(self.name),
            Form::Hash => is_identifier_name(self.name) || is_prose_name(self.name),
            Form::UrlPath => is_prose_name(self.name),
            _ => false,
        }
    }

    /// Where the secret starts, if the place alone makes `text` one. It runs to the end.
    fn secret_start(self, text: &str) -> Option<usize> {
        if matches!(self.name, "-u" | "--user") {
            let password = password_of_login(text).filter(|password| !is_stand_in(password))?;
            return Some(text.len() - password.len());
        }
        let start = if is_password_name(self.name) { 0 } else { scheme_length(text) };
        let value = &text[start..];
        if is_harmless_under(self.name, value) {
            return None;
        }
        let is_named =
            is_secret_name(self.name) || (ends_in(self.name, &["key"]) && has_random_run(value));
        let is_odd_word = is_mixed_word(value) && !is_path(value) && !value.contains("://");
        let is_implied = is_secret_table(self.table) || (self.in_secret_section && is_odd_word);
        if is_named || (is_implied && !is_setting_name(self.name)) { Some(start) } else { None }
    }
}
