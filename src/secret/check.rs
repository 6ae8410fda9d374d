//! Questions for the detector, each with the threshold that suits who asks.

use std::cmp::Reverse;
use std::ops::Range;

use serde_json::Value;

use super::credentials::without_credentials;
use super::detect::{self, Confidence, Finding, Form};
use super::names::is_secret_name;
use super::place::Place;
use super::seal::MASK;
use super::shape::{is_example, looks_generated};

/// What the first secret in `value` looks like, such as "a password in a URL". This guards the
/// repository, so what is in doubt counts.
pub fn find_in_value(keys: &[String], value: &Value) -> Option<&'static str> {
    let mut first = None;
    Place::at(keys).each_scalar(value, &mut |place, scalar| {
        first = first.or_else(|| match scalar {
            Value::String(text) => {
                let found = place.find(text, Confidence::Possible);
                let surest = found.iter().min_by_key(|finding| Reverse(finding.confidence));
                surest.map(|finding| finding.form)
            }
            Value::Number(number) if place.is_secret_number(number) => Some(Form::Labelled),
            _ => None,
        });
    });
    first.map(Form::description)
}

/// The lines of a skill or script that hold a secret, counted from 1, and what each looks like.
/// The example values of documentation do not count.
pub fn find_in_file(text: &str) -> Vec<(usize, &'static str)> {
    let mut found = detect::find(text);
    found.retain(|finding| is_real(text, finding));
    found.sort_by_key(|finding| finding.range.start);
    let mut lines = Vec::new();
    let (mut line, mut counted) = (1, 0);
    for finding in found {
        let breaks = text[counted..finding.range.start].matches('\n').count();
        line += breaks;
        counted = finding.range.start;
        if breaks > 0 || lines.is_empty() {
            lines.push((line, finding.form.description()));
        }
    }
    lines
}

fn is_real(text: &str, finding: &Finding) -> bool {
    let secret = &text[finding.range.clone()];
    finding.confidence == Confidence::Sure
        && match finding.form {
            Form::PrivateKey => true,
            Form::Token => !is_example(secret),
            _ => secret.len() >= 10 && looks_generated(secret),
        }
}

/// Whether `bytes` hold a token of a published format that is not an example.
pub fn holds_token(bytes: &[u8]) -> bool {
    let text = as_text(bytes);
    detect::find(&text).iter().any(|finding| finding.form == Form::Token && is_real(&text, finding))
}

/// Everything in `bytes` that could be a secret. The ranges may overlap.
pub fn doubtful_ranges(bytes: &[u8]) -> Vec<Range<usize>> {
    detect::find(&as_text(bytes)).into_iter().map(|finding| finding.range).collect()
}

/// Replaces each byte that is not UTF-8 by one `?`, so that offsets stay the same.
fn as_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    text
}

/// Whether a line of a manifest is better not quoted in an error. It may not even parse, so a
/// secret's name is enough, whatever follows it.
pub fn may_hold_secret(line: &str) -> bool {
    let is_secret_key = |before_sign: &str| {
        let key = before_sign.trim_end_matches(['=', ':', '.', ' ', '\t', '"', '\'', ']']);
        let key = key.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
        key.is_some_and(|key| matches!(key, "env" | "headers") || is_secret_name(key))
    };
    let signs = ['=', ':', '.'];
    line.split_inclusive(signs).any(|piece| piece.ends_with(signs) && is_secret_key(piece))
        || without_credentials(line) != line
        || detect::find(line).iter().any(|finding| finding.confidence >= Confidence::Possible)
}

/// Whether a secret in `line` shows only with the line before it, as where a list of arguments has
/// `"--token",` on one line and the token on the next.
pub fn continues_secret(previous: &str, line: &str) -> bool {
    let bare = |line: &str| {
        let item = line.trim_start().strip_prefix("- ").unwrap_or(line);
        item.replace(['"', '\'', ',', '[', '|', '>'], " ").trim().to_owned()
    };
    let previous = bare(previous);
    let joined = format!("{previous} {}", bare(line));
    detect::find(&joined).iter().any(|finding| {
        finding.confidence >= Confidence::Likely && finding.range.end > previous.len()
    })
}

/// Masks in `message` whatever it quotes of the secrets in `line`.
pub fn without_secrets_of(line: &str, message: &str) -> String {
    let mut message = message.to_owned();
    for finding in detect::find(line) {
        if finding.confidence == Confidence::Sure {
            message = message.replace(&line[finding.range], MASK);
        }
    }
    message
}
