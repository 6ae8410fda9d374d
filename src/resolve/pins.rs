//! Brings the lock in line with the manifest, moving no pin that it need not move.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::{LockUpdate, packages};
use crate::content::{Content, Patches, Pinned, Recipe};
use crate::error::{Error, Result, collect_all};
use crate::lockfile::{Lockfile, Pin, PinnedTree};
use crate::manifest::{Manifest, Package, PackageKind};
use crate::scan;
use crate::source::{Remote, Request, Revision, Want};
use crate::text::nearest;
use crate::tree::{Digest, Tree};

pub struct Pinning<'a> {
    pub mode: PinningMode,
    pub cache_dir: &'a Path,
    pub offline: bool,
    /// Off for commands that install and pin nothing, and exist to look at what would be refused.
    pub gated: bool,
}

pub enum PinningMode {
    /// Pins what is new or declared differently.
    Update,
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
    changes: Vec<String>,
}

impl<'a> Pins<'a> {
    /// Each remote package with its pin, which has no trees if it is missing. This machine's come
    /// first.
    pub fn iter(&self) -> impl Iterator<Item = (&'a Package, &Pin)> {
        self.users.iter().map(|(package, slot)| (*package, &self.slots[*slot].pin))
    }

    pub fn into_update(self, manifest: &Path) -> LockUpdate {
        let pins = self.slots.into_iter().map(|slot| (slot.package.kind, slot.pin));
        let lockfile = Lockfile::new(pins.filter(|(_, pin)| !pin.trees.is_empty()));
        LockUpdate { path: Lockfile::path(manifest), lockfile, changes: self.changes }
    }
}

pub fn update<'a>(
    manifest: &'a Manifest,
    old: Lockfile,
    mode: &PinningMode,
    content: &mut Content,
) -> Result<Pins<'a>> {
    let mut pins = declared(manifest)?;
    let mut by_name: HashMap<_, Vec<&Pin>> = HashMap::new();
    old.pins().for_each(|(kind, pin)| by_name.entry((kind, &*pin.name)).or_default().push(pin));
    let upgrades = upgrades(mode, &pins.slots, &old)?;

    // For each slot that needs pinning: the old pin whose revision it keeps, if any.
    let mut open = BTreeMap::new();
    let mut kept = HashSet::new();
    for (index, slot) in pins.slots.iter_mut().enumerate() {
        let namesakes = by_name.get(&(slot.package.kind, &slot.package.name)).into_iter().flatten();
        let exact = namesakes.clone().find(|old| old.declaration() == slot.pin.declaration());
        let kindred = exact.or(namesakes.clone().find(|old| old.upstream() == slot.pin.upstream()));
        let moves = upgrades(&slot.pin.name);
        match exact {
            Some(old) if !moves => {
                slot.pin = (*old).clone();
                kept.insert(std::ptr::from_ref(*old));
            }
            _ => {
                let previous = kindred.or(namesakes.clone().next()).copied();
                open.insert(index, (kindred.copied().filter(|_| !moves), previous));
            }
        }
    }

    if matches!(mode, PinningMode::Update | PinningMode::Upgrade(_)) {
        let bases: Vec<_> = open.iter().map(|(index, (base, _))| (*index, *base)).collect();
        make(&mut pins.slots, &bases, content)?;
    }
    for (index, (_, previous)) in open {
        let slot = &pins.slots[index];
        kept.extend(previous.map(std::ptr::from_ref));
        pins.changes.extend(describe(slot.package.kind, previous, &slot.pin));
    }
    for (kind, pin) in old.pins().filter(|(_, pin)| !kept.contains(&std::ptr::from_ref(*pin))) {
        pins.changes.push(format!("{}.{}: no longer declared", kind.word(), pin.name));
    }
    if matches!(mode, PinningMode::Locked) {
        refuse_changes(&pins.changes)?;
    }
    for slot in &pins.slots {
        for tree in &slot.pin.trees {
            content.learn(tree.digest, slot.recipe(&slot.pin, tree, slot.patches_for(&tree.key)));
            if let Some(upstream) = tree.upstream {
                content.learn(upstream, slot.recipe(&slot.pin, tree, Patches::default()));
            }
        }
    }
    Ok(pins)
}

pub fn refuse_changes(changes: &[String]) -> Result<()> {
    changes.is_empty().then_some(()).ok_or_else(|| {
        let changes = changes.join("\n");
        Error::new(format!("hermes.lock is stale, and `--locked` forbids changing it\n{changes}"))
            .help("run `hermesctl lock`, and commit the result")
    })
}

fn declared(manifest: &Manifest) -> Result<Pins<'_>> {
    let packages = manifest.packages.iter().chain(&manifest.packages_elsewhere);
    let slots = packages.filter_map(|package| Some(Slot::new(package, package.remote()?)));
    let mut pins = Pins { slots: Vec::new(), users: Vec::new(), changes: Vec::new() };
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

