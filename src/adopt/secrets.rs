//! Keeps secrets out of the repository. In doubt, something is left out.

use std::path::Path;

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::observe::secrets_in_home;
use crate::scan::{self, Finding};
use crate::secret::without_credentials;
use crate::secret::{
    Known, assigns_secret, has_random_run, is_placeholder, is_secret_name, seal_setting,
};
use crate::tree::{File, Tree, diff};

/// The scanner's rule for keys and passwords.
const CREDENTIAL_RULE: &str = "embedded-credential";
const TEMPLATE_WORDS: [&str; 3] = ["example", "sample", "template"];

pub struct Secrets(Known);

impl Secrets {
    pub fn of(root: &Path) -> Self {
        Self(secrets_in_home(root))
    }

    /// `name` stands for the path of a lone file.
    pub fn check_tree(&self, name: &str, tree: &Tree) -> Result<()> {
        self.check_edit(name, &Tree::default(), tree)
    }

    /// Judges what `new` adds to `old`.
    pub fn check_edit(&self, name: &str, old: &Tree, new: &Tree) -> Result<()> {
        let is_lone = new.as_lone_file().is_some();
        let subject = |path: &str| if is_lone { "it" } else { path }.to_owned();
        let changed = diff::differing(old, new)
            .filter_map(|(path, _, file)| Some((path.to_owned(), file?.clone())));
        let changed = Tree::new(changed)?;
        for (path, file) in changed.iter() {
            let problem = match self.0.find(&file.bytes) {
                Some(variable) => format!("holds the value of {variable}"),
                None if is_env_file(if is_lone { name } else { path }) => "is for secrets".into(),
                None => continue,
            };
            return Err(Error::new(format!("{} {problem}", subject(path)))
                .help("take the secret out; it belongs in the home's .env"));
        }
        let is_added = |Finding { file, line, .. }: &Finding| {
            let text = lines(new.get(file)).nth(line.saturating_sub(1));
            !lines(old.get(file)).any(|old| Some(old) == text)
        };
        credentials(&changed).find(is_added).map_or(Ok(()), |found| {
            let Finding { file, line, reason, .. } = found;
            Err(Error::new(format!("{} {reason}, on line {line}", subject(&file)))
                .help("move that to the home's .env; if it is no secret, copy the file by hand"))
        })
    }

    /// For a bundle, job, task or the like, whose text is prose.
    pub fn check_value(&self, value: &Value) -> Result<()> {
        if let Some(name) = self.0.find(value.to_string().as_bytes()) {
            return Err(Error::new(format!("it holds the value of {name}"))
                .help(format!("write ${{{name}}} there")));
        }
        let prose = Tree::lone_file(File::plain(texts(value).join("\n")));
        credentials(&prose).next().map_or(Ok(()), |found| {
            Err(Error::new(format!("it {}", found.reason))
                .help("put that in .env, and write ${NAME} in its place"))
        })
    }

    pub fn check_setting(&self, path: &[String], value: &Value) -> Result<()> {
        self.check_value(value)?;
        let in_secret_section = path.split_last().is_some_and(|(_, sections)| {
            sections
                .iter()
                .skip(1)
                .any(|key| key == "env" || key.ends_with("headers") || is_secret_name(key))
        });
        let is_secret = seal_setting(path.last().map_or("", String::as_str), value, "") != *value
            || texts(value)
                .iter()
                .any(|text| !is_placeholder(text) && (in_secret_section || has_token(text)))
            || texts(value)
                .windows(2)
                .any(|pair| is_secret_flag(pair[0]) && !is_placeholder(pair[1]));
        (!is_secret).then_some(()).ok_or_else(|| {
            Error::new("its value looks secret")
                .help("put it in .env, and write ${NAME} in its place")
        })
    }
}

/// Such as `.env`, `.env.local` or `prod.env`.
fn is_env_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default().to_lowercase();
    (name.ends_with(".env") || name.starts_with(".env.") || name == ".envrc")
        && !TEMPLATE_WORDS.iter().any(|word| name.contains(word))
}

fn credentials(tree: &Tree) -> impl Iterator<Item = Finding> + use<> {
    scan::scan(tree).findings.into_iter().filter(|finding| finding.rule == CREDENTIAL_RULE)
}

fn lines(file: Option<&File>) -> impl Iterator<Item = &[u8]> {
    file.into_iter().flat_map(|file| file.bytes.split(|byte| *byte == b'\n'))
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) if !text.is_empty() => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(entries) => entries.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

fn is_secret_flag(text: &str) -> bool {
    text.starts_with('-') && is_secret_name(text)
}

fn has_token(text: &str) -> bool {
    has_random_run(text) || assigns_secret(text) || without_credentials(text) != text
}
