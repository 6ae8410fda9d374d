//! Compares each pin with what its source holds now. It writes nothing but the cache.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use tracing::debug;

use super::rebase;
use super::ui::Ui;
use super::workspace::Workspace;
use crate::base::error::{Error, Result};
use crate::base::text::some_of;
use crate::base::warning::Warning;
use crate::manifest::Manifest;
use crate::repo::lockfile::{Lockfile, Pin};
use crate::report::outdated::{Change, NewerTags, OutdatedReport, Update};
use crate::resolve::content::Content;
use crate::resolve::{self, PinningMode, Resolved};
use crate::resource::{Owner, Package, PackageKind};
use crate::scan::{self, Reach};
use crate::source::{Request, Revision, version};
use crate::tree::diff::{self, FileStatus};
use crate::tree::{Digest, Tree, merge};

pub struct Options {
    /// Look only at these. If it is empty, look at all.
    pub names: Vec<String>,
    /// Show every changed line.
    pub diffs: bool,
}

/// The digest of each tree, by its name in a home.
type Digests = BTreeMap<String, Digest>;

/// A remote package, and what the lock says about it.
#[derive(Clone, Copy)]
struct Pinned<'a> {
    package: &'a Package,
    pin: &'a Pin,
}

/// What a source holds now.
#[derive(Default)]
struct Latest {
    revision: Revision,
    trees: Digests,
}

/// One source that fails does not hide the news of the others: its error is in the report.
pub fn run(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<OutdatedReport> {
    if workspace.offline {
        return Err(Error::new("`outdated` has to ask the sources").help("run without `--offline`"));
    }
    let manifest = workspace.manifest()?;
    let Resolved { lock, mut content, .. } =
        workspace.resolve_ungated(&manifest, PinningMode::Report)?;
    if workspace.locked {
        lock.check_current()?;
    }

    let packages = select(workspace, &manifest, &options.names, &lock.lockfile)?;
    let fetcher = resolve::fetcher(&manifest, &workspace.cache_dir()?, false);
    content.fetcher =
        resolve::upgrading(&fetcher, &manifest.policy, packages.iter().copied(), &lock.lockfile)
            .into();
    let mut report = OutdatedReport::default();
    let pinned = find_pins(&packages, &lock.lockfile, &mut report.unpinned);

    let mut moved = Vec::new();
    let mut seen_errors = HashSet::new();
    for (pinned, latest) in pinned.iter().zip(fetch_latest(&pinned, &content)?) {
        match latest {
            Ok(latest) if pinned.is_at(&latest) => {
                debug!("{} is up to date", pinned.package.label())
            }
            Ok(latest) => moved.push((*pinned, latest)),
            Err(error) => {
                report.failed.push(pinned.package.label());
                // A repository that is out of reach fails all its skills alike, and is reported once.
                if seen_errors.insert(error.to_string()) {
                    report.failures.push(pinned.package.blame(error));
                }
            }
        }
    }
    report.checked = pinned.len() - report.failed.len();

    report.newer_tags = newer_tags(&pinned, &content);
    fetch_replaced_trees(&moved, &content);
    for (pinned, latest) in &moved {
        warn_of_patch_conflicts(*pinned, latest, &content, ui);
        report.outdated.push(update(*pinned, latest, &content, &options)?);
    }
    for address in &report.unpinned {
        let message = format!("{address} is not pinned as declared: run `hermesctl lock`");
        ui.warn(&Warning::new("unpinned", message));
    }
    Ok(report)
}

impl Pinned<'_> {
    /// The pinned trees, before any patches.
    fn trees(&self) -> Digests {
        self.pin.trees.iter().map(|tree| (tree.key.clone(), tree.unpatched())).collect()
    }

    /// Commits are not compared, since one elsewhere in the repository is no news.
    fn is_at(&self, latest: &Latest) -> bool {
        latest.trees == self.trees() && latest.revision.version == self.pin.version
    }
}

/// The remote packages of every machine that the profile and the names ask for.
fn select<'a>(
    workspace: &Workspace,
    manifest: &'a Manifest,
    names: &[String],
    lockfile: &Lockfile,
) -> Result<Vec<&'a Package>> {
    let includes = manifest.included.iter().map(|included| &included.package);
    let mut packages: Vec<_> = includes.chain(manifest.all_packages()).collect();
    packages.retain(|package| package.remote().is_some());
    if let Some(profile) = &workspace.profile {
        packages.retain(|package| package.owner == Owner::Home(profile.clone()));
    }
    let named = BTreeSet::from_iter(resolve::named(names, &packages, lockfile)?);
    Ok(named.into_iter().map(|index| packages[index]).collect())
}

/// Each pin once, however many packages share it. A package without one is added to `unpinned`.
fn find_pins<'a>(
    packages: &[&'a Package],
    lockfile: &'a Lockfile,
    unpinned: &mut Vec<String>,
) -> Vec<Pinned<'a>> {
    let declared: Vec<_> = packages.iter().map(|package| Pin::declared_by(package)).collect();
    let pins: HashMap<_, _> =
        lockfile.pins().map(|(kind, pin)| ((kind, pin.selection()), pin)).collect();
    let mut seen = HashSet::new();
    let mut pinned = Vec::new();
    for (package, declared) in packages.iter().zip(&declared) {
        if !seen.insert((package.kind, declared.selection())) {
            continue;
        }
        match pins.get(&(package.kind, declared.selection())) {
            Some(pin) => pinned.push(Pinned { package, pin }),
            None => unpinned.push(package.label()),
        }
    }
    pinned
}

