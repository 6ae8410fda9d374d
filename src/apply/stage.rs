//! Turns changes to trees and files into swaps, and writes what they will put in place.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use super::Run;
use crate::base::error::Result;
use crate::fs;
use crate::hermes::{bundled, hub, plugins};
use crate::plan::{Action, Change, Reason};
use crate::resource::{Address, Kind, Resource};
use crate::state::{Site, Swap, Version};
use crate::tree::{Digest, File, Tree, disk};

pub struct Placement<'a> {
    pub address: &'a Address,
    pub site: &'a Site,
    pub swap: Swap,
    /// The content, where it is not the resource's own tree: a merge, or a file that we render.
    made: Option<Tree>,
}

impl Placement<'_> {
    pub fn is_removal(&self) -> bool {
        self.swap.after.is_none() && self.swap.from.is_none()
    }

    /// Returns every path that it made.
    fn write(&self, tree: &Tree) -> Result<Vec<PathBuf>> {
        let (style, slot) = (self.site.style, self.site.root.join(&self.swap.slot));
        let mut made = disk::write(&slot, tree, style)?;
        for name in self.swap.after.iter().flat_map(|after| &after.copies) {
            let (filled_in, copy) =
                (self.site.root.join(&self.swap.target).join(name), slot.join(name));
            let example = tree.get(&format!("{name}{}", plugins::EXAMPLE_SUFFIX));
            if self.swap.before.is_some() && fs::exists(&filled_in)? {
                fs::copy(&filled_in, &copy, style)?;
            } else if let Some(example) = example {
                fs::create_file(&copy, &example.bytes, example.executable, style)?;
                made.push(copy);
            }
        }
        Ok(made)
    }
}

#[derive(Default)]
pub struct Staged<'a> {
    /// In the plan's order.
    pub placements: Vec<Placement<'a>>,
    /// For each skill whose entry in Hermes's lock is to be written.
    pub contents: HashMap<&'a Address, hub::Contents>,
    dirs: BTreeSet<PathBuf>,
}

impl Staged<'_> {
    /// Before an intent is declared, nothing in here has come out of a home.
    pub fn discard(&self) {
        self.dirs.iter().for_each(|dir| drop(fs::remove(dir)));
    }
}

/// Stages, stores and flushes. The home looks the same to Hermes afterwards.
pub fn stage<'a>(run: Run<'a>) -> Result<Staged<'a>> {
    let mut staged = Staged::default();
    let mut staging_dirs = HashMap::new();
    for change in run.plan.applied() {
        let Some(mut placement) = placement(run, change) else { continue };
        let site = placement.site;
        let parent = fs::parent(&site.root.join(&placement.swap.target)).to_owned();
        if !staging_dirs.contains_key(&parent) {
            fs::check_writable(&parent)?;
            staging_dirs.insert(parent.clone(), site.staging_for(&parent)?);
        }
        let dir = &staging_dirs[&parent];
        if staged.dirs.insert(dir.clone()) {
            fs::remove(dir)?;
            fs::create_dirs(fs::parent(dir), site.style)?;
            fs::create_dir(dir, site.state_style())?;
        }
        placement.swap.slot = site.relative(&dir.join(staged.placements.len().to_string()));
        staged.placements.push(placement);
    }
    match write(run, &staged) {
        Ok(contents) => Ok(Staged { contents, ..staged }),
        Err(error) => {
            staged.discard();
            Err(error)
        }
    }
}

/// The file that we write for a resource that has no tree.
fn rendered(address: &Address, resource: &Resource) -> Option<Tree> {
    let text = match resource {
        Resource::Bundle(bundle) => bundle.render(&address.name),
        Resource::Marker(mode) if mode.has_marker() => bundled::MARKER_TEXT.to_owned(),
        _ => return None,
    };
    Some(Tree::lone_file(File::plain(text)))
}

fn version(address: &Address, resource: &Resource) -> Option<Version> {
    let digest = resource.digest().or_else(|| Some(rendered(address, resource)?.digest()))?;
    let copies = resource.facts().map(|facts| facts.copies.clone());
    Some(Version { digest, copies: copies.unwrap_or_default() })
}

