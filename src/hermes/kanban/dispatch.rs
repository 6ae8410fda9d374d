//! Whom Hermes's dispatcher gives a ready task to.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::paths::BoardPaths;
use crate::base::error::Result;
use crate::hermes::config::{self, Config};
use crate::hermes::shared_file::SharedFile;
use crate::hermes::{home, json};

pub const DEFAULT_ASSIGNEE: [&str; 2] = ["kanban", "default_assignee"];

#[derive(Clone, Default)]
pub struct Dispatcher {
    /// The named ones.
    pub profiles: BTreeSet<String>,
    default_assignee: Option<String>,
    archived_boards: BTreeSet<String>,
}

impl Dispatcher {
    /// Any profile's gateway may dispatch. This takes the settings of the default one's.
    /// `base` is the directory that the boards are kept under.
    pub fn read<'a>(
        root: &Path,
        base: &Path,
        boards: impl Iterator<Item = &'a String>,
    ) -> Result<Self> {
        let mut dispatcher =
            Self { profiles: home::profiles(root)?.into_iter().collect(), ..Self::default() };
        // Hermes, too, falls back on its defaults if it cannot read the file.
        let config = Config::read(&config::path(root)).ok();
        dispatcher
            .set_default_assignee(config.as_ref().and_then(|config| config.get(&DEFAULT_ASSIGNEE)));
        for slug in boards {
            let metadata = json::read_object(&BoardPaths::new(base, slug).metadata)?;
            if metadata.get("archived") == Some(&Value::Bool(true)) {
                dispatcher.archived_boards.insert(slug.clone());
            }
        }
        Ok(dispatcher)
    }

    pub fn set_default_assignee(&mut self, setting: Option<&Value>) {
        let name = setting.and_then(Value::as_str).map(|name| name.trim().to_lowercase());
        self.default_assignee = name.filter(|name| !name.is_empty());
    }

    pub fn skips(&self, board: &str) -> bool {
        self.archived_boards.contains(board)
    }

    /// The profile that would start on a ready task. Without one the task waits, and no error says so.
    pub fn worker<'a>(&'a self, board: &str, assignee: Option<&'a str>) -> Option<&'a str> {
        if self.skips(board) {
            return None;
        }
        let name = assignee.or(self.default_assignee.as_deref())?;
        if name == "default" || self.profiles.contains(name) { Some(name) } else { None }
    }
}
