//! Checks that manifests and skills are well formed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::fleet::everywhere::{self, Elsewhere};
use super::subjects::{self, Subject};
use super::workspace::{Workspace, manifest_in};
use super::{hermes_compat, unreferenced};
use crate::base::error::Result;
use crate::fs;
use crate::hermes::discovery;
use crate::manifest::{FILE_NAMES, Manifest};
use crate::repo::drafts::Drafts;
use crate::report::lint::{LintReport, Linted, UNREFERENCED};
use crate::resolve::{Gate, PinningMode, Resolved};
use crate::scan::lint::{self, Level, Problem};
use crate::tree::{Digest, Tree};

/// `paths` are manifests, skills, or directories of skills. Without any, it checks the workspace's
/// manifest and its local skills.
pub fn run(workspace: &Workspace, paths: &[PathBuf]) -> Result<LintReport> {
    let mut report = LintReport::default();
    if paths.is_empty() {
        add_manifest(&mut report, workspace, &workspace.manifest()?)?;
    }
    let mut found = Vec::new();
    for path in paths {
        match manifest_at(workspace, path)? {
            Some(path) => {
                let manifest = workspace.manifest_with(&path, &Drafts::default())?;
                add_manifest(&mut report, workspace, &manifest)?;
            }
            None => found.extend(subjects::find(path)?),
        }
    }
    let (skills, failures) = subjects::examine_on_disk(found, lint_skill);
    add_skills(&mut report, skills);
    report.failures = failures;
    for linted in report.manifests.iter_mut().chain(&mut report.skills) {
        linted
            .problems
            .retain(|it| it.level == Level::Error || !workspace.presentation.silences(it.rule));
    }
    report.errors = report.count(Level::Error);
    report.warnings = report.count(Level::Warning);
    Ok(report)
}

/// A file counts as a manifest by its name, or by its syntax if it lies in no skill. A directory
/// stands for its manifest only if it holds no skill.
fn manifest_at(workspace: &Workspace, path: &Path) -> Result<Option<PathBuf>> {
    let absolute = workspace.environment.absolute(path)?;
    if path.is_dir() {
        let has_skills = !discovery::dirs(path, |_| false).is_ok_and(|dirs| dirs.is_empty());
        return if has_skills { Ok(None) } else { manifest_in(&absolute) };
    }
    let has_syntax = path
        .extension()
        .is_some_and(|extension| matches!(extension.to_str(), Some("toml" | "yaml" | "yml")));
    let is_manifest = FILE_NAMES.iter().any(|name| path.ends_with(name))
        || (has_syntax && subjects::find(path).is_err());
    Ok(is_manifest.then_some(absolute))
}

fn lint_skill(subject: Subject, tree: Tree) -> Result<Linted> {
    // A manifest may install it under another name, but the rule is about its own directory.
    let Subject { name, .. } = Subject::at(subject.place());
    let path = subject.place().to_string_lossy().into_owned();
    Ok(Linted { problems: lint::lint(&name, &tree), name, path })
}

/// Remote skills are left out: they are not the user's to mend, and nothing is fetched.
fn add_manifest(report: &mut LintReport, workspace: &Workspace, manifest: &Manifest) -> Result<()> {
    let resolved = workspace.resolve(manifest, PinningMode::Report)?;
    if workspace.locked {
        resolved.lock.check_current()?;
    }
    let mut problems = Vec::new();
    for change in &resolved.lock.changes {
        problems.push(Problem::warning("stale-lock", format!("{change}; run `hermesctl lock`")));
    }
    let mut seen = HashSet::new();
    add_local_skills(report, workspace, &resolved, &mut seen)?;
    let offline = Workspace { offline: true, ..workspace.clone() };
    let mut said =
        HashSet::<String>::from_iter(manifest.declared.warnings.iter().map(ToString::to_string));
    for Elsewhere { name, result } in
        everywhere::resolve(&offline, manifest, &resolved.lock.lockfile, Gate::Enforce)?
    {
        match result {
            Ok((other, warnings)) => {
                add_local_skills(report, workspace, &other, &mut seen)?;
                let warnings =
                    warnings.into_iter().filter(|warning| said.insert(warning.to_string()));
                problems.extend(warnings.map(|warning| {
                    Problem::warning(warning.code, format!("on {name}: {warning}"))
                }));
            }
            Err(errors) => {
                for error in errors.each().filter(|error| said.insert(error.to_string())) {
                    let place = error
                        .position()
                        .map_or(String::new(), |at| format!(" ({}:{})", at.file, at.line));
                    problems.push(Problem {
                        level: Level::Error,
                        ..Problem::warning("overlay", format!("on {name}: {error}{place}"))
                    });
                }
            }
        }
    }

    match workspace.survey_for_advice(manifest, resolved) {
        Ok(survey) => {
            let warnings = [hermes_compat::warnings(workspace, &survey), survey.warnings].concat();
            problems.extend(warnings.iter().map(|warning| Problem::warning(warning.code, warning)));
        }
        Err(error) => problems.push(Problem::warning("cannot-plan", error)),
    }
    if !workspace.presentation.silences(UNREFERENCED) {
        report.unreferenced.extend(unreferenced::find(manifest)?);
    }
    report.manifests.push(Linted {
        name: manifest.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        path: manifest.path.to_string_lossy().into_owned(),
        problems,
    });
    Ok(())
}

fn add_local_skills(
    report: &mut LintReport,
    workspace: &Workspace,
    resolved: &Resolved,
    seen: &mut HashSet<(String, Digest)>,
) -> Result<()> {
    let mut own = subjects::declared(workspace, resolved, seen);
    own.retain(|(subject, _)| subject.path.is_some());
    let mut skills = subjects::examine_declared(own, &resolved.content, lint_skill)?;
    for skill in &mut skills {
        // The plan's warnings have those links that the manifest does not provide for.
        skill.problems.retain(|problem| problem.rule != lint::OUTSIDE_LINK);
    }
    if !skills.is_empty() {
        add_skills(report, skills);
    }
    Ok(())
}

/// Leaves out those that the report has already, by whatever path.
fn add_skills(report: &mut LintReport, mut skills: Vec<Linted>) {
    let real = |skill: &Linted| fs::resolved(Path::new(&skill.path));
    let mut seen: HashSet<_> = report.skills.iter().map(real).collect();
    skills.retain(|skill| seen.insert(real(skill)));
    report.skills.extend(skills);
}
