//! Brings the lock in line with the manifest, moving no pin that it need not move.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;

use super::content::{Content, Pinned, Recipe};
use super::include_pins;
use super::lock_update::{LockUpdate, refuse_changes};
use super::needed::Needed;
use super::patches::Patches;
use crate::base::error::{Error, Result, collect_all};
use crate::base::text::nearest;
use crate::kinds;
use crate::manifest::Manifest;
use crate::model::Address;
use crate::model::means_package;
use crate::repo::lockfile::{Lockfile, Pin, PinnedTree};
use crate::resource::{Package, PackageKind};
use crate::scan;
use crate::source::{Remote, Request, Revision, Want};
use crate::tree::{Digest, Tree};

pub enum PinningMode {
    /// Pins what is new or declared differently.
    Update,
    /// The same, but only of what these targets need. The rest of the lock stays as it is.
    UpdateFor(Vec<Address>),
    /// Also moves the pins of these names, or of all if there are none.
    Upgrade(Vec<String>),
    /// Fails if the lock would change.
    Locked,
    /// Fetches nothing, and reports how the lock is stale.
    Report,
}

/// One remote declaration. Several packages, in other profiles or overlays, can share it.
struct Slot<'a> {
    package: &'a Package,
    remote: &'a Remote,
    patches: Patches,
    /// It has no trees until it is pinned.
    pin: Pin,
}

pub struct Pins<'a> {
    slots: Vec<Slot<'a>>,
    /// Each remote package, and its slot.
    users: Vec<(&'a Package, usize)>,
    /// The pins of the includes, and the old ones of what a run with targets left unpinned.
    kept: Vec<(PackageKind, Pin)>,
    changes: Vec<String>,
}

impl<'a> Pins<'a> {
    /// Each remote package with its pin, which has no trees if it is missing. This machine's come
    /// first.
    pub fn iter(&self) -> impl Iterator<Item = (&'a Package, &Pin)> {
        self.users.iter().map(|(package, slot)| (*package, &self.slots[*slot].pin))
    }

    /// These were pinned when the manifest was read.
    fn add_includes(&mut self, manifest: &Manifest, old: &[OldPin], content: &mut Content) {
        for included in &manifest.included {
            let pin = (PackageKind::Include, include_pins::pin_of(included));
            learn_upstream(&included.package, &pin.1, content);
            if !self.kept.contains(&pin) {
                self.kept.push(pin);
            }
        }
        let old = Lockfile::new(old.iter().map(|(kind, pin)| (*kind, (*pin).clone())));
        self.changes.extend(describe_changes(&old, &Lockfile::new(self.kept.clone())));
    }

    /// Takes the slots that are not needed out of `open`.
    fn leave_unneeded(&mut self, open: &mut BTreeMap<usize, Open>, needed: &Needed) {
        let users = self.users.iter().filter(|(package, _)| needed.includes(package));
        let slots: HashSet<_> = users.map(|(_, slot)| *slot).collect();
        for (index, left) in open.extract_if(.., |index, _| !slots.contains(index)) {
            let kind = self.slots[index].package.kind;
            self.kept.extend(left.replaces.map(|pin| (kind, pin.clone())));
        }
    }

    pub fn into_update(self, manifest: &Path) -> LockUpdate {
        let pins =
            self.slots.into_iter().map(|slot| (slot.package.kind, slot.pin)).chain(self.kept);
        let lockfile = Lockfile::new(pins.filter(|(_, pin)| !pin.trees.is_empty()));
        LockUpdate { path: Lockfile::path(manifest), lockfile, changes: self.changes, base: None }
    }
}

/// A slot that must be pinned anew.
struct Open<'a> {
    /// The old pin whose revision it keeps. Without one, it gets the source's latest.
    stays_at: Option<&'a Pin>,
    /// The old pin that it replaces, to describe the change.
    replaces: Option<&'a Pin>,
}

