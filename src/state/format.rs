//! The format version of generations, intents and saved plans.

use crate::model::Address;

pub const NEWEST_VERSION: u32 = 2;

/// The lowest version that can hold these addresses. A file is written in that one, so an earlier
/// release reads whatever it can, and calls the rest newer instead of damaged.
pub fn version_for<'a>(addresses: impl IntoIterator<Item = &'a Address>) -> u32 {
    addresses.into_iter().map(|address| address.kind.format).max().unwrap_or(1)
}
