//! Git sources. The `git` program fetches commits, then the wanted blobs; libgit2 reads them.
//! Nothing is checked out, so no attribute, filter or line-ending setting changes a byte.

mod cache;
pub mod catalogue;
mod location;
mod objects;
mod program;
mod select;
mod snapshot;

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use git2::Oid;
use rayon::prelude::*;

use cache::{Cache, Session, Wanted};
pub use location::{Layout, Location};
use objects::{Kind, Node, Objects, READS_PER_HANDLE};
use select::Selector;
use snapshot::Snapshot;

use super::{Fetched, Fetcher, Remote, Request, Revision, join};
use crate::base::error::{Error, Result, collect_all};
use crate::secret::without_credentials;
use crate::tree::{self, File, Tree};

/// One directory to deliver.
struct Listing<'a> {
    /// The request's place in the batch.
    slot: usize,
    location: &'a Location,
    commit: Oid,
    dir: String,
    files: Vec<(String, Node)>,
}

/// Serves the requests for one repository, each given with the index that `each` is told.
pub fn fetch<T: Send>(
    fetcher: &Fetcher,
    url: &str,
    batch: &[(usize, &Request)],
    each: &(impl Fn(usize, Fetched) -> Result<T> + Sync),
) -> Vec<Result<Vec<T>>> {
    let cache = Cache::new(fetcher, url);
    let mut results = attempt(fetcher, &cache, batch, each);
    if cache.is_worth_emptying() {
        let failed = batch.iter().zip(&mut results).filter(|(_, result)| result.is_err());
        let (batch, slots): (Vec<_>, Vec<_>) = failed.map(|(item, slot)| (*item, slot)).unzip();
        for (slot, result) in slots.into_iter().zip(attempt(fetcher, &cache, &batch, each)) {
            *slot = result;
        }
    }
    results
}

fn attempt<T: Send>(
    fetcher: &Fetcher,
    cache: &Cache,
    batch: &[(usize, &Request)],
    each: &(impl Fn(usize, Fetched) -> Result<T> + Sync),
) -> Vec<Result<Vec<T>>> {
    let mut results: Vec<Vec<Result<T>>> = batch.iter().map(|_| Vec::new()).collect();
    let mut fail = |slot: usize, error| results[slot].push(Err(error));
    let listings =
        match cache.lock().and_then(|session| gather(fetcher, &session, batch, &mut fail)) {
            Ok(listings) => listings,
            Err(error) => return batch.iter().map(|_| Err(error.clone())).collect(),
        };
    // In waves, since a pack stays mapped for as long as any thread has it open.
    let mut listings = listings.into_iter().peekable();
    while listings.peek().is_some() {
        let (mut wave, mut files) = (Vec::new(), 0);
        while let Some(listing) = listings.next_if(|_| files < READS_PER_HANDLE) {
            files += listing.files.len();
            wave.push(listing);
        }
        let deliver = |objects: &mut Objects, listing: Listing| {
            let slot = listing.slot;
            (slot, read(objects, listing).and_then(|fetched| each(batch[slot].0, fetched)))
        };
        for (slot, result) in
            wave.into_par_iter().map_init(|| Objects::new(cache), deliver).collect::<Vec<_>>()
        {
            results[slot].push(result);
        }
    }
    results.into_iter().map(collect_all).collect()
}

