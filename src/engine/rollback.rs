//! Makes the home match an earlier generation, from stored content alone.

use std::collections::BTreeSet;

use tracing::debug;

use super::converge;
use super::ui::Ui;
use super::workspace::Workspace;
use crate::apply;
use crate::base::error::{Error, Result};
use crate::plan::Request;
use crate::report::apply::ApplyReport;
use crate::resource::Desired;
use crate::state::{Generation, Ledger, RECOVERY, Site};
use crate::survey::Goal;

pub struct Options {
    /// 0 is the home before any apply. Without a number, it is the previous generation.
    pub generation: Option<u64>,
    pub request: Request,
    pub converge: converge::Options,
}

pub fn run(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<ApplyReport> {
    let site = workspace.site()?;
    let latest = site.latest()?;
    if latest.number == 0 {
        return Err(Error::new(format!("nothing has been applied to {}", site.root.display()))
            .help("check `--home`; there is nothing to roll back"));
    }
    let old = match options.generation {
        Some(number) => generation(&site, number)?,
        None => previous(&site, latest.number)?,
    };
    debug!("going back from generation {} to {}", latest.number, old.number);

    let desired = as_it_was(&site, &old, &latest)?;
    let cause = format!("rollback to {}", old.number);
    let mut goal = Goal::new(desired, workspace.stored_content()?, &cause);
    goal.command = format!("rollback {}", old.number);
    goal.profile = workspace.profile.clone();
    goal.request = options.request;
    for dir in apply::rescues_since(&site, old.number)? {
        let dir = workspace.paths().short(&dir);
        goal.warnings.push(format!("what was displaced into {dir} is not put back"));
    }
    leave_secrets_alone(&mut goal, &latest);
    converge::run(workspace, goal, None, options.converge, ui)
}

/// No generation holds a secret's value, so none can be put back.
fn leave_secrets_alone(goal: &mut Goal, latest: &Generation) {
    for (address, resource) in &goal.desired.resources {
        if !resource.holds_secret() {
            continue;
        }
        if latest.ledger.resources.get(address) != Some(resource) && goal.includes(address) {
            goal.warnings
                .push(format!("{address}: a secret cannot be rolled back, and stays as it is"));
        }
        goal.frozen.insert(address.clone());
    }
}

/// The old generation's resources, and what has been claimed since, which was in the home then.
fn as_it_was(site: &Site, old: &Generation, latest: &Generation) -> Result<Desired> {
    let mut desired = Desired { resources: old.ledger.resources.clone(), ..Desired::default() };
    let mut seen: BTreeSet<_> = desired.resources.keys().cloned().collect();
    for number in site.generation_numbers()?.into_iter().filter(|number| *number > old.number) {
        let Ledger { resources, claimed, .. } = site.generation(number)?.ledger;
        for (address, resource) in resources {
            if !seen.insert(address.clone()) || !claimed.contains(&address) {
                continue;
            }
            let now = latest.ledger.resources.get(&address);
            if now.is_some_and(|now| now.state() == resource.state()) {
                desired.spared.insert(address);
            } else {
                desired.resources.insert(address, resource);
            }
        }
    }
    Ok(desired)
}

fn generation(site: &Site, number: u64) -> Result<Generation> {
    if number == 0 { Ok(Generation::default()) } else { site.generation(number) }
}

/// The generation before `number`, skipping those that record half of an interrupted apply.
fn previous(site: &Site, mut number: u64) -> Result<Generation> {
    loop {
        number -= 1;
        let earlier = generation(site, number)?;
        if earlier.cause != RECOVERY {
            return Ok(earlier);
        }
    }
}
