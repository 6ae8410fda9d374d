//! Views of a plan: text, JSON, Markdown, HTML and graphs.

mod drawing;
pub mod graph;
pub mod html;
pub mod markdown;
pub mod view;
pub mod wording;
