//! What hermesctl remembers: for a home in `.hermesctl/`, for a volume in `.hub/hermesctl/`.

mod dir;
mod format;
mod generation;
mod intent;

pub use dir::StateDir;
pub use format::{NEWEST_VERSION, version_for};
pub use generation::{AppliedRevision, Generation, RECOVERY, now};
pub use intent::{Intent, Swap, Version};
