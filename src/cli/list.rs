//! `hermesctl list`

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anstyle::Style;
use serde::Serialize;
use serde_json::json;

use super::{Context, Exit, Output};
use crate::base::error::{Error, IoContext, Result};
use crate::base::text::{count, nearest};
use crate::cli::terminal::{BOLD, DIM, YELLOW, short_path, styled};
use crate::hermes::frontmatter::Frontmatter;
use crate::hermes::home;
use crate::hermes::visibility::{Hidden, Listed, Session, Tier};
use crate::observe::ProfileView;
use crate::report::style::column;

/// List the skills as Hermes will see them, and say why it hides the others
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl list
  hermesctl list -p backend --project ~/src/app --format json")]
pub struct Args {
    /// Add the skills of the git project that holds this directory
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// List for a messaging platform, such as telegram, which may have more skills disabled
    #[arg(long, value_name = "NAME", env = "HERMES_PLATFORM")]
    platform: Option<String>,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    description: String,
    path: String,
    tier: Tier,
    /// `visible`, or a word for why not.
    status: &'static str,
    reason: Option<String>,
    ambiguous_with: Vec<String>,
    /// What decides, session by session, whether the prompt's index has it.
    conditions: Vec<String>,
    missing_env: Vec<String>,
    missing_config: Vec<String>,
    index_tokens: u32,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let view = profile_view(context)?;
        let project =
            self.project.map(|dir| dir.canonicalize().cannot("find", &dir)).transpose()?;
        let session = Session {
            home: &view.home,
            config: view.config()?,
            env: view.env()?,
            project: project.as_deref(),
            platform: self.platform.as_deref(),
        };
        let mut entries: Vec<_> = session.skills().into_iter().map(Entry::new).collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        let tokens: u32 = entries.iter().map(|entry| entry.index_tokens).sum();
        let report = json!({ "home": view.home, "skills": entries, "index_tokens": tokens });
        self.output.print_old(&report, || text(&view.home, &entries, tokens))?;
        Ok(Exit::Done)
    }
}

fn profile_view(context: &Context) -> Result<ProfileView> {
    let (root, profile) = (context.root()?, context.profile.clone().flatten());
    let profiles = if profile.is_some() { home::profiles(&root)? } else { Vec::new() };
    if let Some(name) = profile.as_ref().filter(|name| !profiles.contains(name)) {
        let meant = nearest(name, profiles.iter().map(String::as_str));
        let help = meant.map(|meant| format!("did you mean `{meant}`?"));
        return Err(Error::new(format!("{} has no profile `{name}`", root.display()))
            .help(help.unwrap_or("declare it under `[profiles]`, and apply".into())));
    }
    let view = ProfileView::new(&root, profile.as_deref());
    // Hermes would pass over a directory that it cannot read, but an empty list would mislead.
    crate::fs::children(&view.skills)?;
    Ok(view)
}

impl Entry {
    fn new(listed: Listed) -> Self {
        let index_tokens = listed.index_tokens();
        let Listed { skill, name, tier, hidden, is_unindexed, rivals, missing_env, missing_config } =
            listed;
        let unindexed = "not in the prompt: `skills.disabled` has its directory's name";
        let (status, reason) = match &hidden {
            Some(hidden) => {
                let (status, reason) = explain(hidden, &skill.frontmatter);
                (status, Some(reason))
            }
            None => ("visible", is_unindexed.then(|| unindexed.to_owned())),
        };
        Self {
            conditions: conditions(&skill.frontmatter),
            description: skill.frontmatter.description,
            path: skill.path.to_string_lossy().into_owned(),
            ambiguous_with: rivals.iter().map(|it| it.to_string_lossy().into_owned()).collect(),
            name,
            tier,
            status,
            reason,
            missing_env,
            missing_config,
            index_tokens,
        }
    }

    fn is_visible(&self) -> bool {
        self.status == "visible"
    }

    fn text(&self, width: usize) -> String {
        let name = styled(BOLD, format!("{:width$}", self.name));
        let mut text = format!("  {name}  {}\n", styled(DIM, short_path(Path::new(&self.path))));
        let mut note = |style: Style, label: &str, items: &[String]| {
            if !items.is_empty() {
                let note = styled(style, format!("{label}{}", items.join(", ")));
                let _ = writeln!(text, "  {:width$}  {note}", "");
            }
        };
        note(Style::new(), "", self.reason.as_slice());
        if self.is_visible() {
            let rivals: Vec<_> =
                self.ambiguous_with.iter().map(|it| short_path(Path::new(it))).collect();
            note(YELLOW, "ambiguous, so it will not load by name: see ", &rivals);
            note(Style::new(), "in the prompt only ", &self.conditions);
            note(YELLOW, "missing variables: ", &self.missing_env);
            note(YELLOW, "missing under skills.config: ", &self.missing_config);
        }
        text
    }
}

fn explain(hidden: &Hidden, skill: &Frontmatter) -> (&'static str, String) {
    match hidden {
        Hidden::Untrusted(root) => {
            ("untrusted", format!("untrusted: add {} to `trusted_project_dirs`", short_path(root)))
        }
        Hidden::DiscoveryOff => ("untrusted", "`skills.project_discovery` is false".into()),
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
        Hidden::Shadowed(by) => ("shadowed", format!("shadowed by {}", short_path(by))),
    }
}

fn conditions(skill: &Frontmatter) -> Vec<String> {
    let kinds = [
        ("with the toolset", &skill.requires_toolsets),
        ("with the tool", &skill.requires_tools),
        ("without the toolset", &skill.fallback_for_toolsets),
        ("without the tool", &skill.fallback_for_tools),
    ];
    let each =
        kinds.iter().flat_map(|(kind, names)| names.iter().map(move |it| format!("{kind} {it}")));
    each.collect()
}

fn text(home: &Path, entries: &[Entry], tokens: u32) -> String {
    let width = column(entries.iter().map(|entry| &entry.name));
    let (visible, hidden): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.is_visible());
    let mut text = format!("Home {}\n\n", styled(BOLD, short_path(home)));
    for (heading, entries) in [("", &visible), ("Hidden\n", &hidden)] {
        if !entries.is_empty() {
            text.push_str(heading);
            text.extend(entries.iter().map(|entry| entry.text(width)));
            text.push('\n');
        }
    }
    let (visible, hidden) = (count(visible.len(), "skill"), hidden.len());
    text + &format!(
        "{visible} visible, {hidden} hidden. The index costs about {tokens} tokens a prompt.\n"
    )
}
