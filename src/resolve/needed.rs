//! Which packages a run with `--target` has to pin. In doubt, a package is needed.

use std::collections::HashSet;

use crate::model::Address;
use crate::resource::{Declarations, Need, Package, PackageKind};

pub struct Needed {
    /// The targets, and the address that each name in their needs would have.
    wanted: Vec<Address>,
    /// Those of them that are no package's key. Any package of their kind may answer to one.
    unknown: Vec<Address>,
}

impl Needed {
    pub fn by(targets: &[Address], declared: &Declarations) -> Self {
        let is_target = |address: &&Address| targets.iter().any(|target| target.covers(address));
        let mut pending: Vec<Address> =
            declared.resources.keys().filter(is_target).cloned().collect();
        let mut seen: HashSet<Address> = pending.iter().cloned().collect();
        let mut named = Vec::new();
        while let Some(address) = pending.pop() {
            let Some(declaration) = declared.resources.get(&address) else { continue };
            for need in declaration.resource.needs(&address) {
                match need {
                    Need::Named { kind, profile, name } => {
                        named.push(Address::new(&profile, kind, name));
                    }
                    Need::Resource(other) if seen.insert(other.clone()) => pending.push(other),
                    Need::Resource(_) => {}
                }
            }
        }
        let keys: HashSet<_> = (declared.packages.iter())
            .filter(|package| package.kind != PackageKind::Collection)
            .map(|package| package.address(&package.name))
            .collect();
        let wanted = [targets, &named].concat();
        let unknown = wanted.iter().filter(|address| !keys.contains(address)).cloned().collect();
        Self { wanted, unknown }
    }

    pub fn includes(&self, package: &Package) -> bool {
        let address = package.address(&package.name);
        let may_be_it =
            |unknown: &Address| unknown.kind == address.kind && unknown.profile == address.profile;
        self.wanted.iter().any(|wanted| wanted.covers(&address))
            || self.unknown.iter().any(may_be_it)
    }
}
