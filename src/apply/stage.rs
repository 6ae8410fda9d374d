//! Turns changes to directories and files into swaps, and writes what they will put in place.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::carry::has_room;
use super::outcome::Outcome;
use super::run::Run;
use super::staging;
use crate::base::error::Result;
use crate::fs;
use crate::hermes::{hub, plugins};
use crate::model::{Action, Address};
use crate::resource::{Change, Resource};
use crate::state::{StateDir, Swap, Version};
use crate::tree::{Digest, Tree, disk};

pub struct Placement<'a> {
    pub address: &'a Address,
    pub state_dir: &'a StateDir,
    pub swap: Swap,
    /// The content, where it is not the resource's own tree: a merge, or a file that we render.
    made: Option<Tree>,
    /// The kept files of the version that is there now.
    kept: &'a [String],
    /// Where that version is, if it is on another mount and its kept files have to be copied.
    copied_from: Option<PathBuf>,
}

impl Placement<'_> {
    fn target(&self) -> PathBuf {
        self.state_dir.root.join(&self.swap.target)
    }

    fn is_removal(&self) -> bool {
        self.swap.after.is_none() && self.swap.from.is_none()
    }

    /// Fills the slot. A plugin's filled-in examples come along. Returns what must be flushed.
    fn write(&self, tree: &Tree) -> Result<Vec<PathBuf>> {
        let StateDir { root, style, .. } = self.state_dir;
        let slot = root.join(&self.swap.slot);
        let mut made = disk::write(&slot, tree, *style)?;
        for name in self.swap.after.iter().flat_map(|after| &after.copies) {
            let (filled_in, copy) = (root.join(&self.swap.target).join(name), slot.join(name));
            let example = tree.get(&format!("{name}{}", plugins::EXAMPLE_SUFFIX));
            if self.swap.before.is_some() && fs::exists(&filled_in)? {
                fs::copy(&filled_in, &copy, *style)?;
            } else if let Some(example) = example {
                fs::create_file(&copy, &example.bytes, example.executable, *style)?;
                made.push(copy);
            }
        }
        if let Some(old_place) = &self.copied_from {
            for path in self.kept.iter().filter(|path| has_room(&slot, Path::new(path))) {
                let copy = slot.join(path);
                if !fs::exists(&copy)? {
                    fs::create_dirs(fs::parent(&copy), *style)?;
                    fs::copy(&old_place.join(path), &copy, *style)?;
                    made.extend(Path::new(path).ancestors().skip(1).map(|dir| slot.join(dir)));
                }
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
    pub hub_contents: HashMap<&'a Address, hub::Contents>,
    dirs: BTreeSet<PathBuf>,
}

impl<'a> Staged<'a> {
    /// Before an intent is declared, nothing in here has come out of a home. What cannot be removed
    /// now is removed by the next apply.
    pub fn discard(&self, outcome: &mut Outcome) {
        for dir in &self.dirs {
            if let Err(error) = staging::throw_away(dir, outcome) {
                outcome.warn_of_leftover(&error);
            }
        }
    }

    pub fn begin_swaps(&self) -> Result<()> {
        self.dirs.iter().try_for_each(|dir| staging::begin_swaps(dir))
    }

    /// The swaps that come before the shared files are edited, and the removals that come after.
    ///
    /// A removal comes early if it makes room, as when the file `scripts/x` gives way to
    /// `scripts/x/run.sh`, or if it is the first half of a move. Moves can make room too.
    pub fn in_two_phases(&self) -> (Vec<&Placement<'a>>, Vec<&Placement<'a>>) {
        let (removals, mut additions): (Vec<_>, Vec<_>) =
            self.placements.iter().partition(|placement| placement.is_removal());
        additions.sort_by_key(|addition| addition.swap.from.is_none());
        let added: HashSet<_> = additions.iter().map(|addition| addition.address).collect();
        let targets: HashSet<_> = additions.iter().map(|addition| addition.target()).collect();
        let parents: HashSet<&Path> = targets.iter().flat_map(|path| path.ancestors()).collect();
        let (mut early, late): (Vec<_>, Vec<_>) = removals.into_iter().partition(|removal| {
            let path = removal.target();
            added.contains(removal.address)
                || parents.contains(path.as_path())
                || path.ancestors().any(|dir| targets.contains(dir))
        });
        early.extend(additions);
        (early, late)
    }
}

/// Stages, stores and flushes. The home looks the same to Hermes afterwards.
pub fn stage<'a>(run: Run<'a>, outcome: &mut Outcome) -> Result<Staged<'a>> {
    let mut placements = Vec::new();
    for change in run.plan.applied() {
        if let Some(mut placement) = placement(run, change)? {
            placements.extend(split_move_across_mounts(&mut placement)?);
            placements.push(placement);
        }
    }
    let mut staged = Staged::default();
    let mut staging_dirs = HashMap::new();
    for mut placement in placements {
        let state_dir = placement.state_dir;
        let parent = fs::parent(&placement.target()).to_owned();
        if !staging_dirs.contains_key(&parent) {
            fs::check_writable(&parent)?;
            staging_dirs.insert(parent.clone(), state_dir.staging_for(&parent)?);
        }
        let dir = &staging_dirs[&parent];
        if staged.dirs.insert(dir.clone()) {
            staging::create(state_dir, dir, outcome)?;
        }
        placement.swap.slot = state_dir.relative(&dir.join(staged.placements.len().to_string()));
        staged.placements.push(placement);
    }
    staged.hub_contents = write(run, &staged).inspect_err(|_| staged.discard(outcome))?;
    Ok(staged)
}

