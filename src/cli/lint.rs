//! `hermesctl lint`

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anstyle::Style;
use serde::Serialize;
use serde_json::json;

use super::subjects::{self, Subject};
use super::{Context, Exit, Output};
use crate::base::error::{Error, IoContext, Result};
use crate::base::text::count;
use crate::cli::terminal::{BOLD, RED, YELLOW, short_path, styled};
use crate::engine::workspace::manifest_in;
use crate::fs;
use crate::hermes::discovery;
use crate::manifest::edit::Drafts;
use crate::manifest::{FILE_NAMES, Manifest};
use crate::resolve::PinningMode;
use crate::scan::lint::{self, Level, Problem};
use crate::tree::Tree;

/// Check the manifest and skills, and exit with 2 if they break a rule
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl lint
  hermesctl lint skills/notes --strict")]
pub struct Args {
    /// Manifests, skills, or directories of skills [default: the manifest and its local skills]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Linted {
    name: String,
    path: String,
    problems: Vec<Problem>,
}

#[derive(Default)]
struct Results {
    manifests: Vec<Linted>,
    skills: Vec<Linted>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let mut results = Results::default();
        if self.paths.is_empty() {
            results.add_manifest(context, &context.manifest()?)?;
        }
        let mut found = Vec::new();
        for path in &self.paths {
            match manifest_at(path)? {
                Some(path) => results
                    .add_manifest(context, &context.manifest_with(&path, &Drafts::default())?)?,
                None => found.extend(subjects::find(path)?),
            }
        }
        let (skills, unread) = subjects::examine_on_disk(found, lint_skill);
        results.add_skills(skills);

        let (errors, warnings) = (results.count(Level::Error), results.count(Level::Warning));
        let Results { manifests, skills } = &results;
        let report = json!({ "manifests": manifests, "skills": skills, "errors": errors, "warnings": warnings });
        self.output.print_old(&report, || results.text())?;
        Error::all(unread)?;
        Ok(Exit::differs_if(errors > 0 || self.strict && warnings > 0))
    }
}

/// A file counts as a manifest by its name, or by its syntax if it lies in no skill. A directory
/// stands for its manifest only if it holds no skill.
fn manifest_at(path: &Path) -> Result<Option<PathBuf>> {
    let absolute = std::path::absolute(path).cannot("find", path)?;
    if path.is_dir() {
        let has_skills = !discovery::dirs(path, |_| false).is_empty();
        return if has_skills { Ok(None) } else { manifest_in(&absolute) };
    }
    let has_syntax = path.extension().is_some_and(|it| it == "toml" || it == "yaml" || it == "yml");
    let is_manifest = FILE_NAMES.iter().any(|name| path.ends_with(name))
        || has_syntax && subjects::find(path).is_err();
    Ok(is_manifest.then_some(absolute))
}

fn lint_skill(subject: Subject, tree: Tree) -> Result<Linted> {
    // A manifest may install it under another name, but the rule is about its own directory.
    let Subject { name, .. } = Subject::at(subject.place());
    let path = subject.place().to_string_lossy().into_owned();
    Ok(Linted { problems: lint::lint(&name, &tree), name, path })
}

impl Results {
    /// Remote skills are left out: they are not the user's to mend, and nothing is fetched.
    fn add_manifest(&mut self, context: &Context, manifest: &Manifest) -> Result<()> {
        let resolved = context.resolve(manifest, PinningMode::Report)?;
        if context.locked {
            resolved.lock.check_current()?;
        }
        let stale = resolved.lock.changes.iter().map(|change| {
            Problem::warning("stale-lock", format!("{change}; run `hermesctl lock`"))
        });
        self.manifests.push(Linted {
            name: manifest.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            path: manifest.path.to_string_lossy().into_owned(),
            problems: stale.collect(),
        });
        let mut own = subjects::declared(context, &resolved);
        own.retain(|(subject, _)| subject.path.is_some());
        self.add_skills(subjects::examine_declared(own, &resolved.content, lint_skill)?);
        Ok(())
    }

    fn add_skills(&mut self, mut skills: Vec<Linted>) {
        let real = |skill: &Linted| fs::resolved(Path::new(&skill.path));
        let mut seen: HashSet<_> = self.skills.iter().map(real).collect();
        skills.retain(|skill| seen.insert(real(skill)));
        self.skills.extend(skills);
    }

    fn all(&self) -> impl Iterator<Item = &Linted> {
        self.manifests.iter().chain(&self.skills)
    }

    fn count(&self, level: Level) -> usize {
        self.all().flat_map(|it| &it.problems).filter(|problem| problem.level == level).count()
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for Linted { path, problems, .. } in self.all().filter(|it| !it.problems.is_empty()) {
            let _ = writeln!(text, "{}", styled(BOLD, short_path(Path::new(path))));
            for problem in problems {
                let level = match problem.level {
                    Level::Error => styled(RED, "error  "),
                    Level::Warning => styled(YELLOW, "warning"),
                };
                let _ = writeln!(text, "  {level}  {}", styled(Style::new(), problem));
            }
            text.push('\n');
        }
        let manifests = match self.manifests.len() {
            0 => String::new(),
            number => format!("{} and ", count(number, "manifest")),
        };
        format!(
            "{text}Checked {manifests}{}: {}, {}.\n",
            count(self.skills.len(), "skill"),
            count(self.count(Level::Error), "error"),
            count(self.count(Level::Warning), "warning"),
        )
    }
}
