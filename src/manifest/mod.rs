//! The manifest: TOML or YAML files in, checked declarations out. It takes five passes, and every
//! value keeps the file and position at which it was written.
//!
//! 1. `load` parses a file, and lays it over those that it includes.
//! 2. `overlays` lays one machine's `[os]`, `[labels]` and `[hosts]` tables over that. Both use `layer`.
//! 3. `expand` fills in what each profile inherits.
//! 4. `render` fills in the templates.
//! 5. `read` has each kind read its sections.
//!
//! The last four also run for every other machine, on the `excerpt` that its overlays can change.

mod audiences;
mod enforce;
mod excerpt;
mod expand;
mod host_names;
mod identity;
mod layer;
mod load;
mod overlays;
mod passes;
mod policy;
mod read;
mod remote;
mod render;
mod result;
mod schema;

pub use audiences::{ANY_HOST, Audience, Scope};
pub use enforce::breach;
pub use identity::{GivenMachine, Identity, checked_label};
pub use overlays::matches_host;
pub use passes::{Layers, Loading};
pub use policy::Policy;
pub use remote::{Checkout, Checkouts, Included};
pub use render::escape;
pub use result::{FILE_NAMES, Manifest};
pub use schema::schema;
