//! Kanban boards: a SQLite database that a dispatcher may be working on, and `board.json`.
//!
//! Our tasks are known by their idempotency key. [`Board`] is a snapshot, `draft` works out what
//! some [`Op`]s do to it, and both [`Board::forecast`] and [`commit`] use that one answer.

mod board;
mod connection;
mod dispatch;
mod draft;
mod inherit;
mod key;
mod metadata;
mod paths;
mod progress;
mod task;
#[cfg(test)]
mod tests;
mod write;

pub use board::{Board, Row, Stop};
pub use dispatch::Dispatcher;
pub use draft::{Forecast, Op};
pub use key::*;
pub use metadata::*;
pub use paths::*;
pub use task::{
    LATER_FIELDS, NO_CONTRACT, Parameters, Task, Workspace, WorkspaceKind, parse_duration,
};
pub use write::commit;
