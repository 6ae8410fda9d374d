//! Values that the words before them call secret: `API_TOKEN=X`, `"password": "X"`, `--token X`,
//! `Authorization: Bearer X`, `curl -u me:X`.

use std::ops::Range;

use super::finding::{Confidence, Finding, Form, runs};
use crate::secret::names::{
    ends_in, hints_at_secret, is_password_name, is_secret_name, is_signature_name,
};
use crate::secret::shape::{
    has_digit, has_random_run, is_harmless_under, is_mixed_word, is_stand_in, scheme_length,
};

const QUOTES: [char; 3] = ['"', '\'', '`'];
const BLANKS: [char; 2] = [' ', '\t'];
/// How far after `mysql` or `sshpass` a `-p` is taken for the password option, in bytes.
const COMMAND_REACH: usize = 200;
const LONGEST_SEARCHED: usize = 512;

/// A value that a label leads to.
struct Candidate {
    value: Value,
    confidence: Confidence,
}

struct Value {
    /// Without quotes, and without a scheme such as `Bearer`.
    range: Range<usize>,
    is_quoted: bool,
    has_scheme: bool,
}

pub fn find(text: &str, found: &mut Vec<Finding>) {
    let mut judged_until = 0;
    let mut password_option_until = 0;
    for at in runs(text, b"_-") {
        if at.start < judged_until {
            continue;
        }
        let label = Label { text, name: &text[at.clone()], at };
        if label.name.starts_with("mysql") || label.name == "sshpass" {
            password_option_until = label.at.end + COMMAND_REACH;
        }
        let candidate = if label.name.starts_with("-p") && label.at.start < password_option_until {
            Some(label.password_option())
        } else {
            label.candidate()
        };
        let Some(Candidate { value, mut confidence }) = candidate else { continue };
        let secret = &text[value.range.clone()];
        let is_harmless = is_stand_in(secret) || is_harmless_under(label.name, secret);
        // A bare value is not searched for more labels, or `key=key=key=…` would take quadratic
        // time. One that stays in sight is, if it is short: it may be `-p https://h/?token=X`.
        let stays_in_sight = is_harmless || confidence == Confidence::Faint;
        let is_searched = value.is_quoted || (stays_in_sight && secret.len() <= LONGEST_SEARCHED);
        if !is_searched {
            judged_until = value.range.end;
        }
        if is_harmless {
            continue;
        }
        if confidence == Confidence::Likely && secret.len() >= 8 && is_mixed_word(secret) {
            confidence = Confidence::Sure;
        }
        found.push(Finding::new(value.range, Form::Labelled, confidence));
    }
}

/// A word of the text, which may be the label of what follows it.
struct Label<'a> {
    text: &'a str,
    name: &'a str,
    at: Range<usize>,
}

