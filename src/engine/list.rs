//! Lists the skills as Hermes will see them, and says why it hides the others.

use std::path::PathBuf;

use rayon::prelude::*;

use super::inventory::Records;
use super::workspace::Workspace;
use crate::base::error::{Error, IoContext, Result};
use crate::base::text::nearest;
use crate::fs;
use crate::hermes::config::{self, Config};
use crate::hermes::dotenv::DotEnv;
use crate::hermes::frontmatter::Frontmatter;
use crate::hermes::home;
use crate::hermes::shared_file::SharedFile;
use crate::hermes::usage::{self, Usage};
use crate::hermes::visibility::{Hidden, Listed, Session};
use crate::report::list::{ListReport, ListedSkill};
use crate::report::style::Paths;

pub struct Options {
    /// Add the skills of the git project that holds this directory.
    pub project: Option<PathBuf>,
    /// A messaging platform, which may have more skills disabled.
    pub platform: Option<String>,
    /// Only the skills that cost tokens, and that Hermes has counted no use of.
    pub unused: bool,
}

pub fn run(workspace: &Workspace, options: Options) -> Result<ListReport> {
    let dir = profile_dir(workspace)?;
    let project = options.project.map(|dir| dir.canonicalize().cannot("find", &dir)).transpose()?;
    let session = Session {
        home: &dir,
        config: &Config::read(&config::path(&dir))?,
        env: &DotEnv::read(&home::env_path(&dir))?,
        project: project.as_deref(),
        platform: options.platform.as_deref(),
    };
    let (paths, records) = (workspace.paths(), Records::read(workspace, &dir)?);
    let usage = match Usage::read(&usage::path(&home::skills_dir(&dir))) {
        // Without the counts, every skill would pass for unused.
        Err(error) if options.unused => return Err(error),
        usage => usage.ok(),
    };
    let mut skills: Vec<_> = session
        .skills()
        .into_par_iter()
        .map(|listed| describe(listed, &paths, &records, usage.as_ref()))
        .collect();
    skills.sort_by(|a, b| a.name.cmp(&b.name));
    let index_tokens = skills.iter().map(|skill| skill.index_tokens).sum();
    let mut report = ListReport {
        home: dir,
        skills,
        plugins: records.plugins()?,
        index_tokens,
        unused_tokens: None,
    };
    if options.unused {
        report.keep_unused();
    }
    Ok(report)
}

/// The directory of the profile to list, which must exist.
fn profile_dir(workspace: &Workspace) -> Result<PathBuf> {
    let (root, profile) = (workspace.root()?, workspace.profile_or_default());
    if let Some(name) = profile.name() {
        let profiles = home::profiles(&root)?;
        if !profiles.iter().any(|existing| existing == name) {
            let help = match nearest(name, profiles.iter().map(String::as_str)) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "declare it under `[profiles]`, and apply".into(),
            };
            return Err(
                Error::new(format!("{} has no profile `{name}`", root.display())).help(help)
            );
        }
    }
    let dir = home::profile_dir(&root, profile.name());
    // Hermes would pass over a directory that it cannot read, but an empty list would mislead.
    fs::children(&home::skills_dir(&dir))?;
    Ok(dir)
}

fn describe(
    listed: Listed,
    paths: &Paths,
    records: &Records,
    usage: Option<&Usage>,
) -> ListedSkill {
    let counts = usage.map(|usage| usage.counts(&listed.name));
    let index_tokens = listed.index_tokens();
    let Listed {
        skill,
        name,
        tier,
        hidden,
        is_unindexed,
        rivals,
        listed_as,
        missing_env,
        missing_config,
    } = listed;
    let (reason_code, reason) = match &hidden {
        Some(hidden) => Some(explain(hidden, &skill.frontmatter, paths)),
        None if is_unindexed => Some((
            "unindexed",
            "not in the prompt: `skills.disabled` has its directory's name".to_owned(),
        )),
        None => None,
    }
    .unzip();
    let status = match &hidden {
        None => "visible",
        Some(Hidden::DiscoveryOff) => "untrusted",
        Some(_) => reason_code.unwrap_or_default(),
    };
    ListedSkill {
        requires_apps: skill.frontmatter.required_apps(),
        provenance: records.provenance(&skill.path),
        uses: counts.as_ref().map_or(0, |counts| counts.use_count),
        views: counts.as_ref().map_or(0, |counts| counts.view_count),
        last_used_at: counts.and_then(|counts| counts.last_used_at),
        listed_as,
        conditions: conditions(&skill.frontmatter),
        description: skill.frontmatter.description,
        path: skill.path.to_string_lossy().into_owned(),
        ambiguous_with: rivals.iter().map(|path| path.to_string_lossy().into_owned()).collect(),
        name,
        tier,
        status,
        reason,
        reason_code,
        missing_env,
        missing_config,
        index_tokens,
    }
}

/// A code and a sentence for why Hermes hides the skill.
fn explain(hidden: &Hidden, skill: &Frontmatter, paths: &Paths) -> (&'static str, String) {
    match hidden {
        Hidden::Untrusted(root) => {
            ("untrusted", format!("untrusted: add {} to `trusted_project_dirs`", paths.short(root)))
        }
        Hidden::DiscoveryOff => ("discovery-off", "`skills.project_discovery` is false".into()),
        Hidden::SkippedDir(name) => {
            ("skipped", format!("Hermes skips every path with `{name}` in it"))
        }
        Hidden::Malformed(quirk) => ("malformed", quirk.to_string()),
        Hidden::Platform => {
            ("platform", format!("for other platforms: {}", skill.platforms.join(", ")))
        }
        Hidden::Environment => {
            ("environment", format!("for other environments: {}", skill.environments.join(", ")))
        }
        Hidden::Disabled => ("disabled", "disabled in config.yaml".into()),
        Hidden::Shadowed(by) => ("shadowed", format!("shadowed by {}", paths.short(by))),
    }
}

fn conditions(skill: &Frontmatter) -> Vec<String> {
    let kinds = [
        ("with the toolset", &skill.requires_toolsets),
        ("with the tool", &skill.requires_tools),
        ("without the toolset", &skill.fallback_for_toolsets),
        ("without the tool", &skill.fallback_for_tools),
    ];
    let mut conditions = Vec::new();
    for (kind, names) in kinds {
        conditions.extend(names.iter().map(|name| format!("{kind} {name}")));
    }
    conditions
}
