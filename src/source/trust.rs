//! How far a source is trusted.

use serde::{Deserialize, Serialize};

/// How much a scan may find before a skill is refused. These are Hermes's levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trust {
    Community,
    Trusted,
    Builtin,
}

impl Trust {
    pub fn name(self) -> &'static str {
        match self {
            Self::Community => "community",
            Self::Trusted => "trusted",
            Self::Builtin => "builtin",
        }
    }
}
