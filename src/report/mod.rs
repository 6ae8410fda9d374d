//! The result of each command, and its views. These only draw what they are given.

pub mod adopt;
pub mod apply;
mod drawing;
pub mod failure;
pub mod graph;
pub mod html;
mod hunks;
pub mod init;
pub mod markdown;
pub mod render;
pub mod review;
pub mod style;
pub mod text;
pub mod view;
pub mod wording;
