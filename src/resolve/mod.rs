//! From a manifest and its lock to the desired state.

pub mod checkouts;
pub mod content;
mod enforce;
pub mod gate;
mod include_pins;
mod lock_update;
mod needed;
mod packages;
mod patches;
mod pins;
mod resolved;
pub mod secrets;
mod values;

pub use lock_update::LockUpdate;
pub use packages::Unpinned;
pub use patches::Patches;
pub use pins::{PinningMode, describe_changes, learn_upstream, named, want};
pub use resolved::{Gate, Pinning, Resolved, blank_content, fetcher, resolve, upgrading};
