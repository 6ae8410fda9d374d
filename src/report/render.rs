//! What the result of every command can do.

use serde::Serialize;

use super::style::Paths;

/// A command's result. Serialised, it is format 1 of `--format json`, so a field may be added but
/// never renamed or removed.
pub trait Render: Serialize {
    /// The result for a terminal.
    fn text(&self, paths: &Paths) -> String;
}