/// Lists what the requests mean, and brings all of its blobs into the cache.
fn gather<'a>(
    fetcher: &Fetcher,
    session: &Session,
    batch: &[(usize, &'a Request)],
    fail: &mut impl FnMut(usize, Error),
) -> Result<Vec<Listing<'a>>> {
    let mut asked = Vec::new();
    for (slot, (_, request)) in batch.iter().enumerate() {
        if let Remote::Git(location) = &request.remote {
            match wanted(location, request) {
                Ok(wanted) => asked.push((slot, location, &request.want, wanted)),
                Err(error) => fail(slot, error),
            }
        }
    }
    let commits = session.commits(&asked.iter().map(|(.., wanted)| *wanted).collect())?;

    let objects = Objects::new(session.cache);
    let mut selectors = HashMap::new();
    let mut listings = Vec::new();
    for (slot, location, want, wanted) in asked {
        let listed = commits[&wanted].clone().and_then(|commit| {
            let selector = match selectors.entry(commit) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    new.insert(Selector::new(Snapshot::new(&objects, commit)?, session, fetcher))
                }
            };
            collect_all(selector.select(location, want)?.into_iter().map(|dir| {
                let files =
                    selector.snapshot.files(&dir).map_err(|it| it.about(location.label()))?;
                Ok(Listing { slot, location, commit, dir, files })
            }))
        });
        match listed {
            Ok(listed) => listings.extend(listed),
            Err(error) => fail(slot, error),
        }
    }

    // A link's target is in its blob, so each round of links can need one more fetch.
    let mut complete = Vec::new();
    while !listings.is_empty() {
        if let Err(error) =
            session.blobs(listings.iter().flat_map(Listing::blobs), &commits_of(&listings))
        {
            // What is in the cache already is served even so.
            let absent = session.absent(listings.iter().flat_map(Listing::blobs))?;
            let mut lacking = BTreeSet::new();
            for listing in &listings {
                if listing.blobs().any(|id| absent.contains(&id)) && lacking.insert(listing.slot) {
                    fail(listing.slot, error.clone());
                }
            }
            listings.retain(|listing| !lacking.contains(&listing.slot));
        }
        for mut listing in std::mem::take(&mut listings) {
            match listing.follow_links(&selectors[&listing.commit].snapshot) {
                Ok(true) => listings.push(listing),
                Ok(false) => complete.push(listing),
                Err(error) => fail(listing.slot, error.about(listing.location.label())),
            }
        }
    }
    complete.sort_by(|a, b| (a.slot, &a.dir).cmp(&(b.slot, &b.dir)));
    Ok(complete)
}

fn commits_of(listings: &[Listing]) -> BTreeSet<Oid> {
    listings.iter().map(|listing| listing.commit).collect()
}

fn wanted<'a>(location: &'a Location, request: &'a Request) -> Result<Wanted<'a>> {
    let Some(pin) = request.at.as_ref().and_then(|at| at.commit.as_deref()) else {
        return Ok(Wanted::new(location.git_ref.as_deref().unwrap_or("HEAD")));
    };
    match Wanted::new(pin) {
        Wanted::Ref(_) => Err(Error::new(format!("the pin `{pin}` is not a whole commit id"))
            .help("pin it again with `hermesctl lock --upgrade`")),
        commit => Ok(commit),
    }
}

impl Listing<'_> {
    fn blobs(&self) -> impl Iterator<Item = Oid> {
        self.files.iter().map(|(_, node)| node.id)
    }

    /// Takes each link as far as the cache allows, and says whether there was any.
    fn follow_links(&mut self, snapshot: &Snapshot) -> Result<bool> {
        let mut had_links = false;
        for (path, node) in self.files.iter_mut().filter(|(_, node)| node.kind == Kind::Link) {
            *node = snapshot.follow(&join(&self.dir, path), node.id)?;
            had_links = true;
        }
        Ok(had_links)
    }
}

fn read(objects: &Objects, listing: Listing) -> Result<Fetched> {
    let Listing { location, commit, dir, files, .. } = listing;
    let about = |error: Error| error.about(join(&location.label(), &dir));
    let mut total = 0;
    let mut contents = Vec::with_capacity(files.len());
    for (path, node) in files {
        total += objects.size(node.id)?;
        tree::check_size(contents.len(), total).map_err(about)?;
        let bytes = objects.blob(node.id)?;
        if bytes.len() < 1024 && bytes.starts_with(b"version https://git-lfs.github.com/spec/v1") {
            return Err(about(Error::new(format!("`{path}` is a Git LFS pointer")))
                .help("commit the file itself, or use a local checkout"));
        }
        let executable = node.kind == Kind::File { executable: true };
        contents.push((path, File { bytes, executable }));
    }
    let tree = Tree::new(contents).map_err(about)?;
    let url = Some(without_credentials(&location.url));
    let revision = Revision { url, commit: Some(commit.to_string()), version: None };
    Ok(Fetched { revision, name: location.name_of(&dir).to_owned(), dir, tree })
}
