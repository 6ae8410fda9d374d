//! Git sources. The `git` program fetches commits, then the wanted blobs; libgit2 reads them.
//! Nothing is checked out, so no attribute, filter or line-ending setting changes a byte.

mod cache;
pub mod catalogue;
mod choose;
mod fetch;
mod location;
mod objects;
mod processes;
mod program;
mod select;
mod snapshot;

pub use fetch::{fetch, tags};
pub use location::{Layout, Location};
pub use processes::kill_with_descendants;
pub use program::REPOSITORY_VARIABLES;
