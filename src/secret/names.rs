//! What the name of a key, variable, option or file says about its content.

/// These mean a secret wherever they are in a name.
const SECRET_WORDS: &[&str] = &[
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
/// These do so only as the last word: `DB_PASS` and `X-Auth`, but not `pass_through` or `auth_user`.
const LAST_WORDS: &[&str] = &["auth", "bearer", "creds", "jwt", "pass", "pw", "pwd"];
const PLURALS: &[&str] =
    &["apikeys", "cookies", "credentials", "keys", "passwords", "secrets", "tokens"];
/// These also end names that have no breaks, such as `PGPASSWORD`.
const ENDINGS: &[&str] = &[
    "accesskey",
    "accountkey",
    "apikey",
    "authkey",
    "masterkey",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "secretkey",
    "sshpass",
    "token",
];
/// Last words that say where a secret is, or how it is used: `key_env`, `token_limit`.
const ABOUT_A_SECRET: &[&str] = &[
    "budget", "chars", "command", "count", "dir", "enabled", "endpoint", "env", "file", "length",
    "limit", "method", "mode", "name", "path", "seconds", "stdin", "strategy", "timeout", "ttl",
    "type",
];
/// Keys that open nothing: `JIRA_PROJECT_KEY`, `sort_key`, and `record_key` on a keyboard.
const PLAIN_KEYS: &[&str] = &[
    "cache",
    "foreign",
    "hot",
    "issue",
    "object",
    "partition",
    "primary",
    "project",
    "record",
    "sort",
    "space",
    "team",
];
/// Tokens that a model counts.
const COUNTED_TOKENS: &[&str] =
    &["completion", "context", "input", "max", "min", "num", "output", "prompt", "total"];
/// Last words of names whose values are public, however random they look.
const IDENTIFIERS: &[&str] = &[
    "checksum",
    "commit",
    "digest",
    "fingerprint",
    "id",
    "ids",
    "image",
    "model",
    "ref",
    "rev",
    "revision",
    "sha",
    "sha1",
    "sha256",
    "sha512",
    "version",
    "voice",
];
/// Last words of the names of everyday settings.
const SETTINGS: &[&str] = &[
    "accept",
    "agent",
    "all",
    "arch",
    "args",
    "branch",
    "bucket",
    "channel",
    "cluster",
    "database",
    "db",
    "domain",
    "email",
    "encoding",
    "environment",
    "format",
    "home",
    "host",
    "hostname",
    "lang",
    "language",
    "level",
    "locale",
    "namespace",
    "options",
    "org",
    "owner",
    "platform",
    "port",
    "profile",
    "project",
    "provider",
    "python",
    "region",
    "repo",
    "root",
    "schema",
    "scope",
    "server",
    "tag",
    "timezone",
    "transport",
    "tz",
    "uri",
    "url",
    "user",
    "username",
    "workspace",
    "zone",
];
const PROSE: &[&str] = &["body", "description", "instruction", "instructions", "prompt", "title"];

/// The words of `X-Api-Key`, `DB_PASS` or `clientSecret`, last first.
fn words_from_end(name: &str) -> impl Iterator<Item = &[u8]> {
    let parts = name.as_bytes().rsplit(|byte| !byte.is_ascii_alphanumeric());
    parts.flat_map(|part| {
        part.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())).rev()
    })
}

fn is_among(word: &[u8], list: &[&str]) -> bool {
    list.iter().any(|entry| word.eq_ignore_ascii_case(entry.as_bytes()))
}

/// Whether the last word of `name` is one of `words`, in any case.
pub fn ends_in(name: &str, words: &[&str]) -> bool {
    words_from_end(name).next().is_some_and(|last| is_among(last, words))
}

fn has_ending(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| {
        let start = name.len().saturating_sub(ending.len());
        name.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes())
    })
}

/// Whether a key such as `api_key`, `GITHUB_TOKEN` or `clientSecret` suggests a secret.
pub fn is_secret_name(name: &str) -> bool {
    let mut words = words_from_end(name);
    let Some(last) = words.next() else { return false };
    let before = words.next().unwrap_or_default();
    let is_plain = is_among(last, ABOUT_A_SECRET)
        || (is_among(last, &["key", "keys"]) && is_among(before, PLAIN_KEYS))
        || (is_among(last, &["tokens"]) && is_among(before, COUNTED_TOKENS))
        || (is_among(last, &["uri", "url"]) && is_among(before, &["authorization", "token"]))
        || name.starts_with("--no-");
    !is_plain
        && (has_ending(name, ENDINGS)
            || is_among(last, LAST_WORDS)
            || is_among(last, PLURALS)
            || words_from_end(name).any(|word| is_among(word, SECRET_WORDS)))
}

/// A password is chosen by a person, so it may look like anything, a number or a path included.
pub fn is_password_name(name: &str) -> bool {
    has_ending(name, &["password", "passwd"]) || ends_in(name, &["pass", "passphrase", "pw"])
}

/// A table such as `api_keys`, of which each entry is a secret.
pub fn is_secret_table(name: &str) -> bool {
    ends_in(name, PLURALS) && is_secret_name(name)
}

pub fn is_identifier_name(name: &str) -> bool {
    ends_in(name, IDENTIFIERS)
        && !is_secret_name(name)
        && !words_from_end(name).any(|word| is_among(word, &["session"]))
}

pub fn is_setting_name(name: &str) -> bool {
    is_identifier_name(name) || ends_in(name, SETTINGS) || ends_in(name, ABOUT_A_SECRET)
}

pub fn is_prose_name(name: &str) -> bool {
    ends_in(name, PROSE)
}

/// A parameter of a URL that grants access, beside those with a secret name.
pub fn is_signature_name(name: &str) -> bool {
    name.eq_ignore_ascii_case("code") || ends_in(name, &["sig", "signature"])
}

/// The generous test, for where a false alarm costs nothing: it also takes `author` and `monkey`.
pub fn hints_at_secret(name: &str) -> bool {
    const HINTS: [&str; 9] =
        ["token", "key", "secret", "sig", "pass", "pwd", "auth", "credential", "jwt"];
    let lower = name.to_ascii_lowercase();
    HINTS.iter().any(|hint| lower.contains(hint)) || is_signature_name(name) || is_secret_name(name)
}

/// Such as `.env`, `.env.local`, `prod.env` or `.envrc`, but not `.env.example`.
pub fn is_secret_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default().to_lowercase();
    (name.ends_with(".env") || name.starts_with(".env.") || name == ".envrc")
        && !["example", "sample", "template"].iter().any(|word| name.contains(word))
}
