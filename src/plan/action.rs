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
    /// It was edited, and `on_edit = "merge"` lets the edit stand.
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
