//! What the look of a value says, whatever its name.

use super::names::is_password_name;

/// No word, version or model name runs this long without a break.
const SHORTEST_RUN: usize = 20;

/// What comes before the credential in an `Authorization` header.
const SCHEMES: [&str; 5] = ["bearer ", "basic ", "token ", "bot ", "apikey "];
/// Values that choose a way to log in, or turn it off.
const CHOICES: [&str; 14] = [
    "0", "1", "api_key", "auto", "basic", "bearer", "false", "no", "none", "null", "oauth", "off",
    "true", "yes",
];
const EXAMPLE_MARKS: [&str; 22] = [
    "example",
    "your",
    "xxxx",
    "0000000",
    "placeholder",
    "redacted",
    "changeme",
    "change-me",
    "change_me",
    "replace",
    "dummy",
    "sample",
    "_here",
    "-here",
    "abc123",
    "abc-123",
    "abc_123",
    "123456",
    "123-456",
    "123_456",
    "123.456",
    "abcdef",
];

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

fn has_letter(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// One word of letters and digits, such as `hunter22`. Code and prose seldom look so.
pub fn is_mixed_word(text: &str) -> bool {
    text.len() >= 6
        && has_digit(text)
        && has_letter(text)
        && !text.contains(|c: char| c.is_whitespace() || "()[]{}<>|`".contains(c))
}

/// A made-up value is words or a count; a real one keeps switching between kinds of character.
pub fn switches_often(text: &str) -> bool {
    let kind = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let switches = text.as_bytes().chunk_by(|a, b| kind(a) == kind(b)).count();
    switches >= 7 && switches * 5 > text.len() * 2
}

/// Whether `text` looks like a real key or password, and not like an example from a manual.
pub fn looks_generated(text: &str) -> bool {
    has_digit(text) && switches_often(text) && !is_example(text)
}

pub fn is_example(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    EXAMPLE_MARKS.iter().any(|mark| lower.contains(mark))
}

/// Whether `text` has a long run of letters and digits that is no word.
pub fn has_random_run(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        run.len() >= SHORTEST_RUN && has_letter(run) && (has_digit(run) || switches_often(run))
    })
}

pub fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

/// As long as a git commit or a SHA-256. Some keys are, too.
pub fn is_hash(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A key in base64 may start with a slash as well, but it has capitals and no dot.
pub fn is_path(text: &str) -> bool {
    if ["~/", "./", "../", "${HOME}/", "$HOME/"].iter().any(|start| text.starts_with(start)) {
        return true;
    }
    let is_base64 = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
    text.starts_with('/') && !(is_base64 && (switches_often(text) || text.contains(['+', '='])))
}

pub fn is_choice(text: &str) -> bool {
    CHOICES.iter().any(|choice| text.eq_ignore_ascii_case(choice))
}

/// The length of the `Bearer ` or the like that `text` starts with, or 0.
pub fn scheme_length(text: &str) -> usize {
    let scheme = SCHEMES.iter().find(|scheme| starts_with_any_case(text.as_bytes(), scheme));
    scheme.map_or(0, |scheme| text.len() - text[scheme.len()..].trim_start_matches(' ').len())
}

pub fn starts_with_any_case(text: &[u8], prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

/// Whether `text` gets its secret from a variable, as `${KEY}` and `me:${PASSWORD}` do.
/// `hunter22${SUFFIX}` and `${KEY:-hunter22}` do not count, since they spell one out too.
pub fn is_placeholder(text: &str) -> bool {
    let Some((start, rest)) = text.split_once("${") else { return false };
    let spells_secret = |literal: &str| literal.split([' ', '=', ':', ';']).any(is_mixed_word);
    let is_variable = |piece: &str| {
        piece.split_once('}').is_some_and(|(variable, after)| {
            let default = variable.split_once(":-").map_or("", |(_, default)| default);
            default.is_empty() && !spells_secret(after)
        })
    };
    text.ends_with('}') && !spells_secret(start) && rest.split("${").all(is_variable)
}

/// Whether a value inside a command or a document stands for a secret without being one:
/// `${KEY}`, `$KEY`, `$(cat key)`, `<your key>`, `{key}`, `***`.
pub fn is_stand_in(text: &str) -> bool {
    let is_variable = |name: &str| {
        let is_one_case = name == name.to_ascii_uppercase() || !has_digit(name);
        is_one_case
            && !name.starts_with(|c: char| c.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte))
    };
    let inside = text.trim_matches(['<', '>', '{', '}', '[', ']', ',']);
    is_placeholder(text)
        || text.starts_with("$(")
        || text.strip_prefix('$').is_some_and(is_variable)
        || (text.starts_with(['<', '{']) && !has_digit(inside))
        || inside.chars().all(|c| matches!(c, '*' | '.' | '…'))
}

/// Whether `value` is harmless even under a secret's name, as in `auth: oauth` or
/// `ssh_key: ~/.ssh/id`.
pub fn is_harmless_under(name: &str, value: &str) -> bool {
    value.is_empty()
        || is_placeholder(value)
        || (!is_password_name(name) && (is_choice(value) || is_path(value)))
}
