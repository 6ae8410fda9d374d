//! `hermesctl adopt`

use std::path::PathBuf;

use serde_json::json;

use super::converge::{self, rescued_lines};
use super::{Context, Exit, Output};
use crate::adopt::edits::{Adopted, Adoption};
use crate::base::error::{Error, Result, collect_all};
use crate::base::text::one_line;
use crate::cli::terminal::{self, short_path};
use crate::fs;
use crate::manifest::Manifest;
use crate::plan::Request;
use crate::resolve::content::Recipe;
use crate::resource::{Address, Resource};
use crate::survey::Goal;

/// Carry an edit, or something undeclared, from the home into the repository
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl adopt skill.runbook
  hermesctl adopt soul bundle.backend-dev config.display")]
pub struct Args {
    /// What to adopt, as `plan` and `review` name it
    #[arg(required = true, value_name = "ADDRESS")]
    addresses: Vec<Address>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self, context: &Context) -> Result<Exit> {
        for address in self.addresses.iter_mut().filter(|it| it.profile.is_none()) {
            address.profile = context.profile().flatten();
        }
        let manifest = context.manifest()?;
        let request = Request { targets: self.addresses.clone(), ..Request::default() };
        let resolved = context.resolve_ungated(&manifest, context.pinning())?;
        let mut goal = context.goal(&manifest, resolved, request)?;
        let survey = context.survey(&mut goal)?;
        let mut adoption = Adoption::new(&manifest, &goal, &survey);
        collect_all(self.addresses.iter().map(|address| adoption.add(address)))?;

        let mut rescued = Vec::new();
        if !adoption.adopted.is_empty() {
            write(&adoption, &manifest, context, &mut rescued)
                .and_then(|goal| converge::claim(as_present(goal, &adoption.adopted), context))
                .inspect_err(|_| terminal::tell(rescued_lines(&rescued)))?;
        }
        let rows =
            adoption.adopted.iter().map(|it| json!({ "address": it.address, "file": it.file }));
        let report = json!({ "adopted": rows.collect::<Vec<_>>(), "rescued": rescued });
        self.output.print(&report, || {
            let line = |it: &Adopted| {
                format!(
                    "Adopted {} into {}\n",
                    one_line(&it.address.to_string()),
                    short_path(&it.file)
                )
            };
            let lines =
                String::from_iter(adoption.adopted.iter().map(line)) + &rescued_lines(&rescued);
            if lines.is_empty() { "Nothing to adopt: it holds no edit.\n".into() } else { lines }
        })?;
        Ok(Exit::Done)
    }
}

/// Writes to the repository, and returns what that then declares. If the edited manifest does not
/// resolve to what was meant, the repository is left as it was.
fn write(
    adoption: &Adoption,
    manifest: &Manifest,
    context: &Context,
    rescued: &mut Vec<PathBuf>,
) -> Result<Goal> {
    let resolve = || {
        let edited = context.manifest_with(&manifest.path, &adoption.drafts)?;
        Ok(Goal::of_manifest(&edited.path, context.resolve(&edited, context.pinning())?))
    };
    let mut made = Vec::new();
    let copied =
        adoption.items.iter().try_for_each(|item| item.write_copy().map(|path| made.extend(path)));
    let checked = copied.and_then(|()| resolve()).and_then(|goal| {
        adoption.adopted.iter().try_for_each(|adopted| check(adopted, &goal))?;
        adoption.rescue(rescued)?;
        adoption.protect_patches()?;
        adoption.rewrite_sources().map(|()| goal)
    });
    let goal = checked.inspect_err(|_| {
        for path in made {
            let _ = fs::remove(path);
            fs::prune(fs::parent(path), manifest.dir());
        }
    })?;
    adoption.drafts.save()?;
    goal.save_lock()?;
    // A local source has only now changed.
    Ok(Goal { lock: None, cause: "adopt".into(), ..resolve()? })
}

fn check(adopted: &Adopted, goal: &Goal) -> Result<()> {
    let declared = goal.desired.resources.get(&adopted.address).and_then(Resource::digest);
    match &adopted.patched {
        Some(patched) if declared != Some(patched.digest()) => Err(Error::new(
            "its patch would not take effect, as another layer or patch overrides it",
        )
        .about(&adopted.address)
        .help("keep its `patches` in one place, and adopt one edit of it at a time")),
        _ => Ok(()),
    }
}

/// The adopted resources as they are in the home. Once those are recorded as applied, a source that
/// has also moved on is an ordinary update, and not a conflict with an edit that it already holds.
fn as_present(mut goal: Goal, adopted: &[Adopted]) -> Goal {
    for Adopted { address, present, .. } in adopted {
        if let (Some(tree), Some(resource)) = (present, goal.desired.resources.get_mut(address)) {
            resource.set_digest(tree.digest());
            goal.content.learn(tree.digest(), Recipe::Held(tree.clone()));
        }
    }
    goal.request.only = Some(adopted.iter().map(|it| it.address.clone()).collect());
    goal
}
