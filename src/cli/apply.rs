//! `hermesctl apply`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::converge::Converge;
use super::plan::Selection;
use super::{Context, Exit};
use crate::base::error::{Error, Result};
use crate::engine::saved_plan::{Consent, SavedPlan};
use crate::manifest::{FILE_NAMES, Manifest};
use crate::resolve;
use crate::survey::Goal;

/// Show the plan, ask, and make the home match the manifest
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl apply
  hermesctl apply --force --target skill.runbook
  hermesctl plan --out reviewed.json && hermesctl apply --yes reviewed.json")]
pub struct Args {
    /// A plan saved by `plan --out`, to carry out exactly
    #[arg(value_name = "PLANFILE", conflicts_with_all = ["targets", "force", "profile"])]
    saved: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    converge: Converge,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        if let Some(path) = &self.saved {
            let (goal, consent) = saved_goal(path, context)?;
            return self.converge.run(goal, Some(consent), context);
        }
        let (manifest, resolved) = context.load(context.pinning())?;
        self.converge.run(context.goal(&manifest, resolved, self.selection.into())?, None, context)
    }
}

fn saved_goal(path: &Path, context: &Context) -> Result<(Goal, Consent)> {
    let has_extension = |name: &&str| Path::new(name).extension() == path.extension();
    if path.is_dir() || (FILE_NAMES.iter().any(has_extension) && !SavedPlan::is_at(path)) {
        return Err(Error::new(format!("{} is not a saved plan", path.display()))
            .help("to apply a manifest, put `-f` before its name"));
    }
    let saved = SavedPlan::read(path, &context.root()?)?;
    let wanted = saved.secret_addresses();
    let mut secrets = BTreeMap::new();
    if !wanted.is_empty() {
        let manifest = context.named_manifest()?.or(saved.manifest.clone());
        let manifest = manifest.ok_or_else(|| {
            Error::new("the plan's secrets need a manifest").help("name it with `--file`")
        })?;
        secrets = resolve::secrets(&Manifest::load(&manifest, &saved.host, &[])?, |at| {
            wanted.contains(at)
        })?;
    }
    let (goal, consent) = saved.into_goal(context.stored_content()?, secrets)?;
    goal.lock.iter().filter(|_| context.locked).try_for_each(|lock| lock.check_current())?;
    Ok((goal, consent))
}
