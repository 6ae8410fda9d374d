//! One version of a manifest and its lock, and what that gives a machine. No home is read.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::engine::workspace::Workspace;
use crate::manifest::{Identity, Layers, Manifest, Scope};
use crate::model::Address;
use crate::repo::lockfile::{Lockfile, Pin};
use crate::repo::snapshot::Snapshot;
use crate::resolve::checkouts::IncludePins;
use crate::resolve::content::Content;
use crate::resolve::{self, Gate, Pinning, PinningMode, Resolved};
use crate::resource::{Declaration, PackageKind, Resource, SecretSource, Spec};
use crate::syntax::Node;

/// The manifest's keys that declare no resource.
const RULES: [&str; 4] = ["policy", "sync", "registries", "config_version"];

pub struct Version {
    workspace: Workspace,
    pub layers: Layers,
    pub lock: Lockfile,
    pins_by_name: HashMap<String, Vec<(PackageKind, Pin)>>,
    gate: Gate,
    /// Where its files are, if not in the checkout.
    snapshot: Option<Snapshot>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    /// Such as `policy.unmanaged`.
    Rule(String),
    Resource(Address),
}

pub enum Item {
    Rule(Value),
    Resource(Declared),
}

pub struct Declared {
    /// Its secrets are masked.
    pub resource: Resource,
    /// As it is written, only to tell whether a secret in it has changed.
    pub written: Option<Resource>,
    pub secret_source: Option<SecretSource>,
    pub content: Arc<Content>,
}

#[derive(Default)]
pub struct Share {
    pub items: BTreeMap<Key, Item>,
    pub warnings: Vec<Warning>,
}

impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Rule(one), Self::Rule(other)) => one == other,
            (Self::Resource(one), Self::Resource(other)) => {
                one.resource == other.resource
                    && one.written == other.written
                    && one.secret_source == other.secret_source
            }
            _ => false,
        }
    }
}

impl Version {
    pub fn load(workspace: &Workspace, path: &Path, lock: Lockfile, gate: Gate) -> Result<Self> {
        let workspace =
            Workspace { include_pins: IncludePins::from_lock(lock.clone()), ..workspace.clone() };
        let layers = workspace.loading(path, &[], |loading| Layers::load(path, loading))?;
        let mut pins_by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (kind, pin) in lock.pins().filter(|(kind, _)| *kind != PackageKind::Include) {
            pins_by_name.entry(pin.name.clone()).or_default().push((kind, pin.clone()));
        }
        Ok(Self { workspace, layers, lock, pins_by_name, gate, snapshot: None })
    }

    pub fn of(self, snapshot: Snapshot) -> Self {
        Self { snapshot: Some(snapshot), ..self }
    }

    /// The manifest, and what it resolves to with the pins that it has.
    pub fn resolve(&self, machine: &Identity, scope: &Scope) -> Result<(Manifest, Resolved)> {
        let Workspace { environment, offline, .. } = &self.workspace;
        let mut manifest = self.layers.read_for(machine, scope, environment)?;
        if let Some(snapshot) = &self.snapshot {
            let copied =
                manifest.declared.resources.values().filter_map(|it| {
                    if let Spec::Copy(path) = &it.spec { Some(path) } else { None }
                });
            let mut sources = manifest
                .declared
                .packages
                .iter()
                .flat_map(|package| &package.local_dir)
                .chain(copied);
            sources.try_for_each(|dir| snapshot.complete(dir))?;
        }
        leave_out_what_is_elsewhere(&mut manifest);
        let names = std::collections::BTreeSet::from_iter(
            manifest.declared.packages.iter().map(|package| &package.name),
        );
        let lock = Lockfile::new(
            names.into_iter().filter_map(|name| self.pins_by_name.get(name)).flatten().cloned(),
        );
        let pinning = Pinning {
            mode: PinningMode::Report,
            gate: self.gate,
            cache_dir: &self.workspace.cache_dir()?,
            offline: *offline,
            environment,
        };
        let resolved = resolve::resolve(&manifest, lock, &pinning)?;
        Ok((manifest, resolved))
    }

    pub fn share(&self, machine: &Identity, scope: &Scope) -> Result<Share> {
        let (manifest, Resolved { mut desired, content, unpinned, .. }) =
            self.resolve(machine, scope)?;
        let (mut share, content) = (
            Share { warnings: manifest.declared.warnings.clone(), ..Share::default() },
            Arc::new(content),
        );
        for package in &unpinned {
            share.warnings.push(Warning::new(
                "unpinned",
                format!(
                    "{} is not pinned as declared, and so counts as absent: run `hermesctl lock`",
                    package.label()
                ),
            ));
        }
        share.warnings.retain(|warning| !manifest.policy.silence.contains(warning.code));
        desired.drop_denied();
        for (address, resource) in desired.resources {
            let declaration = manifest.declared.resources.get(&address);
            let secret_source = match declaration {
                Some(Declaration { spec: Spec::Secret { source, .. }, .. }) => Some(source.clone()),
                _ => None,
            };
            let written =
                declaration.filter(|_| resource.holds_secret()).map(|it| it.resource.clone());
            share.items.insert(
                Key::Resource(address),
                Item::Resource(Declared {
                    resource,
                    written,
                    secret_source,
                    content: Arc::clone(&content),
                }),
            );
        }
        let rules = manifest.table.iter().flat_map(rules_in);
        share.items.extend(rules.map(|(name, value)| (Key::Rule(name), Item::Rule(value))));
        Ok(share)
    }
}

/// A source outside the repository may well exist on the machine that it is for.
fn leave_out_what_is_elsewhere(manifest: &mut Manifest) {
    let dir = manifest.dir().to_owned();
    let is_elsewhere = |path: &PathBuf| {
        let is_outside = || {
            !path.starts_with(
                dir.ancestors().find(|above| above.join(".git").exists()).unwrap_or(&dir),
            )
        };
        !path.exists() && (path.to_string_lossy().contains('$') || is_outside())
    };
    let (declared, mut labels) = (&mut manifest.declared, Vec::new());
    labels.extend(
        declared
            .packages
            .extract_if(.., |package| package.local_dir.as_ref().is_some_and(is_elsewhere))
            .map(|package| package.label()),
    );
    labels.extend(
        declared
            .resources
            .extract_if(.., |_, it| matches!(&it.spec, Spec::Copy(path) if is_elsewhere(path)))
            .map(|(address, _)| address.to_string()),
    );
    let warn = |label| {
        Warning::new(
            "not-checked",
            format!(
                "{label} is left out: its source is outside the repository, and not on this machine"
            ),
        )
    };
    declared.warnings.extend(labels.into_iter().map(warn));
}

/// Under `enforce`, each key has the list of all that the layers say of it.
fn rules_in(table: &Node) -> BTreeMap<String, Value> {
    let mut rules = BTreeMap::new();
    for (section, node) in
        table.entries().filter(|(key, node)| RULES.contains(key) && !node.is_null())
    {
        if node.is_table() {
            rules.extend(
                node.entries().map(|(key, value)| (format!("{section}.{key}"), value.value())),
            );
        } else {
            rules.insert(section.to_owned(), node.value());
        }
    }
    let enforced =
        table.get("enforce").into_iter().flat_map(|list| list.items().unwrap_or_default());
    for (key, node) in enforced.flat_map(Node::entries) {
        let said = match (key, node.value()) {
            ("deny" | "require", Value::Array(members)) => members,
            (_, whole) => vec![whole],
        };
        if let Value::Array(all) = rules.entry(format!("enforce.{key}")).or_insert(json!([])) {
            all.extend(said);
        }
    }
    rules
}
