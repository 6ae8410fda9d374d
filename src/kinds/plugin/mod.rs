//! `[plugins]`: a plugin that we install, or only the switch of one that is there without us. Both
//! have the address `plugin.NAME`, so a manifest can go from one to the other.

mod declare;
mod edits;
mod handler;
mod import;
mod kind;
mod needs;
mod observe;

pub use handler::{Plugins, Toggles};
pub use kind::{KIND, Plugin, PluginToggle, builtin, facts};
pub use needs::unmet_needs;
