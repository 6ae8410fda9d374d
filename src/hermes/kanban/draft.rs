//! What some operations do to a board, worked out in memory by Hermes's rules.

use std::collections::{BTreeSet, HashMap, HashSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::board::is_over;
use super::{Board, Parameters, Row, Task, task_key};
use crate::base::error::{Error, Result};

const HOLD_REASON: &str = "on hold until a person unblocks it";
const ABANDONED_REASON: &str = "its run was abandoned once; unblock it to go on with that run";

/// A change to the task whose idempotency key is `key`.
#[derive(Debug, Clone)]
#[allow(clippy::large_enum_variant, reason = "there is one for each changed task, briefly")]
pub enum Op {
    Create {
        key: String,
        task: Task,
    },
    /// Creates a task of a one-off run, and notes the parameters for a later retry.
    Start {
        key: String,
        task: Task,
        parameters: Parameters,
    },
    /// Creates a task of a run that was abandoned. It is blocked, whatever it declares.
    Revive {
        key: String,
        task: Task,
    },
    /// Corrects a task that has failed, and unblocks it. `seen` is as for an update.
    Retry {
        key: String,
        seen: Task,
        task: Task,
    },
    /// `previous` was last applied, and `seen` is the row's task when the plan was made.
    Update {
        key: String,
        previous: Option<Task>,
        seen: Task,
        task: Task,
    },
    Retire {
        key: String,
    },
}

impl Op {
    pub(super) fn task(&self) -> Option<&Task> {
        match self {
            Self::Create { task, .. }
            | Self::Start { task, .. }
            | Self::Revive { task, .. }
            | Self::Retry { task, .. }
            | Self::Update { task, .. } => Some(task),
            Self::Retire { .. } => None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Forecast {
    /// The tasks that the operations block, each with the reason.
    pub blocked: HashMap<String, &'static str>,
    /// The status of each of our tasks after the operations and Hermes's next promotion.
    pub status: HashMap<String, String>,
    /// The waiting tasks that an operation makes ready. An update can release only its own task.
    pub released: HashMap<String, Vec<String>>,
}

/// One write. Tasks are named by their place in [`Draft::nodes`].
pub(super) enum Step<'a> {
    Insert {
        at: usize,
        key: &'a str,
        task: &'a Task,
        status: &'a str,
    },
    Edit {
        at: usize,
        from: Box<Task>,
        to: &'a Task,
    },
    Link {
        parent: usize,
        child: usize,
    },
    Unlink {
        parent: usize,
        child: usize,
    },
    /// A hold that `is_declared` is ours to lift. Any other is left to a person.
    Hold {
        at: usize,
        reason: &'static str,
        is_declared: bool,
    },
    Note {
        at: usize,
        parameters: &'a Parameters,
    },
    Unblock {
        at: usize,
        status: &'a str,
    },
    LiftHold {
        at: usize,
        status: &'a str,
    },
    Retire(usize),
    Promote(usize),
}

pub(super) struct Node<'a> {
    key: Option<&'a str>,
    pub status: &'a str,
    pub parents: BTreeSet<usize>,
}

pub(super) struct Draft<'a> {
    board: &'a Board,
    /// The board's rows, and then the new tasks.
    pub nodes: Vec<Node<'a>>,
    created: HashMap<&'a str, usize>,
    pub steps: Vec<Step<'a>>,
    /// Keys whose task is no longer as it was planned.
    pub skipped: Vec<String>,
    released: HashMap<String, Vec<String>>,
}

impl Board {
    pub fn forecast(&self, ops: &[Op]) -> Result<Forecast> {
        let draft = Draft::new(self, ops)?;
        let ours = self.index.keys.iter().map(|(key, &at)| (key.as_str(), at));
        let status = ours
            .chain(draft.created.iter().map(|(&key, &at)| (key, at)))
            .map(|(key, at)| {
                let status = if draft.is_due(at) { "ready" } else { draft.nodes[at].status };
                (key.to_owned(), status.to_owned())
            })
            .collect();
        let mut blocked = HashMap::new();
        for step in &draft.steps {
            if let Step::Hold { at, reason, .. } = step {
                blocked.extend(draft.nodes[*at].key.map(|key| (key.to_owned(), *reason)));
            }
        }
        Ok(Forecast { blocked, status, released: draft.released })
    }
}

impl<'a> Draft<'a> {
    pub fn new(board: &'a Board, ops: &'a [Op]) -> Result<Self> {
        let node = |row: &'a Row| Node {
            key: row.key.as_deref(),
            status: &row.status,
            parents: row.parents.clone(),
        };
        let mut draft = Self {
            board,
            nodes: board.rows.iter().map(node).collect(),
            created: HashMap::new(),
            steps: Vec::new(),
            skipped: Vec::new(),
            released: HashMap::new(),
        };
        let mut retiring = BTreeSet::new();
        for op in ops {
            match op {
                Op::Create { key, task } => {
                    _ = draft.create(key, task, task.hold.then_some(HOLD_REASON))
                }
                Op::Start { key, task, parameters } => {
                    let created = draft.create(key, task, task.hold.then_some(HOLD_REASON));
                    draft.steps.extend(created.map(|at| Step::Note { at, parameters }));
                }
                Op::Revive { key, task } => _ = draft.create(key, task, Some(ABANDONED_REASON)),
                Op::Retry { key, seen, task } => draft.retry(key, seen, task),
                Op::Update { key, previous, seen, task } => {
                    draft.update(key, previous.as_ref(), seen, task);
                }
                Op::Retire { key } => retiring.extend(board.index.keys.get(key)),
            }
        }
        draft.retire(retiring);
        draft.check_cycles()?;
        draft.promote_released();
        Ok(draft)
    }

    fn find(&self, key: &str) -> Option<usize> {
        self.board.index.keys.get(key).or_else(|| self.created.get(key)).copied()
    }

    /// Hermes counts only `done` here. An archived parent lets go at the next promotion.
    fn waiting_status(&self, parents: &BTreeSet<usize>) -> &'static str {
        if parents.iter().all(|&at| self.nodes[at].status == "done") { "ready" } else { "todo" }
    }

    /// Adds the task, unless its key is taken. A waiting task with that key and other content is
    /// reported as skipped. `hold` is the reason, if it is to be blocked.
    fn create(
        &mut self,
        key: &'a str,
        task: &'a Task,
        hold: Option<&'static str>,
    ) -> Option<usize> {
        if let Some(row) = self.board.row(key) {
            if !row.is_settled() && row.as_declared(&[task]) != *task {
                self.skipped.push(key.to_owned());
            }
            return None;
        }
        let parents = task.parents.iter().filter_map(|parent| self.find(parent)).collect();
        let status = match task {
            _ if hold.is_some() => "blocked",
            Task { triage: true, .. } => "triage",
            _ => self.waiting_status(&parents),
        };
        let at = self.nodes.len();
        self.nodes.push(Node { key: Some(key), status, parents });
        self.created.insert(key, at);
        self.steps.push(Step::Insert { at, key, task, status });
        self.steps.extend(hold.map(|reason| Step::Hold { at, reason, is_declared: task.hold }));
        Some(at)
    }

    /// Changes the fields, links and hold of a waiting task. It is skipped if it has gone, started
    /// or changed since the plan saw it as `seen`.
    fn update(&mut self, key: &str, previous: Option<&Task>, seen: &Task, task: &'a Task) {
        let Some(&at) = self.board.index.keys.get(key) else {
            return self.skipped.push(key.to_owned());
        };
        let row = &self.board.rows[at];
        let declared: Vec<&Task> = [task].into_iter().chain(previous).collect();
        let from = row.as_declared(&declared);
        if from != *task && (row.is_settled() || row.task != *seen) {
            return self.skipped.push(key.to_owned());
        }
        if row.is_settled() {
            return;
        }
        self.change(at, from, task);
    }

    /// It is skipped if it has gone, changed or been unblocked since it was `seen`.
    fn retry(&mut self, key: &str, seen: &Task, task: &'a Task) {
        let found = self.board.index.keys.get(key).map(|&at| (at, &self.board.rows[at]));
        let Some((at, row)) = found.filter(|(_, row)| row.stop().is_some() && row.task == *seen)
        else {
            return self.skipped.push(key.to_owned());
        };
        self.change(at, row.to_correct(task), task);
        let status = self.waiting_status(&self.nodes[at].parents);
        self.nodes[at].status = status;
        self.steps.push(Step::Unblock { at, status });
    }

    fn change(&mut self, at: usize, from: Task, task: &'a Task) {
        let row = &self.board.rows[at];
        for key in from.parents.difference(&task.parents) {
            if let Some(parent) = self.find(key)
                && self.nodes[at].parents.remove(&parent)
            {
                self.steps.push(Step::Unlink { parent, child: at });
            }
        }
        for key in task.parents.difference(&row.task.parents) {
            if let Some(parent) = self.find(key)
                && self.nodes[at].parents.insert(parent)
            {
                self.steps.push(Step::Link { parent, child: at });
                if self.nodes[at].status == "ready" && !is_over(self.nodes[parent].status) {
                    self.nodes[at].status = "todo";
                }
            }
        }
        if task.hold && !from.hold {
            self.nodes[at].status = "blocked";
            self.steps.push(Step::Hold { at, reason: HOLD_REASON, is_declared: true });
        } else if from.hold && !task.hold {
            let status = self.waiting_status(&self.nodes[at].parents);
            self.nodes[at].status = status;
            self.steps.push(Step::LiftHold { at, status });
        }
        self.steps.push(Step::Edit { at, from: Box::new(from), to: task });
    }

    /// Archives the tasks in `retiring` that have not started.
    fn retire(&mut self, mut retiring: BTreeSet<usize>) {
        let rows = &self.board.rows;
        // A task whose update was skipped still hangs on its old parents. Archiving them would
        // start it, though the plan may have given it new ones to wait for.
        let mut kept: Vec<usize> = self.skipped.iter().filter_map(|key| self.find(key)).collect();
        while let Some(row) = kept.pop().map(|at| &rows[at]) {
            if row.is_settled() {
                continue;
            }
            for &parent in &row.parents {
                if retiring.remove(&parent) {
                    self.skipped.extend(rows[parent].key.clone());
                    kept.push(parent);
                }
            }
        }
        for at in retiring {
            if !rows[at].is_settled() {
                self.nodes[at].status = "archived";
                self.steps.push(Step::Retire(at));
            } else if rows[at].status != "archived" {
                self.skipped.extend(rows[at].key.clone());
            }
        }
    }

    /// Only a link to a task that was there before can close a cycle.
    fn check_cycles(&self) -> Result<()> {
        let mut linked = HashSet::new();
        for step in &self.steps {
            if let Step::Link { child, .. } = step {
                linked.insert(*child);
            }
        }
        if linked.is_empty() {
            return Ok(());
        }
        let nodes = self.nodes.iter().enumerate();
        let links =
            nodes.flat_map(|(at, node)| node.parents.iter().map(move |&parent| (parent, at)));
        let cycle = kosaraju_scc(&DiGraph::<(), (), usize>::from_edges(links))
            .into_iter()
            .find(|part| part.len() > 1 && part.iter().any(|at| linked.contains(&at.index())));
        let Some(cycle) = cycle else { return Ok(()) };
        let mut names: Vec<String> = cycle.iter().map(|at| self.name(at.index())).collect();
        names.sort();
        Err(Error::new(format!("these tasks would wait for each other: {}", names.join(", ")))
            .help("change `parents`, or remove a link made in Hermes with `hermes kanban unlink`"))
    }

    /// Whether Hermes's next promotion makes the task ready.
    fn is_due(&self, at: usize) -> bool {
        let node = &self.nodes[at];
        let is_loosely_blocked = |row: &Row| {
            row.status == "blocked"
                && node.status == "blocked"
                && row.last_stop.is_none()
                && !row.stays_blocked
                && !row.started
        };
        (node.status == "todo" || self.board.rows.get(at).is_some_and(is_loosely_blocked))
            && node.parents.iter().all(|&parent| is_over(self.nodes[parent].status))
    }

    /// Promotes the tasks that only these operations let go, and notes which operation did it.
    fn promote_released(&mut self) {
        let rows = &self.board.rows;
        for (at, row) in rows.iter().enumerate() {
            let awaited =
                || row.parents.iter().copied().filter(|&parent| !is_over(&rows[parent].status));
            let was_waiting =
                row.task.hold || (row.status != "ready" && awaited().next().is_some());
            if was_waiting && self.is_due(at) {
                self.nodes[at].status = "ready";
                self.steps.push(Step::Promote(at));
            }
            if was_waiting && self.nodes[at].status == "ready" {
                let retired: Vec<usize> =
                    awaited().filter(|&parent| self.nodes[parent].status == "archived").collect();
                let causes = if retired.is_empty() { vec![at] } else { retired };
                for key in causes.into_iter().filter_map(|cause| rows[cause].key.clone()) {
                    let name = self.name(at);
                    self.released.entry(key).or_default().push(name);
                }
            }
        }
    }

    /// A task's name for messages: our key, or else Hermes's id and title.
    fn name(&self, at: usize) -> String {
        match (self.nodes[at].key.and_then(task_key), self.board.rows.get(at)) {
            (None, Some(row)) => format!("{} ({})", row.id, row.task.title),
            (key, _) => key.unwrap_or_default().to_owned(),
        }
    }
}
