//! Serves all the requests for one repository, with as few round trips as the server allows.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use git2::Oid;
use rayon::prelude::*;

use super::cache::{Cache, CommitName, Session};
use super::choose::{Limit, choose};
use super::location::Location;
use super::objects::{Node, NodeKind, Objects, READS_PER_HANDLE};
use super::select::Selector;
use super::snapshot::Snapshot;
use crate::base::error::{Error, ErrorKind, Result, collect_all};
use crate::secret::without_credentials;
use crate::source::context::Context;
use crate::source::names::join;
use crate::source::remote::Remote;
use crate::source::request::{AgeLimit, Fetched, Request, Revision};
use crate::tree::{self, File, Tree};

/// The files of one skill or plugin, listed but not yet read.
struct Listing<'a> {
    /// The request's place in the batch.
    slot: usize,
    location: &'a Location,
    commit: Oid,
    /// The tag that a range of versions chose.
    version: Option<String>,
    dir: String,
    files: Vec<(String, Node)>,
}

/// Serves the requests for one repository, each given with the index that `each` is told.
pub fn fetch<T: Send>(
    context: &Context,
    ages: &AgeLimit,
    url: &str,
    batch: &[(usize, &Request)],
    each: &(impl Fn(usize, Fetched) -> Result<T> + Sync),
) -> Vec<Result<Vec<T>>> {
    let cache = Cache::new(context, url);
    let mut results = try_fetch(context, ages, &cache, batch, each);
    if cache.should_rebuild() {
        // The next lock empties the cache, so the requests that failed get one more try.
        let failed: Vec<_> = (0..batch.len()).filter(|&slot| results[slot].is_err()).collect();
        let again: Vec<_> = failed.iter().map(|&slot| batch[slot]).collect();
        for (slot, result) in failed.into_iter().zip(try_fetch(context, ages, &cache, &again, each))
        {
            results[slot] = result;
        }
    }
    results
}

pub fn tags(context: &Context, location: &Location) -> Result<Vec<String>> {
    Cache::new(context, &location.fetch_url(context)).lock()?.tags()
}

fn try_fetch<T: Send>(
    context: &Context,
    ages: &AgeLimit,
    cache: &Cache,
    batch: &[(usize, &Request)],
    each: &(impl Fn(usize, Fetched) -> Result<T> + Sync),
) -> Vec<Result<Vec<T>>> {
    let mut results: Vec<Vec<Result<T>>> = batch.iter().map(|_| Vec::new()).collect();
    let mut fail = |slot: usize, error| results[slot].push(Err(error));
    // The lock is released before the files are read.
    let prepared =
        cache.lock().and_then(|session| prepare(context, ages, &session, batch, &mut fail));
    let listings = match prepared {
        Ok(listings) => listings,
        Err(error) => return batch.iter().map(|_| Err(error.clone())).collect(),
    };
    let deliver = |objects: &mut Objects, listing: Listing| {
        let slot = listing.slot;
        let (index, _) = batch[slot];
        (slot, read(objects, listing).and_then(|fetched| each(index, fetched)))
    };
    for group in split_by_file_count(listings) {
        let delivered: Vec<_> =
            group.into_par_iter().map_init(|| Objects::new(cache), deliver).collect();
        for (slot, result) in delivered {
            results[slot].push(result);
        }
    }
    results.into_iter().map(collect_all).collect()
}

/// Splits listings into groups of about [`READS_PER_HANDLE`] files. A pack stays in memory for as
/// long as any thread has it open, so all threads close it between one group and the next.
fn split_by_file_count(listings: Vec<Listing>) -> Vec<Vec<Listing>> {
    let mut groups = Vec::new();
    let mut group = Vec::new();
    let mut files = 0;
    for listing in listings {
        if files >= READS_PER_HANDLE {
            groups.push(std::mem::take(&mut group));
            files = 0;
        }
        files += listing.files.len();
        group.push(listing);
    }
    groups.push(group);
    groups
}

