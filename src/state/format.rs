//! The format version of generations, intents and saved plans.

use crate::model::Address;
use crate::resource::Resources;

pub const NEWEST_VERSION: u32 = 2;

/// The lowest version that can hold these resources and other addresses. A file is written in that one, so an earlier
/// release reads whatever it can, and calls the rest newer instead of damaged.
pub fn version_for<'a>(
    resources: &'a Resources,
    addresses: impl IntoIterator<Item = &'a Address>,
) -> u32 {
    let of_kinds = resources.keys().chain(addresses).map(|address| address.kind.format);
    of_kinds.chain(resources.values().map(|resource| resource.format())).max().unwrap_or(1)
}
