//! The last pass: one machine's tables become its declarations.

use std::collections::BTreeMap;

use super::enforce::{self, Enforce};
use super::policy::{Policy, SyncRules, read_mirrors};
use crate::base::error::{Error, Result};
use crate::hermes::config::OLDEST_VERSION;
use crate::model::Profile;
use crate::resource::{Declarations, Declarer, Level, Section};
use crate::syntax::template::Names;
use crate::syntax::{Node, Reader};

/// The earlier passes take these away, so here they can only be misplaced.
const LAYER_KEYS: [&str; 5] = ["version", "include", "os", "labels", "hosts"];

#[derive(Default)]
pub struct Contents {
    pub declared: Declarations,
    pub policy: Policy,
    pub enforce: Enforce,
    pub sync: SyncRules,
    pub config_version: Option<u32>,
    pub mirrors: BTreeMap<String, String>,
}

pub fn read(
    root: &Node,
    reader: &Reader,
    sections: &[&'static Section],
    names: &BTreeMap<Profile, Names>,
) -> Contents {
    let mut known =
        [&LAYER_KEYS[..], &["vars", "enforce", "policy", "sync", "registries", "config_version"]]
            .concat();
    known.extend(sections.iter().map(|section| section.key));
    reader.refuse_unknown_keys(root, &known);
    for key in LAYER_KEYS {
        if let Some(node) = root.get(key) {
            let error = Error::new(format!("`{key}` cannot be inside an overlay"));
            reader.fail(&node.key_place(), error.help("move it to the top of the file"));
        }
    }

    let mut contents = Contents::default();
    if let Some(table) = root.get("policy") {
        contents.policy = Policy::read(table, reader);
    }
    if let Some(table) = root.get("sync") {
        contents.sync = SyncRules::read(table, reader);
    }
    if let Some(node) = root.get("config_version") {
        contents.config_version = reader.check(&node.place, config_version(node));
    }
    if let Some(table) = root.get("registries") {
        contents.mirrors = read_mirrors(table, reader);
    }
    let mut declarer = Declarer {
        reader,
        sections,
        profile: Profile::Default,
        scope: root,
        skill_defaults: contents.policy.skill_defaults,
        names,
        declared: &mut contents.declared,
    };
    declarer.read_sections(Level::Profile);
    declarer.read_sections(Level::Top);
    for table in enforce::tables(root) {
        contents.enforce.add(table, &mut declarer);
    }
    contents
}

fn config_version(node: &Node) -> Result<u32> {
    match u32::try_from(node.integer()?) {
        Ok(version) if version >= OLDEST_VERSION => Ok(version),
        _ => Err(Error::new("no supported Hermes has this config version").help(format!(
            "write the one that `hermes config check` prints, {OLDEST_VERSION} or more"
        ))),
    }
}
