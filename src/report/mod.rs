//! The result of each command, and its views. These only draw what they are given.

pub mod add;
pub mod adopt;
pub mod apply;
pub mod audit;
mod drawing;
pub mod failure;
pub mod gc;
pub mod graph;
pub mod history;
pub mod html;
mod hunks;
pub mod init;
pub mod inspect;
pub mod lint;
pub mod list;
pub mod lock;
pub mod markdown;
pub mod outdated;
pub mod remove;
pub mod render;
pub mod review;
pub mod search;
pub mod style;
pub mod text;
pub mod vendor;
pub mod view;
pub mod wording;
