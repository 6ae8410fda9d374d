//! What a plan can decide about one resource.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
    /// Somebody's work is in the way.
    Conflict,
    /// Nobody declared it, and the policy is to report that.
    Unmanaged,
    /// It is as declared already, and only needs recording as ours.
    Claim,
    /// It stops being ours, and stays as it is.
    Forget,
    /// It was edited or removed, and `on_edit = "merge"` or `learn` lets that stand.
    Keep,
    None,
}

impl Action {
    pub fn is_drift(self) -> bool {
        self.writes() || matches!(self, Self::Conflict | Self::Unmanaged)
    }

    /// Whether it changes what Hermes sees.
    pub fn writes(self) -> bool {
        matches!(self, Self::Create | Self::Update | Self::Delete)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Delete => "delete",
            Self::Conflict => "conflict",
            Self::Unmanaged => "unmanaged",
            Self::Claim => "claim",
            Self::Forget => "forget",
            Self::Keep => "keep",
            Self::None => "none",
        }
    }
}

/// Why the planner chose an action.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// The home holds what is declared.
    AsDesired,
    /// The home holds nothing at this address.
    Absent,
    /// It is as we applied it, or holds nobody's work, and something else is desired.
    Outdated,
    /// Its content is right, and something beside it is not, such as a plugin's switch.
    Repair,
    /// Only Hermes's record of it is wrong.
    Unrecorded,
    /// The same content now comes from somewhere else.
    NewOrigin,
    /// Somebody changed it after we applied it.
    Edited,
    /// The agent removed it, as it may with what it is left to curate.
    Removed,
    /// A person asked for it to go.
    Discarded,
    /// `enforce.deny` names it.
    Denied,
    /// We never applied it, and something else is in its place.
    NotOurs,
    /// An edit is carried across an upgrade.
    Merged,
    /// An edit meets an upgrade that this run may not fetch.
    Unfetched,
    /// An edit and an upgrade change the same lines.
    Overlap,
    /// Nothing can be written at its place, even by force.
    Blocked,
    /// It was applied, and is no longer declared.
    Undeclared,
    /// No longer declared under this address, since another one now owns its place.
    Renamed,
    /// A task that has started or is over.
    Settled,
    /// A profile, volume or board holds more than we put there, and is never removed.
    Container,
    /// No longer declared, and its value is left alone.
    LeftAlone,
    /// It was never declared, and `policy.unmanaged` has a say in such things.
    Unmanaged,
    /// An unmodified bundled skill, in a home that wants none.
    Bundled,
}

impl Reason {
    /// The name in JSON output. Scripts depend on these, so none is ever renamed.
    pub fn code(self) -> &'static str {
        match self {
            Self::AsDesired => "as-declared",
            Self::Absent => "absent",
            Self::Outdated => "outdated",
            Self::Repair => "repair",
            Self::Unrecorded => "unrecorded",
            Self::NewOrigin => "new-origin",
            Self::Edited => "edited",
            Self::Removed => "removed",
            Self::Discarded => "discarded",
            Self::Denied => "denied",
            Self::NotOurs => "not-ours",
            Self::Merged => "merged",
            Self::Unfetched => "unfetched",
            Self::Overlap => "overlap",
            Self::Blocked => "blocked",
            Self::Undeclared => "undeclared",
            Self::Renamed => "renamed",
            Self::Settled => "settled",
            Self::Container => "container",
            Self::LeftAlone => "left-alone",
            Self::Unmanaged => "unmanaged",
            Self::Bundled => "bundled",
        }
    }
}