impl Label<'_> {
    fn candidate(&self) -> Option<Candidate> {
        let after = &self.text[self.at.end..];
        if matches!(self.name, "-u" | "--user") && after.starts_with([' ', '=']) {
            return Some(self.user_option());
        }
        if after.starts_with('(') || after.starts_with("=(") {
            return self.login_call();
        }
        // The name may be in quotes, and those may be escaped, as in JSON inside JSON.
        let rest = after.trim_start_matches(['\\', '"', '\'', ']']).trim_start_matches(BLANKS);
        if ["==", "://", "::"].iter().any(|operator| rest.starts_with(operator)) {
            None
        } else if let Some(sign) =
            [":=", "=>", "=", ":"].iter().find(|&sign| rest.starts_with(sign))
        {
            self.assignment(sign, self.text.len() - rest.len() + sign.len())
        } else if let Some(next) = rest.strip_prefix(',') {
            self.next_item(next)
        } else if after.starts_with(BLANKS) {
            self.next_word()
        } else {
            None
        }
    }

    /// `name=value` or `name: value`, where the value starts at `start`.
    fn assignment(&self, sign: &str, start: usize) -> Option<Candidate> {
        let before = &self.text[..self.at.start];
        let in_query = sign == "=" && before.ends_with(['?', '&', '#']);
        if before.ends_with("${") && !self.text[start..].starts_with('-') {
            return None;
        }
        let is_secret = is_secret_name(self.name) || (in_query && is_signature_name(self.name));
        if !is_secret {
            return self.weak_assignment(start);
        }
        let value = if in_query {
            self.value_at(start, |c| c.is_whitespace() || matches!(c, '&' | '#' | '>'))
        } else if ends_in(self.name, &["cookie"]) && sign == ":" {
            self.value_at(start, |c| c == '\n')
        } else if matches!(self.name, "Password" | "Pwd") && before.trim_end().ends_with(';') {
            // In a connection string, a password may have spaces.
            self.value_at(start, |c| matches!(c, ';' | '\n'))
        } else {
            self.value_at(start, ends_word)
        };
        // "The key: be brief" is a sentence, and "Password: swordfish" is not.
        let rest = self.text[value.range.end..].trim_start_matches(BLANKS);
        let ends_line = rest.is_empty() || rest.starts_with(['\n', '\r', '"', '\'']);
        let is_sentence = sign == ":"
            && !value.is_quoted
            && !value.has_scheme
            && !self.name.contains(['_', '-'])
            && !has_digit(&self.text[value.range.clone()])
            && (!ends_line || ends_in(self.name, &["key", "keys", "pass"]));
        let confidence = if is_sentence { Confidence::Faint } else { Confidence::Likely };
        Some(Candidate { value, confidence })
    }

    /// Under a name that only hints at a secret, such as `project_key`, the value must look it.
    fn weak_assignment(&self, start: usize) -> Option<Candidate> {
        if !hints_at_secret(self.name) {
            return None;
        }
        let value = self.value_at(start, |c| ends_word(c) || "&?=:,".contains(c));
        let is_key =
            ends_in(self.name, &["key"]) && has_random_run(&self.text[value.range.clone()]);
        let confidence = if is_key { Confidence::Likely } else { Confidence::Faint };
        Some(Candidate { value, confidence })
    }

    /// `--token X`, `Bearer X`, and `the password is "X"`.
    fn next_word(&self) -> Option<Candidate> {
        let rest = self.text[self.at.end..].trim_start_matches(BLANKS);
        let value_at = |rest: &str| self.value_at(self.text.len() - rest.len(), ends_word);
        if rest.starts_with('-') {
            return None;
        }
        if self.name.starts_with('-') && is_secret_name(self.name) {
            return Some(Candidate { value: value_at(rest), confidence: Confidence::Likely });
        }
        if self.name == "-p" {
            return Some(Candidate { value: value_at(rest), confidence: Confidence::Faint });
        }
        if self.name.eq_ignore_ascii_case("bearer") {
            let value = value_at(rest);
            let word = &self.text[value.range.clone()];
            let is_all = self.at.start == 0 && value.range.end == self.text.len();
            if is_all || has_digit(word) || word.len() >= 16 {
                return Some(Candidate { value, confidence: Confidence::Likely });
            }
        } else if is_password_name(self.name) || self.name.ends_with("SecureString") {
            let rest = rest.strip_prefix("is ").unwrap_or(rest);
            if rest.starts_with(QUOTES) {
                let value = value_at(rest);
                if is_mixed_word(&self.text[value.range.clone()]) {
                    return Some(Candidate { value, confidence: Confidence::Likely });
                }
            }
        }
        None
    }

    /// `["--token", "X"]`, where `next` follows the comma.
    fn next_item(&self, next: &str) -> Option<Candidate> {
        if !self.name.starts_with('-') || !is_secret_name(self.name) {
            return None;
        }
        let value = self.value_at(self.text.len() - next.len(), ends_word);
        if !value.is_quoted || self.text[value.range.clone()].starts_with('-') {
            return None;
        }
        Some(Candidate { value, confidence: Confidence::Likely })
    }

    /// `mysql -pX` and `sshpass -p X`.
    fn password_option(&self) -> Candidate {
        let value = self.value_at(self.at.start + "-p".len(), ends_word);
        // After `mysql -p` and a space comes the name of a database.
        let is_password = self.text[..self.at.start].ends_with("sshpass ")
            || self.name != "-p"
            || value.is_quoted;
        let confidence = if is_password { Confidence::Likely } else { Confidence::Faint };
        Candidate { value, confidence }
    }

    /// `curl -u me:X`.
    fn user_option(&self) -> Candidate {
        let mut value = self.value_at(self.at.end + 1, ends_word);
        let mut confidence = Confidence::Faint;
        if let Some(password) = password_of_login(&self.text[value.range.clone()]) {
            value.range.start = value.range.end - password.len();
            confidence = Confidence::Likely;
        }
        Candidate { value, confidence }
    }

    /// `auth=("me", "X")` and `login("me", "X")`.
    fn login_call(&self) -> Option<Candidate> {
        if !ends_in(self.name, &["auth", "basicauth", "login"]) {
            return None;
        }
        let arguments = self.text[self.at.end..].trim_start_matches('=').strip_prefix('(')?;
        let (_user, rest) = arguments.strip_prefix(QUOTES)?.split_once(QUOTES)?;
        let rest = rest.strip_prefix(',')?.trim_start_matches(BLANKS);
        if !rest.starts_with(QUOTES) {
            return None;
        }
        let value = self.value_at(self.text.len() - rest.len(), ends_word);
        Some(Candidate { value, confidence: Confidence::Likely })
    }

    /// The value at `start`: up to its closing quote, or else up to a quote or where it `ends`.
    fn value_at(&self, start: usize, ends: impl Fn(char) -> bool) -> Value {
        let text = self.text;
        let mut rest = &text[start..];
        // In a shell, `TOKEN= run` sets an empty value.
        let is_empty = text[..start].ends_with('=') && start == self.at.end + 1;
        if !is_empty {
            rest = rest.trim_start_matches(BLANKS);
        }
        let opened = rest.strip_prefix('[').unwrap_or(rest);
        let unescaped = opened.trim_start_matches('\\');
        let quote = unescaped.chars().next().filter(|first| QUOTES.contains(first));
        if quote.is_some() {
            rest = &unescaped[1..];
        }
        let scheme = scheme_length(rest);
        rest = &rest[scheme..];
        let length = match quote {
            Some(quote) if unescaped.len() == opened.len() => quoted_length(rest, quote),
            Some(quote) => rest.find([quote, '\n']).unwrap_or(rest.len()),
            None => rest.find(|c| ends(c) || QUOTES.contains(&c)).unwrap_or(rest.len()),
        };
        let start = text.len() - rest.len();
        let length = rest[..length].trim_end_matches(['\\', ',', '\r']).len();
        Value { range: start..start + length, is_quoted: quote.is_some(), has_scheme: scheme > 0 }
    }
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || c == ';'
}

/// The length of `text` up to the end of the line, or to a `quote` that is not escaped.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut ends = text.match_indices([quote, '\n']).map(|(at, _)| at);
    ends.find(|&at| !text[..at].ends_with('\\')).unwrap_or(text.len())
}

/// The password in `me:password`. Docker's `1000:1000` and a URL have none.
pub fn password_of_login(login: &str) -> Option<&str> {
    let (user, password) = login.split_once(':')?;
    let is_group = password == user || password.parse::<u16>().is_ok();
    if is_group || password.starts_with("//") { None } else { Some(password) }
}
