//! The command line. A command is one file: its flags, one call of the engine, and one print.

mod add;
mod adopt;
mod apply;
mod audit;
mod completions;
mod diff;
mod discard;
pub mod front;
mod gc;
mod history;
mod init;
mod inspect;
mod lint;
mod list;
mod lock;
mod merge;
mod merge_tool;
mod options;
mod outdated;
mod output;
mod plan;
mod program;
mod remove;
mod review;
mod rollback;
mod run_graph;
mod schema;
mod search;
mod status;
mod sync;
mod terminal;
mod vendor;
mod verbose;
mod wait;

pub use program::run;
