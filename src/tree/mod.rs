//! A tree is the content of one skill or plugin: files whose paths are safe on every system.

pub mod caches;
pub mod diff;
mod digest;
pub mod disk;
mod files;
pub mod installed;
pub mod keep;
pub mod links;
pub mod merge;
pub mod patch;
#[cfg(test)]
mod samples;
pub mod stat_cache;
pub mod store;

pub use digest::{Digest, EntryKind, Hasher, TreeHasher};
pub use files::{File, LONE_FILE, STAGING_DIR, Tree, check_path, check_size, folded, is_cache};
