//! Which tasks wait for a person, and whether any other can still go on.

use std::collections::HashSet;

use super::{Board, Dispatcher, Row, Stop};

impl Board {
    /// Like [`Row::stop`], but a task that is due and that no profile would take is held too.
    pub fn stop_of(&self, row: &Row, slug: &str, dispatcher: &Dispatcher) -> Option<Stop> {
        if !self.is_due(row) {
            return row.stop();
        }
        dispatcher.worker(slug, row.task.assignee.as_deref()).err().map(Stop::Held)
    }

    /// The unfinished tasks, anybody's, that these wait for, and that are not among them.
    pub fn awaited_by<'a>(&'a self, rows: &[&'a Row]) -> Vec<&'a Row> {
        let mut seen: HashSet<_> = rows.iter().map(|row| &row.id).collect();
        let (mut pending, mut awaited) = (rows.to_vec(), Vec::new());
        pending.retain(|row| !row.is_over());
        while let Some(row) = pending.pop() {
            for parent in row.parents.iter().map(|&at| &self.rows[at]) {
                if !parent.is_over() && seen.insert(&parent.id) {
                    pending.push(parent);
                    awaited.push(parent);
                }
            }
        }
        awaited
    }

    /// Whether Hermes works on it, or will, with no other task finishing and no person helping.
    pub fn is_moving(&self, row: &Row, slug: &str, dispatcher: &Dispatcher) -> bool {
        let waits_for_parent = row.status == "todo" && !self.is_due(row);
        !row.is_over() && !waits_for_parent && self.stop_of(row, slug, dispatcher).is_none()
    }

    fn is_due(&self, row: &Row) -> bool {
        let is_free = || row.parents.iter().all(|&at| self.rows[at].is_over());
        row.status == "ready" || (row.status == "todo" && is_free())
    }
}
