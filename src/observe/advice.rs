//! Warns of what will be installed and yet not work. A file that cannot be read gives no advice.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Observed, Observer, ProfileView, Standing, strays};
use crate::fs;
use crate::hermes::config::{self, Config, List};
use crate::hermes::cron::Job;
use crate::hermes::dotenv::{self, DotEnv};
use crate::hermes::{home, plugins, soul};
use crate::resolve::content::Content;
use crate::resource::{self, Address, Kind, Profile, Resource, Unmanaged, profile_named};
use crate::tree::Digest;
use crate::yaml;

pub fn warnings(observer: &Observer, observed: &Observed, content: &Content) -> Vec<String> {
    let mut advisor =
        Advisor { observer, observed, content, loadable: HashMap::new(), warnings: Vec::new() };
    let desired = observer.desired.resources.iter();
    for (address, resource) in desired.filter(|(address, _)| observed.found.contains_key(address)) {
        advisor.advise(address, resource);
    }
    advisor.warnings
}

struct Advisor<'a> {
    observer: &'a Observer<'a>,
    observed: &'a Observed,
    content: &'a Content,
    loadable: HashMap<Profile, Loadable>,
    warnings: Vec<String>,
}

/// The skills that a profile will have once the plan is applied.
#[derive(Default)]
struct Loadable {
    /// Everything by which a bundle, job or task can name one.
    spellings: HashSet<String>,
    /// Those of the skills that are on its deny list.
    disabled: HashSet<String>,
    /// The directories of those that the profile does not declare, by frontmatter name.
    others: HashMap<String, Vec<PathBuf>>,
}

