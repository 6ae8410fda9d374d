//! Views of a plan: text, JSON, Markdown, HTML and graphs.

pub mod describe;
mod drawing;
pub mod graph;
pub mod html;
pub mod markdown;
pub mod text;
pub mod view;
pub mod wording;
