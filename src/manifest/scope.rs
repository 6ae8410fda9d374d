//! The keys that the top level and each profile have.

use std::collections::HashMap;

use super::node::Node;
use super::packages::{self, Owner};
use super::reader::{Fields, Reader};
use super::{EnvSource, Manifest, Spec};
use crate::base::error::{Error, Result};
use crate::hermes::bundles::{self, Bundle};
use crate::hermes::config::List;
use crate::hermes::cron::{self, Job};
use crate::hermes::{dotenv, home, taps};
use crate::resource::{Address, Kind, Profile, Resource};
use crate::tree;

/// A manifest key, and the list in `config.yaml` whose members it owns.
const LIST_OWNERS: [(&str, List); 5] = [
    ("trusted_project_dirs", List::TrustedProjectDirs),
    ("external_dirs", List::ExternalDirs),
    ("disabled_skills", List::DisabledSkills),
    ("plugins", List::EnabledPlugins),
    ("plugins", List::DisabledPlugins),
];

pub fn read(fields: &mut Fields, profile: &Profile, manifest: &mut Manifest) {
    packages::read_skills(fields, &Owner::Home(profile.clone()), manifest);
    packages::read_plugins(fields, profile, manifest);
    let mut scope = Scope { reader: fields.reader, profile, manifest };
    scope.taps(fields);
    scope.lists(fields);
    scope.bundles(fields);
    scope.files(fields);
    scope.config(fields);
    if let Some((mode, node)) = fields.get("bundled_skills", |node| Ok((node.choice()?, node))) {
        scope.declare(Kind::Marker, "", node, Ok(Spec::Complete(Resource::Marker(mode))));
    }
    for (name, node) in fields.entries("env") {
        let source = dotenv::check_name(name).and_then(|()| scope.env_source(node));
        scope.declare(Kind::Env, name, node, source.map(Spec::Env));
    }
    for (name, node) in fields.kept_entries("cron") {
        if let Some(job) = scope.reader.table(node, job) {
            let spec = job.check().map(|()| Spec::Complete(Resource::Cron(job.into())));
            scope.declare(Kind::Cron, name, node, spec);
        }
    }
}

struct Scope<'a> {
    reader: &'a Reader,
    profile: &'a Profile,
    manifest: &'a mut Manifest,
}

