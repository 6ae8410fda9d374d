//! Finds a tree by its digest, from the nearest place that has it. Whatever is found is verified.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::patches::Patches;
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result, collect_all};
use crate::fs::FileStyle;
use crate::repo::vendor::Vendor;
use crate::source::{Fetcher, Remote, Request, Revision, Want, local};
use crate::tree::installed::Trees;
use crate::tree::store::{PackWriter, Store};
use crate::tree::{Digest, Tree, disk};

/// A directory with a checkout of each pinned commit, named by its id. Nix provides one.
const CHECKOUTS: &str = "HERMESCTL_CHECKOUTS";

/// How to make a tree that is not kept in memory.
#[derive(Clone)]
pub enum Recipe {
    Held(Tree),
    Local { dir: PathBuf, root: PathBuf, patches: Patches },
    Pinned(Box<Pinned>),
}

#[derive(Clone)]
pub struct Pinned {
    pub remote: Remote,
    pub revision: Revision,
    pub dir: String,
    /// Before the patches.
    pub digest: Digest,
    pub patches: Patches,
}

/// A directory in a home that holds a tree, and the paths in it that are no part of that.
#[derive(Clone)]
struct InstalledCopy {
    path: PathBuf,
    ignored: Vec<String>,
}

/// It is cheap to clone.
#[derive(Clone)]
pub struct Content {
    pub fetcher: Arc<Fetcher>,
    pub vendor: Option<Arc<Vendor>>,
    /// The stores of the home and its volumes.
    pub stores: Vec<Arc<Store>>,
    checkouts: Option<PathBuf>,
    cache: Arc<Store>,
    cache_dir: PathBuf,
    recipes: Arc<HashMap<Digest, Recipe>>,
    installed: HashMap<Digest, InstalledCopy>,
}

impl Trees for Content {
    fn cached(&self, digest: &Digest) -> Result<Option<Tree>> {
        Content::cached(self, digest)
    }
}

impl Content {
    pub fn new(fetcher: Fetcher, cache_dir: &Path) -> Self {
        Self {
            fetcher: Arc::new(fetcher),
            vendor: None,
            stores: Vec::new(),
            checkouts: None,
            cache: Arc::new(Store::new(cache_dir.join("trees"))),
            cache_dir: cache_dir.to_owned(),
            recipes: Arc::default(),
            installed: HashMap::new(),
        }
    }

    /// Adds the places that can hold pinned content without a fetch.
    pub fn add_pinned_copies(&mut self, vendor: Vendor, environment: &Environment) {
        self.vendor = Some(Arc::new(vendor));
        self.checkouts = environment.variable(CHECKOUTS).map(PathBuf::from);
    }

    pub fn learn(&mut self, digest: Digest, recipe: Recipe) {
        Arc::make_mut(&mut self.recipes).insert(digest, recipe);
    }

    /// Notes a copy in a home, so that claiming it takes no fetch.
    pub fn learn_installed(&mut self, digest: Digest, path: &Path, ignored: Vec<String>) {
        self.installed.insert(digest, InstalledCopy { path: path.to_owned(), ignored });
    }

    /// Where a local source keeps the tree, before its patches.
    pub fn local_dir(&self, digest: &Digest) -> Option<&Path> {
        if let Recipe::Local { dir, .. } = self.recipes.get(digest)? { Some(dir) } else { None }
    }

    /// Runs `fetch` with a pack of the cache to add to.
    pub fn caching<T>(&self, fetch: impl FnOnce(&PackWriter) -> Result<T>) -> Result<T> {
        let pack = self.cache.writer(FileStyle::of_home(&self.cache_dir)?);
        let fetched = fetch(&pack);
        pack.finish()?;
        self.cache.refresh();
        fetched
    }

    /// The tree, if it can be had without fetching.
    pub fn cached(&self, digest: &Digest) -> Result<Option<Tree>> {
        let made = match self.recipes.get(digest) {
            None if *digest == Tree::default().digest() => return Ok(Some(Tree::default())),
            Some(Recipe::Held(tree)) => return Ok(Some(tree.clone())),
            Some(Recipe::Local { dir, root, patches }) => {
                let tree = patches.apply(local::read_within(dir, root)?)?;
                if tree.digest() != *digest {
                    let error = Error::new(format!("{} changed while it was read", dir.display()));
                    return Err(error.of_kind(ErrorKind::Busy).help("run again"));
                }
                Some(tree)
            }
            Some(Recipe::Pinned(pinned)) => {
                self.upstream(pinned)?.map(|tree| pinned.finish(tree, digest)).transpose()?
            }
            None => None,
        };
        if made.is_some() { Ok(made) } else { self.kept_copy(digest) }
    }

