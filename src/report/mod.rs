//! Views of a plan: text, JSON, Markdown, HTML and graphs.

pub mod view;
