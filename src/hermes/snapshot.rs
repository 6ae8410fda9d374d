//! What `hermes skills snapshot export` writes.

use std::path::Path;

use serde::Deserialize;

use super::{hub, json, taps};
use crate::base::error::{ErrorKind, IoContext, Result};

#[derive(Deserialize)]
pub struct Snapshot {
    pub skills: Vec<Skill>,
    #[serde(default)]
    pub taps: Vec<Tap>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Skill {
    name: String,
    source: String,
    identifier: String,
    pub category: String,
}

#[derive(Deserialize)]
pub struct Tap {
    #[serde(default)]
    pub repo: String,
    #[serde(default = "default_tap_path")]
    pub path: String,
}

fn default_tap_path() -> String {
    taps::DEFAULT_PATH.to_owned()
}

impl Snapshot {
    pub fn read(path: &Path) -> Result<Self> {
        let text = crate::fs::read_to_string(path).cannot("read", path)?;
        json::parse(&text, path).map_err(|error| {
            error.of_kind(ErrorKind::Invalid).help("make one with `hermes skills snapshot export`")
        })
    }
}

impl Skill {
    pub fn key(&self) -> &str {
        if self.name.is_empty() {
            self.identifier.rsplit('/').next().unwrap_or_default()
        } else {
            &self.name
        }
    }

    pub fn spelling(&self) -> Option<String> {
        hub::spelling(&self.source, &self.identifier)
    }
}
