//! Everything that a manifest can declare, one file or folder a kind. `CONTRIBUTING.md` says how to
//! add one.

pub mod board;
mod bundle;
mod bundled_skills;
mod cron;
mod deleted_bundled;
pub mod env;
mod file;
mod inherited;
mod list;
mod list_entry;
pub mod mcp;
pub mod memory;
mod packages;
mod pairing;
pub mod plugin;
mod profile;
mod related;
mod safeguards;
pub mod setting;
pub mod setting_checks;
pub mod skill;
mod stored;
mod switched_off;
mod tap;
mod volume;
mod webhook;

pub use file::KIND as FILE;
pub use list::{
    ALL, handler_of, handlers_for, ids, is_droppable, is_per_profile, list, list_all,
    normal_address, sections,
};
pub use packages::{builtin_tree, facts, installed_resource, is_package};
pub use profile::bare_profile;
pub use related::{CHECKED_TOGETHER, GRAPHS, renders_itself};
pub use switched_off::switched_off;
pub use tap::{KIND as TAP, declared as declared_taps, item as tap_item};
