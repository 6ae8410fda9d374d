//! All knowledge of Hermes Agent's formats, one file a format.

pub mod bundled;
pub mod bundles;
pub mod chosen;
pub mod config;
pub mod cron;
pub mod discovery;
pub mod dotenv;
pub mod frontmatter;
pub mod guard;
pub mod hash;
pub mod home;
pub mod hub;
pub mod installed;
pub mod json;
pub mod kanban;
pub mod kept_secrets;
pub mod pairing;
pub mod pending;
pub mod plugins;
mod python;
pub mod shared_file;
pub mod snapshot;
pub mod soul;
pub mod taps;
pub mod usage;
pub mod visibility;
pub mod webhooks;
