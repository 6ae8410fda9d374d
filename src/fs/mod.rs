//! Reads and writes go through here, so that each one can be made to fail in a test.

mod document;
mod fault;
mod flush;
mod lock;
mod paths;
mod read;
mod replacement;
mod style;
pub mod versioned;
mod write;

pub use document::{discard_draft, edit_document};
pub use flush::{EarlyFlush, flush};
pub use lock::Lock;
pub use paths::*;
pub use read::*;
pub use replacement::create_replacement;
pub use style::FileStyle;
pub use write::*;
