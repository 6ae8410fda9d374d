//! What the contract needs to know of one kind.

use rusqlite::Connection;
use serde_yaml::Value;

use crate::support::{Dir, Sandbox};

/// Stands for one of a case's [`Values`] in its address, manifest and sources.
const PLACEHOLDER: &str = "VALUE";

pub struct Case {
    /// The keys of the manifest that it stands for.
    pub sections: &'static [&'static str],
    pub address: &'static str,
    pub manifest: &'static str,
    /// The path and text of each file beside the manifest.
    pub sources: &'static [(&'static str, &'static str)],
    pub values: Values,
    pub storage: Storage,
    pub hand_edit: HandEdit,
    pub copy: Step,
    pub adopt: Step,
    pub import: Step,
    pub rollback: Step,
    pub secret: Secret,
}

pub struct Values {
    pub first: &'static str,
    /// What the manifest changes to.
    pub second: &'static str,
    /// What somebody changes the home to.
    pub by_hand: &'static str,
}

/// What `plan` and `review` make of an edit in the home.
pub enum HandEdit {
    Conflict,
    Overwritten,
    /// It is no drift.
    Stands,
    /// It is either there or not, so an edit takes it away and the plan creates it again.
    Removal,
}

pub enum Step {
    Required,
    Exempt(&'static str),
}

pub enum Secret {
    /// In a value, whether it is declared or written by hand.
    Sealed,
    /// The same, but it is a file of its own, so the copy that `--force` keeps has it too.
    SealedButCopied,
    /// In a file that was edited by hand. The copy that `--force` keeps is whole, so it has it too.
    MaskedInFile,
    Exempt(&'static str),
}

/// Where a home has the value. The contract looks there itself, and does not only ask the plan.
pub enum Storage {
    /// Somewhere in this file.
    Text(&'static str),
    /// `opt-out` while Hermes's marker is there, and otherwise `seed`.
    Marker,
    /// `true` or `false`, by which list of plugins names `disk-cleanup`.
    PluginLists,
    /// As the title of the default board's task.
    TaskTitle,
    /// As the name of a directory in the sandbox.
    Directory,
}

const MARKER: &str = ".no-bundled-skills";

impl Storage {
    /// The file, relative to the home.
    pub fn file(&self) -> &'static str {
        match self {
            Self::Text(file) => file,
            Self::Marker => MARKER,
            Self::PluginLists => "config.yaml",
            Self::TaskTitle => "kanban.db",
            Self::Directory => "../..",
        }
    }

    pub fn holds(&self, home: &Dir, value: &str) -> bool {
        let file = self.file();
        match self {
            Self::Text(_) => home.exists(file) && home.read(file).contains(value),
            Self::Marker => home.exists(file) == (value == "opt-out"),
            Self::PluginLists => {
                let config: Value = serde_yaml::from_str(&home.read(file)).unwrap();
                let list = if value == "true" { "enabled" } else { "disabled" };
                config["plugins"][list][0] == "disk-cleanup"
            }
            Self::TaskTitle => {
                let board = Connection::open(home.join(file)).unwrap();
                let sql = "SELECT count(*) = 1 FROM tasks WHERE title = ? AND status != 'archived'";
                board.query_row(sql, [value], |row| row.get(0)).unwrap()
            }
            Self::Directory => home.dir(file).exists(value),
        }
    }

    /// Changes `old` to `new`, as a person or the agent would.
    pub fn edit(&self, home: &Dir, old: &str, new: &str) {
        let file = self.file();
        match self {
            Self::Text(_) => {
                home.edit(file, old, new);
            }
            Self::Marker if new == "opt-out" => {
                home.write(file, "");
            }
            Self::Marker => {
                home.remove(file);
            }
            Self::PluginLists => {
                let list = if new == "true" { "enabled" } else { "disabled" };
                home.write(file, format!("plugins:\n  {list}: [disk-cleanup]\n"));
            }
            Self::TaskTitle => {
                let board = Connection::open(home.join(file)).unwrap();
                let sql = "UPDATE tasks SET title = ? WHERE title = ?";
                assert_eq!(board.execute(sql, [new, old]).unwrap(), 1);
            }
            Self::Directory => {
                home.dir(file).remove(old).mkdir(new);
            }
        }
    }
}

impl Case {
    pub fn address_with(&self, value: &str) -> String {
        self.address.replace(PLACEHOLDER, value)
    }

    /// Writes the manifest and its sources.
    pub fn declare(&self, sandbox: &Sandbox, value: &str) {
        sandbox.manifest(&self.manifest.replace(PLACEHOLDER, value));
        for (path, text) in self.sources {
            sandbox.project.write(path, text.replace(PLACEHOLDER, value));
        }
    }

    /// A machine on which the first value was applied.
    pub fn applied(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        self.declare(&sandbox, self.values.first);
        sandbox.apply();
        sandbox
    }

    /// The same, after somebody has changed it to `value` in the home.
    pub fn edited_to(&self, value: &str) -> Sandbox {
        let sandbox = self.applied();
        self.storage.edit(&sandbox.home, self.values.first, value);
        sandbox
    }

    #[track_caller]
    pub fn assert_holds(&self, home: &Dir, value: &str) {
        assert!(self.storage.holds(home, value), "{} lacks `{value}`", self.storage.file());
    }
}