/// Gives each remote declaration a pin.
///
/// A declaration that the lock has exactly keeps its pin. One that differs only in its patches,
/// `only` or `except` keeps its revision, and gets new trees. Any other is pinned at the latest
/// revision, and so is one that `mode` upgrades.
pub fn update<'a>(
    manifest: &'a Manifest,
    old: Lockfile,
    mode: &PinningMode,
    content: &mut Content,
) -> Result<Pins<'a>> {
    let mut pins = declared(manifest)?;
    let upgrades = upgrades(mode, manifest, &pins.slots, &old, content)?;
    let (old_includes, old): (Vec<_>, Vec<_>) =
        old.pins().partition(|(kind, _)| *kind == PackageKind::Include);
    pins.add_includes(manifest, &old_includes, content);
    let (mut open, unused) = match_old_pins(&mut pins.slots, &old, &upgrades);
    if let PinningMode::UpdateFor(targets) = mode {
        pins.leave_unneeded(&mut open, &Needed::by(targets, &manifest.declared));
    }

    if !matches!(mode, PinningMode::Locked | PinningMode::Report) {
        let bases: Vec<_> = open.iter().map(|(index, open)| (*index, open.stays_at)).collect();
        make(&mut pins.slots, &bases, content)?;
    }
    for (index, open) in open {
        let slot = &pins.slots[index];
        pins.changes.extend(describe(slot.package.kind, open.replaces, &slot.pin));
    }
    for (kind, pin) in unused {
        pins.changes.push(describe_unused(kind, pin));
    }
    if matches!(mode, PinningMode::Locked) {
        refuse_changes(&pins.changes)?;
    }
    for slot in &pins.slots {
        for tree in &slot.pin.trees {
            content.learn(
                tree.digest,
                recipe(slot.remote, &slot.pin, tree, slot.patches_for(&tree.key)),
            );
            if let Some(upstream) = tree.upstream {
                content.learn(upstream, recipe(slot.remote, &slot.pin, tree, Patches::default()));
            }
        }
    }
    Ok(pins)
}

type OldPin<'a> = (PackageKind, &'a Pin);

/// Fills each slot that the lock has exactly. Returns the other slots by their indices, and the old
/// pins that nothing uses or replaces.
fn match_old_pins<'a>(
    slots: &mut [Slot],
    old: &[OldPin<'a>],
    upgrades: &HashSet<usize>,
) -> (BTreeMap<usize, Open<'a>>, Vec<OldPin<'a>>) {
    let mut by_name: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, (kind, pin)) in old.iter().enumerate() {
        by_name.entry((*kind, pin.name.as_str())).or_default().push(index);
    }
    let old_pins: Vec<&Pin> = old.iter().map(|(_, pin)| *pin).collect();
    let namesakes = |slot: &Slot| {
        by_name.get(&(slot.package.kind, slot.package.name.as_str())).cloned().unwrap_or_default()
    };
    let exact_match = |slot: &Slot| {
        namesakes(slot)
            .into_iter()
            .find(|old| old_pins[*old].declaration() == slot.pin.declaration())
    };
    let exact: Vec<Option<usize>> = slots.iter().map(exact_match).collect();
    let mut used: HashSet<usize> = exact.iter().flatten().copied().collect();

    let mut open = BTreeMap::new();
    for (index, slot) in slots.iter_mut().enumerate() {
        let is_upgraded = upgrades.contains(&index);
        if let Some(exact) = exact[index] {
            if is_upgraded {
                open.insert(index, Open { stays_at: None, replaces: Some(old_pins[exact]) });
            } else {
                slot.pin = old_pins[exact].clone();
            }
            continue;
        }
        let namesakes = namesakes(slot);
        let has_same_source = |old: &usize| old_pins[*old].upstream() == slot.pin.upstream();
        let free: Vec<usize> =
            namesakes.iter().copied().filter(|old| !used.contains(old)).collect();
        let replaced = free.iter().copied().find(has_same_source).or(free.first().copied());
        let base = replaced.into_iter().chain(namesakes).find(has_same_source);
        used.extend(replaced);
        let stays_at = if is_upgraded { None } else { base.map(|old| old_pins[old]) };
        open.insert(index, Open { stays_at, replaces: replaced.map(|old| old_pins[old]) });
    }
    let unused = (0..old.len()).filter(|index| !used.contains(index)).map(|index| old[index]);
    (open, unused.collect())
}

fn declared(manifest: &Manifest) -> Result<Pins<'_>> {
    let packages = manifest.all_packages();
    let slots = packages.filter_map(|package| Some(Slot::new(package, package.remote()?)));
    let mut pins =
        Pins { slots: Vec::new(), users: Vec::new(), kept: Vec::new(), changes: Vec::new() };
    let mut by_name: HashMap<_, Vec<usize>> = HashMap::new();
    for slot in collect_all(slots)? {
        let package = slot.package;
        let namesakes = by_name.entry((package.kind, &package.name)).or_default();
        let shared = namesakes.iter().copied().find(|index| pins.slots[*index].pin == slot.pin);
        let index = shared.unwrap_or_else(|| {
            namesakes.push(pins.slots.len());
            pins.slots.push(slot);
            pins.slots.len() - 1
        });
        pins.users.push((package, index));
    }
    Ok(pins)
}

