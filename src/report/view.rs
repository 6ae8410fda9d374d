//! A plan as people and scripts see it. Serialised, this is format 1 of `--format json`, so a
//! field may be added but never renamed or removed. Secrets are masked before they get here.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::base::warning::Warning;
use crate::model::Action;
use crate::tree::diff::FileChange;

#[derive(Debug, Serialize)]
pub struct PlanView {
    pub format: u32,
    pub home: String,
    /// Whom the manifest was read for. A rollback reads none.
    pub host: Option<String>,
    pub labels: Vec<String>,
    pub overlays: Vec<String>,
    /// Whether `plan --check` exits 2.
    pub drift: bool,
    pub summary: Summary,
    /// How the lock would change; empty if it is current.
    pub lock: Vec<String>,
    /// In the order of execution.
    pub changes: Vec<ChangeView>,
    pub boards: Vec<BoardView>,
    /// The change in the estimated prompt tokens of Hermes's skill index.
    pub index_tokens: i64,
    pub warnings: Vec<String>,
    /// The same warnings, each with its code.
    pub warning_details: Vec<Warning>,
    /// For `--expect`: any other plan has another.
    pub fingerprint: String,
    /// As text, it has a line for each change and warning.
    #[serde(skip)]
    pub is_unfolded: bool,
    #[serde(skip)]
    pub graph: GraphView,
}

impl PlanView {
    pub fn add_warnings(&mut self, warnings: impl IntoIterator<Item = Warning>) {
        self.warning_details.extend(warnings);
        let mut seen = HashSet::new();
        self.keep_warnings(|warning| seen.insert(warning.clone()));
    }

    pub fn keep_warnings(&mut self, is_kept: impl FnMut(&Warning) -> bool) {
        self.warning_details.retain(is_kept);
        self.warnings = self.warning_details.iter().map(Warning::to_string).collect();
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub create: usize,
    pub update: usize,
    pub delete: usize,
    pub conflict: usize,
    /// Changes that wait for a conflict. They are not counted under their own action.
    pub held: usize,
    pub unmanaged: usize,
    pub claim: usize,
    pub forget: usize,
    pub keep: usize,
    pub unchanged: usize,
}

#[derive(Debug, Serialize)]
pub struct ChangeView {
    pub address: String,
    pub action: Action,
    pub reason: String,
    /// Why, as a word that never changes.
    pub reason_code: &'static str,
    /// The first word of the address: `skill`, `tap`, `task` and so on.
    pub kind: &'static str,
    /// `default` for the top level, for boards and for volumes.
    pub profile: String,
    /// It adds or changes code that Hermes runs, and so deserves a closer look.
    pub runs_code: bool,
    /// It is a conflict that keeps a new or changed declaration, its own or another's, from the home.
    pub blocks_a_change: bool,
    /// The conflict that this change waits for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_by: Option<String>,
    /// What to do next, a line each.
    pub hints: Vec<String>,
    pub files: Vec<FileChange>,
    /// For a conflict, with `--diff`: what its source has changed since it was installed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub source_files: Vec<FileChange>,
}

#[derive(Debug, Serialize)]
pub struct BoardView {
    pub slug: String,
    /// As the apply leaves it.
    pub progress: Progress,
    /// The declared tasks and those being retired, parents first.
    pub tasks: Vec<TaskView>,
}

#[derive(Debug, Serialize)]
pub struct TaskView {
    pub address: String,
    pub key: String,
    pub id: Option<String>,
    pub title: String,
    pub assignee: Option<String>,
    /// Keys of tasks on the same board.
    pub parents: Vec<String>,
    /// Hermes's status now, `deleted` if someone deleted the task, or none if it is not made yet.
    pub status: Option<String>,
    /// The status that the apply leaves it in.
    pub status_after: String,
    /// The apply makes it ready for a worker.
    pub starts_now: bool,
    pub action: Action,
    pub stop: Option<StopView>,
}

impl TaskView {
    /// `failed` or `held` if it waits for a person, and otherwise its status.
    pub fn state(&self) -> &str {
        self.stop.as_ref().map_or(&self.status_after, |stop| stop.kind)
    }
}

/// Why a task waits for a person.
#[derive(Debug, Serialize)]
pub struct StopView {
    /// `failed` or `held`.
    pub kind: &'static str,
    pub reason: String,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub total: usize,
    pub done: usize,
    pub running: usize,
    pub waiting: usize,
    pub failed: usize,
    pub held: usize,
}

impl BoardView {
    pub fn new(slug: &str, tasks: Vec<TaskView>) -> Self {
        let mut progress = Progress::default();
        for task in &tasks {
            *match task.state() {
                "archived" | "deleted" | NOT_MADE => continue,
                "done" => &mut progress.done,
                "running" | "review" => &mut progress.running,
                "failed" => &mut progress.failed,
                "held" => &mut progress.held,
                _ => &mut progress.waiting,
            } += 1;
            progress.total += 1;
        }
        Self { slug: slug.to_owned(), progress, tasks }
    }
}

/// The status after an apply of a task that a conflict holds back.
pub const NOT_MADE: &str = "not made";

/// Every resource, changed or not, and what must come before what.
#[derive(Debug, Default)]
pub struct GraphView {
    /// Addresses, in the order of execution.
    pub nodes: Vec<(String, Action)>,
    /// Indices into `nodes`: the first comes before the second.
    pub edges: Vec<(usize, usize)>,
}
