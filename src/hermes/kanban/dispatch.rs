//! Whom Hermes's dispatcher gives a ready task to.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::paths::BoardPaths;
use crate::base::error::Result;
use crate::hermes::config::{self, Config};
use crate::hermes::python::to_str;
use crate::hermes::shared_file::SharedFile;
use crate::hermes::{home, json};

const DEFAULT_ASSIGNEE: [&str; 2] = ["kanban", "default_assignee"];
const DISPATCH_PROFILES: [&str; 2] = ["kanban", "dispatch_profiles"];
/// `hermes pause`, in later versions, leaves this file in the home.
const PAUSE_FILE: &str = "ESTOP";

#[derive(Clone, Default)]
pub struct Dispatcher {
    /// The named ones.
    pub profiles: BTreeSet<String>,
    default_assignee: Option<String>,
    /// The only profiles that later versions start, if the setting is there at all.
    allowed: Option<BTreeSet<String>>,
    is_paused: bool,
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
        for keys in [DEFAULT_ASSIGNEE, DISPATCH_PROFILES] {
            let value = config.as_ref().and_then(|config| config.get(&keys));
            dispatcher.take_setting(&keys.map(String::from), value);
        }
        dispatcher.is_paused = root.join(PAUSE_FILE).exists();
        for slug in boards {
            let metadata = json::read_object(&BoardPaths::new(base, slug).metadata)?;
            if metadata.get("archived") == Some(&Value::Bool(true)) {
                dispatcher.archived_boards.insert(slug.clone());
            }
        }
        Ok(dispatcher)
    }

    /// Takes note of a setting's new value, if it is one of the dispatcher's.
    pub fn take_setting(&mut self, keys: &[String], value: Option<&Value>) {
        let normal = |name: &str| name.trim().to_lowercase();
        if keys == DEFAULT_ASSIGNEE {
            let name = value.and_then(Value::as_str).map(normal);
            self.default_assignee = name.filter(|name| !name.is_empty());
        } else if keys == DISPATCH_PROFILES {
            self.allowed = value.map(|value| match value {
                Value::Null => BTreeSet::new(),
                Value::Array(names) => names.iter().map(|name| normal(&to_str(name))).collect(),
                names => to_str(names).split(',').map(normal).collect(),
            });
        }
    }

    /// The profile that would start on a ready task, or why there is none. The task then waits, and
    /// no error of Hermes's says so.
    pub fn worker<'a>(&'a self, board: &str, assignee: Option<&'a str>) -> Result<&'a str, String> {
        if self.is_paused {
            return Err("Hermes is paused".into());
        }
        if self.archived_boards.contains(board) {
            return Err("its board is archived".into());
        }
        let name = assignee.or(self.default_assignee.as_deref()).ok_or("it has no assignee")?;
        if self.allowed.as_ref().is_some_and(|allowed| !allowed.contains(name)) {
            return Err(format!("`{name}` is not in `kanban.dispatch_profiles`"));
        }
        if name != "default" && !self.profiles.contains(name) {
            return Err(format!("its assignee `{name}` is no profile"));
        }
        Ok(name)
    }
}
