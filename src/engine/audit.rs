//! Scans skills for threats, and adds what other scanners say about the same bytes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::TempDir;
use tracing::debug;

use super::fleet::everywhere::{self, Elsewhere};
use super::subjects::{self, Subject};
use super::ui::Ui;
use super::workspace::Workspace;
use crate::base::error::{Error, IoContext, Result, collect_all};
use crate::base::warning::Warning;
use crate::fs;
use crate::hermes::guard;
use crate::report::audit::{AuditReport, Audited};
use crate::resolve::Gate;
use crate::scan::{self, evaluator};
use crate::tree::{Tree, disk};

pub struct Options {
    /// Skills, or directories of skills. Without any, it scans the manifest's skills, as patched.
    pub paths: Vec<PathBuf>,
    /// Add the verdict of the installed Hermes's own scanner.
    pub ask_hermes: bool,
    /// The `skillevaluator` program, if its advice is wanted.
    pub evaluator: Option<PathBuf>,
}

struct Scanned {
    result: Audited,
    /// Other scanners read a copy of the skill in here, so that they judge the same bytes.
    scratch: Option<TempDir>,
}

pub fn run(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<AuditReport> {
    let examine = |subject, tree| Scanned::new(subject, &tree, &options);
    let (mut skills, failures) = if options.paths.is_empty() {
        let manifest = workspace.manifest()?;
        let own = workspace.resolve_ungated(&manifest, workspace.pinning())?;
        let others = everywhere::resolve(workspace, &manifest, &own.lock.lockfile, Gate::Skip)?;
        let (mut skills, mut failures, mut seen) =
            (Vec::new(), Vec::<Error>::new(), HashSet::new());
        let mut machines = vec![own];
        for Elsewhere { name, result } in others {
            match result {
                Ok((resolved, _)) => machines.push(resolved),
                Err(error) if failures.iter().any(|other| other.position() == error.position()) => {
                }
                Err(error) => failures.push(error.about(format!("on {name}"))),
            }
        }
        for resolved in &machines {
            let declared = subjects::declared(workspace, resolved, &mut seen);
            skills.extend(subjects::examine_declared(declared, &resolved.content, examine)?);
        }
        (skills, failures)
    } else {
        let found = collect_all(options.paths.iter().map(|path| subjects::find(path)))?;
        subjects::examine_on_disk(found.into_iter().flatten().collect(), examine)
    };
    if options.ask_hermes {
        let copies: Vec<_> = skills.iter().filter_map(Scanned::copy).collect();
        let opinions = guard::scan(&workspace.root()?, &workspace.environment, &copies)?;
        for (skill, opinion) in skills.iter_mut().zip(opinions) {
            skill.result.hermes = Some(opinion);
        }
    }
    if let Some(program) = &options.evaluator {
        debug!("asking {} for advice", program.display());
        skills.par_iter_mut().for_each(|skill| skill.ask_evaluator(program, ui));
    }
    Ok(AuditReport { skills: skills.into_iter().map(|skill| skill.result).collect(), failures })
}

impl Scanned {
    fn new(Subject { name, path }: Subject, tree: &Tree, options: &Options) -> Result<Self> {
        let mut scratch = None;
        if options.ask_hermes || options.evaluator.is_some() {
            let dir = tempfile::tempdir().cannot("make a temporary copy of", Path::new(&name))?;
            disk::write(&dir.path().join(&name), tree, fs::FileStyle::of_home(dir.path())?)?;
            scratch = Some(dir);
        }
        let result = Audited {
            name,
            path: path.map(|path| path.to_string_lossy().into_owned()),
            digest: tree.digest(),
            report: scan::scan(tree),
            hermes: None,
            skillevaluator: None,
        };
        Ok(Self { result, scratch })
    }

    fn copy(&self) -> Option<PathBuf> {
        Some(self.scratch.as_ref()?.path().join(&self.result.name))
    }

    /// It is only advice, so its failure is only a warning.
    fn ask_evaluator(&mut self, program: &Path, ui: &dyn Ui) {
        let Some(copy) = self.copy() else { return };
        match evaluator::advise(program, &copy) {
            Ok(advice) => self.result.skillevaluator = Some(advice),
            Err(error) => {
                let message =
                    format!("no advice from skillevaluator on {}: {error}", self.result.name);
                ui.warn(&Warning::new("evaluator-failed", message));
            }
        }
    }
}
