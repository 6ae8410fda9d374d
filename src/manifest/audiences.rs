//! The kinds of machine that a manifest tells apart, for commands that look at a whole fleet.
//!
//! A machine is read for the `Scope` that its overlays and the templates can change. In all else it
//! is like one that no overlay matches, so the work grows with the overlays and not with their
//! product with the manifest.

use std::collections::{BTreeMap, BTreeSet};

use glob::Pattern;
use indexmap::IndexMap;

use super::excerpt::Excerpt;
use super::identity::Identity;
use super::load::WILDCARDS;
use super::overlays::SYSTEMS;
use super::passes::Layers;
use super::result::Manifest;
use super::{enforce, host_names};
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::fs;
use crate::syntax::{Node, Reader};

/// The name of a host that no overlay names.
pub const ANY_HOST: &str = "<host>";

pub struct Audience {
    /// Such as `labels.canary`, or `labels.canary + hosts.web-*`.
    pub name: String,
    /// For a pattern, its own text stands for the hosts that it matches.
    pub host: String,
    pub labels: BTreeSet<String>,
    /// For two overlays that meet: the positions of each alone.
    pub pair: Option<[usize; 2]>,
    /// It may make sense only beside another overlay, or not exist at all, so it need not be valid.
    pub is_doubtful: bool,
}

/// A part of the manifest, or all of it.
pub struct Scope<'a>(Option<Excerpt<'a>>);

impl Scope<'_> {
    pub const WHOLE: Self = Self(None);

    pub fn is_whole(&self) -> bool {
        self.0.is_none()
    }
}

impl Audience {
    /// Each overlay of these versions of a manifest alone, and then each two that set one thing and
    /// can meet on a machine.
    pub fn all(versions: &[&Layers]) -> Result<Vec<Self>> {
        let mut singles = IndexMap::<String, (Self, Option<&Pattern>, BTreeSet<_>)>::new();
        for layers in versions {
            let labels = layers
                .overlays
                .labels()
                .map(|(label, table)| (format!("labels.{label}"), Some(label), None, table));
            let hosts = layers
                .overlays
                .hosts()
                .map(|(glob, table)| (format!("hosts.{glob}"), None, Some(glob), table));
            for (name, label, glob, table) in labels.chain(hosts) {
                let host = glob.map_or(ANY_HOST, Pattern::as_str).to_owned();
                let labels = label.map(str::to_owned).into_iter().collect();
                let audience =
                    Self { name: name.clone(), host, labels, pair: None, is_doubtful: false };
                singles
                    .entry(name)
                    .or_insert((audience, glob, BTreeSet::new()))
                    .2
                    .extend(entries(table).map(|(section, name, _)| (section, name)));
            }
        }
        let mut pairs = Vec::new();
        for (first, (one, glob, sets)) in singles.values().enumerate() {
            // Labels come first, and two plain names are never one host.
            for (second, (other, other_glob, other_sets)) in
                singles.values().enumerate().skip(first + 1)
            {
                let is_pattern = |glob: &Pattern| glob.as_str().contains(WILDCARDS);
                let host = match (glob, other_glob) {
                    (Some(a), Some(b)) if !is_pattern(a) || !is_pattern(b) => continue,
                    _ if !interact(sets, other_sets) => continue,
                    (Some(a), Some(b)) => host_names::matching_several(&[a, b])?
                        .into_iter()
                        .find(|host| a.matches(host) && b.matches(host)),
                    (Some(_), None) => Some(one.host.clone()),
                    (None, _) => Some(other.host.clone()),
                };
                let (name, labels) =
                    (format!("{} + {}", one.name, other.name), &one.labels | &other.labels);
                pairs.extend(host.map(|host| Self {
                    name,
                    host,
                    labels,
                    pair: Some([first, second]),
                    is_doubtful: true,
                }));
            }
            if pairs.len() > limits::LABEL_SETS {
                return Err(Error::new("the overlays can meet in too many ways")
                    .help("name one machine, with `--host` and `--label`"));
            }
        }
        let mut all = Vec::from_iter(singles.into_values().map(|(audience, ..)| audience));
        let dependent = BTreeSet::from_iter(versions.iter().flat_map(|layers| {
            layers
                .overlays
                .dependent_labels(&layers.sections)
                .into_iter()
                .filter_map(|index| Some(layers.overlays.labels().nth(index)?.0))
        }));
        for audience in &mut all {
            audience.is_doubtful =
                audience.labels.iter().any(|label| dependent.contains(label.as_str()));
        }
        all.extend(pairs);
        Ok(all)
    }

    pub fn on(&self, os: &'static str) -> Identity {
        Identity { host: self.host.clone(), os, labels: self.labels.clone(), ..Identity::default() }
    }
}

type Entry<'a> = (&'a str, Option<&'a str>);

/// Two variables can meet in one template, and a rule can meet anything.
fn interact(one: &BTreeSet<Entry>, other: &BTreeSet<Entry>) -> bool {
    let has = |sets: &BTreeSet<Entry>, key| sets.iter().any(|(section, _)| *section == key);
    !one.is_disjoint(other)
        || (has(one, "vars") && has(other, "vars"))
        || has(one, enforce::KEY)
        || has(other, enforce::KEY)
}