impl Scope<'_> {
    fn declare(&mut self, kind: Kind, name: &str, node: &Node, spec: Result<Spec>) {
        if let Some(spec) = self.reader.check(&node.key_place(), spec) {
            self.manifest.declare(Address::new(self.profile, kind, name), spec, node.key_place());
        }
    }

    /// A later layer has replaced an earlier one's tap, so two that are left are in one list.
    fn taps(&mut self, fields: &mut Fields) {
        let mut seen = HashMap::new();
        for node in fields.list("taps", Ok) {
            let Some(tap) = tap(node, self.reader) else { continue };
            let spec = match seen.insert(tap.0.to_lowercase(), tap.clone()) {
                Some(other) if other != tap => {
                    Err(Error::new(format!("`{}` is in this list already", other.0))
                        .help("keep one: a tap has one spelling and one `path`"))
                }
                _ => Ok(Spec::Complete(Resource::Tap { path: tap.1 })),
            };
            self.declare(Kind::Tap, &tap.0, node, spec);
        }
    }

    fn lists(&mut self, fields: &mut Fields) {
        let reader = self.reader;
        let dir = |node| Ok((reader.path_at(node)?.to_string_lossy().into_owned(), node));
        let lists = [
            (Kind::Trusted, fields.list("trusted_project_dirs", dir)),
            (Kind::External, fields.list("external_dirs", dir)),
            (Kind::Disabled, fields.list("disabled_skills", |node| Ok((not_blank(node)?, node)))),
        ];
        for (kind, members) in lists {
            for (member, node) in members {
                self.declare(kind, &member, node, Ok(Spec::Complete(Resource::Member)));
            }
        }
    }

    fn bundles(&mut self, fields: &mut Fields) {
        let mut slugs = HashMap::new();
        for (name, node) in fields.kept_entries("bundles") {
            let bundle = self.reader.table(node, |fields| Bundle {
                skills: fields.list("skills", not_blank),
                description: fields.get("description", Node::trimmed).unwrap_or_default(),
                instruction: fields.get("instruction", Node::trimmed).unwrap_or_default(),
            });
            let slug = bundles::slug(name);
            let spec = match slugs.insert(slug.clone(), name) {
                _ if slug.is_empty() => Err(Error::new(format!("`{name}` gives an empty slug"))
                    .help("put an ASCII letter or digit in the name, or Hermes skips the bundle")),
                Some(other) => Err(Error::new(format!("`{name}` and `{other}` are both /{slug}"))
                    .help("rename one, or Hermes loads only the first")),
                None if bundle.skills.is_empty() => Err(Error::new("this bundle lists no skills")
                    .help("add `skills = [\"…\"]`, or Hermes skips the bundle")),
                None => Ok(Spec::Complete(Resource::Bundle(bundle))),
            };
            self.declare(Kind::Bundle, name, node, spec);
        }
    }

    fn files(&mut self, fields: &mut Fields) {
        if let Some(node) = fields.node("soul") {
            self.declare(Kind::Soul, "", node, self.reader.path_at(node).map(Spec::File));
        }
        for (target, node) in fields.kept_entries("files") {
            let target = target.trim_start_matches("./").trim_end_matches('/');
            let spec = match home::reservation(target) {
                Some(why) => Err(Error::new(format!("`[files]` cannot write `{target}`: {why}"))
                    .help("use it for skins, pets, scripts, hooks and dashboard themes")),
                None if node.is_table() => Err(node.mismatch("a path", "the key in quotes")),
                None => tree::check_path(target).and_then(|()| self.reader.path_at(node)),
            };
            self.declare(Kind::File, target, node, spec.map(Spec::File));
        }
    }

    fn config(&mut self, fields: &mut Fields) {
        let owned = LIST_OWNERS.iter().filter(|(key, _)| fields.has(key));
        let owned: Vec<_> = owned.map(|(key, list)| (*key, list.path())).collect();
        let entries = fields.entries("config").into_iter();
        let mut pending: Vec<_> = entries.map(|(key, node)| (vec![key.to_owned()], node)).collect();
        pending.reverse();
        while let Some((path, node)) = pending.pop() {
            let owner =
                owned.iter().find(|(_, list)| list.starts_with(&path) || path.starts_with(list));
            let error = if path[0].contains('.') {
                Error::new(format!(
                    "`{}` is one key with a dot, which Hermes does not read",
                    path[0]
                ))
                .help("nest its parts; in TOML, leaving out the quotes does that")
            } else if node.is_table() || node.is_null() {
                if node.is_spelt_empty() {
                    self.manifest.warnings.push(format!(
                        "{}: {} is empty, so it is not managed; give it a value, or leave it out",
                        node.key_place().position(),
                        Address::of_setting(self.profile, &path)
                    ));
                }
                let below = |key: &str| [&path[..], &[key.to_owned()]].concat();
                let children: Vec<_> =
                    node.entries().map(|(key, node)| (below(key), node)).collect();
                pending.extend(children.into_iter().rev());
                continue;
            } else if let Some((key, list)) = owner {
                Error::new(format!("`{key}` already manages {}", list.join(".")))
                    .help(format!("list its members under `{key}` alone"))
            } else {
                let address = Address::of_setting(self.profile, &path);
                let spec = Spec::Setting { path, value: node.value() };
                self.manifest.declare(address, spec, node.key_place());
                continue;
            };
            self.reader.fail(&node.key_place(), error);
        }
    }

    fn env_source(&self, node: &Node) -> Result<EnvSource> {
        if !node.is_table() {
            return node.text().map(EnvSource::Text);
        }
        let sources = self.reader.table(node, |fields| {
            let file = fields.get("file", |node| self.reader.path_at(node));
            (file, fields.get("from_env", not_blank))
        });
        match sources {
            (Some(path), None) => Ok(EnvSource::File(path)),
            (None, Some(name)) => Ok(EnvSource::Variable(name)),
            _ => {
                Err(Error::new("a variable has one source")
                    .help("give either `file` or `from_env`"))
            }
        }
    }
}

pub fn not_blank(node: &Node) -> Result<String> {
    Some(node.trimmed()?)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| Error::new("this is blank").help("fill it in, or leave it out"))
}

fn tap(node: &Node, reader: &Reader) -> Option<(String, String)> {
    let repo = |node: &Node| {
        let repo = node.trimmed()?.trim_end_matches('/').to_owned();
        let is_name = |part: &str| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let is_repo =
            repo.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name));
        is_repo.then_some(repo).ok_or_else(|| {
            Error::new("a tap is a GitHub repository")
                .help("write `owner/repo`, with any `path` apart")
        })
    };
    let (repo, path) = match node.is_table() {
        true => {
            reader.table(node, |tap| (tap.require("repo", repo), tap.get("path", Node::trimmed)))
        }
        false => (reader.check(&node.place, repo(node)), None),
    };
    Some((repo?, taps::normal_path(path.as_deref().unwrap_or(taps::DEFAULT_PATH))))
}

fn job(fields: &mut Fields) -> Option<Job> {
    let reader = fields.reader;
    let schedule = fields.require("schedule", |node| cron::parse_schedule(&node.text()?));
    let job = Job {
        schedule: String::new(),
        prompt: fields.get("prompt", Node::text).unwrap_or_default(),
        skills: fields.list("skills", not_blank),
        model: fields.get("model", not_blank),
        provider: fields.get("provider", not_blank),
        base_url: fields.get("base_url", not_blank),
        script: fields.get("script", not_blank),
        deliver: fields.get("deliver", not_blank),
        workdir: fields.get("workdir", |node| Ok(reader.path_at(node)?.display().to_string())),
        no_agent: fields.get("no_agent", Node::flag).unwrap_or_default(),
        context_from: fields.list("context_from", not_blank),
        enabled_toolsets: fields.list("enabled_toolsets", not_blank),
        attach_to_session: fields.get("attach_to_session", Node::flag),
        enabled: fields.get("enabled", Node::flag),
    };
    Some(Job { schedule: schedule?, ..job })
}