/// Lists the files that the requests mean, and brings their content into the cache. A request
/// that cannot be served is reported to `fail`, and the others go on.
fn prepare<'a>(
    context: &Context,
    ages: &AgeLimit,
    session: &Session,
    batch: &[(usize, &'a Request)],
    fail: &mut impl FnMut(usize, Error),
) -> Result<Vec<Listing<'a>>> {
    let mut valid = Vec::new();
    let (mut names, mut choices) = (BTreeSet::new(), HashMap::new());
    for (slot, (_, request)) in batch.iter().enumerate() {
        let Remote::Git(location) = &request.remote else { continue };
        let limit =
            ages.pinned.get(&request.remote).map(|pinned| Limit { newest: ages.newest, pinned });
        let mut choice = Ok(None);
        if request.at.is_none() {
            let asked = (&location.git_ref, limit.map(|limit| &limit.pinned.commit));
            choice =
                choices.entry(asked).or_insert_with(|| choose(session, location, limit)).clone();
        }
        let found = choice.and_then(|choice| match choice {
            Some((id, tag)) => Ok((CommitName::Commit(id), tag)),
            None => Ok((
                commit_name(location, request)?,
                request.at.as_ref().and_then(|at| at.version.clone()),
            )),
        });
        match found {
            Ok((name, version)) => {
                names.insert(name);
                valid.push((slot, location, &request.want, name, version));
            }
            Err(error) => fail(slot, error),
        }
    }
    let commits = session.commits(&names)?;

    let objects = Objects::new(session.cache);
    let mut selectors = HashMap::new();
    let mut listings = Vec::new();
    for (slot, location, want, name, version) in valid {
        let listed = commits[&name].clone().and_then(|commit| {
            let selector = match selectors.entry(commit) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    new.insert(Selector::new(Snapshot::new(&objects, commit)?, session, context))
                }
            };
            collect_all(selector.select(location, want)?.into_iter().map(|dir| {
                let files =
                    selector.snapshot.files(&dir).map_err(|error| unfit(error, location, &dir))?;
                Ok(Listing { slot, location, commit, version: version.clone(), dir, files })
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
        fetch_blobs(session, &mut listings, fail)?;
        for mut listing in std::mem::take(&mut listings) {
            if !listing.has_links() {
                complete.push(listing);
                continue;
            }
            match listing.follow_links(&selectors[&listing.commit].snapshot) {
                Ok(()) => listings.push(listing),
                Err(error) => fail(listing.slot, unfit(error, listing.location, &listing.dir)),
            }
        }
    }
    complete.sort_by(|a, b| (a.slot, &a.dir).cmp(&(b.slot, &b.dir)));
    Ok(complete)
}

/// Fetches the blobs of the listings. If that fails, the requests that lack a blob are reported
/// and removed, while those that the cache can serve already stay.
fn fetch_blobs(
    session: &Session,
    listings: &mut Vec<Listing>,
    fail: &mut impl FnMut(usize, Error),
) -> Result<()> {
    let commits = listings.iter().map(|listing| listing.commit).collect();
    let blobs = listings.iter().flat_map(Listing::blobs);
    let Err(error) = session.ensure_blobs(blobs, &commits, listings.len()) else {
        return Ok(());
    };
    let missing = session.missing_blobs(listings.iter().flat_map(Listing::blobs))?;
    let mut failed = BTreeSet::new();
    for listing in listings.iter() {
        if listing.blobs().any(|id| missing.contains(&id)) && failed.insert(listing.slot) {
            fail(listing.slot, error.clone());
        }
    }
    listings.retain(|listing| !failed.contains(&listing.slot));
    Ok(())
}

/// The request's pin, or else its declared ref, or else the default branch.
fn commit_name<'a>(location: &'a Location, request: &'a Request) -> Result<CommitName<'a>> {
    let Some(pin) = request.at.as_ref().and_then(|at| at.commit.as_deref()) else {
        return Ok(CommitName::new(location.git_ref.as_deref().unwrap_or("HEAD")));
    };
    match CommitName::new(pin) {
        CommitName::Ref(_) => Err(Error::new(format!("the pin `{pin}` is not a whole commit id"))
            .help("pin it again with `hermesctl lock --upgrade`")),
        commit => Ok(commit),
    }
}

impl Listing<'_> {
    fn blobs(&self) -> impl Iterator<Item = Oid> {
        self.files.iter().map(|(_, node)| node.id)
    }

    fn has_links(&self) -> bool {
        self.files.iter().any(|(_, node)| node.kind == NodeKind::Link)
    }

    /// Replaces each link with its target, as far as the blobs in the cache tell.
    fn follow_links(&mut self, snapshot: &Snapshot) -> Result<()> {
        for (path, node) in &mut self.files {
            if node.kind == NodeKind::Link {
                *node = snapshot.follow(&join(&self.dir, path), node.id)?;
            }
        }
        Ok(())
    }
}

/// Blames one skill for what is wrong with its own files.
fn unfit(error: Error, location: &Location, dir: &str) -> Error {
    let error = error.about(join(&location.label(), dir));
    if error.kind() == ErrorKind::Invalid { error.of_skill(location.name_of(dir)) } else { error }
}

fn read(objects: &Objects, listing: Listing) -> Result<Fetched> {
    let Listing { location, commit, version, dir, files, .. } = listing;
    let about = |error: Error| unfit(error, location, &dir);
    let mut total = 0;
    for (_, node) in &files {
        total += objects.size(node.id)?;
        tree::check_size(files.len(), total).map_err(about)?;
    }
    let mut contents = Vec::with_capacity(files.len());
    for (path, node) in files {
        let bytes = objects.blob(node.id)?;
        if bytes.len() < 1024 && bytes.starts_with(b"version https://git-lfs.github.com/spec/v1") {
            return Err(about(Error::new(format!("`{path}` is a Git LFS pointer")))
                .help("commit the file itself, or use a local checkout"));
        }
        let executable = node.kind == NodeKind::File { executable: true };
        contents.push((path, File { bytes, executable }));
    }
    let tree = Tree::new(contents).map_err(about)?;
    let url = Some(without_credentials(&location.url));
    let revision = Revision { url, commit: Some(commit.to_string()), version };
    Ok(Fetched { revision, name: location.name_of(&dir).to_owned(), dir, tree })
}