/// No rename crosses mounts, so there a move becomes a new copy, and the removal that is returned.
fn split_move_across_mounts<'a>(moving: &mut Placement<'a>) -> Result<Option<Placement<'a>>> {
    let Some(from) = moving.swap.from.clone() else { return Ok(None) };
    let old_place = moving.state_dir.root.join(&from);
    if fs::mount_of(fs::parent(&old_place))? == fs::mount_of(fs::parent(&moving.target()))? {
        return Ok(None);
    }
    if moving.swap.after.is_none() {
        let tree = disk::read_exactly(&old_place, moving.kept)?;
        moving.swap.after = Some(Version { digest: tree.digest(), copies: Vec::new() });
        moving.made = Some(tree);
    }
    moving.swap.from = None;
    moving.copied_from = Some(old_place);
    let swap = Swap { target: from, after: None, ..moving.swap.clone() };
    Ok(Some(Placement {
        address: moving.address,
        state_dir: moving.state_dir,
        swap,
        made: None,
        kept: moving.kept,
        copied_from: None,
    }))
}

/// What we write for a resource, if that is a directory or file of its own.
fn version(address: &Address, resource: &Resource) -> Option<Version> {
    let digest = resource.digest().or_else(|| Some(resource.rendered(address)?.digest()))?;
    let copies = resource.facts().map(|facts| facts.copies.clone());
    Some(Version { digest, copies: copies.unwrap_or_default() })
}

/// What we wrote last. A resource with a sealed secret no longer renders to that, but a file that
/// still means the same does. Otherwise our own file would be rescued, and its secret with it.
fn last_written(change: &Change) -> Option<Version> {
    let last = change.last?;
    if last.holds_secret() && change.observed.is_as_applied(change.last) {
        return Some(Version { digest: change.observed.rendered?, copies: Vec::new() });
    }
    version(change.address, last)
}

