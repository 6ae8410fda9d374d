//! Which of a home's profiles something belongs to.

use std::fmt::{self, Display};

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Profile {
    /// The top level of the home and of the manifest. Boards and volumes belong to it.
    #[default]
    Default,
    Named(String),
}

const DEFAULT_NAME: &str = "default";

impl Profile {
    /// Reads a name as Hermes does: trimmed, in lower case, and with `default` for the top level.
    pub fn parse(name: &str) -> Self {
        let name = name.trim().to_lowercase();
        if name == DEFAULT_NAME { Self::Default } else { Self::Named(name) }
    }

    /// `None` for the default profile.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Default => None,
            Self::Named(name) => Some(name),
        }
    }

    pub fn is_default(&self) -> bool {
        *self == Self::Default
    }
}

impl Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name().unwrap_or(DEFAULT_NAME))
    }
}
