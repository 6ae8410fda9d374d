//! The harness. A test reads as what a user types:
//!
//! ```ignore
//! let sandbox = Sandbox::new();
//! sandbox.project.skill("notes", "notes");
//! sandbox.manifest("skills.notes = './notes'");
//! sandbox.run("plan --check").code(2).says("skill.notes");
//! sandbox.apply();
//! assert!(sandbox.home.exists("skills/notes/SKILL.md"));
//!
//! let Some(hermes) = sandbox.hermes() else { return };
//! hermes.run("skills list").says("notes");
//! ```

#![allow(dead_code, unused_imports)]

mod dir;
mod hermes;
mod outcome;
mod repo;
mod sandbox;
pub mod server;
pub mod team;
mod terminal;
mod waiting;

pub use dir::{Dir, skill_text};
pub use hermes::{Hermes, skip};
pub use outcome::Outcome;
pub use repo::Repo;
pub use sandbox::{FRONT, HERMESCTL, Sandbox, checkout, is_root};
pub use waiting::{await_line, eventually, steps};
