//! What a profile holds of one kind. It is listed once, however many targets name a part of it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::base::error::Result;
use crate::kinds;
use crate::manifest::Manifest;
use crate::model::{Address, Overlay};
use crate::resource::{self, Candidate, Inventory, Item, Purpose, SourceDir, Upstream};
use crate::survey::Survey;

pub struct Listing<'a> {
    candidates: Vec<Candidate>,
    /// Indices into `candidates`.
    by_address: BTreeMap<Address, Vec<usize>>,
    by_normal_name: HashMap<String, Vec<usize>>,
    /// The manifest may spell a name another way than the home does.
    declared_by_normal_name: HashMap<String, &'a Address>,
}

/// The entries that `target` covers, found without a look at all the others.
pub fn covered<'a, T>(
    entries: &'a BTreeMap<Address, T>,
    target: &'a Address,
) -> impl Iterator<Item = (&'a Address, &'a T)> {
    let starts_alike = |address: &Address| {
        address.kind == target.kind
            && address.profile == target.profile
            && address.name.starts_with(&target.name)
    };
    let nearby = entries.range(target..).take_while(move |(address, _)| starts_alike(address));
    nearby.filter(|(address, _)| target.covers(address))
}

fn normal_name(address: &Address) -> String {
    kinds::normal_address(address).name
}

impl<'a> Listing<'a> {
    /// Lists the kind and the profile of `target`.
    pub fn new(
        target: &Address,
        manifest: &Manifest,
        survey: &'a Survey,
        upstream: &dyn Upstream,
        overlay: Option<&Overlay>,
    ) -> Self {
        let (context, desired) = (survey.context(), &survey.desired.resources);
        let packages = &manifest.declared.packages;
        let mut sources = SourceDir::new(&manifest.path, &context.layout.root, packages);
        if let Some(overlay) = overlay {
            sources = sources.for_overlay(overlay);
        }
        let inventory = Inventory {
            purpose: Purpose::Adopt,
            layout: context.layout,
            profile: &target.profile,
            files: context.files,
            known: context.known,
            sources: &sources,
            upstream,
            declared: desired,
        };
        let mut listing = Self {
            candidates: kinds::list(target.kind, &inventory),
            by_address: BTreeMap::new(),
            by_normal_name: HashMap::new(),
            declared_by_normal_name: HashMap::new(),
        };
        for (index, Candidate { address, .. }) in listing.candidates.iter().enumerate() {
            listing.by_address.entry(address.clone()).or_default().push(index);
            listing.by_normal_name.entry(normal_name(address)).or_default().push(index);
        }
        for (address, _) in resource::of_kind(desired, target.kind) {
            if address.profile == target.profile {
                listing.declared_by_normal_name.entry(normal_name(address)).or_insert(address);
            }
        }
        listing
    }

    /// What `target` names, in the home's order and under the manifest's spelling.
    pub fn matching(&self, target: &Address) -> Vec<(Address, Result<Item>)> {
        let mut indices = BTreeSet::<usize>::new();
        indices.extend(covered(&self.by_address, target).flat_map(|(_, indices)| indices));
        indices.extend(self.by_normal_name.get(&normal_name(target)).into_iter().flatten());
        // A file that cannot be read is listed with no name, and may hold any target.
        let nameless = self.by_normal_name.get("").into_iter().flatten();
        indices.extend(nameless.filter(|index| {
            let Candidate { address, item } = &self.candidates[**index];
            address.name.is_empty() && item.is_err()
        }));

        let mut matching = Vec::new();
        for index in indices {
            let Candidate { address, item } = &self.candidates[index];
            let declared = self.declared_by_normal_name.get(&normal_name(address));
            matching.push((declared.copied().unwrap_or(address).clone(), item.clone()));
        }
        matching
    }
}
