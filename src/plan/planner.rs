//! Decides about each resource, and puts the changes in order.

use tracing::debug;

use super::decide::{Decision, Rules, decide};
use super::order::{self, Edge};
use crate::base::error::{Error, Result};
use crate::base::text::nearest;
use crate::model::{Action, Address, Request};
use crate::resource::{Change, Desired, Ledger, Observed, Ownership, Subject};

pub struct Plan<'a> {
    /// Every selected resource, changed or not, in the order of execution.
    pub changes: Vec<Change<'a>>,
    pub edges: Vec<Edge>,
}

impl<'a> Plan<'a> {
    pub fn applied(&self) -> impl Iterator<Item = &Change<'a>> {
        self.changes.iter().filter(|change| change.is_applied())
    }

    pub fn has_drift(&self) -> bool {
        self.changes.iter().any(|change| change.action.is_drift())
    }

    pub fn has_conflicts(&self) -> bool {
        self.changes.iter().any(|change| change.action == Action::Conflict)
    }
}

pub fn plan<'a>(
    desired: &'a Desired,
    last: &'a Ledger,
    observed: &'a Observed,
    request: &Request,
) -> Result<Plan<'a>> {
    check_targets(&request.targets, observed)?;
    let mut changes = Vec::with_capacity(observed.len());
    for (address, observation) in observed {
        let subject = Subject::new(address, &desired.resources, &last.resources);
        let rules = Rules {
            force: request.force && request.targets(address),
            unmanaged: desired.unmanaged_in(&address.profile),
            prior: last.priors.get(address),
            discard: desired.discard.contains(address),
            is_denied: observation.ownership == Ownership::Denied
                || subject.last.is_some_and(|last| desired.deny.covers_resource(address, last))
                || observation
                    .digest()
                    .is_some_and(|digest| desired.deny.digests.contains(&digest)),
            leave_in_place: desired.leave_in_place.contains(address),
        };
        let Decision { action, reason } = decide(subject, observation, &rules);
        let Subject { desired, last, .. } = subject;
        let change =
            Change { address, desired, last, observed: observation, action, reason, held_by: None };
        debug!("{address}: {} ({}): {}", action.name(), reason.code(), sides_in_words(&change));
        changes.push(change);
    }
    let (changes, edges) = order::arrange(changes, request)?;
    Ok(Plan { changes, edges })
}

/// How the three sides compare. It shows no value, since one may hold a secret.
fn sides_in_words(change: &Change) -> String {
    let desired = change.desired.map(|resource| resource.state());
    let declared = if desired.is_some() { "declared" } else { "not declared" };
    let applied = match change.last {
        None => "never applied",
        Some(last) if desired == Some(last.state()) => "applied as declared",
        Some(_) if desired.is_none() => "applied earlier",
        Some(_) => "applied otherwise",
    };
    let present = match &change.observed.state {
        None => "absent from the home",
        state if *state == desired => "the home has what is declared",
        _ if change.observed.is_as_applied(change.last) => "the home has what was applied",
        _ => "the home has something else",
    };
    format!("{declared}; {applied}; {present}")
}

fn check_targets(targets: &[Address], observed: &Observed) -> Result<()> {
    let is_unknown = |target: &&Address| {
        !observed.contains_key(target) && !observed.keys().any(|address| target.covers(address))
    };
    Error::all(targets.iter().filter(is_unknown).map(|target| {
        let known: Vec<_> = observed.keys().map(Address::to_string).collect();
        let error = Error::new(format!("nothing declared or applied has the address {target}"));
        match nearest(&target.to_string(), known.iter().map(String::as_str)) {
            Some(meant) => error.help(format!("did you mean {meant}?")),
            None => error.help("`hermesctl plan --format dot` shows every address"),
        }
    }))
}
