//! Makes the home match an earlier generation, from stored content alone.

use std::collections::BTreeSet;

use tracing::debug;

use super::addresses::Selection;
use super::describe::Detail;
use super::plan::{self, Hermes};
use super::ui::Ui;
use super::workspace::Workspace;
use super::{consent, converge, recall};
use crate::apply;
use crate::base::error::{Error, Result};
use crate::base::warning::Warning;
use crate::repo::revision::Revision;
use crate::report::apply::ApplyReport;
use crate::report::view::PlanView;
use crate::resource::{Desired, Ledger};
use crate::state::{Generation, RECOVERY, StateDir};
use crate::survey::{Cause, Goal};

pub struct Target {
    /// 0 is the home before any apply. Without a number, it is the previous generation.
    pub generation: Option<u64>,
    pub selection: Selection,
}

/// With a fingerprint, it carries out exactly the plan that has it, or nothing.
pub fn run(
    workspace: &Workspace,
    target: &Target,
    fingerprint: Option<&str>,
    options: converge::Options,
    ui: &dyn Ui,
) -> Result<ApplyReport> {
    let mut goal = goal(workspace, target)?;
    let consent = fingerprint.map(|it| consent::expect(workspace, &mut goal, it)).transpose()?;
    converge::run(workspace, goal, consent, options, ui)
}

/// What [`run`] would do.
pub fn plan(workspace: &Workspace, target: &Target, detail: Detail) -> Result<PlanView> {
    let goal = goal(workspace, target)?;
    let survey = workspace.survey(&goal)?;
    let plan = survey.plan(&goal.request)?;
    apply::dry_run(&survey, &plan)?;
    plan::view(workspace, &goal, &survey, &plan, detail, Hermes::Asked)
}

fn goal(workspace: &Workspace, target: &Target) -> Result<Goal> {
    let state_dir = workspace.state_dir()?;
    let latest = state_dir.latest()?;
    if latest.number == 0 {
        return Err(Error::new(format!(
            "nothing has been applied to {}",
            state_dir.root.display()
        ))
        .help("check `--home`; there is nothing to roll back"));
    }
    let old = match target.generation {
        Some(number) => generation(&state_dir, number)?,
        None => previous(&state_dir, latest.number)?,
    };
    debug!("going back from generation {} to {}", latest.number, old.number);

    let mut desired = as_it_was(&state_dir, &old, &latest)?;
    desired.deny = recall::rules(workspace);
    desired.deny.add(&latest.deny);
    let request = target.selection.request(workspace, || {
        Ok(desired.resources.keys().chain(latest.ledger.resources.keys()).cloned().collect())
    })?;
    let mut goal = Goal::new(desired, workspace.stored_content()?, request);
    goal.cause = Cause::Rollback { to: old.number };
    let revision = old.revision.as_ref().map(|it| Revision::known(&it.commit, it.dirty));
    goal.revision = goal.request.is_whole().then_some(revision);
    for (address, _) in old
        .ledger
        .resources
        .iter()
        .filter(|(address, it)| goal.desired.deny.covers_resource(address, it))
    {
        goal.warnings
            .push(Warning::new("denied", format!("{address} is denied, and does not come back")));
    }
    for dir in apply::rescues_since(&state_dir, old.number)? {
        let text =
            format!("what was displaced into {} is not put back", workspace.paths().short(&dir));
        goal.warnings.push(Warning::new("rescue-not-restored", text));
    }
    leave_secrets_alone(&mut goal, &latest);
    Ok(goal)
}

/// No generation holds a secret's value, so none can be put back.
fn leave_secrets_alone(goal: &mut Goal, latest: &Generation) {
    for (address, resource) in &goal.desired.resources {
        if !resource.holds_secret() {
            continue;
        }
        if latest.ledger.resources.get(address) != Some(resource) && goal.request.includes(address)
        {
            let fate = if latest.ledger.resources.contains_key(address) {
                "and stays as it is"
            } else {
                "so if it was deleted, take it from the comments in .env"
            };
            let text = format!("{address}: a secret cannot be rolled back, {fate}");
            goal.warnings.push(Warning::new("secret-not-restored", text));
        }
        goal.request.frozen.insert(address.clone());
    }
}

/// The old generation's resources, and what has been claimed since, which was in the home then.
fn as_it_was(state_dir: &StateDir, old: &Generation, latest: &Generation) -> Result<Desired> {
    let mut desired = Desired { resources: old.ledger.resources.clone(), ..Desired::default() };
    let mut seen: BTreeSet<_> = desired.resources.keys().cloned().collect();
    for number in state_dir.generation_numbers()?.into_iter().filter(|number| *number > old.number)
    {
        let Ledger { resources, claimed, .. } = state_dir.generation(number)?.ledger;
        for (address, resource) in resources {
            if !seen.insert(address.clone()) || !claimed.contains(&address) {
                continue;
            }
            let now = latest.ledger.resources.get(&address);
            if now.is_some_and(|now| now.state() == resource.state()) {
                desired.leave_in_place.insert(address);
            } else {
                desired.resources.insert(address, resource);
            }
        }
    }
    Ok(desired)
}

fn generation(state_dir: &StateDir, number: u64) -> Result<Generation> {
    if number == 0 { Ok(Generation::default()) } else { state_dir.generation(number) }
}

/// The generation before `number`, skipping those that record half of an interrupted apply.
fn previous(state_dir: &StateDir, mut number: u64) -> Result<Generation> {
    loop {
        number -= 1;
        let earlier = generation(state_dir, number)?;
        if earlier.cause != RECOVERY {
            return Ok(earlier);
        }
    }
}