impl Advisor<'_> {
    fn warn(&mut self, address: &Address, text: impl std::fmt::Display) {
        self.warnings.push(format!("{address}: {text}"));
    }

    fn advise(&mut self, address: &Address, resource: &Resource) {
        match resource {
            Resource::Skill(skill) if address.kind == Kind::Skill => {
                self.variables(address, &skill.facts.requires_env);
                self.namesakes(address, &skill.facts.name);
            }
            Resource::Plugin(plugin) if plugin.enabled => {
                self.variables(address, &plugin.facts.requires_env);
                self.entry_point(address, &plugin.digest);
            }
            Resource::Switch { enabled: true } => {
                let own = plugins::dir(&self.observer.view(address).home).join(&address.name);
                match plugins::PluginYaml::read(&own) {
                    Some(own) => self.variables(address, &own.requires_env),
                    None => self.shipped_plugin(address),
                }
            }
            Resource::Bundle(bundle) => {
                self.skills_named(address, &address.profile, &bundle.skills)
            }
            Resource::Cron(job) => self.job(address, job),
            Resource::Task { task, .. } => self.task(address, task),
            Resource::Board(_) if self.observed.dispatcher.skips(&address.name) => {
                self.warn(address, "the board is archived, so Hermes runs none of its tasks")
            }
            Resource::Setting { path, value } => self.setting(address, path, value),
            Resource::Env { .. } if pinned_variable(&address.name).is_some() => {
                let file = home::env_path(&config::managed_scope());
                self.warn(address, format!("{} pins it, and wins", file.display()))
            }
            Resource::File { digest } => self.skin(address, digest),
            Resource::Member if address.kind == Kind::Trusted => {
                let dir = Path::new(&address.name);
                if dir.is_dir() && !dir.join(".git").exists() {
                    self.warn(address, "this is not a git root, and Hermes trusts by exact root");
                }
            }
            _ => {}
        }
        let list = match resource {
            Resource::Plugin(_) | Resource::Switch { .. } => Some(List::EnabledPlugins),
            _ => address.kind.list(),
        };
        list.into_iter().for_each(|list| self.pinned(address, &list.path()));
    }

    fn variables(&mut self, address: &Address, names: &[impl AsRef<str>]) {
        let observer = self.observer;
        let is_provided = |name: &&str| {
            let entry =
                || pinned_variable(name).or_else(|| observer.view(address).env().ok()?.get(name));
            observer.desired.resources.contains_key(&Address::new(
                &address.profile,
                Kind::Env,
                *name,
            )) || entry().is_some_and(|entry| !entry.value.is_empty())
                || std::env::var_os(name).is_some_and(|value| !value.is_empty())
        };
        let missing: Vec<_> =
            names.iter().map(AsRef::as_ref).filter(|name| !is_provided(name)).collect();
        if !missing.is_empty() {
            let names = missing.join(", ");
            self.warn(
                address,
                format!("requires {names}, which nothing provides; declare it in [env]"),
            );
        }
    }

    /// Any name may be that of a plugin from pip or a later Hermes, so only a near miss is suspect.
    fn shipped_plugin(&mut self, address: &Address) {
        self.variables(address, plugins::shipped_requires_env(&address.name));
        if let Some(meant) = plugins::misspelt(&address.name) {
            self.warn(address, format!("no such plugin is known; did you mean `{meant}`?"));
        }
    }

    fn entry_point(&mut self, address: &Address, digest: &Digest) {
        let is_new = self.observed.found[address].digest() != Some(*digest);
        if is_new
            && let Ok(Some(tree)) = self.content.at_hand(digest)
            && tree.get(plugins::ENTRY_POINT).is_none()
        {
            self.warn(
                address,
                format!("it has no {}, so Hermes cannot load it", plugins::ENTRY_POINT),
            );
        }
    }

    fn job(&mut self, address: &Address, job: &Job) {
        self.skills_named(address, &address.profile, &job.skills);
        if let Some(script) = &job.script {
            self.file_named(address, script, &format!("scripts/{script}"));
        }
        let observer = self.observer;
        for source in &job.context_from {
            let at = Address::new(&address.profile, Kind::Cron, source);
            let is_there = observer.view(address).jobs().is_ok_and(|jobs| jobs.has(source));
            if !observer.will_exist(&at, is_there) {
                self.warn(
                    address,
                    format!("takes context from `{source}`, but there is no such job"),
                );
            }
        }
    }

    fn file_named(&mut self, address: &Address, name: &str, file: &str) {
        let is_there = self.observer.view(address).home.join(file).exists();
        if !self.observer.will_exist(&Address::new(&address.profile, Kind::File, file), is_there) {
            self.warn(
                address,
                format!("`{name}` names nothing: there is no {file}; add it to [files]"),
            );
        }
    }

    fn namesakes(&mut self, address: &Address, name: &str) {
        for other in self.loadable(&address.profile).others.get(name).cloned().unwrap_or_default() {
            let other = other.display();
            self.warn(
                address,
                format!("{other} is also called `{name}`, so Hermes cannot tell them apart"),
            );
        }
    }

    fn skills_named(&mut self, address: &Address, profile: &Profile, names: &[String]) {
        // A colon marks a plugin's skill, which only the running plugin knows.
        for name in names.iter().filter(|name| !name.contains(':')) {
            let loadable = self.loadable(profile);
            let profile = profile.as_deref().unwrap_or(resource::DEFAULT_PROFILE);
            let fault = match name {
                _ if loadable.disabled.contains(name) => {
                    format!("is disabled in the profile `{profile}`")
                }
                _ if loadable.spellings.contains(name) => continue,
                _ => format!("the profile `{profile}` lacks"),
            };
            self.warn(address, format!("names the skill `{name}`, which {fault}"));
        }
    }

    fn task(&mut self, address: &Address, task: &crate::hermes::kanban::Task) {
        let found = self.observed.found.get(address);
        if let Some(found) = found.filter(|found| found.standing == Standing::Settled) {
            let last = self.observer.last.resources.get(address).and_then(Resource::as_task);
            let differs =
                found.state.as_ref().is_some_and(|state| *state != resource::State::of(task));
            if differs && last.is_some_and(|(_, last)| last != task) {
                let status = found.note.as_deref().unwrap_or_default();
                self.warn(
                    address,
                    format!("it is {status}, so it stays as it is; change `run` to run anew"),
                );
            }
            return;
        }
        let profile = task.assignee.as_deref().and_then(profile_named);
        let exists = |name: &String| {
            self.observer.desired.resources.contains_key(&Address::new(&None, Kind::Profile, name))
                || home::profile_exists(&self.observer.layout.root, name)
        };
        match profile.as_ref().filter(|name| !exists(name)) {
            Some(name) => {
                self.warn(address, format!("no profile is called `{name}`, so it will wait"))
            }
            None => self.skills_named(address, &profile, &task.skills),
        }
    }

    fn setting(&mut self, address: &Address, path: &[String], value: &Value) {
        if let Some((_, new)) = config::LEGACY_KEYS.iter().find(|(old, _)| *old == address.name) {
            self.warn(
                address,
                format!("a legacy key that Hermes moves to {new} when it saves; declare that"),
            );
        }
        self.pinned(address, path);
        match (address.name.as_str(), value.as_str()) {
            ("display.skin", Some(skin)) if !soul::BUILT_IN_SKINS.contains(&skin) => {
                self.file_named(address, skin, &soul::skin_file(skin))
            }
            ("display.pet.slug", Some(pet)) if !pet.is_empty() => {
                self.file_named(address, pet, &soul::pet_file(pet))
            }
            _ => {}
        }
    }

    /// The administrator's file wins leaf by leaf, and a list is one leaf.
    fn pinned(&mut self, address: &Address, path: &[String]) {
        let scope = config::managed_scope();
        let file = Some(config::path(&scope)).filter(|file| file.exists());
        let text = file.as_ref().and_then(|file| std::fs::read_to_string(file).ok());
        let managed = text.and_then(|text| Config::parse(Some(&text), &scope).ok());
        if let (Some(file), Some(managed)) = (file, managed)
            && (managed.get(path).is_some() || managed.obstacle(path).is_some())
        {
            self.warn(address, format!("{} pins {}, and wins", file.display(), path.join(".")));
        }
    }

    fn skin(&mut self, address: &Address, digest: &Digest) {
        let Some(name) = soul::skin_at(&address.name) else { return };
        let Ok(Some(tree)) = self.content.at_hand(digest) else { return };
        let fields = tree.as_lone_file().and_then(|file| yaml::load(file.text()?).ok());
        match fields.unwrap_or_default()["name"].as_str() {
            None => self.warn(
                address,
                format!("Hermes ignores a skin that lacks its `name`; add `name: {name}`"),
            ),
            Some(other) if other != name => {
                self.warn(
                    address,
                    format!("its `name` is `{other}`, but Hermes finds it as `{name}`"),
                );
            }
            Some(_) => {}
        }
    }

    fn loadable(&mut self, profile: &Profile) -> &Loadable {
        let (observer, observed) = (self.observer, self.observed);
        self.loadable
            .entry(profile.clone())
            .or_insert_with(|| Loadable::of(observer, observed, profile))
    }
}

