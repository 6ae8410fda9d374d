//! Collects warnings of what will be installed and yet not work. A file that cannot be read gives
//! no advice.

use std::fmt::Display;

use super::context::Context;
use super::observation::Observed;
use crate::base::warning::Warning;
use crate::model::Address;
use crate::tree::{Digest, Tree};

pub struct Advisor<'a> {
    pub context: Context<'a>,
    pub observed: &'a Observed,
    /// Gives a declared tree, if that takes no fetch.
    pub cached_tree: &'a dyn Fn(&Digest) -> Option<Tree>,
    pub warnings: Vec<Warning>,
}

impl Advisor<'_> {
    pub fn warn(&mut self, address: &Address, code: &'static str, text: impl Display) {
        self.warnings.push(Warning::about(address, code, text));
    }
}