fn placement<'a>(run: Run<'a>, change: &Change<'a>) -> Result<Option<Placement<'a>>> {
    let (address, observed) = (change.address, change.observed);
    let location = match &observed.location {
        Some(location) if change.action.writes() => location,
        _ => return Ok(None),
    };
    let wanted = change.desired.and_then(|desired| version(address, desired));
    if wanted.is_some() && !change.replaces() && location.moves_to.is_none() {
        // Only its records change.
        return Ok(None);
    }

    let mut after = if change.replaces() { wanted } else { None };
    let mut made = change.merged_tree().cloned();
    if let (Some(after), Some(desired)) = (&mut after, change.desired) {
        if made.is_none() {
            made = run.survey.desired.revealed(address, desired)?.rendered(address);
        }
        if let Some(made) = &made {
            after.digest = made.digest();
        }
    }
    let recorded = observed.recorded.map(|digest| Version { digest, copies: Vec::new() });
    let state_dir = run.survey.state_dir_of(address);
    let swap = Swap {
        target: state_dir.relative(location.moves_to.as_ref().unwrap_or(&location.path)),
        from: location.moves_to.is_some().then(|| state_dir.relative(&location.path)),
        slot: PathBuf::new(),
        before: last_written(change).or(recorded),
        is_claimed: run.survey.last.claimed.contains(address),
        after,
        keep: change.resource().map(|resource| resource.keep()).unwrap_or_default(),
        merged_with: change.merged_tree().and(change.desired).and_then(Resource::digest),
        area: state_dir.relative(&location.area),
    };
    Ok(Some(Placement { address, state_dir, swap, made, kept: &observed.kept, copied_from: None }))
}

/// What one desired tree is read for.
struct TreeUses<'a, 'b> {
    change: &'a Change<'a>,
    placement: Option<&'b Placement<'a>>,
    /// The index of the store that lacks it.
    store: Option<usize>,
}

/// Reads each desired tree once: to fill its slot, to store it, and to hash it for Hermes's lock.
fn write<'a>(run: Run<'a>, staged: &Staged<'a>) -> Result<HashMap<&'a Address, hub::Contents>> {
    let content = &run.survey.content;
    let state_dirs: Vec<_> = run.survey.records().map(|record| &record.state_dir).collect();
    let packs: Vec<_> =
        state_dirs.iter().map(|dir| dir.store().writer(dir.state_style())).collect();
    let mut unflushed = Vec::from_iter(staged.dirs.iter().cloned());
    unflushed.extend(staged.dirs.iter().map(|dir| staging::unused_mark(dir)));
    let mut to_fill = HashMap::new();
    for placement in staged.placements.iter().filter(|placement| placement.swap.after.is_some()) {
        if let Some(tree) = &placement.made {
            unflushed.extend(placement.write(tree)?);
        } else {
            to_fill.insert(placement.address, placement);
        }
    }

    let (mut digests, mut uses) = (Vec::<Digest>::new(), Vec::new());
    let mut to_store = HashSet::new();
    for change in run.plan.applied().filter(|change| change.action != Action::Forget) {
        let Some(digest) = change.desired.and_then(Resource::digest) else { continue };
        let holder = state_dirs.iter().position(|state_dir| state_dir.holds(change.address));
        let mut store = None;
        if let Some(index) = holder
            && to_store.insert((index, digest))
            && !content.stores[index].has_intact(&digest)?
        {
            store = Some(index);
        }
        let placement = to_fill.get(change.address).copied();
        if store.is_some() || placement.is_some() || change.needs_hub_entry() {
            digests.push(digest);
            uses.push(TreeUses { change, placement, store });
        }
    }
    let early_flush = fs::EarlyFlush::new(&staged.dirs, digests.len());
    let results = content.each(&digests, |index, tree| {
        run.check_interrupt()?;
        let TreeUses { change, placement, store } = &uses[index];
        if let Some(store) = store {
            packs[*store].add(digests[index], &tree)?;
        }
        let made = placement.map_or(Ok(Vec::new()), |placement| placement.write(&tree))?;
        early_flush.count_write();
        Ok((made, change.needs_hub_entry().then(|| (change.address, hub::Contents::of(&tree)))))
    })?;

    let (made, hub_contents): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    unflushed.extend(made.into_iter().flatten());
    for pack in packs {
        unflushed.extend(pack.finish()?);
    }
    early_flush.finish()?;
    fs::flush(&unflushed)?;
    Ok(hub_contents.into_iter().flatten().collect())
}
