//! Describes one of Hermes's plugin packs as a new manifest.

use std::path::Path;

use serde_json::{Value, json};

use super::items::Import;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::shell_word;
use crate::engine::choice::Choice;
use crate::engine::naming;
use crate::engine::workspace::Workspace;
use crate::hermes::pack::{self, Pack, PackedPlugin};
use crate::kinds::{plugin, setting, skill};
use crate::manifest::Manifest;
use crate::model::{Address, Profile};
use crate::resource::{Candidate, Item, PackageKind};
use crate::secret::{self, without_credentials};
use crate::source::{Source, Spelling};
use crate::syntax::read_document;

pub fn import(path: &Path, workspace: &Workspace, manifest: &Path) -> Result<Import> {
    let (pack, profile) =
        (Pack::parse(&read_document(path)?, path)?, workspace.profile_or_default());
    let mut candidates = Vec::new();
    for packed in &pack.plugins {
        let label = without_credentials(&packed.label);
        let item = plugin_item(packed, &profile, workspace);
        candidates.push(Candidate { address: Address::new(&profile, plugin::KIND, label), item });
    }
    for (name, settings) in &pack.config {
        let keys = ["plugins", "entries", name].map(String::from).to_vec();
        add_settings(keys, settings, &profile, &mut candidates);
    }
    for source in &pack.skills {
        let source = without_credentials(source);
        let error = Error::new("the pack only suggests it")
            .help(format!("to have it, run `hermesctl add {}`", shell_word(&source)));
        candidates.push(Candidate {
            address: Address::new(&profile, skill::KIND, source),
            item: Err(error),
        });
    }

    let mut import = Import::default();
    for candidate in candidates {
        import.add(candidate, workspace, manifest);
    }
    Ok(import)
}

/// The plugin is fetched, since its directory is named after its own manifest.
fn plugin_item(packed: &PackedPlugin, profile: &Profile, workspace: &Workspace) -> Result<Item> {
    let Some(repo) = &packed.repo else {
        return Err(Error::new("only Hermes's catalogue knows its repository").help(format!(
            "look that up with `hermes plugins search`, and run `hermesctl add --plugin --ref {} REPO`",
            packed.commit
        )));
    };
    let mut source = without_credentials(repo);
    if source.starts_with("http") && !source.ends_with(".git") {
        source.insert_str(0, "git+");
    }
    let spelling =
        Spelling { source, path: packed.subdir.clone(), git_ref: Some(packed.commit.clone()) };
    let choice = Choice { source: spelling.parse()?, spelling, kind: PackageKind::Plugin };
    if !matches!(choice.source, Source::Remote(_)) {
        return Err(Error::new("its source is no repository").help("declare it by hand"));
    }
    let key = naming::of_plugin(&choice, &Manifest::default(), workspace)?.unwrap_or_default();

    let mut entry = json!({ "source": choice.spelling.source, "ref": packed.commit });
    if let Some(dir) = &packed.subdir {
        entry["path"] = dir.as_str().into();
    }
    Ok(Item::new(&Address::new(profile, plugin::KIND, &key), &["plugins", &key], entry))
}

/// Adds each leaf at or below `keys`.
fn add_settings(
    keys: Vec<String>,
    value: &Value,
    profile: &Profile,
    candidates: &mut Vec<Candidate>,
) {
    if let Value::Object(entries) = value {
        for (key, value) in entries {
            add_settings(
                [&keys[..], std::slice::from_ref(key)].concat(),
                value,
                profile,
                candidates,
            );
        }
        return;
    }
    let address = setting::address(profile, &keys);
    let refusal = |why: &str| {
        Err(Error::new(why).of_kind(ErrorKind::Refused).help("if you want it, declare it by hand"))
    };
    let item = if keys.iter().skip(3).any(|key| pack::grants_trust(key)) {
        refusal("a pack may not grant a plugin anything")
    } else if secret::find_in_value(&keys, value).is_some() {
        refusal("its value looks secret")
    } else {
        let keys: Vec<_> = ["config"].into_iter().chain(keys.iter().map(String::as_str)).collect();
        Ok(Item::new(&address, &keys, value.clone()))
    };
    candidates.push(Candidate { address, item });
}