/// Whether the pin of a given name is to move. A collection also goes by its skills' names.
fn upgrades(
    mode: &PinningMode,
    slots: &[Slot],
    old: &Lockfile,
) -> Result<impl Fn(&str) -> bool + use<>> {
    let mut names = HashSet::new();
    let typed = if let PinningMode::Upgrade(typed) = mode { &typed[..] } else { &[] };
    for typed in typed {
        let known = || slots.iter().map(|slot| slot.pin.name.as_str());
        let bare = typed.split_once('.').map_or("", |(_, name)| name);
        let holder = |name: &str| old.pins().find(|(_, p)| p.trees.iter().any(|t| t.key == name));
        let name = [typed, bare].into_iter().find_map(|name| {
            known().find(|known| *known == name).or_else(|| Some(&holder(name)?.1.name))
        });
        names.insert(name.map(str::to_owned).ok_or_else(|| {
            let help = nearest(typed, known()).map(|meant| format!("did you mean `{meant}`?"));
            Error::new(format!("no remote skill, collection or plugin is called `{typed}`")).help(
                help.unwrap_or("give its key in the manifest; local sources have no pin".into()),
            )
        })?);
    }
    let all = matches!(mode, PinningMode::Upgrade(typed) if typed.is_empty());
    Ok(move |name: &str| all || names.contains(name))
}

/// Fills in these slots, each at the revision of its old pin if it has one.
fn make(slots: &mut [Slot], open: &[(usize, Option<&Pin>)], content: &mut Content) -> Result<()> {
    let mut requested = Vec::new();
    let mut requests = Vec::new();
    for &(index, base) in open {
        let slot = &slots[index];
        match base {
            // Only the patches differ, so the pinned content serves, from wherever it is.
            Some(base) if (&base.only, &base.except) == (&slot.pin.only, &slot.pin.except) => {
                let trees = slot.repatch(base, content).map_err(|e| slot.package.blame(e))?;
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
        Err(error) => reported.insert(error.to_string()).then(|| slots[index].package.blame(error)),
    });
    Error::all(errors)
}

impl<'a> Slot<'a> {
    fn new(package: &'a Package, remote: &'a Remote) -> Result<Self> {
        let options = &package.options;
        let patches = Patches::read(&options.patches).map_err(|error| package.blame(error))?;
        let pin = Pin {
            name: package.name.clone(),
            source: package.spelling.clone(),
            path: package.path.clone(),
            git_ref: package.git_ref.clone(),
            only: options.only.iter().map(ToString::to_string).collect(),
            except: options.except.iter().map(ToString::to_string).collect(),
            patches: patches.digests(),
            ..Pin::default()
        };
        Ok(Self { package, remote, patches, pin })
    }

    fn patches_for(&self, key: &str) -> Patches {
        packages::patches_for(self.package, &self.patches, key)
    }

    fn request(&self, base: Option<&Pin>) -> Request {
        let want = match self.package.kind {
            PackageKind::Skill => Want::Skill,
            PackageKind::Plugin => Want::Plugin,
            PackageKind::Collection => Want::Collection(Box::new(self.package.filter())),
        };
        Request { remote: self.remote.clone(), want, at: base.map(Pin::revision) }
    }

    fn recipe(&self, pin: &Pin, tree: &PinnedTree, patches: Patches) -> Recipe {
        let (remote, revision, dir) = (self.remote.clone(), pin.revision(), tree.dir.clone());
        Recipe::Pinned(Box::new(Pinned {
            remote,
            revision,
            dir,
            digest: tree.unpatched(),
            patches,
        }))
    }

    fn repatch(&self, base: &Pin, content: &mut Content) -> Result<Vec<PinnedTree>> {
        for tree in &base.trees {
            content.learn(tree.unpatched(), self.recipe(base, tree, Patches::default()));
        }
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
        let mut pinned =
            PinnedTree::new(key, digest, packages::facts(self.package.kind, key, &tree)?);
        pinned.dir = dir;
        pinned.upstream = Some(upstream).filter(|upstream| *upstream != digest);
        pinned.verdict =
            (self.package.kind != PackageKind::Plugin).then(|| scan::scan(&tree).verdict);
        Ok(pinned)
    }

    fn fill(&mut self, revision: Revision, mut trees: Vec<PinnedTree>) -> Result<()> {
        trees.sort_by(|a, b| a.key.cmp(&b.key));
        if self.package.kind == PackageKind::Collection {
            let has = |name: &str| trees.iter().any(|tree| tree.key == name);
            self.patches.check_members(has).map_err(|error| self.package.blame(error))?;
        }
        let pin = &mut self.pin;
        (pin.url, pin.commit, pin.version) = (revision.url, revision.commit, revision.version);
        pin.trees = trees;
        Ok(())
    }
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
