//! `[policy]` and `[registries]`: the manifest's rules, which declare no resource.

use std::collections::BTreeMap;

use glob::Pattern;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::model::{OnEdit, Unmanaged};
use crate::source::REGISTRIES;
use crate::syntax::{Node, Reader, Trimmed, parse_glob};

#[derive(Default)]
pub struct Policy {
    pub on_edit: OnEdit,
    pub unmanaged: Unmanaged,
    /// `None` allows every source.
    pub allow_sources: Option<Vec<Pattern>>,
    pub trusted_sources: Vec<Pattern>,
    pub waive_dangerous: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PolicyFields {
    on_edit: OnEdit,
    unmanaged: Unmanaged,
    /// Globs; any other source is refused.
    allow_sources: Option<Vec<Trimmed>>,
    /// Globs of sources whose cautions are accepted.
    trusted_sources: Vec<Trimmed>,
    /// Let `reviewed` accept a dangerous verdict too.
    waive_dangerous: bool,
}

impl Policy {
    pub fn read(table: &Node, reader: &Reader) -> Self {
        let fields: PolicyFields = reader.parse(table);
        let globs = |key: &str, typed: Vec<Trimmed>| -> Vec<Pattern> {
            // GitHub's names and hosts ignore case, and so must a rule about them.
            let glob =
                |Trimmed(text): Trimmed| parse_glob(text.to_lowercase().trim_end_matches('/'));
            reader
                .check_field(table, key, typed.into_iter().map(glob).collect())
                .unwrap_or_default()
        };
        Self {
            on_edit: fields.on_edit,
            unmanaged: fields.unmanaged,
            allow_sources: fields.allow_sources.map(|typed| globs("allow_sources", typed)),
            trusted_sources: globs("trusted_sources", fields.trusted_sources),
            waive_dangerous: fields.waive_dangerous,
        }
    }
}

/// A mirror's origin, by registry prefix.
pub fn read_mirrors(table: &Node, reader: &Reader) -> BTreeMap<String, String> {
    reader.refuse_unknown_keys(table, REGISTRIES);
    let mirrors = REGISTRIES.iter().filter_map(|prefix| {
        let node = table.get(prefix)?;
        Some(((*prefix).to_owned(), reader.check(&node.place, mirror(node))?))
    });
    mirrors.collect()
}

fn mirror(node: &Node) -> Result<String> {
    let text = node.trimmed()?;
    match url::Url::parse(&text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(text),
        _ => Err(Error::new("a mirror is an http or https URL")
            .help("write it as \"https://mirror.example\"")),
    }
}
