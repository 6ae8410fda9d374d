//! Fetches remote sources in parallel, each repository once.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use super::context::{Context, Tap};
use super::remote::Remote;
use super::request::{AgeLimit, Fetched, Request};
use super::search::{self, Scope, SearchResults};
use super::{git, web};
use crate::base::error::Result;
use crate::base::system;

/// Fetching waits on the network, so it uses this many threads even on few cores.
const CONNECTIONS: usize = 8;

#[derive(Clone)]
pub struct Fetcher {
    context: Arc<Context>,
    age_limit: Arc<AgeLimit>,
}

/// A unit of work for one thread.
#[derive(PartialEq, Eq, Hash)]
enum Job {
    /// Every request for the repository at this URL.
    Repository(String),
    /// The one request with this index.
    Download(usize),
}

impl Fetcher {
    /// `registries` maps a prefix to its mirror, and `tap_paths` holds each tap's repository and
    /// directory.
    pub fn new(
        cache_dir: &Path,
        offline: bool,
        registries: &BTreeMap<String, String>,
        tap_paths: &[(String, String)],
    ) -> Self {
        let taps = tap_paths.iter().cloned().map(|(repo, path)| Tap { repo, path }).collect();
        Self {
            context: Arc::new(Context::new(cache_dir, offline, registries.clone(), taps)),
            age_limit: Arc::default(),
        }
    }

    pub fn with_age_limit(&self, limit: AgeLimit) -> Self {
        Self { age_limit: Arc::new(limit), ..self.clone() }
    }

    /// Only a git source has any.
    pub fn tags(&self, remote: &Remote) -> Result<Vec<String>> {
        let Remote::Git(location) = remote else { return Ok(Vec::new()) };
        git::tags(&self.context, location)
    }

    pub fn is_offline(&self) -> bool {
        self.context.offline
    }

    /// Finds up to `limit` skills at each origin in `scope`. A URL as the query lists that site.
    pub fn search(&self, query: &str, limit: usize, scope: &Scope) -> Result<SearchResults> {
        search::search(&self.context, query, limit, scope)
    }

    /// Hands each tree to `each`, with its request's index, and returns one result a request.
    /// Only as many trees as there are threads are in memory at once.
    pub fn fetch<T: Send>(
        &self,
        requests: &[Request],
        each: impl Fn(usize, Fetched) -> Result<T> + Sync,
    ) -> Vec<Result<Vec<T>>> {
        if requests.is_empty() {
            return Vec::new();
        }
        let jobs = self.group_into_jobs(requests);
        let progress = progress_bar(jobs.len());
        let run = |(job, indexes): &(Job, Vec<usize>)| {
            progress.set_message(requests[indexes[0]].remote.label());
            let results = match job {
                Job::Repository(url) => {
                    let batch: Vec<_> =
                        indexes.iter().map(|&index| (index, &requests[index])).collect();
                    git::fetch(&self.context, &self.age_limit, url, &batch, &each)
                }
                Job::Download(index) => {
                    let fetched = web::fetch(&self.context, &requests[*index]);
                    vec![fetched.and_then(|fetched| Ok(vec![each(*index, fetched)?]))]
                }
            };
            progress.inc(1);
            indexes.iter().copied().zip(results).collect::<Vec<_>>()
        };
        let run_all = || jobs.par_iter().with_max_len(1).flat_map_iter(run).collect::<Vec<_>>();
        let threads = rayon::current_num_threads().max(jobs.len().min(CONNECTIONS));
        let mut results = match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
            Ok(pool) => pool.install(run_all),
            Err(_) => run_all(),
        };
        progress.finish_and_clear();
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Each job, with the indexes of the requests that it serves.
    fn group_into_jobs(&self, requests: &[Request]) -> Vec<(Job, Vec<usize>)> {
        let mut jobs: IndexMap<Job, Vec<usize>> = IndexMap::new();
        for (index, request) in requests.iter().enumerate() {
            let job = match &request.remote {
                Remote::Git(location) => Job::Repository(location.fetch_url(&self.context)),
                _ => Job::Download(index),
            };
            jobs.entry(job).or_default().push(index);
        }
        jobs.into_iter().collect()
    }
}

/// indicatif draws nothing unless stderr is a terminal.
fn progress_bar(jobs: usize) -> ProgressBar {
    let mut bar = ProgressBar::new(jobs as u64);
    if let Ok(style) = ProgressStyle::with_template("{spinner} Fetching {pos}/{len} {wide_msg}") {
        bar = bar.with_style(style);
    }
    if !bar.is_hidden() && system::check_thread_can_start().is_ok() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