/// What each source holds now, in the order of `pinned`. New trees go to the cache.
fn fetch_latest(pinned: &[Pinned], content: &Content) -> Result<Vec<Result<Latest>>> {
    let request = |Pinned { package, .. }: &Pinned| {
        let want = resolve::want(package.kind, package.filter());
        Some(Request { remote: package.remote()?.clone(), want, at: None })
    };
    let requests: Vec<_> = pinned.iter().filter_map(request).collect();
    let results = content.caching(|cache| {
        Ok(content.fetcher.fetch(&requests, |index, fetched| {
            let Pinned { package, pin } = pinned[index];
            let digest = fetched.tree.digest();
            if pin.trees.iter().all(|tree| tree.unpatched() != digest) {
                cache.add(digest, &fetched.tree)?;
            }
            let name = match package.kind {
                PackageKind::Collection => fetched.name,
                _ => pin.name.clone(),
            };
            Ok((fetched.revision, name, digest))
        }))
    })?;
    let gather = |trees: Vec<(Revision, String, Digest)>| {
        let mut latest = Latest::default();
        for (revision, name, digest) in trees {
            latest.revision = revision;
            latest.trees.insert(name, digest);
        }
        latest
    };
    Ok(results.into_iter().map(|result| result.map(gather)).collect())
}

/// The releases that no upgrade would take, since the manifest names a tag or a range below them.
fn newer_tags(pinned: &[Pinned], content: &Content) -> Vec<NewerTags> {
    let (mut by_repository, mut found) = (HashMap::new(), Vec::new());
    for Pinned { package, pin } in pinned {
        let (Some(remote), Some(tag)) =
            (package.remote(), pin.version.as_ref().or(pin.git_ref.as_ref()))
        else {
            continue;
        };
        let Some(current) = version::of_tag(tag) else { continue };
        // A source that cannot be asked has been reported already.
        let tags = by_repository
            .entry(&pin.url)
            .or_insert_with(|| content.fetcher.tags(remote).unwrap_or_default());
        let range = pin.git_ref.as_deref().and_then(version::range_in);
        let is_news = |other: &semver::Version| {
            *other > current
                && other.pre.is_empty()
                && range.as_ref().is_none_or(|range| !range.matches(other))
        };
        let newer = version::highest_first(tags.clone(), is_news);
        if tags.contains(tag) && !newer.is_empty() {
            found.push(NewerTags { address: package.label(), pinned: tag.clone(), tags: newer });
        }
    }
    found
}

/// Brings the old side of each comparison into the cache, as far as its source still serves it.
fn fetch_replaced_trees(moved: &[(Pinned, Latest)], content: &Content) {
    let mut replaced = Vec::new();
    for (pinned, latest) in moved {
        for (name, digest) in pinned.trees() {
            if latest.trees.get(&name) != Some(&digest) {
                replaced.push(digest);
            }
        }
    }
    if let Err(error) = content.each(&replaced, |_, _| Ok(())) {
        debug!("some pinned content cannot be compared: {error}");
    }
}

/// Content that cannot be had gives no warning: the upgrade itself will say what is wrong.
fn warn_of_patch_conflicts(
    Pinned { package, pin }: Pinned,
    latest: &Latest,
    content: &Content,
    ui: &dyn Ui,
) {
    for tree in pin.trees.iter().filter(|tree| tree.upstream.is_some()) {
        let cached = |digest: &Digest| content.cached(digest).ok().flatten();
        if let Some(base) = cached(&tree.unpatched())
            && let Some(patched) = cached(&tree.digest)
            && let Some(new) = latest.trees.get(&tree.key).and_then(cached)
            && let Err(paths) = merge::merge(&base, &patched, &new, rebase::strategy(package))
        {
            let (address, advice) =
                (package.address(&tree.key), rebase::advice(package, &tree.key));
            let text =
                format!("{address}: its patch conflicts with the new {}; {advice}", some_of(paths));
            ui.warn(&Warning::new("patch-conflict", text));
        }
    }
}

fn update(pinned: Pinned, latest: &Latest, content: &Content, options: &Options) -> Result<Update> {
    let Pinned { package, pin } = pinned;
    let digests = || latest.trees.values().map(Digest::short).collect();
    Ok(Update {
        address: package.label(),
        source: package.spelling.clone(),
        git_ref: pin.git_ref.clone(),
        pinned: pin.label(),
        latest: latest.revision.label().unwrap_or_else(digests),
        changes: changes(package.kind, &pinned.trees(), &latest.trees, content, options)?,
        is_collection: package.kind == PackageKind::Collection,
    })
}

fn changes(
    kind: PackageKind,
    old: &Digests,
    new: &Digests,
    content: &Content,
    options: &Options,
) -> Result<Vec<Change>> {
    // A side that has no tree is empty. One whose tree is not in the cache is unknown.
    let tree = |digest: Option<&Digest>| match digest {
        Some(digest) => content.cached(digest),
        None => Ok(Some(Tree::default())),
    };
    let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let mut changes = Vec::new();
    for name in names {
        let status = match (old.get(name), new.get(name)) {
            (before, after) if before == after => continue,
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        let (before, after) = (tree(old.get(name))?, tree(new.get(name))?);
        let is_scanned = matches!(kind, PackageKind::Skill | PackageKind::Collection)
            && status != FileStatus::Deleted;
        let verdict = match &after {
            Some(after) if is_scanned => Some(scan::scan(after).verdict),
            _ => None,
        };
        let nothing = Tree::default();
        let reach =
            Reach::added(before.as_ref().unwrap_or(&nothing), after.as_ref().unwrap_or(&nothing));
        let files = before.zip(after).map(|(old, new)| diff::compare(&old, &new, options.diffs));
        changes.push(Change { name: name.clone(), status, verdict, reach, files });
    }
    Ok(changes)
}
