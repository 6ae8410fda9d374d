//! The result of `lock`.

use std::path::PathBuf;

use serde::Serialize;

use super::reach;
use super::render::Render;
use super::style::Paths;
use crate::base::text::one_line;
use crate::scan::Reach;

#[derive(Serialize)]
pub struct LockReport {
    pub lock: PathBuf,
    /// How the lock changed, a line each.
    pub changes: Vec<String>,
    /// The patches that an upgrade changed, or that kept a pin from moving.
    pub patches: Vec<PatchOutcome>,
    pub reach: Vec<AddedReach>,
}

/// What an upgrade adds to the reach of one skill or plugin.
#[derive(Serialize)]
pub struct AddedReach {
    pub address: String,
    #[serde(flatten)]
    pub reach: Reach,
}

#[derive(Serialize)]
pub struct PatchOutcome {
    pub address: String,
    pub status: PatchStatus,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PatchStatus {
    Rebased,
    Dropped,
    Conflict,
}

impl LockReport {
    pub fn patch_lines(&self) -> Vec<String> {
        self.patches.iter().map(|patch| format!("{}: {}", patch.address, patch.message)).collect()
    }

    pub fn has_conflicts(&self) -> bool {
        self.patches.iter().any(|patch| patch.status == PatchStatus::Conflict)
    }
}

impl Render for LockReport {
    fn text(&self, _: &Paths) -> String {
        let mut lines: Vec<_> = self.changes.iter().cloned().chain(self.patch_lines()).collect();
        for AddedReach { address, reach } in &self.reach {
            lines.extend(reach::additions(reach).map(|added| format!("{address}: {added}")));
        }
        if lines.is_empty() { "hermes.lock is up to date.\n".into() } else { change_lines(&lines) }
    }
}

pub fn change_lines(changes: &[String]) -> String {
    changes.iter().map(|change| one_line(change) + "\n").collect()
}