/// The slots whose pins are to move.
fn upgrades(
    mode: &PinningMode,
    manifest: &Manifest,
    slots: &[Slot],
    old: &Lockfile,
    content: &Content,
) -> Result<HashSet<usize>> {
    let PinningMode::Upgrade(names) = mode else { return Ok(HashSet::new()) };
    // The cache may know an older commit than the lock does.
    if content.fetcher.is_offline() {
        return Err(Error::new("moving a pin takes a fetch").help("run without `--offline`"));
    }
    let includes = manifest.included.iter().map(|included| &included.package);
    let packages: Vec<_> = slots.iter().map(|slot| slot.package).chain(includes).collect();
    named(names, &packages, old)
}

/// The places of the packages that these names mean, or of all if there is no name. A name may
/// have its kind in front, and a collection also goes by the names of its skills.
pub fn named(names: &[String], packages: &[&Package], lock: &Lockfile) -> Result<HashSet<usize>> {
    let all = 0..packages.len();
    if names.is_empty() {
        return Ok(all.collect());
    }
    let mut found = HashSet::new();
    for typed in names {
        // Profiles share their pins.
        let bare = typed.split_once(':').map_or(&**typed, |(_, rest)| rest);
        let is = |kind: PackageKind, name: &str| means_package(bare, kind.word(), name);
        let holders: Vec<_> = lock
            .pins()
            .filter(|(kind, _)| *kind == PackageKind::Collection)
            .filter(|(_, pin)| pin.trees.iter().any(|tree| is(PackageKind::Skill, &tree.key)))
            .map(|(kind, pin)| (kind, &pin.name))
            .collect();
        let is_meant = |index: &usize| {
            let Package { kind, name, .. } = packages[*index];
            is(*kind, name) || holders.contains(&(*kind, name))
        };
        let meant: Vec<_> = all.clone().filter(is_meant).collect();
        if meant.is_empty() {
            let help = match nearest(bare, packages.iter().map(|package| &*package.name)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "give its key in the manifest; local sources have no pin".to_owned(),
            };
            let message =
                format!("no remote skill, collection, plugin or include is called `{typed}`");
            return Err(Error::new(message).help(help));
        }
        found.extend(meant);
    }
    Ok(found)
}

/// Fills in these slots, each at the revision of its old pin if it has one.
fn make(slots: &mut [Slot], open: &[(usize, Option<&Pin>)], content: &mut Content) -> Result<()> {
    let mut requested = Vec::new();
    let mut requests = Vec::new();
    for &(index, base) in open {
        let slot = &slots[index];
        match base {
            // Only the patches differ, so the pinned content serves, from wherever it is.
            Some(base) if base.selection() == slot.pin.selection() => {
                let trees =
                    slot.repatch(base, content).map_err(|error| slot.package.blame(error))?;
                slots[index].fill(base.revision(), trees)?;
            }
            _ => {
                requested.push(index);
                requests.push(slot.request(base));
            }
        }
    }
    if requests.is_empty() {
        return Ok(());
    }
    let results = content.caching(|cache| {
        Ok(content.fetcher.fetch(&requests, |request, fetched| {
            let slot = &slots[requested[request]];
            let is_member = slot.package.kind == PackageKind::Collection;
            let key = if is_member { &fetched.name } else { &slot.package.name };
            let upstream = fetched.tree.digest();
            cache.add(upstream, &fetched.tree)?;
            let tree = slot.examine(key, fetched.dir, upstream, fetched.tree)?;
            Ok((fetched.revision, tree))
        }))
    })?;
    // A repository that is out of reach fails all its skills alike, and is reported once.
    let mut reported = HashSet::new();
    let errors = requested.into_iter().zip(results).filter_map(|(index, result)| match result {
        Ok(fetched) => {
            let (mut revisions, trees): (Vec<_>, _) = fetched.into_iter().unzip();
            slots[index].fill(revisions.pop().unwrap_or_default(), trees).err()
        }
        Err(error) => {
            let package = slots[index].package;
            let error = error.in_package(&package.label());
            reported.insert(error.to_string()).then(|| package.blame_source(error))
        }
    });
    Error::all(errors)
}

impl<'a> Slot<'a> {
    fn new(package: &'a Package, remote: &'a Remote) -> Result<Self> {
        let patches =
            Patches::read(&package.options.patches).map_err(|error| package.blame(error))?;
        let pin = Pin { patches: patches.digests(), ..Pin::declared_by(package) };
        Ok(Self { package, remote, patches, pin })
    }

    fn patches_for(&self, key: &str) -> Patches {
        self.patches.for_member(self.package, key)
    }

    fn request(&self, base: Option<&Pin>) -> Request {
        let want = want(self.package.kind, self.package.filter());
        Request { remote: self.remote.clone(), want, at: base.map(Pin::revision) }
    }

