//! Where skills and plugins come from. `docs/sources.md` describes each source.
//!
//! [`Fetcher`] is the way in. It hands each request to `git/` or `web/`, which get the cache
//! directory, the mirrors and the HTTP client from `context.rs`.

mod collection;
mod context;
mod fetch;
mod git;
mod glob;
mod http;
mod link;
pub mod local;
mod names;
mod query;
mod remote;
mod request;
mod search;
mod spelling;
mod trust;
pub mod version;
mod web;

pub use self::glob::{matches_name, matches_source};
pub use context::REGISTRIES;
pub use fetch::Fetcher;
pub use git::{REPOSITORY_VARIABLES, kill_with_descendants};
pub use link::Spelling;
pub use query::Hit;
pub use remote::{Remote, Source};
pub use request::AgeLimit;
pub use request::{Fetched, Request, Revision, Want};
pub use search::Scope;
pub use trust::Trust;
