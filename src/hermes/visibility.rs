//! Which of the skills on disk Hermes offers, and why it hides the others.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::config::{Config, List};
use super::discovery::{self, FoundSkill};
use super::dotenv::DotEnv;
use super::frontmatter::{Frontmatter, NAME_CHARS, Quirk};
use super::home;
use super::python::{strip, to_str};
use crate::fs;

const PROJECT_DIRS: [&str; 2] = [".hermes/skills", ".agents/skills"];

/// In order of precedence. Hermes 0.19 reads only `Local` and `External`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    Project,
    Local,
    CreateDir,
    External,
}

pub enum Hidden {
    /// The root of the project, which `trusted_project_dirs` lacks.
    Untrusted(PathBuf),
    DiscoveryOff,
    /// A part of its absolute path has a name that Hermes skips.
    SkippedDir(String),
    Malformed(Quirk),
    Platform,
    Environment,
    Disabled,
    /// The directory of the skill that has its name.
    Shadowed(PathBuf),
}

pub struct Listed {
    pub skill: FoundSkill,
    /// As the listing gives it, which may differ from the frontmatter's.
    pub name: String,
    pub tier: Tier,
    pub hidden: Option<Hidden>,
    /// `disabled` holds its directory's name, which takes it out of the prompt and no more.
    pub is_unindexed: bool,
    /// Other files that answer to its name, so that loading it by that name fails.
    pub rivals: Vec<PathBuf>,
    /// The path by which Hermes's main branch lists and loads it, since another has its name.
    pub listed_as: Option<String>,
    pub missing_env: Vec<String>,
    pub missing_config: Vec<String>,
}

/// One run of Hermes.
pub struct Session<'a> {
    pub home: &'a Path,
    pub config: &'a Config,
    pub env: &'a DotEnv,
    /// Where it is started.
    pub project: Option<&'a Path>,
    /// The messaging platform, such as `telegram`.
    pub platform: Option<&'a str>,
}