    fn repatch(&self, base: &Pin, content: &mut Content) -> Result<Vec<PinnedTree>> {
        learn_upstream(self.package, base, content);
        let digests: Vec<_> = base.trees.iter().map(PinnedTree::unpatched).collect();
        content.each(&digests, |index, tree| {
            let old = &base.trees[index];
            self.examine(&old.key, old.dir.clone(), digests[index], tree)
        })
    }

    /// Patches and scans one fetched tree.
    fn examine(&self, key: &str, dir: String, upstream: Digest, tree: Tree) -> Result<PinnedTree> {
        let tree = self.patches_for(key).apply(tree)?;
        let digest = if self.pin.patches.is_empty() { upstream } else { tree.digest() };
        let facts = kinds::facts(self.package.kind, key, &tree);
        let mut pinned = PinnedTree::new(key, digest, facts.map_err(|error| error.of_skill(key))?);
        pinned.dir = dir;
        pinned.upstream = Some(upstream).filter(|upstream| *upstream != digest);
        pinned.verdict =
            (self.package.kind != PackageKind::Plugin).then(|| scan::scan(&tree).verdict);
        Ok(pinned)
    }

    fn fill(&mut self, revision: Revision, mut trees: Vec<PinnedTree>) -> Result<()> {
        trees.sort_by(|a, b| a.key.cmp(&b.key));
        if self.package.kind == PackageKind::Collection {
            let has = |name: &str| {
                self.package.excepts(name) || trees.iter().any(|tree| tree.key == name)
            };
            self.patches.check_members(has).map_err(|error| self.package.blame(error))?;
        }
        let pin = &mut self.pin;
        (pin.url, pin.commit, pin.version) = (revision.url, revision.commit, revision.version);
        pin.trees = trees;
        Ok(())
    }
}

/// `takes` picks the skills of a collection.
pub fn want(kind: PackageKind, takes: impl Fn(&str) -> bool + Send + Sync + 'static) -> Want {
    match kind {
        PackageKind::Skill => Want::Skill,
        PackageKind::Plugin => Want::Plugin,
        PackageKind::Include => Want::Dirs(vec![String::new()]),
        PackageKind::Collection => Want::Collection(Box::new(takes)),
    }
}

/// Lets `content` find what the source held at `pin`, before any patches.
pub fn learn_upstream(package: &Package, pin: &Pin, content: &mut Content) {
    let Some(remote) = package.remote() else { return };
    for tree in &pin.trees {
        content.learn(tree.unpatched(), recipe(remote, pin, tree, Patches::default()));
    }
}

fn recipe(remote: &Remote, pin: &Pin, tree: &PinnedTree, patches: Patches) -> Recipe {
    let (remote, revision, dir) = (remote.clone(), pin.revision(), tree.dir.clone());
    Recipe::Pinned(Box::new(Pinned { remote, revision, dir, digest: tree.unpatched(), patches }))
}

/// How one lock differs from another, a line each.
pub fn describe_changes(old: &Lockfile, new: &Lockfile) -> Vec<String> {
    let lacks =
        |lock: &Lockfile, (kind, pin): &OldPin| !lock.namesakes(*kind, &pin.name).contains(pin);
    // By kind and name, in the order of the lock.
    let mut gone: IndexMap<_, Vec<&Pin>> = IndexMap::new();
    for (kind, pin) in old.pins().filter(|pin| lacks(new, pin)) {
        gone.entry((kind, &pin.name)).or_default().push(pin);
    }
    let mut changes = Vec::new();
    for (kind, pin) in new.pins().filter(|pin| lacks(old, pin)) {
        let namesakes = gone.entry((kind, &pin.name)).or_default();
        let same_source = namesakes.iter().position(|old| old.upstream() == pin.upstream());
        let replaced = (!namesakes.is_empty()).then(|| namesakes.remove(same_source.unwrap_or(0)));
        changes.extend(describe(kind, replaced, pin));
    }
    for ((kind, _), pins) in gone {
        changes.extend(pins.into_iter().map(|pin| describe_unused(kind, pin)));
    }
    changes
}

fn describe_unused(kind: PackageKind, pin: &Pin) -> String {
    format!("{}.{}: no longer declared", kind.word(), pin.name)
}

fn describe(kind: PackageKind, old: Option<&Pin>, new: &Pin) -> Option<String> {
    let change = match old {
        None if new.trees.is_empty() => "not pinned".to_owned(),
        Some(_) if new.trees.is_empty() => "declared differently from its pin".to_owned(),
        None => format!("pinned at {}", new.label()),
        Some(old) if old == new => return None,
        Some(old) if old.label() != new.label() => format!("{} → {}", old.label(), new.label()),
        Some(_) => format!("pinned anew at {}", new.label()),
    };
    Some(format!("{}.{}: {change}", kind.word(), new.name))
}
