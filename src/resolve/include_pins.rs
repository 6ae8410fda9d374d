//! How the lock holds a remote include.

use crate::manifest::Included;
use crate::model::means_package;
use crate::repo::lockfile::{Pin, PinnedTree};
use crate::resource::{Facts, Package};
use crate::source::Revision;
use crate::tree::Digest;

/// Whether somebody means this include by `typed`.
pub fn is_called(include: &Package, typed: &str) -> bool {
    means_package(typed, include.kind.word(), &include.name)
}

pub fn pin_of(Included { package, checkout }: &Included) -> Pin {
    new_pin(package, checkout.revision.clone(), checkout.digest, checkout.files)
}

pub fn new_pin(
    include: &Package,
    Revision { url, commit, version }: Revision,
    digest: Digest,
    files: usize,
) -> Pin {
    let facts = Facts { name: include.name.clone(), files, ..Facts::default() };
    Pin {
        url,
        commit,
        version,
        trees: vec![PinnedTree::new(&include.name, digest, facts)],
        ..Pin::declared_by(include)
    }
}
