//! The first word of an address.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

/// How addresses of one kind are spelt and sorted. Each file in `kinds/` defines its own.
#[derive(Debug)]
pub struct KindId {
    /// `skill` in `skill.pdf`.
    pub word: &'static str,
    /// Where nothing else decides, lower numbers are listed and applied first. Each is unique.
    pub order: u16,
    pub naming: Naming,
    /// The lowest version of the state and of saved plans that can hold such an address.
    pub format: u32,
}

/// What the rest of an address is.
#[derive(Debug, PartialEq, Eq)]
pub enum Naming {
    /// Any text. It never becomes part of a path.
    Text,
    /// A relative path, or a name that becomes part of one.
    Path,
    /// Keys joined by dots.
    Keys,
    /// `CONTAINER/NAME`, where the container is a resource of this other kind.
    Inside(&'static KindId),
}

/// A profile holds other resources, so addresses themselves need to know it.
pub const PROFILE: &KindId =
    &KindId { word: "profile", order: 10, naming: Naming::Path, format: 1 };

/// A volume is `volume.NAME`, and a skill in it `volume.NAME/SKILL`. It has a state of its own.
pub const VOLUME: &KindId = &KindId { word: "volume", order: 40, naming: Naming::Text, format: 1 };

impl PartialEq for KindId {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order
    }
}

impl Eq for KindId {}

impl PartialOrd for KindId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for KindId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.order.cmp(&other.order)
    }
}

impl Hash for KindId {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.order.hash(hasher);
    }
}
