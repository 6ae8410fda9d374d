//! Fetches remote sources in parallel, each repository once.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use url::Url;

use super::http::{Http, Reply};
use super::{Remote, git, web};
use crate::base::error::{Error, Result};
use crate::secret::without_credentials;
use crate::tree::Tree;

/// The prefixes that `[registries]` can point at a mirror.
pub const REGISTRIES: &[&str] =
    &["browse-sh", "bundled", "clawhub", "lobehub", "official", "skills-sh"];

/// Fetching waits on the network, so it runs this wide even on few cores.
const CONNECTIONS: usize = 8;
/// How long a server may stay silent.
pub(super) const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Revision {
    /// The repository's URL, without credentials and whatever the mirror.
    pub url: Option<String>,
    pub commit: Option<String>,
    pub version: Option<String>,
}

impl Revision {
    /// The short commit id or the version, if it has either.
    pub fn label(&self) -> Option<String> {
        let commit = self.commit.as_ref().map(|commit| commit.chars().take(7).collect());
        commit.or_else(|| self.version.clone())
    }
}

pub enum Want {
    Skill,
    Plugin,
    /// The skills below the directory whose names pass the filter.
    Collection(Box<dyn Fn(&str) -> bool + Send + Sync>),
    /// Exactly these directories of a repository. Of a registry, the one skill.
    Dirs(Vec<String>),
}

pub struct Request {
    pub remote: Remote,
    pub want: Want,
    /// A pin. Without one, the ref or the latest version is resolved now.
    pub at: Option<Revision>,
}

pub struct Fetched {
    pub revision: Revision,
    /// The directory in the repository; empty for its root, and for a registry.
    pub dir: String,
    pub name: String,
    pub tree: Tree,
}

#[derive(Clone)]
pub struct Fetcher {
    pub(super) cache_dir: PathBuf,
    pub(super) offline: bool,
    mirrors: BTreeMap<String, String>,
    /// Repository and directory.
    pub(super) taps: Vec<(String, String)>,
    http: Arc<OnceLock<Result<Http>>>,
    indexes: Arc<Mutex<HashMap<Url, IndexCell>>>,
}

/// A site's list of skills, and where it came from after any redirects.
pub(super) struct Index {
    pub url: Url,
    pub json: serde_json::Value,
}

type IndexCell = Arc<OnceLock<Result<Arc<Index>>>>;

/// What requests must share to be served together.
#[derive(PartialEq, Eq, Hash)]
enum Job {
    Repository(String),
    Download(usize),
}

impl Fetcher {
    pub fn new(
        cache_dir: &Path,
        offline: bool,
        registries: &BTreeMap<String, String>,
        tap_paths: &[(String, String)],
    ) -> Self {
        Self {
            cache_dir: cache_dir.to_owned(),
            offline,
            mirrors: registries.clone(),
            taps: tap_paths.to_vec(),
            http: Arc::default(),
            indexes: Arc::default(),
        }
    }

    pub fn is_offline(&self) -> bool {
        self.offline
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
        let mut jobs: IndexMap<Job, Vec<usize>> = IndexMap::new();
        for (index, request) in requests.iter().enumerate() {
            let job = match &request.remote {
                Remote::Git(location) => Job::Repository(location.fetch_url(self)),
                _ => Job::Download(index),
            };
            jobs.entry(job).or_default().push(index);
        }
        let jobs: Vec<_> = jobs.into_iter().collect();
        let progress = progress_bar(jobs.len());
        let run = |(job, indexes): &(Job, Vec<usize>)| {
            let batch: Vec<_> = indexes.iter().map(|&index| (index, &requests[index])).collect();
            progress.set_message(batch[0].1.remote.label());
            let results = match job {
                Job::Repository(url) => git::fetch(self, url, &batch, &each),
                Job::Download(index) => {
                    let fetched = web::fetch(self, &requests[*index]);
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

    /// The client, for a request to `url`.
    pub(super) fn http(&self, url: &Url) -> Result<&Http> {
        if self.offline {
            return Err(not_cached(&without_credentials(url.as_str())));
        }
        self.http.get_or_init(|| Http::new(timeout_or(TIMEOUT)?)).as_ref().map_err(Error::clone)
    }

    /// Asks the registry of `prefix`, at its mirror or else at `usual`.
    pub(super) fn ask(
        &self,
        prefix: &str,
        usual: &str,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<Reply> {
        let url = Url::parse(&format!("{}/{path}", self.origin(prefix, usual))).ok();
        let Some(mut url) = url.filter(|url| matches!(url.scheme(), "http" | "https")) else {
            return Err(Error::new(format!("`registries.{prefix}` is not an http(s) URL"))
                .help("write it as `https://mirror.example`"));
        };
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        self.http(&url)?.get(&url)
    }

    /// Gets an index once, however many skills it serves.
    pub(super) fn index(&self, url: &Url) -> Result<Arc<Index>> {
        let mut cells = self.indexes.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = cells.entry(url.clone()).or_default().clone();
        drop(cells);
        let get = || {
            let reply = self.http(url)?.get(url)?;
            Ok(Arc::new(Index { url: reply.url.clone(), json: reply.json()? }))
        };
        cell.get_or_init(get).clone()
    }

    /// The origin that serves a prefix: its mirror, or else `usual`.
    pub(super) fn origin<'a>(&'a self, prefix: &str, usual: &'a str) -> &'a str {
        self.mirrors.get(prefix).map_or(usual, |mirror| mirror.trim_end_matches('/'))
    }
}

/// The time-out that the user has set, if any.
pub(super) fn timeout_or(usual: Duration) -> Result<Duration> {
    let Some(text) = std::env::var("HERMESCTL_TIMEOUT").ok().filter(|text| !text.is_empty()) else {
        return Ok(usual);
    };
    match text.parse() {
        Ok(seconds @ 0.001..=86_400.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(Error::new(format!("HERMESCTL_TIMEOUT is `{text}`"))
            .help("set it to a number of seconds, above 0 and up to 86400")),
    }
}

pub(super) fn not_cached(what: &str) -> Error {
    Error::new(format!("{what} is not in the cache, and `--offline` forbids fetching it"))
        .help("run once without `--offline`, or commit the output of `hermesctl vendor`")
}

/// indicatif draws nothing unless stderr is a terminal.
fn progress_bar(jobs: usize) -> ProgressBar {
    let mut bar = ProgressBar::new(jobs as u64);
    if let Ok(style) = ProgressStyle::with_template("{spinner} Fetching {pos}/{len} {wide_msg}") {
        bar = bar.with_style(style);
    }
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
