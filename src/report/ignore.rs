//! The result of `ignore`.

use std::path::PathBuf;

use serde::Serialize;

use super::render::Render;
use super::style::Paths;
use crate::base::text::{one_line, some_of};
use crate::model::Address;

#[derive(Serialize)]
pub struct IgnoreReport {
    /// Those that were not ignored already.
    pub ignored: Vec<Address>,
    /// The manifest file that has the list, and the list's keys in it.
    pub file: PathBuf,
    pub list: String,
}

impl Render for IgnoreReport {
    fn text(&self, paths: &Paths) -> String {
        if self.ignored.is_empty() {
            return "That is ignored already.\n".into();
        }
        let names = some_of(self.ignored.iter().map(Address::to_string).collect());
        one_line(&format!("Added {names} to {} in {}.", self.list, paths.short(&self.file))) + "\n"
    }
}
