//! The command line. A command is one file: its flags, one call of the engine, and one print.

mod add;
mod adopt;
mod apply;
mod audit;
mod completions;
pub mod front;
mod gc;
mod history;
mod init;
mod inspect;
mod lint;
mod list;
mod lock;
mod options;
mod outdated;
mod output;
mod plan;
mod program;
mod remove;
mod review;
mod rollback;
mod schema;
mod search;
mod terminal;
mod vendor;
mod verbose;

pub use program::run;
