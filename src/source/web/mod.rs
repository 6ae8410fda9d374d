//! The sources that are read over HTTP, one file each.

mod archive;
pub mod browse_sh;
pub mod clawhub;
mod direct;
mod fetch;
mod files;
pub mod json;
pub mod lobehub;
pub mod skills_sh;
pub mod well_known;

pub use fetch::fetch;
