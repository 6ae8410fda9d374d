//! From a manifest and its lock to the desired state.

pub mod content;
pub mod gate;
mod lock_update;
mod needed;
mod packages;
mod patches;
mod pins;
mod resolved;
mod values;

pub use lock_update::LockUpdate;
pub use packages::Unpinned;
pub use pins::{PinningMode, named, want};
pub use resolved::{Gate, Pinning, Resolved, fetcher, resolve};
pub use values::{SecretFiles, SecretReader, secrets};
