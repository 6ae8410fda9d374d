//! `enforce.deny`: what no profile or volume may have, whoever put it there.

use std::collections::BTreeSet;

use glob::Pattern;
use serde::{Deserialize, Serialize};

use super::kind::Resource;
use crate::model::{Address, AddressPattern, VOLUME};
use crate::source::{Source, matches_name, matches_source};
use crate::tree::Digest;

/// Generations store it, so that a rollback knows it without the manifest.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Deny {
    /// Globs.
    pub addresses: BTreeSet<String>,
    /// Globs, in lower case.
    pub sources: BTreeSet<String>,
    pub digests: BTreeSet<Digest>,
}

impl Deny {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn add(&mut self, other: &Self) {
        self.addresses.extend(other.addresses.iter().cloned());
        self.sources.extend(other.sources.iter().cloned());
        self.digests.extend(&other.digests);
    }

    pub fn covers_resource(&self, address: &Address, resource: &Resource) -> bool {
        if self.is_empty() {
            return false;
        }
        let name = resource.facts().map_or(address.member(), |facts| &facts.name);
        let source = resource.origin().map(|origin| origin.source.as_str());
        self.covers(address, name, source, resource.digest().as_slice())
    }

    /// `name` is what it calls itself, and `digests` are those of the versions that it is or was.
    pub fn covers(
        &self,
        address: &Address,
        name: &str,
        source: Option<&str>,
        digests: &[Digest],
    ) -> bool {
        digests.iter().any(|digest| self.digests.contains(digest))
            || self.covers_address(address, name)
            || source.is_some_and(|source| self.covers_source(source))
    }

    /// A skill is also denied in any category or volume, and by the name in its frontmatter.
    fn covers_address(&self, address: &Address, name: &str) -> bool {
        let word = if address.kind == VOLUME && address.name.contains('/') {
            "skill"
        } else {
            address.kind.word
        };
        let is_package = matches!(word, "skill" | "plugin");
        let names = [address.name.rsplit('/').next().unwrap_or_default(), name];
        let mut patterns =
            self.addresses.iter().filter_map(|text| AddressPattern::parse(text).ok());
        patterns.any(|pattern| {
            pattern.matches(address)
                || (is_package
                    && names.iter().any(|name| pattern.matches_name(&address.profile, word, name)))
        })
    }

    fn covers_source(&self, spelling: &str) -> bool {
        let globs = Vec::from_iter(self.sources.iter().filter_map(|text| Pattern::new(text).ok()));
        match Source::parse(spelling, None, None) {
            Ok(Source::Remote(remote)) if matches_source(&globs, spelling, &remote) => true,
            _ => matches_name(&globs, spelling),
        }
    }
}
