//! The operations, one file each. An operation is a function over a [`workspace::Workspace`] and
//! plain options. It returns a result for `report` to draw, and talks only through a [`ui::Ui`].

pub mod adopt;
pub mod apply;
pub mod converge;
pub mod describe;
pub mod init;
pub mod plan;
pub mod review;
pub mod reviewing;
pub mod rollback;
pub mod saved_plan;
pub mod ui;
pub mod workspace;