    /// The tree from a store, the cache or a home. One of these that cannot be read is an error,
    /// unless another has the tree or it can be fetched.
    fn kept_copy(&self, digest: &Digest) -> Result<Option<Tree>> {
        let stored = self.stores.iter().chain([&self.cache]).map(|store| store.get(digest));
        let installed = self.installed.get(digest).into_iter().map(|copy| {
            let tree = disk::read(&copy.path, &copy.ignored)?;
            Ok(Some(tree).filter(|tree| tree.digest() == *digest))
        });
        let mut failure = None;
        for result in stored.chain(installed) {
            match result {
                Ok(Some(tree)) => return Ok(Some(tree)),
                Ok(None) => {}
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        let can_fetch = self.recipes.contains_key(digest) && !self.fetcher.is_offline();
        match failure {
            Some(error) if !can_fetch => Err(error),
            _ => Ok(None),
        }
    }

    fn upstream(&self, pinned: &Pinned) -> Result<Option<Tree>> {
        let vendored = self.vendor.as_ref().map(|vendor| vendor.get(&pinned.digest)).transpose()?;
        // What cannot be read from the cache is fetched again, and checked against the same pin.
        let cached = || self.cache.get(&pinned.digest).unwrap_or(None);
        if let Some(tree) = vendored.flatten().or_else(cached) {
            return Ok(Some(tree));
        }
        let checkouts = self.checkouts.as_ref().zip(pinned.revision.commit.as_ref());
        let root = checkouts.map(|(dir, commit)| dir.join(commit));
        let Some(root) = root.filter(|root| root.is_dir()) else {
            return Ok(None);
        };
        let tree = local::read_within(&root.join(&pinned.dir), &root)?;
        let help = format!("the checkout in {CHECKOUTS} is not exact; use `hermesctl vendor`");
        pinned.verified(tree).map(Some).map_err(|error| error.help(help))
    }

    /// Hands each tree to `visit`, in parallel, fetching together all that are not cached.
    pub fn each<T: Send>(
        &self,
        digests: &[Digest],
        visit: impl Fn(usize, Tree) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let nearby = digests
            .par_iter()
            .enumerate()
            .map(|(index, digest)| self.cached(digest)?.map(|tree| visit(index, tree)).transpose());
        let mut results = nearby.collect::<Result<Vec<_>>>()?;
        let missing = (0..digests.len()).filter(|index| results[*index].is_none());
        let missing = missing.map(|index| match self.recipes.get(&digests[index]) {
            Some(Recipe::Pinned(pinned)) => Ok((index, pinned)),
            _ => {
                Err(Error::new(format!("the stored content {} is gone or damaged", digests[index]))
                    .of_kind(ErrorKind::Damaged)
                    .help("apply a manifest that declares it"))
            }
        });
        let missing = missing.collect::<Result<Vec<_>>>()?;
        if !missing.is_empty() {
            let requests: Vec<_> = missing.iter().map(|(_, pinned)| pinned.request()).collect();
            let fetched = self.caching(|cache| {
                collect_all(self.fetcher.fetch(&requests, |request, fetched| {
                    let (index, pinned) = missing[request];
                    let tree = pinned.verified(fetched.tree)?;
                    cache.add(pinned.digest, &tree)?;
                    Ok((index, visit(index, pinned.finish(tree, &digests[index])?)?))
                }))
            })?;
            for (index, value) in fetched.into_iter().flatten() {
                results[index] = Some(value);
            }
        }
        let results = results.into_iter().collect::<Option<_>>();
        results.ok_or_else(|| Error::new("a source sent less than is pinned").help("run again"))
    }

    /// The tree, fetched if need be, unless nothing has it any more.
    pub fn find(&self, digest: Digest) -> Result<Option<Tree>> {
        if self.recipes.contains_key(&digest) {
            self.tree(digest).map(Some)
        } else {
            self.cached(&digest)
        }
    }

    /// Whether a home or volume is known to keep it for its generations.
    pub fn is_stored(&self, digest: &Digest) -> bool {
        self.stores.iter().any(|store| matches!(store.has_intact(digest), Ok(true)))
    }

    pub fn tree(&self, digest: Digest) -> Result<Tree> {
        Ok(self.each(&[digest], |_, tree| Ok(tree))?.pop().unwrap_or_default())
    }
}

impl Pinned {
    fn request(&self) -> Request {
        let want = Want::Dirs(vec![self.dir.clone()]);
        Request { remote: self.remote.clone(), want, at: Some(self.revision.clone()) }
    }

    fn verified(&self, tree: Tree) -> Result<Tree> {
        self.check(&tree, &self.digest).map(|()| tree)
    }

    /// Patches a verified tree, which must then be the `expected` one.
    fn finish(&self, tree: Tree, expected: &Digest) -> Result<Tree> {
        if *expected == self.digest {
            return Ok(tree);
        }
        let patched = self.patches.apply(tree)?;
        self.check(&patched, expected).map(|()| patched)
    }

    fn check(&self, tree: &Tree, expected: &Digest) -> Result<()> {
        let (source, found) = (self.remote.identifier(), tree.digest());
        if found == *expected {
            return Ok(());
        }
        Err(Error::new(format!("digest mismatch: {source} is {found}, but {expected} is pinned"))
            .of_kind(ErrorKind::Damaged)
            .help("if you trust the new content, pin it with `hermesctl lock --upgrade`"))
    }
}
