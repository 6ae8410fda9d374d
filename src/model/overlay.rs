//! An overlay that a command is told to write to.

use std::fmt::{self, Display};

#[derive(Clone)]
pub enum Overlay {
    /// `[hosts.PATTERN]`
    Host(String),
    /// `[labels.NAME]`
    Label(String),
}

impl Overlay {
    /// The overlay that a table is in, given the table's keys from the top of its file.
    pub fn around(keys: &[String]) -> Option<Self> {
        match keys {
            [group, pattern, ..] if group == "hosts" => Some(Self::Host(pattern.clone())),
            [group, name, ..] if group == "labels" => Some(Self::Label(name.clone())),
            _ => None,
        }
    }

    pub fn keys(&self) -> Vec<String> {
        match self {
            Self::Host(pattern) => vec!["hosts".into(), pattern.clone()],
            Self::Label(name) => vec!["labels".into(), name.clone()],
        }
    }

    /// The directory for what only its machines get: `hosts/web-_` for `web-*`.
    pub fn dir(&self) -> String {
        let plain = |c: char| if c.is_alphanumeric() || c == '-' { c } else { '_' };
        let parts = self
            .keys()
            .into_iter()
            .map(|key| key.to_lowercase().chars().map(plain).collect::<String>());
        Vec::from_iter(parts).join("/")
    }
}

impl Display for Overlay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.keys().join("."))
    }
}
