//! The keys that are not per profile: profiles themselves, volumes, policy and registries.

use glob::Pattern;

use super::layers::{self, invalid_glob};
use super::node::Node;
use super::packages::{self, Owner};
use super::reader::{Fields, Reader};
use super::{Manifest, Policy, Spec, boards, scope};
use crate::base::error::{Error, Result};
use crate::fs;
use crate::hermes::home;
use crate::resource::{Address, Kind, Resource};
use crate::source::REGISTRIES;

/// `inherit` passes on everything at the top level but these.
const NOT_INHERITED: [&str; 6] =
    ["profiles", "boards", "volumes", "policy", "registries", "description"];
/// The layers are resolved before the rest is read, so here these keys can only be misplaced.
const LAYER_KEYS: [&str; 4] = ["version", "include", "os", "hosts"];

pub fn read(root: &Node, reader: &Reader) -> Manifest {
    let mut manifest = Manifest::default();
    reader.table(root, |fields| {
        for key in LAYER_KEYS {
            if let Some(node) = fields.node(key) {
                let error = Error::new(format!("`{key}` cannot be inside an overlay"));
                reader.fail(&node.key_place(), error.help("move it to the top of the file"));
            }
        }
        if let Some(node) = fields.node("policy") {
            manifest.policy = reader.table(node, policy);
        }
        if let Some(node) = fields.node("registries") {
            reader.table(node, |fields| {
                for prefix in REGISTRIES {
                    let mirror = fields.get(prefix, mirror);
                    manifest.registries.extend(mirror.map(|url| ((*prefix).to_owned(), url)));
                }
            });
        }
        scope::read(fields, &None, &mut manifest);
        for (name, node) in fields.entries("profiles") {
            profile(name, node, root, reader, &mut manifest);
        }
        for (name, node) in fields.entries("volumes") {
            reader.table(node, |fields| volume(name, node, fields, &mut manifest));
        }
        for (slug, node) in fields.entries("boards") {
            boards::read(slug, node, reader, &mut manifest);
        }
    });
    manifest
}

fn policy(fields: &mut Fields) -> Policy {
    // GitHub's names and hosts ignore case, and so must a rule about them.
    let glob = |node: &Node| {
        Pattern::new(node.trimmed()?.to_lowercase().trim_end_matches('/')).map_err(invalid_glob)
    };
    let is_restricted = fields.node("allow_sources").is_some();
    Policy {
        on_edit: fields.get("on_edit", Node::choice).unwrap_or_default(),
        unmanaged: fields.get("unmanaged", Node::choice).unwrap_or_default(),
        allow_sources: is_restricted.then(|| fields.list("allow_sources", glob)),
        trusted_sources: fields.list("trusted_sources", glob),
        waive_dangerous: fields.get("waive_dangerous", Node::flag).unwrap_or_default(),
    }
}

fn mirror(node: &Node) -> Result<String> {
    let text = node.trimmed()?;
    let is_web = url::Url::parse(&text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    is_web.then_some(text).ok_or_else(|| {
        Error::new("a mirror is an http or https URL")
            .help("write it as \"https://mirror.example\"")
    })
}

fn profile(name: &str, node: &Node, root: &Node, reader: &Reader, manifest: &mut Manifest) {
    let name = name.trim().to_lowercase();
    let address = Address::new(&None, Kind::Profile, &name);
    reader.check(&node.key_place(), home::check_profile_name(&name));
    refuse_twice(&address, node, reader, manifest);

    let inherits = node.get("inherit").is_some_and(|flag| flag.flag().unwrap_or_default());
    let inherited = inherits.then(|| {
        let mut base = root.clone();
        NOT_INHERITED.iter().for_each(|key| drop(base.take(key)));
        layers::merge(&mut base, node.clone());
        base
    });
    reader.table(inherited.as_ref().unwrap_or(node), |fields| {
        fields.get("inherit", Node::flag);
        let description = fields.get("description", Node::trimmed);
        manifest.declare(
            address,
            Spec::Complete(Resource::Profile { description }),
            node.key_place(),
        );
        scope::read(fields, &Some(name), manifest);
    });
}

fn volume(name: &str, node: &Node, fields: &mut Fields, manifest: &mut Manifest) {
    let reader = fields.reader;
    reader.check(&node.key_place(), packages::check_name(name));
    let path = fields.require("path", |node| {
        let path = reader.path_at(node)?;
        let overlaps = manifest.declarations.iter().find(|(_, other)| match &other.spec {
            Spec::Complete(Resource::Volume { path: p }) => {
                p.starts_with(&path) || path.starts_with(p)
            }
            _ => false,
        });
        match overlaps {
            Some((other, _)) => Err(Error::new(format!("this path overlaps that of {other}"))
                .help("give each volume a directory of its own")),
            None => Ok(path),
        }
    });
    let earlier = manifest.packages.len();
    packages::read_skills(fields, &Owner::Volume(name.to_owned()), manifest);
    if let Some(path) = path {
        // A skill that left the manifest would be deleted from its own source.
        for package in manifest.packages.iter().skip(earlier).filter(|_| !reader.is_elsewhere) {
            if package.local_dir.as_ref().is_some_and(|dir| fs::overlap(dir, &path)) {
                let error = Error::new("this source overlaps the volume that it is installed into")
                    .help("move the volume, or drop it and list the source in `external_dirs`");
                reader.fail(&package.place, error);
            }
        }
        let address = Address::new(&None, Kind::Volume, name);
        manifest.declare(address, Spec::Complete(Resource::Volume { path }), node.key_place());
    }
}

/// For names that Hermes folds to lower case, so that two spellings are one thing.
pub fn refuse_twice(address: &Address, node: &Node, reader: &Reader, manifest: &Manifest) {
    if let Some(first) = manifest.declarations.get(address) {
        let error = Error::new(format!("{address} is also declared at {}", first.place.position()));
        reader.fail(&node.key_place(), error.help("spell it one way"));
    }
}
