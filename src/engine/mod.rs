//! The operations, one file each. An operation is a function over a [`workspace::Workspace`] and
//! plain options. It returns a result for `report` to draw, and talks only through a [`ui::Ui`].

pub mod add;
pub mod adopt;
pub mod apply;
pub mod audit;
pub mod boards;
pub mod choice;
pub mod converge;
pub mod describe;
pub mod discard;
mod fit;
pub mod gc;
pub mod history;
mod import;
pub mod init;
pub mod inspect;
pub mod lint;
pub mod list;
pub mod lock;
pub mod merge;
mod naming;
pub mod outdated;
mod patching;
pub mod plan;
mod rebase;
pub mod remove;
pub mod review;
pub mod rollback;
pub mod saved_plan;
pub mod search;
mod subjects;
pub mod sync;
pub mod ui;
mod upstream;
pub mod vendor;
pub mod workspace;
