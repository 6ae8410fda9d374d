//! All knowledge of Hermes Agent's formats, one file a format.

pub mod cron;
pub mod dotenv;
pub mod frontmatter;
pub mod hash;
pub mod kanban;
mod python;
