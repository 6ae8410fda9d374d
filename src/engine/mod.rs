//! The operations, each named after its command, and the steps that several of them share.
//!
//! An operation is a function over a [`workspace::Workspace`] and plain options.
//! It returns a result for `report` to draw, and talks only through a [`ui::Ui`].

pub mod add;
pub mod addresses;
pub mod adopt;
pub mod apply;
pub mod audit;
pub mod boards;
pub mod choice;
mod consent;
pub mod converge;
pub mod describe;
pub mod discard;
pub mod explain;
pub mod flagged_skills;
pub mod fleet;
pub mod gc;
mod hermes_compat;
pub mod history;
mod home_locks;
pub mod ignore;
mod import;
pub mod init;
pub mod inspect;
mod inventory;
pub mod lint;
pub mod list;
pub mod lock;
pub mod merge;
mod naming;
pub mod outdated;
mod patching;
pub mod plan;
pub mod presentation;
mod rebase;
mod recall;
pub mod remove;
pub mod review;
pub mod rollback;
pub mod saved_plan;
pub mod search;
pub mod selector;
pub mod status;
mod subjects;
pub mod sync;
pub mod triage;
pub mod ui;
mod unreferenced;
mod upstream;
pub mod vendor;
pub mod workspace;
