//! Checks the rules of `[enforce]` that take the pins and the desired state.

use super::content::Content;
use crate::base::error::{Error, Result};
use crate::kinds;
use crate::manifest::{Manifest, breach};
use crate::model::Address;
use crate::resource::Desired;
use crate::scan::license::{self, License};
use crate::source::matches_source;
use crate::syntax::Node;

/// It comes before any fetch.
pub fn check_sources(manifest: &Manifest) -> Result<()> {
    let includes = manifest.included.iter().map(|included| &included.package);
    let mut errors = Vec::new();
    for package in includes.chain(&manifest.declared.packages) {
        let Some(remote) = package.remote() else { continue };
        let mut rules = manifest.enforce.allow_sources.iter();
        if let Some((_, rule)) =
            rules.find(|(allowed, _)| !matches_source(allowed, &package.spelling, remote))
        {
            errors.push(
                package.blame(breach(format!("it comes from {}", remote.identifier()), rule)),
            );
        }
    }
    Error::all(errors)
}

/// What is both required and denied passes, since a recall must not wait.
pub fn check_required(manifest: &Manifest, desired: &Desired) -> Result<()> {
    let mut errors = Vec::new();
    for (typed, rule) in &manifest.enforce.require {
        let mut addresses = Vec::from_iter(
            desired.profiles().iter().map(|profile| typed.clone().within(Some(profile))),
        );
        addresses
            .retain(|address| address.profile.is_default() || kinds::is_per_profile(address.kind));
        addresses.dedup();
        for address in addresses {
            let is_unpinned = || {
                manifest
                    .declared
                    .packages
                    .iter()
                    .any(|package| package.address(&package.name) == address)
            };
            let (what, place) = if let Some(switch) =
                kinds::switched_off(&address, &desired.resources)
            {
                ("turned off", manifest.place_of(&switch, None).cloned())
            } else if !desired.resources.keys().any(|other| address.covers(other)) && !is_unpinned()
            {
                ("not declared", dropped_at(manifest, &address).map(Node::key_place))
            } else {
                continue;
            };
            errors.push(
                place
                    .as_ref()
                    .unwrap_or(rule)
                    .point(breach(format!("{address} is required, and is {what}"), rule)),
            );
        }
    }
    Error::all(errors)
}

/// Where a layer says `name = false` of it.
fn dropped_at<'a>(manifest: &'a Manifest, address: &Address) -> Option<&'a Node> {
    let table = manifest.table.as_ref()?;
    let scope =
        address.profile.name().map_or(Some(table), |name| table.get("profiles")?.get(name))?;
    let mut sections = kinds::handlers_for(address.kind).flat_map(|handler| handler.sections());
    sections.find_map(|section| {
        scope.get(section.key)?.get(&address.name).filter(|node| node.is_false())
    })
}

/// Local sources are the user's own, and are not checked.
pub fn check_licenses(manifest: &Manifest, desired: &Desired, content: &Content) -> Result<()> {
    if manifest.enforce.licenses.is_empty() {
        return Ok(());
    }
    let mut remote = Vec::from_iter(&desired.resources);
    remote.retain(|(address, it)| {
        it.origin().is_some_and(|origin| origin.trust.is_some())
            && !desired.deny.covers_resource(address, it)
    });
    let digests = Vec::from_iter(remote.iter().filter_map(|(_, resource)| resource.digest()));
    let licenses = content.each(&digests, |_, tree| Ok(License::of(&tree)))?;
    Error::all(remote.iter().zip(licenses).filter_map(|((address, resource), found)| {
        let (_, rule) = manifest
            .enforce
            .licenses
            .iter()
            .find(|(allowed, _)| !License::is_among(found.as_ref(), allowed))?;
        let error = match found {
            Some(License::Spdx(text)) => {
                breach(format!("the licence of {address} is {text}"), rule)
            }
            _ => breach(format!("the licence of {address} is not known"), rule)
                .help(format!("leave it out, or add `{}` to that rule", license::UNKNOWN)),
        };
        Some(manifest.place_of(address, Some(resource)).unwrap_or(rule).point(error))
    }))
}
