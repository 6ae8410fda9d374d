//! The manifest: TOML or YAML files in, checked declarations out. It takes four passes, and every
//! value keeps the file and position at which it was written.
//!
//! 1. `load` parses a file, and lays it over those that it includes.
//! 2. `overlays` lays one machine's `[os]` and `[hosts]` tables over that. Both use `layer`.
//! 3. `expand` fills in what each profile inherits.
//! 4. `read` has each kind read its sections.
//!
//! The last three also run for every other machine, on the `excerpt` that its overlays can change.

mod excerpt;
mod expand;
mod host_names;
mod layer;
mod load;
mod overlays;
mod passes;
mod policy;
mod read;
mod schema;

pub use overlays::matches_host;
pub use passes::{FILE_NAMES, Manifest};
pub use policy::Policy;
pub use schema::schema;
