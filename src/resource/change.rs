//! One resource with its sides, before and after the planner has decided about it.

use super::kind::{Kind, Resource};
use super::observation::{Merge, Observation};
use super::sides::Resources;
use crate::model::{Action, Address, Reason};
use crate::tree::Tree;
use crate::tree::installed::Expected;
use crate::tree::keep::Keep;

/// An address that is desired, was applied, or both.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub address: &'a Address,
    pub desired: Option<&'a Resource>,
    pub last: Option<&'a Resource>,
}

impl<'a> Subject<'a> {
    /// What the directory of a skill or plugin should hold. The manifest's `keep` counts at once,
    /// and the rest is as it was installed.
    pub fn expected(&self) -> Expected {
        let sides = [self.last, self.desired].into_iter().flatten();
        let mut expected = Expected::default();
        for (index, side) in sides.filter(|side| side.facts().is_some()).enumerate() {
            let Keep { globs, names } = side.keep();
            expected.keep.globs = globs;
            if index == 0 {
                expected.keep.names = names;
            }
            expected.digests.extend(side.digest());
            expected.files = expected.files.max(side.facts().map_or(0, |facts| facts.files));
        }
        expected.digests.dedup();
        expected
    }

    pub fn new(address: &'a Address, desired: &'a Resources, last: &'a Resources) -> Self {
        Self { address, desired: desired.get(address), last: last.get(address) }
    }

    /// The desired side, else the last.
    pub fn resource(&self) -> Option<&'a Resource> {
        self.desired.or(self.last)
    }

    /// The same, if it is a `K`.
    pub fn get<K: Kind>(&self) -> Option<&'a K> {
        self.resource()?.get()
    }

    pub fn desired_as<K: Kind>(&self) -> Option<&'a K> {
        self.desired?.get()
    }

    pub fn last_as<K: Kind>(&self) -> Option<&'a K> {
        self.last?.get()
    }
}

/// One line of a plan.
pub struct Change<'a> {
    pub address: &'a Address,
    pub desired: Option<&'a Resource>,
    pub last: Option<&'a Resource>,
    pub observed: &'a Observation,
    pub action: Action,
    pub reason: Reason,
    /// The conflict that it waits for.
    pub held_by: Option<&'a Address>,
}

impl<'a> Change<'a> {
    pub fn subject(&self) -> Subject<'a> {
        Subject { address: self.address, desired: self.desired, last: self.last }
    }

    /// The desired side, else the last.
    pub fn resource(&self) -> Option<&'a Resource> {
        self.desired.or(self.last)
    }

    /// Whether applying the plan does anything about it.
    pub fn is_applied(&self) -> bool {
        self.held_by.is_none()
            && (self.action.writes() || matches!(self.action, Action::Claim | Action::Forget))
    }

    /// Whether the resource's own content or value is to be written, and not just its records.
    pub fn replaces(&self) -> bool {
        matches!(self.action, Action::Create | Action::Update)
            && !matches!(self.reason, Reason::Repair | Reason::Unrecorded)
    }

    /// What is written in place of the desired content, if an edit is carried across an upgrade.
    pub fn merged_tree(&self) -> Option<&'a Tree> {
        match &self.observed.merge {
            Some(Merge::Clean(tree) | Merge::Chosen(tree)) if self.reason == Reason::Merged => {
                Some(tree)
            }
            _ => None,
        }
    }

    /// Whether Hermes's hub lock needs a new entry for it.
    pub fn needs_hub_entry(&self) -> bool {
        let is_stale = self.observed.is_unrecorded || self.reason == Reason::NewOrigin;
        self.observed.belongs_in_hub && self.desired.is_some() && (is_stale || self.replaces())
    }

    /// The run key of the waiting task that this change archives.
    pub fn retires(&self) -> Option<&'a str> {
        if self.action == Action::Forget { None } else { self.observed.retires.as_deref() }
    }
}
