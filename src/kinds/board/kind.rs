//! What a board is, and what a task is.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::text::shortened;
use crate::hermes::kanban::{self, Task};
use crate::kinds::skill;
use crate::model::{Address, KindId, LONGEST_SHOWN, Naming, Profile, Reason, State};
use crate::resource::{
    Adoption, Backup, Kind, KindInfo, Need, Resource, Secrets, WhenDifferent, WhenUndeclared,
};

pub const BOARD: &KindId = &KindId { word: "board", order: 160, naming: Naming::Path, format: 1 };
pub const TASK: &KindId =
    &KindId { word: "task", order: 170, naming: Naming::Inside(BOARD), format: 1 };

pub const BOARD_INFO: &KindInfo = &KindInfo {
    tag: "board",
    ids: &[BOARD],
    when_different: WhenDifferent::Conflict,
    when_undeclared: WhenUndeclared::Keep,
    backup: Backup::Copy,
    secrets: Secrets::Detected,
    adoption: Adoption::ByHand,
};

pub const TASK_INFO: &KindInfo = &KindInfo {
    tag: "task",
    ids: &[TASK],
    when_different: WhenDifferent::Conflict,
    when_undeclared: WhenUndeclared::Archive,
    backup: Backup::Copy,
    secrets: Secrets::Detected,
    adoption: Adoption::ByHand,
};

pub fn task_address(slug: &str, key: &str) -> Address {
    Address::top_level(TASK, format!("{slug}/{key}"))
}

/// The declared fields of `board.json`.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct DeclaredBoard(pub Map<String, Value>);

impl Kind for DeclaredBoard {
    fn info(&self) -> &'static KindInfo {
        BOARD_INFO
    }

    fn state(&self) -> State {
        State::of(self)
    }

    fn with_state(&self, state: &State) -> Option<Resource> {
        state.parse::<Self>().map(Resource::from)
    }

    fn summary(&self, _address: &Address) -> String {
        "a new board".into()
    }

    fn needs(&self, _address: &Address) -> Vec<Need> {
        Vec::new()
    }

    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        false
    }

    fn loosens(&self, _address: &Address, _is_removed: bool) -> bool {
        false
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct DeclaredTask {
    /// Its idempotency key on the board, which holds the label of the run.
    pub key: String,
    pub task: Task,
}

impl Kind for DeclaredTask {
    fn info(&self) -> &'static KindInfo {
        TASK_INFO
    }

    fn state(&self) -> State {
        State::of(&self.task)
    }

    fn with_state(&self, state: &State) -> Option<Resource> {
        Some(Self { key: self.key.clone(), task: state.parse()? }.into())
    }

    fn summary(&self, _address: &Address) -> String {
        shortened(&self.task.title, LONGEST_SHOWN)
    }

    fn needs(&self, address: &Address) -> Vec<Need> {
        let slug = address.container();
        let worker = self.task.assignee.as_deref().map(Profile::parse).unwrap_or_default();
        let parents = self.task.parents.iter().filter_map(|key| kanban::task_key(key));
        let mut addresses: Vec<_> = parents.map(|parent| task_address(slug, parent)).collect();
        addresses.push(Address::top_level(BOARD, slug));
        addresses.extend(Address::of_profile(&worker));

        let mut needs: Vec<_> = addresses.into_iter().map(Need::Resource).collect();
        needs.extend(skill::needs(&worker, &self.task.skills));
        needs
    }

    /// A board's view says which tasks start at once.
    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        false
    }

    fn loosens(&self, _address: &Address, _is_removed: bool) -> bool {
        false
    }

    fn format(&self) -> u32 {
        if self.task.optional.is_empty() { 1 } else { 2 }
    }

    fn run_key(&self) -> Option<&str> {
        Some(&self.key)
    }
}