impl Observer<'_> {
    /// Whether it is desired, or is there and not ours to remove.
    fn will_exist(&self, address: &Address, is_there: bool) -> bool {
        self.desired.resources.contains_key(address)
            || (is_there && !self.last.resources.contains_key(address))
    }
}

/// The administrator's `.env` wins over every profile's.
fn pinned_variable(name: &str) -> Option<dotenv::Variable> {
    DotEnv::entry_in(&config::managed_scope(), name)
}

impl Loadable {
    fn of(observer: &Observer, observed: &Observed, profile: &Profile) -> Self {
        let undeclared;
        let (view, own) = match observer.profiles.get(profile) {
            Some(view) => (view, observer.other_skills(profile, &observed.found)),
            None => {
                let view = ProfileView::new(&observer.layout.root, profile.as_deref());
                undeclared = (strays::skills_besides(&view.skills, &observed.found), view);
                (&undeclared.1, &undeclared.0[..])
            }
        };
        let external = external_dirs(observer, view, profile);
        let shared: Vec<_> =
            external.iter().flat_map(|dir| strays::skills_besides(dir, &observed.found)).collect();

        let removes_strays = observer.desired.unmanaged == Unmanaged::Remove;
        let removed = observed.found.values().filter(|found| {
            found.standing == Standing::Unwanted
                || (removes_strays && found.standing == Standing::Unmanaged)
        });
        let removed: HashSet<_> = removed.filter_map(|found| found.path.as_ref()).collect();
        let denied = members(observer, view, profile, Kind::Disabled);

        let mut loadable = Self::default();
        for skill in own.iter().chain(&shared).filter(|skill| !removed.contains(&skill.path)) {
            loadable.add([&skill.name, skill.key(), &skill.dir], &denied);
            loadable.others.entry(skill.name.clone()).or_default().push(skill.path.clone());
        }
        for (address, resource) in &observer.desired.resources {
            let Some(skill) = resource.as_skill() else { continue };
            let volume = observer
                .layout
                .volumes
                .get(address.container())
                .filter(|_| address.kind == Kind::Volume);
            match volume {
                Some(volume) if external.contains(volume) => {
                    loadable
                        .others
                        .entry(skill.facts.name.clone())
                        .or_default()
                        .push(volume.join(&skill.dir));
                }
                None if address.profile == *profile => {}
                _ => continue,
            }
            loadable.add(skill.names(), &denied);
        }
        loadable
    }

    /// The first spelling is the frontmatter name, which is what the deny list holds.
    fn add(&mut self, spellings: [&str; 3], denied: &BTreeSet<String>) {
        self.spellings.extend(spellings.map(str::to_owned));
        if denied.contains(spellings[0]) {
            self.disabled.extend(spellings.map(str::to_owned));
        }
    }
}

/// What the list for `kind` holds once the plan is applied.
fn members(
    observer: &Observer,
    view: &ProfileView,
    profile: &Profile,
    kind: Kind,
) -> BTreeSet<String> {
    let ours = |resources| {
        let members = resource::of_kind(resources, kind).filter(|(it, _)| it.profile == *profile);
        members.map(|(address, _)| address.name.clone()).collect::<BTreeSet<_>>()
    };
    let listed = view.config().ok().zip(kind.list()).map(|(config, list)| config.members(list));
    let theirs = &BTreeSet::from_iter(listed.unwrap_or_default()) - &ours(&observer.last.resources);
    &theirs | &ours(&observer.desired.resources)
}

/// A declared volume is given by its declared path, however the list spells it.
fn external_dirs(observer: &Observer, view: &ProfileView, profile: &Profile) -> BTreeSet<PathBuf> {
    let listed = members(observer, view, profile, Kind::External);
    let dirs = listed.iter().map(|member| config::directory(&view.home, member));
    let as_declared = |dir: PathBuf| {
        observer
            .layout
            .volumes
            .values()
            .find(|volume| fs::resolved(volume) == dir)
            .cloned()
            .unwrap_or(dir)
    };
    dirs.filter(|dir| *dir != fs::resolved(&view.skills)).map(as_declared).collect()
}
