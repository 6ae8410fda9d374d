//! Makes sure that the plan which is carried out is the one that somebody saw.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::workspace::Workspace;
use crate::base::error::{Error, ErrorKind, Result};
use crate::model::{Action, Address, State};
use crate::plan::Plan;
use crate::resource::{Change, Resource};
use crate::secret;
use crate::survey::Goal;
use crate::tree::Digest;

pub const PLAN_AGAIN: &str = "make a new plan, and review that";

/// What somebody agreed to: for each resource, the action and the state that it starts from.
#[derive(Default, Serialize, Deserialize)]
pub struct Consent(BTreeMap<Address, (Action, Digest)>);

impl Consent {
    pub fn of(plan: &Plan) -> Self {
        let start = |change: &Change| {
            // A seal would let anyone with the salt test guesses, so secrets go by the action.
            let masked = |state: State| state.value().map_or(json!(state), secret::masked);
            let sides = [change.observed.state.clone(), change.last.map(|last| last.state())];
            Digest::of_bytes(json!(sides.map(|side| side.map(masked))).to_string().as_bytes())
        };
        Self(
            plan.applied()
                .map(|change| (change.address.clone(), (change.action, start(change))))
                .collect(),
        )
    }

    /// Fails unless the plan does exactly what was agreed to.
    pub fn check(&self, plan: &Plan) -> Result<()> {
        let now = Self::of(plan);
        let addresses: BTreeSet<_> = self.0.keys().chain(now.0.keys()).collect();
        let mut changed = addresses.into_iter().filter(|at| self.0.get(at) != now.0.get(at));
        let Some(first) = changed.next() else { return Ok(()) };
        match changed.count() {
            0 => Err(stale(first)),
            others => Err(stale(format!("{first} and {others} more"))),
        }
    }
}

pub fn stale(what: impl std::fmt::Display) -> Error {
    Error::new(format!("the plan is stale: {what} changed since it was made"))
        .of_kind(ErrorKind::Stale)
        .help(PLAN_AGAIN)
}

/// Stands for all that a plan does: where each change starts, where it ends, and the lock's changes.
pub fn fingerprint(goal: &Goal, plan: &Plan) -> String {
    let ends: BTreeMap<_, _> = plan
        .applied()
        .map(|change| (change.address, change.desired.map(Resource::masked)))
        .collect();
    let all = json!([Consent::of(plan), ends, goal.lock_changes()]);
    Digest::of_bytes(all.to_string().as_bytes()).to_string()
}

/// Fails unless the goal's plan has this fingerprint, and limits the goal to what that plan lists.
pub fn expect(workspace: &Workspace, goal: &mut Goal, expected: &str) -> Result<Consent> {
    let survey = workspace.survey(goal)?;
    let plan = survey.plan(&goal.request)?;
    if fingerprint(goal, &plan) != expected.trim() {
        return Err(stale("the home or the manifest"));
    }
    goal.request.only = Some(listed(&plan));
    Ok(Consent::of(&plan))
}

/// The addresses that a view of the plan shows.
pub fn listed(plan: &Plan) -> BTreeSet<Address> {
    let shown = plan.changes.iter().filter(|change| change.action != Action::None);
    shown.map(|change| change.address.clone()).collect()
}
