//! Secrets in a URL's user part and path. Those in its query have labels.

use super::finding::{Confidence, Finding, Form, runs};
use crate::secret::shape::{
    has_digit, has_random_run, is_hash, is_mixed_word, is_stand_in, is_uuid, switches_often,
};

pub fn find(text: &str, found: &mut Vec<Finding>) {
    for (colon, separator) in text.match_indices("://") {
        let scheme = text[..colon].rsplit(|c: char| !c.is_ascii_alphabetic()).next();
        let start = colon + separator.len();
        let url = first_word(&text[start..]).split(['"', '`']).next().unwrap_or_default();
        let (user, address) = split_user(url);
        if let Some(user) = user {
            find_in_user(scheme.unwrap_or_default(), user, start, found);
        }
        find_in_path(address, start + url.len() - address.len(), found);
    }
}

/// The text up to white space or the next `://`.
fn first_word(text: &str) -> &str {
    let before_next_url = text.split("://").next().unwrap_or_default();
    before_next_url.split(char::is_whitespace).next().unwrap_or_default()
}

/// Splits what follows `://` after its `user:password@`.
pub fn split_user(text: &str) -> (Option<&str>, &str) {
    let word = first_word(text);
    let authority = word.split(['/', '?', '#']).next().unwrap_or_default();
    // People paste passwords with a `/` in them, which then look like a port that is no number.
    let host = authority.rsplit(['@', ']']).next().unwrap_or_default();
    let has_false_port = host.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    match if has_false_port { word } else { authority }.rfind('@') {
        Some(at) => (Some(&text[..at]), &text[at + 1..]),
        None => (None, text),
    }
}

fn find_in_user(scheme: &str, user: &str, start: usize, found: &mut Vec<Finding>) {
    let (name, password) = user.split_once(':').unwrap_or((user, ""));
    if !is_stand_in(password) {
        let range = start + name.len() + 1..start + user.len();
        found.push(Finding::new(range, Form::UrlPassword, Confidence::Sure));
    }
    // Over HTTP, a user with no real password is a token. With `ssh` or `postgres` it is a name.
    let is_http = ["http", "https", "ws", "wss"].iter().any(|web| scheme.eq_ignore_ascii_case(web));
    let confidence = if is_stand_in(name) {
        return;
    } else if name.len() >= 16 && is_mixed_word(name) {
        Confidence::Sure
    } else if is_http && matches!(password, "" | "x" | "x-oauth-basic") {
        Confidence::Likely
    } else {
        Confidence::Faint
    };
    found.push(Finding::new(start..start + name.len(), Form::UrlToken, confidence));
}

/// Hosted MCP servers and webhooks put the key in the path: `https://host/mcp/<uuid>/sse`.
fn find_in_path(address: &str, start: usize, found: &mut Vec<Finding>) {
    let address = address.split(['?', '#']).next().unwrap_or_default();
    let Some(slash) = address.find('/') else { return };
    let path = &address[slash..];
    let is_webhook = address.contains("hooks/") || address.starts_with("hooks.");
    for part in runs(path, b"_-") {
        let word = &path[part.clone()];
        let is_key = is_uuid(word)
            || has_random_run(word)
            || (word.len() >= 20 && has_digit(word) && switches_often(word));
        let (form, confidence) = match (is_key, is_webhook) {
            (true, true) => (Form::UrlToken, Confidence::Sure),
            (true, false) if is_hash(word) => (Form::Hash, Confidence::Possible),
            (true, false) => (Form::UrlPath, Confidence::Likely),
            (false, true) if is_mixed_word(word) => (Form::UrlPath, Confidence::Faint),
            (false, _) => continue,
        };
        let range = start + slash + part.start..start + slash + part.end;
        found.push(Finding::new(range, form, confidence));
    }
}
