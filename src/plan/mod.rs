//! The planner. It touches no file, clock or environment: the same three sides give the same plan.

mod action;
mod decide;
mod order;
mod tasks;

use std::collections::{BTreeMap, BTreeSet};

pub use action::Action;
pub use decide::Reason;
pub use tasks::BoardPlan;

use crate::base::error::{Error, Result};
use crate::base::text::nearest;
use crate::observe::{Found, Observed, Subject};
use crate::resource::{Address, Desired, Resource};
use crate::state::Ledger;

/// The characters of a value that a plan shows.
pub const LONGEST_SHOWN: usize = 60;

/// Which resources a run is about.
#[derive(Default, Clone, serde::Serialize, serde::Deserialize)]
pub struct Request {
    /// These, what is inside them and what they need. All, if there are none.
    pub targets: Vec<Address>,
    /// For a saved plan: these, and no others.
    pub only: Option<BTreeSet<Address>>,
    /// Overwrite what is in the way of the targets.
    pub force: bool,
}

impl Request {
    pub fn targets(&self, address: &Address) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(address))
            && (self.targets.is_empty() || self.targets.iter().any(|target| target.covers(address)))
    }
}

pub struct Change<'a> {
    pub address: &'a Address,
    pub desired: Option<&'a Resource>,
    pub last: Option<&'a Resource>,
    pub found: &'a Found,
    pub action: Action,
    pub reason: Reason,
    /// The conflict that it waits for.
    pub held_by: Option<&'a Address>,
}

impl<'a> Change<'a> {
    /// Whether applying the plan does anything about it.
    pub fn is_applied(&self) -> bool {
        self.held_by.is_none()
            && (self.action.writes() || matches!(self.action, Action::Claim | Action::Forget))
    }

    /// The desired side, else the last.
    pub fn resource(&self) -> Option<&'a Resource> {
        self.desired.or(self.last)
    }

    /// Whether the resource's own content or value is to be written, and not just its records.
    pub fn replaces(&self) -> bool {
        matches!(self.action, Action::Create | Action::Update)
            && !matches!(self.reason, Reason::Repair | Reason::Unrecorded)
    }
}

pub struct Plan<'a> {
    /// Every selected resource, changed or not, in the order of execution.
    pub changes: Vec<Change<'a>>,
    /// Indices into `changes`: the first comes before the second.
    pub edges: Vec<(usize, usize)>,
    pub boards: BTreeMap<&'a str, BoardPlan>,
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
    let changes = observed.found.iter().map(|(address, found)| {
        let subject = Subject::new(address, &desired.resources, &last.resources);
        let rules = decide::Rules {
            force: request.force && request.targets(address),
            unmanaged: desired.unmanaged_in(&address.profile),
            prior: last.priors.get(address),
            is_spared: desired.spared.contains(address),
        };
        let (action, reason) = decide::decide(subject, found, &rules);
        Change {
            address,
            desired: subject.desired,
            last: subject.last,
            found,
            action,
            reason,
            held_by: None,
        }
    });
    let (changes, edges) = order::arrange(changes.collect(), request)?;
    let boards = tasks::plan_boards(&changes, &observed.boards)?;
    Ok(Plan { changes, edges, boards })
}

fn check_targets(targets: &[Address], observed: &Observed) -> Result<()> {
    let is_unknown =
        |target: &&Address| !observed.found.keys().any(|address| target.covers(address));
    Error::all(targets.iter().filter(is_unknown).map(|target| {
        let known: Vec<_> = observed.found.keys().map(Address::to_string).collect();
        let error = Error::new(format!("nothing declared or applied has the address {target}"));
        match nearest(&target.to_string(), known.iter().map(String::as_str)) {
            Some(meant) => error.help(format!("did you mean {meant}?")),
            None => error.help("`hermesctl plan --format dot` shows every address"),
        }
    }))
}