fn placement<'a>(run: Run<'a>, change: &Change<'a>) -> Option<Placement<'a>> {
    let (address, layout) = (change.address, &run.survey.layout);
    let present = change.found.path.as_ref().filter(|_| change.action.writes())?;
    let area = match address.kind {
        Kind::Skill | Kind::Volume => layout.skills(address),
        Kind::Plugin => plugins::dir(&layout.home(address)),
        Kind::File => layout.home(address).join(address.container()),
        _ => fs::parent(present).to_owned(),
    };
    let target = change.desired.and_then(Resource::as_skill).map(|skill| area.join(&skill.dir));
    let target = target.as_ref().unwrap_or(present);

    let wanted = change.desired.and_then(|desired| version(address, desired));
    if wanted.is_some() && !change.replaces() && target == present {
        return None;
    }
    let mut after = wanted.filter(|_| change.replaces());
    let made = match &change.found.merge {
        Some(Ok(merged)) if change.reason == Reason::Merged => Some(merged.clone()),
        _ => change.desired.and_then(|desired| rendered(address, desired)),
    };
    if let (Some(after), Some(made)) = (&mut after, &made) {
        after.digest = made.digest();
    }
    let recorded = change.found.recorded.map(|digest| Version { digest, copies: Vec::new() });
    let before = change.last.and_then(|last| version(address, last)).or(recorded);
    let site = run.site(address);
    let swap = Swap {
        target: site.relative(target),
        from: (target != present).then(|| site.relative(present)),
        slot: PathBuf::new(),
        before,
        is_claimed: run.survey.last.claimed.contains(address),
        after,
        area: site.relative(&area),
    };
    Some(Placement { address, site, swap, made })
}

/// Whether Hermes's lock needs a new entry for it.
pub fn needs_entry(change: &Change) -> bool {
    let is_stale = change.found.is_unrecorded || change.reason == Reason::NewOrigin;
    change.address.kind == Kind::Skill
        && change.desired.is_some()
        && (is_stale || change.replaces())
}

/// What one desired tree is read for.
struct Need<'a, 'b> {
    change: &'a Change<'a>,
    placement: Option<&'b Placement<'a>>,
    /// The site whose store lacks it.
    store: Option<usize>,
}

fn write<'a>(run: Run<'a>, staged: &Staged<'a>) -> Result<HashMap<&'a Address, hub::Contents>> {
    let (content, sites) = (&run.goal.content, run.survey.records().map(|record| &record.site));
    let sites: Vec<_> = sites.collect();
    let packs: Vec<_> = sites.iter().map(|site| site.store().writer(site.state_style())).collect();
    let filled = staged.placements.iter().filter(|placement| placement.swap.after.is_some());
    let mut unflushed = Vec::from_iter(staged.dirs.iter().cloned());
    let mut placements = HashMap::new();
    for placement in filled {
        match &placement.made {
            Some(tree) => unflushed.extend(placement.write(tree)?),
            None => drop(placements.insert(placement.address, placement)),
        }
    }

    let (mut digests, mut needs) = (Vec::<Digest>::new(), Vec::new());
    let mut stored = HashSet::new();
    for change in run.plan.applied().filter(|change| change.action != Action::Forget) {
        let Some(digest) = change.desired.and_then(Resource::digest) else { continue };
        let site = sites.iter().position(|site| site.holds(change.address));
        let store = site
            .filter(|at| !content.stores[*at].contains(&digest) && stored.insert((*at, digest)));
        let placement = placements.get(change.address).copied();
        if store.is_some() || placement.is_some() || needs_entry(change) {
            digests.push(digest);
            needs.push(Need { change, placement, store });
        }
    }
    let results = content.each(&digests, |index, tree| {
        run.check_interrupt()?;
        let Need { change, placement, store } = &needs[index];
        store.map_or(Ok(()), |site| packs[site].add(digests[index], &tree))?;
        let made = placement.map_or(Ok(Vec::new()), |placement| placement.write(&tree))?;
        Ok((made, needs_entry(change).then(|| (change.address, hub::Contents::of(&tree)))))
    })?;

    let (made, contents): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    unflushed.extend(made.into_iter().flatten());
    for pack in packs {
        unflushed.extend(pack.finish()?);
    }
    fs::flush(&unflushed)?;
    Ok(contents.into_iter().flatten().collect())
}