impl Session<'_> {
    /// Every skill on disk, in order of precedence.
    pub fn skills(&self) -> Vec<Listed> {
        let project = self.project.and_then(project_root);
        let roots = self.roots(project.as_deref());
        let disabled = self.disabled();
        // For each name, the directory of the skill that Hermes offers under it.
        let mut offered: HashMap<String, PathBuf> = HashMap::new();
        let mut listed = Vec::new();
        for (tier, root) in &roots {
            for skill in discovery::find(root, |_| false).unwrap_or_default() {
                let name = listed_name(&skill);
                let mut hidden = match &project {
                    Some(project) if *tier == Tier::Project => self.hidden_by_project(project),
                    _ => None,
                };
                if hidden.is_none() {
                    hidden = self.hidden_by_itself(&skill);
                }
                if hidden.is_none() && disabled.contains(&name) {
                    hidden = Some(Hidden::Disabled);
                }
                if hidden.is_none() {
                    hidden = offered.get(&name).cloned().map(Hidden::Shadowed);
                }
                if hidden.is_none() {
                    offered.insert(name.clone(), skill.path.clone());
                }
                listed.push(Listed {
                    is_unindexed: hidden.is_none() && disabled.contains(skill.key()),
                    missing_env: self.missing_env(&skill.frontmatter),
                    missing_config: self.missing_config(&skill.frontmatter),
                    rivals: Vec::new(),
                    listed_as: None,
                    tier: *tier,
                    skill,
                    name,
                    hidden,
                });
            }
        }
        find_rivals(&mut listed, &roots);
        name_by_path(&mut listed);
        listed
    }

    fn setting(&self, key: &str) -> &Value {
        self.config.get(&["skills", key]).unwrap_or(&Value::Null)
    }

    /// The directories that Hermes searches, in order of precedence and each once.
    fn roots(&self, project: Option<&Path>) -> Vec<(Tier, PathBuf)> {
        let of_project =
            project.into_iter().flat_map(|root| PROJECT_DIRS.map(|dir| root.join(dir)));
        let mut roots: Vec<_> = of_project.map(|dir| (Tier::Project, dir)).collect();
        roots.push((Tier::Local, home::skills_dir(self.home)));
        let created = self.setting("create_dir").as_str().map(|dir| strip(dir).to_owned());
        let external = self.config.members(List::ExternalDirs);
        let configured = (created.into_iter().map(|dir| (Tier::CreateDir, dir)))
            .chain(external.into_iter().map(|dir| (Tier::External, dir)))
            .filter(|(_, dir)| !dir.is_empty());
        roots.extend(configured.map(|(tier, dir)| (tier, self.config.directory(&dir))));
        let mut seen = HashSet::new();
        roots.retain(|(_, dir)| dir.is_dir() && seen.insert(fs::resolved(dir)));
        roots
    }

    /// The names that are disabled everywhere, or on this session's platform.
    fn disabled(&self) -> HashSet<String> {
        let here = self.platform.map(|platform| &self.setting("platform_disabled")[platform]);
        let here = here.into_iter().flat_map(|names| match names {
            Value::Array(names) => &names[..],
            Value::Null => &[],
            name => std::slice::from_ref(name),
        });
        let here = here.map(|name| strip(&to_str(name)).to_owned());
        self.config.members(List::DisabledSkills).into_iter().chain(here).collect()
    }

    /// Why Hermes loads none of the project's skills, if it loads none.
    fn hidden_by_project(&self, project: &Path) -> Option<Hidden> {
        if *self.setting("project_discovery") == false {
            return Some(Hidden::DiscoveryOff);
        }
        // Unlike other directories, a relative one starts where Hermes does.
        let is_project = |entry: &String| {
            let dir = shellexpand::full(entry).unwrap_or_else(|_| shellexpand::tilde(entry));
            fs::resolved(&self.project.unwrap_or(project).join(&*dir)) == project
        };
        let is_trusted = self.config.members(List::TrustedProjectDirs).iter().any(is_project);
        if is_trusted { None } else { Some(Hidden::Untrusted(project.to_owned())) }
    }

    /// Why the skill's own path or frontmatter hides it, if it does.
    fn hidden_by_itself(&self, skill: &FoundSkill) -> Option<Hidden> {
        let Frontmatter { quirks, platforms, environments, .. } = &skill.frontmatter;
        let mut parts = skill.path.iter().filter_map(|part| part.to_str());
        if let Some(part) = parts.find(|part| discovery::is_skipped(part)) {
            Some(Hidden::SkippedDir(part.to_owned()))
        } else if let Some(quirk) = quirks.iter().find(|quirk| quirk.drops_skill()) {
            Some(Hidden::Malformed(quirk.clone()))
        } else if quirks.contains(&Quirk::LongBlock) {
            None
        } else if !platforms.is_empty() && !platforms.iter().any(|tag| is_this_system(tag)) {
            Some(Hidden::Platform)
        } else {
            let fits = environments.is_empty() || environments.iter().any(|tag| self.runs_in(tag));
            if fits { None } else { Some(Hidden::Environment) }
        }
    }

    fn runs_in(&self, environment: &str) -> bool {
        match environment {
            "kanban" => {
                let toolsets = self.config.get(&["toolsets"]).and_then(Value::as_array);
                ["HERMES_KANBAN_TASK", "HERMES_KANBAN_BOARD"].into_iter().any(is_set)
                    || toolsets.is_some_and(|toolsets| toolsets.iter().any(|name| name == "kanban"))
            }
            "docker" => is_container(),
            "s6" => {
                ["/run/s6", "/package/admin/s6-overlay"].iter().any(|dir| Path::new(dir).is_dir())
            }
            unknown => !unknown.is_empty(),
        }
    }

    /// An empty entry in `.env` is not made up for by the environment.
    fn missing_env(&self, skill: &Frontmatter) -> Vec<String> {
        let is_given =
            |name| self.env.get(name).map_or(is_set(name), |variable| !variable.value.is_empty());
        skill.required_env.iter().filter(|name| !is_given(name)).cloned().collect()
    }

    fn missing_config(&self, skill: &Frontmatter) -> Vec<String> {
        let is_given = |value: &Value| !value.is_null() && !strip(&to_str(value)).is_empty();
        let unset = skill.config.iter().filter(|wanted| {
            let value = wanted.key.split('.').fold(self.setting("config"), |map, key| &map[key]);
            !is_given(value) && !wanted.default.as_ref().is_some_and(is_given)
        });
        unset.map(|wanted| wanted.key.clone()).collect()
    }
}

