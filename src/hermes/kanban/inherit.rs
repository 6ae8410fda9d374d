//! What later versions pass from a task to its children: its tenant, and the chats that follow it.

use rusqlite::{Connection, params};

use super::board::{columns_of, quoted};

const SUBSCRIPTIONS: &str = "kanban_notify_subs";
/// A column of [`SUBSCRIPTIONS`] that only those versions add.
const LATER_COLUMN: &str = "delivery_mode";

pub struct Inheritance {
    /// The columns of a subscription that a child gets as they are, as SQL.
    copied: String,
}

impl Inheritance {
    /// `None` for a board that no such version has opened.
    pub fn of_board(db: &Connection) -> rusqlite::Result<Option<Self>> {
        let mut columns = columns_of(db, SUBSCRIPTIONS)?;
        if !columns.contains(LATER_COLUMN) {
            return Ok(None);
        }
        // The `last_…` columns say how far the parent's own events were sent.
        columns
            .retain(|name| name != "task_id" && name != "created_at" && !name.starts_with("last_"));
        let copied: Vec<String> = columns.iter().map(|name| quoted(name)).collect();
        Ok(Some(Self { copied: copied.join(", ") }))
    }

    /// Gives a new task that has no tenant that of its parent.
    pub fn pass_tenant(&self, db: &Connection, parent: &str, child: &str) -> rusqlite::Result<()> {
        db.prepare_cached(
            "UPDATE tasks SET tenant = (SELECT NULLIF(tenant, '') FROM tasks WHERE id = ?)
             WHERE id = ? AND tenant IS NULL",
        )?
        .execute([parent, child])?;
        Ok(())
    }

    /// The parent's subscribers hear of the child's events from now on.
    pub fn pass_subscriptions(
        &self,
        db: &Connection,
        parent: &str,
        child: &str,
        now: i64,
    ) -> rusqlite::Result<()> {
        let copied = &self.copied;
        db.prepare_cached(&format!(
            "INSERT OR IGNORE INTO {SUBSCRIPTIONS} (task_id, created_at, last_event_id, {copied})
             SELECT ?1, ?2, (SELECT COALESCE(MAX(id), 0) FROM task_events WHERE task_id = ?1), {copied}
             FROM {SUBSCRIPTIONS} WHERE task_id = ?3"
        ))?
        .execute(params![child, now, parent])?;
        Ok(())
    }
}
