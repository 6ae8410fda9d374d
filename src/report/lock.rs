//! The result of `lock`.

use std::path::PathBuf;

use serde::Serialize;

use super::render::Render;
use super::style::Paths;
use crate::base::text::one_line;

#[derive(Serialize)]
pub struct LockReport {
    pub lock: PathBuf,
    /// How the lock changed, a line each.
    pub changes: Vec<String>,
}

impl Render for LockReport {
    fn text(&self, _: &Paths) -> String {
        if self.changes.is_empty() {
            "hermes.lock is up to date.\n".into()
        } else {
            change_lines(&self.changes)
        }
    }
}

pub fn change_lines(changes: &[String]) -> String {
    changes.iter().map(|change| one_line(change) + "\n").collect()
}
