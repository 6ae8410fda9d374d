//! The licence of a skill or plugin, as SPDX where it can be.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use spdx::detection::{Store, TextData};
use spdx::{Expression, ParseMode};

use crate::base::text::{one_line, shortened};
use crate::hermes::frontmatter::Frontmatter;
use crate::tree::Tree;

/// SPDX's word for a licence that is not known.
pub const UNKNOWN: &str = "NOASSERTION";
/// How alike a file and a licence's text must be, from 0 to 1.
const LIKENESS: f32 = 0.9;
/// No licence is longer, and comparing takes time.
const LONGEST_TEXT: usize = 64 << 10;
const LONGEST_NAME: usize = 100;

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum License {
    Spdx(String),
    /// In its author's words.
    Other(String),
}

pub fn is_license_file(path: &str) -> bool {
    let name = path.to_lowercase();
    !name.contains('/')
        && ["license", "licence", "copying", "unlicense"]
            .iter()
            .any(|start| name.starts_with(start))
}

impl License {
    /// What its frontmatter or plugin manifest names, or else what its licence files are.
    pub fn of(tree: &Tree) -> Option<Self> {
        let stated =
            stated(tree).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        if let Some(expression) = stated.as_deref().and_then(as_spdx) {
            return Some(Self::Spdx(expression));
        }
        let files = Vec::from_iter(tree.iter().filter(|(path, _)| is_license_file(path)));
        let found: Option<Vec<_>> = files.iter().map(|(_, file)| identify(file.text()?)).collect();
        match found {
            // Whether several files are a choice is not said, so all count.
            Some(mut ids) if !ids.is_empty() => {
                ids.sort_unstable();
                ids.dedup();
                Some(Self::Spdx(ids.join(" AND ")))
            }
            _ => {
                let words = stated.or(files.first().map(|(path, _)| format!("see {path}")))?;
                Some(Self::Other(shortened(&one_line(&words), LONGEST_NAME)))
            }
        }
    }

    pub fn text(&self) -> &str {
        let (Self::Spdx(text) | Self::Other(text)) = self;
        text
    }

    /// Whether the `allowed` SPDX ids are enough: one side of an `OR`, and both of an `AND`.
    pub fn is_among(license: Option<&Self>, allowed: &[String]) -> bool {
        let has = |id: &str| allowed.iter().any(|one| one.eq_ignore_ascii_case(id));
        match license {
            Some(Self::Spdx(text)) => {
                Expression::parse_mode(text, ParseMode::LAX).is_ok_and(|expression| {
                    expression.evaluate(|needed| has(&needed.license.to_string()))
                })
            }
            _ => has(UNKNOWN),
        }
    }
}

pub fn is_id(text: &str) -> bool {
    text == UNKNOWN
        || text.starts_with("LicenseRef-")
        || spdx::identifiers::LICENSES.iter().any(|license| license.name.eq_ignore_ascii_case(text))
}

fn stated(tree: &Tree) -> Option<String> {
    let fields = match tree.get("SKILL.md") {
        Some(page) => Frontmatter::parse(&page.bytes).fields.into(),
        None => crate::yaml::load(
            ["plugin.yaml", "plugin.yml", "plugin.json"]
                .iter()
                .find_map(|name| tree.get(name))?
                .text()?,
        )
        .ok()?,
    };
    let fields: serde_json::Value = fields;
    fields.get("license").or(fields.get("licence"))?.as_str().map(str::to_owned)
}

/// Takes `mit`, `MIT License` and `Apache 2.0`, and guesses at nothing: `BSD` and `GPL` name several.
fn as_spdx(text: &str) -> Option<String> {
    if Expression::parse(text).is_ok() {
        return Some(text.to_owned());
    }
    let plain = |name: &str| {
        name.to_lowercase()
            .replace("license", "")
            .replace("version", "")
            .replace([' ', '-', ','], "")
    };
    let mut licenses = spdx::identifiers::LICENSES.iter();
    licenses
        .find(|license| plain(license.name) == plain(text))
        .map(|license| license.name.to_owned())
}

fn identify(text: &str) -> Option<&'static str> {
    static TEXTS: LazyLock<Option<Store>> = LazyLock::new(|| Store::load_inline().ok());
    if text.len() > LONGEST_TEXT {
        return None;
    }
    // Most skills of one repository have the same file.
    static KNOWN: LazyLock<Mutex<HashMap<String, Option<&str>>>> = LazyLock::new(Mutex::default);
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    *known.entry(text.to_owned()).or_insert_with(|| {
        let best = TEXTS.as_ref()?.analyze(&TextData::from(text));
        (best.score >= LIKENESS).then_some(best.name)
    })
}
