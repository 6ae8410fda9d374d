//! The threat scanner that gates third-party skills. `docs/security.md` says what it can catch.

mod checks;
mod context;
mod cues;
mod document;
mod encoded;
mod engine;
pub mod evaluator;
mod excerpt;
mod findings;
mod flow;
pub mod license;
pub mod lint;
mod pattern;
mod reach;
mod report;
mod rules;
pub mod sarif;
mod unicode;
mod vocabulary;

pub use engine::scan;
pub use reach::Reach;
pub use report::{Finding, Report, Verdict};
