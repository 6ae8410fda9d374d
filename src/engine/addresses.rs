//! The addresses that a command line can mean, for short names, globs and a shell's completion.

use std::collections::BTreeSet;

use super::selector::{Form, Selector};
use super::workspace::Workspace;
use crate::base::error::Result;
use crate::model::{Address, Request, TypedAddress};
use crate::resolve::PinningMode;
use crate::resource::PackageKind;

/// Which resources the user named, and whether to overwrite what is in their way.
#[derive(Default)]
pub struct Selection {
    pub targets: Vec<Selector>,
    pub force: bool,
}

impl Selection {
    /// The request for it, within the profile that the run is limited to.
    pub fn request(
        &self,
        workspace: &Workspace,
        candidates: impl FnOnce() -> Result<BTreeSet<Address>>,
    ) -> Result<Request> {
        let targets = expand(workspace, &self.targets, candidates)?;
        Ok(Request { targets, force: self.force, ..workspace.request() })
    }
}

/// What is declared, and what was last applied. It fetches nothing.
pub fn known(workspace: &Workspace) -> Result<BTreeSet<Address>> {
    let manifest = workspace.manifest()?;
    let desired = workspace.resolve_ungated(&manifest, PinningMode::Report)?.desired;
    let mut addresses: BTreeSet<_> = desired.resources.into_keys().collect();
    // A package that has no pin yet resolves to nothing.
    for package in &manifest.declared.packages {
        if package.kind != PackageKind::Collection {
            addresses.insert(package.address(&package.name));
        }
    }
    addresses.extend(workspace.state_dir()?.latest()?.ledger.resources.into_keys());
    Ok(addresses)
}

/// The skills, collections and plugins of the manifest, such as `collection.superpowers`.
pub fn packages(workspace: &Workspace) -> Result<BTreeSet<String>> {
    Ok(workspace.manifest()?.all_packages().map(|package| package.label()).collect())
}

/// The addresses that the selectors stand for. The candidates are found only if a name or a glob
/// needs them.
pub fn expand(
    workspace: &Workspace,
    selectors: &[Selector],
    candidates: impl FnOnce() -> Result<BTreeSet<Address>>,
) -> Result<Vec<Address>> {
    let profile = workspace.profile.as_ref();
    let are_addresses = selectors.iter().all(|selector| matches!(selector.form, Form::Address(_)));
    let candidates = if are_addresses { BTreeSet::new() } else { candidates()? };
    let mut addresses = Vec::new();
    for selector in selectors {
        // An address may have a `*` in it, and then means itself.
        let as_typed = selector.to_string().parse().ok().map(|it: TypedAddress| it.within(profile));
        match as_typed.filter(|address| !selector.is_glob() || candidates.contains(address)) {
            Some(address) => addresses.push(address),
            None => {
                let wording = ("that is declared or applied", "`hermesctl plan` shows addresses");
                addresses.extend(
                    selector.pick(candidates.iter(), profile, wording)?.into_iter().cloned(),
                );
            }
        }
    }
    Ok(addresses)
}
