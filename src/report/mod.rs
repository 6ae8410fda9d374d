//! Views of a plan: text, JSON, Markdown, HTML and graphs.

mod drawing;
pub mod graph;
pub mod html;
mod hunks;
pub mod markdown;
pub mod text;
pub mod view;
pub mod wording;
