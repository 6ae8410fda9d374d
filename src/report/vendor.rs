//! The result of `vendor`.

use std::path::PathBuf;

use serde::Serialize;

use super::render::Render;
use super::style::Paths;
use crate::base::text::count;

#[derive(Serialize)]
pub struct VendorReport {
    /// The directory.
    pub vendor: PathBuf,
    pub trees: usize,
    pub copied: usize,
    pub removed: usize,
}

impl Render for VendorReport {
    fn text(&self, paths: &Paths) -> String {
        let Self { vendor, trees, copied, removed } = self;
        let (dir, trees) = (paths.short(vendor), count(*trees, "tree"));
        format!("{dir} holds {trees}: {copied} copied, {removed} removed.\n")
    }
}
