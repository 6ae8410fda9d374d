//! `[policy]`, `[sync]` and `[registries]`: the manifest's rules, which declare no resource.

use std::collections::{BTreeMap, BTreeSet};

use glob::Pattern;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::hermes::kanban::parse_duration;
use crate::kinds;
use crate::model::{AddressPattern, OnEdit, SkillDefaults, Unmanaged};
use crate::source::REGISTRIES;
use crate::syntax::{Node, Place, Reader, Trimmed, parse_glob};

#[derive(Default)]
pub struct Policy {
    pub skill_defaults: SkillDefaults,
    /// What `review` and `adopt --all` pass over.
    pub ignore: Vec<AddressPattern>,
    pub ignore_place: Option<Place>,
    pub unmanaged: Unmanaged,
    /// `None` allows every source.
    pub allow_sources: Option<Vec<Pattern>>,
    pub trusted_sources: Vec<Pattern>,
    pub waive_dangerous: bool,
    /// In seconds.
    pub min_age: Option<i64>,
    /// The codes of the warnings that nobody is to be told.
    pub silence: BTreeSet<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PolicyFields {
    on_edit: Option<OnEdit>,
    /// Leave every skill to Hermes's background review and curator, unless it says otherwise.
    learn: bool,
    /// Globs of addresses that review and adopt --all pass over.
    ignore: Vec<Trimmed>,
    unmanaged: Unmanaged,
    /// Globs; any other source is refused.
    allow_sources: Option<Vec<Trimmed>>,
    /// Globs of sources whose cautions are accepted.
    trusted_sources: Vec<Trimmed>,
    /// Let `reviewed` accept a dangerous verdict too.
    waive_dangerous: bool,
    /// An upgrade takes the newest commit that is at least this old, such as 7d.
    #[schemars(extend("type" = ["string", "integer"]))]
    min_age: Option<String>,
    /// The codes of warnings to leave out, such as missing-skill.
    silence: Vec<Trimmed>,
}

impl Policy {
    pub fn read(table: &Node, reader: &Reader) -> Self {
        let fields: PolicyFields = reader.parse(table);
        let globs = |key: &str, typed: Vec<Trimmed>| -> Vec<Pattern> {
            let glob = |Trimmed(text): Trimmed| source_glob(&text);
            reader
                .check_field(table, key, typed.into_iter().map(glob).collect())
                .unwrap_or_default()
        };
        Self {
            skill_defaults: SkillDefaults { on_edit: fields.on_edit, learn: fields.learn },
            ignore: read_patterns(table, "ignore", fields.ignore, reader),
            ignore_place: table.get("ignore").filter(|list| !list.is_null()).map(Node::key_place),
            unmanaged: fields.unmanaged,
            allow_sources: fields.allow_sources.map(|typed| globs("allow_sources", typed)),
            trusted_sources: globs("trusted_sources", fields.trusted_sources),
            waive_dangerous: fields.waive_dangerous,
            silence: fields.silence.iter().map(|Trimmed(code)| code.to_lowercase()).collect(),
            min_age: fields
                .min_age
                .and_then(|typed| reader.check_field(table, "min_age", parse_duration(&typed))),
        }
    }
}

/// GitHub's names and hosts ignore case, and so must a rule about them.
pub fn source_glob(text: &str) -> Result<Pattern> {
    parse_glob(text.to_lowercase().trim_end_matches('/'))
}

#[derive(Default)]
pub struct SyncRules {
    pub adopt: Vec<AddressPattern>,
    pub min_uses: u64,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SyncFields {
    /// Globs of the addresses that it may carry to the repository. Default: none.
    adopt: Vec<Trimmed>,
    /// A new skill waits until it has been used so often.
    min_uses: u64,
}

impl SyncRules {
    pub fn read(table: &Node, reader: &Reader) -> Self {
        let SyncFields { adopt, min_uses } = reader.parse(table);
        Self { adopt: read_patterns(table, "adopt", adopt, reader), min_uses }
    }
}

fn read_patterns(
    table: &Node,
    key: &str,
    typed: Vec<Trimmed>,
    reader: &Reader,
) -> Vec<AddressPattern> {
    let read = |Trimmed(text): Trimmed| {
        let pattern = AddressPattern::parse(&text)?;
        if !kinds::ids().any(|kind| pattern.may_match(kind)) {
            return Err(Error::new(format!("no address can match `{text}`"))
                .help("start it with a kind, as in `skill.*` or `config.display.*`"));
        }
        Ok(pattern)
    };
    reader.check_field(table, key, typed.into_iter().map(read).collect()).unwrap_or_default()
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