/// What a top level or an overlay sets, in any profile: each section, with its entries if it has such.
fn entries(scope: &Node) -> impl Iterator<Item = (&str, Option<&str>, &Node)> {
    let profiles =
        scope.get("profiles").into_iter().flat_map(Node::entries).map(|(_, profile)| profile);
    let sections =
        profiles.chain([scope]).flat_map(Node::entries).filter(|(key, _)| *key != "profiles");
    sections.flat_map(|(key, section)| {
        let is_whole =
            !section.is_table() || section.get("template").is_some_and(|path| !path.is_table());
        let whole = is_whole.then_some((key, None, section));
        whole.into_iter().chain(
            section
                .entries()
                .filter(move |_| !is_whole)
                .map(move |(name, entry)| (key, Some(name), entry)),
        )
    })
}

impl Layers {
    /// The systems on which any of these versions can differ, or else one.
    pub fn systems(versions: &[&Self]) -> &'static [&'static str] {
        let differ = |layers: &&Self| layers.overlays.has_systems() || layers.has_templates();
        if versions.iter().any(differ) { &SYSTEMS } else { &SYSTEMS[..1] }
    }

    fn has_templates(&self) -> bool {
        let overlays = self
            .overlays
            .labels()
            .map(|(_, table)| table)
            .chain(self.overlays.hosts().map(|(_, table)| table));
        overlays.chain([&self.root]).any(|scope| templates(scope).next().is_some())
    }

    /// For each machine, all that can set it apart from one with no label or host, in any version.
    pub fn scopes<'a>(versions: &[&'a Self], machines: &[Identity]) -> Vec<Scope<'a>> {
        let Some(first) = versions.first() else { return Vec::new() };
        let mut templated = BTreeMap::new();
        let has_requirements = versions.iter().any(|layers| {
            enforce::tables(&layers.root).any(|table| table.get("require").is_some())
        });
        let scope = |identity: &Identity| {
            let bare = Identity { host: ANY_HOST.into(), os: identity.os, ..Identity::default() };
            let templated = templated.entry(identity.os).or_insert_with(|| {
                let scopes = versions
                    .iter()
                    .flat_map(|layers| layers.tables_of(&bare).into_iter().chain([&layers.root]));
                Vec::from_iter(scopes.flat_map(templates))
            });
            let mut overlays = Vec::new();
            for layers in versions {
                let shared = layers.tables_of(&bare);
                overlays.extend(
                    layers
                        .tables_of(identity)
                        .into_iter()
                        .filter(|table| !shared.iter().any(|other| std::ptr::eq(*other, *table))),
                );
            }
            if overlays.iter().any(|overlay| reaches_everything(overlay, has_requirements)) {
                return Scope::WHOLE;
            }
            Scope(Excerpt::with_templates(&overlays, templated, &first.sections))
        };
        machines.iter().map(scope).collect()
    }

    fn tables_of(&self, identity: &Identity) -> Vec<&Node> {
        self.overlays.tables(&self.machine(identity)).collect()
    }

    /// What this much of the manifest says for another machine, whose variables are not set here.
    pub fn read_for(
        &self,
        identity: &Identity,
        Scope(excerpt): &Scope,
        environment: &Environment,
    ) -> Result<Manifest> {
        let mut reader = Reader::new(environment, fs::parent(&self.path));
        reader.lacks_variables = true;
        let part = |table: &Node| {
            excerpt.as_ref().map_or_else(|| table.clone(), |excerpt| excerpt.of(table))
        };
        let mut manifest = self.read(
            part(&self.root),
            self.tables_of(identity).into_iter().map(part).collect(),
            identity,
            &reader,
        );
        if excerpt.is_some() {
            manifest.enforce.require.clear();
        }
        reader.finish().map(|()| manifest)
    }
}

fn templates(scope: &Node) -> impl Iterator<Item = Entry<'_>> {
    let is_template = |node: &Node| node.holds_template() || node.get("template").is_some();
    entries(scope)
        .filter(move |(.., node)| is_template(node))
        .map(|(section, name, _)| (section, name))
}

/// Whether it has rules, drops a profile, or might take away something that is required.
fn reaches_everything(overlay: &Node, has_requirements: bool) -> bool {
    let profiles = || overlay.get("profiles").into_iter().flat_map(Node::entries);
    let may_take_away = |(section, name, node): (&str, Option<&str>, &Node)| {
        node.is_false()
            || node.get("enabled").is_some()
            || matches!(
                (section, name),
                ("collections" | "disabled_skills", _) | ("config", Some("skills"))
            )
    };
    overlay.get("policy").is_some()
        || overlay.get(enforce::KEY).is_some()
        || profiles().any(|(_, profile)| profile.is_false())
        || (has_requirements
            && (profiles().next().is_some() || entries(overlay).any(may_take_away)))
}