impl Listed {
    /// What its line in the prompt's index costs, supposing that its conditions are met.
    pub fn index_tokens(&self) -> u32 {
        let is_indexed = self.hidden.is_none() && !self.is_unindexed;
        if is_indexed { self.skill.frontmatter.index_tokens(&self.skill.name) } else { 0 }
    }
}

fn listed_name(skill: &FoundSkill) -> String {
    let is_unread = skill.frontmatter.quirks.contains(&Quirk::LongBlock);
    let name = if is_unread { skill.key() } else { &skill.name };
    name.chars().take(NAME_CHARS).collect()
}

/// The nearest directory at or above `dir` that holds `.git`, unless that is the user's home.
fn project_root(dir: &Path) -> Option<PathBuf> {
    let root = fs::resolved(dir).ancestors().find(|dir| dir.join(".git").exists())?.to_owned();
    let is_user_home = std::env::home_dir().is_some_and(|home| fs::resolved(&home) == root);
    if is_user_home { None } else { Some(root) }
}

/// Loading looks at hidden skills too, at directory names, and at any loose `<name>.md`.
fn find_rivals(listed: &mut [Listed], roots: &[(Tier, PathBuf)]) {
    let mut answers: HashMap<String, Vec<(Tier, PathBuf)>> = HashMap::new();
    for Listed { skill, tier, .. } in &*listed {
        for name in HashSet::from([&*skill.name, skill.key()]) {
            answers.entry(name.to_owned()).or_default().push((*tier, skill.path.join("SKILL.md")));
        }
    }
    for (tier, root) in roots {
        for (name, file) in discovery::loose_pages(root) {
            answers.entry(name).or_default().push((*tier, file));
        }
    }
    // The versions that have the other two tiers let the higher one win.
    let is_old = |tier| matches!(tier, Tier::Local | Tier::External);
    for entry in listed.iter_mut().filter(|entry| entry.hidden.is_none()) {
        let Some(files) = answers.get(&entry.name).filter(|files| files.len() > 1) else {
            continue;
        };
        let mut seen = HashSet::from([fs::resolved(&entry.skill.path.join("SKILL.md"))]);
        let rivals = files.iter().filter(|(tier, file)| {
            (*tier == entry.tier || is_old(*tier) && is_old(entry.tier))
                && seen.insert(fs::resolved(file))
        });
        entry.rivals = rivals.map(|(_, file)| file.clone()).collect();
    }
}

/// Where the highest tier with a name has it twice, the main branch offers both, by their paths.
/// Among copies of one file it takes the least nested, if there is one.
fn name_by_path(listed: &mut [Listed]) {
    let mut namesakes: HashMap<String, Vec<&mut Listed>> = HashMap::new();
    for entry in listed {
        if matches!(entry.hidden, None | Some(Hidden::Shadowed(_))) {
            let group = namesakes.entry(entry.name.clone()).or_default();
            if group.first().is_none_or(|first| first.tier == entry.tier) {
                group.push(entry);
            }
        }
    }
    for mut group in namesakes.into_values().filter(|group| group.len() > 1) {
        let depth = |entry: &Listed| entry.skill.dir.matches('/').count();
        group.sort_by_key(|entry| depth(entry));
        let are_copies =
            group.iter().all(|entry| entry.skill.frontmatter == group[0].skill.frontmatter);
        if are_copies && depth(group[0]) < depth(group[1]) {
            continue;
        }
        for entry in group.into_iter().filter(|entry| entry.skill.dir != entry.name) {
            entry.listed_as = Some(entry.skill.dir.clone());
        }
    }
}

/// A tag is compared with the start of Python's name for the system.
fn is_this_system(tag: &str) -> bool {
    let system = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
    system.starts_with(if tag == "macos" { "darwin" } else { tag })
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

fn is_container() -> bool {
    let names = |file: &str, runtimes: &[&str]| {
        std::fs::read_to_string(file)
            .is_ok_and(|text| runtimes.iter().any(|runtime| text.contains(runtime)))
    };
    let orchestrated = ["kubepods", "containerd", "crio"];
    ["/.dockerenv", "/run/.containerenv"].iter().any(|marker| Path::new(marker).exists())
        || is_set("KUBERNETES_SERVICE_HOST")
        || names("/proc/1/cgroup", &["docker", "podman", "/lxc/"])
        || ["/proc/1/cgroup", "/proc/self/mountinfo"].iter().any(|file| names(file, &orchestrated))
}
