//! What every source needs in order to fetch: the cache directory, mirrors, taps and HTTP client.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use tracing::debug;
use url::Url;

use super::http::{Http, Reply};
use crate::base::error::{Error, ErrorKind, Result};
use crate::secret::without_credentials;

/// The prefixes that `[registries]` can point at a mirror.
pub const REGISTRIES: &[&str] =
    &["browse-sh", "bundled", "clawhub", "lobehub", "official", "skills-sh"];

/// How long a server may stay silent.
pub const TIMEOUT: Duration = Duration::from_secs(30);

pub struct Context {
    pub cache_dir: PathBuf,
    pub offline: bool,
    pub taps: Vec<Tap>,
    /// The origin to use in place of a registry's own, by the registry's prefix.
    mirrors: BTreeMap<String, String>,
    /// Built on first use, since loading the system's certificates is slow.
    http: OnceLock<Result<Http>>,
    indexes: Mutex<HashMap<Url, IndexCell>>,
}

/// A repository on GitHub, and the directory in it that holds its skills.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tap {
    pub repo: String,
    pub path: String,
}

/// A site's list of skills, and where it came from after any redirects.
pub struct Index {
    pub url: Url,
    pub json: serde_json::Value,
}

/// Filled by the first thread that needs the index, while the others wait for it.
type IndexCell = Arc<OnceLock<Result<Arc<Index>>>>;

impl Context {
    pub fn new(
        cache_dir: &Path,
        offline: bool,
        mirrors: BTreeMap<String, String>,
        taps: Vec<Tap>,
    ) -> Self {
        Self {
            cache_dir: cache_dir.to_owned(),
            offline,
            taps,
            mirrors,
            http: OnceLock::new(),
            indexes: Mutex::default(),
        }
    }

    /// The HTTP client. Offline, this fails with an error that names `url`.
    pub fn http(&self, url: &Url) -> Result<&Http> {
        if self.offline {
            return Err(not_cached(&without_credentials(url.as_str())));
        }
        self.http.get_or_init(|| Http::new(timeout_or(TIMEOUT)?)).as_ref().map_err(Error::clone)
    }

    /// Gets `path` from the registry called `prefix`, at its mirror or else at `default_origin`.
    pub fn get_from_registry(
        &self,
        prefix: &str,
        default_origin: &str,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<Reply> {
        let origin = self.origin(prefix, default_origin);
        let mut url = match Url::parse(&format!("{origin}/{path}")) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            _ => {
                return Err(Error::new(format!("`registries.{prefix}` is not an http(s) URL"))
                    .help("write it as `https://mirror.example`"));
            }
        };
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        self.http(&url)?.get(&url)
    }

    /// Gets a site's index once, however many skills it serves.
    pub fn index(&self, url: &Url) -> Result<Arc<Index>> {
        // The map is unlocked before the download, so that other sites need not wait for it.
        let cell = {
            let mut cells = self.indexes.lock().unwrap_or_else(PoisonError::into_inner);
            cells.entry(url.clone()).or_default().clone()
        };
        let download = || {
            let reply = self.http(url)?.get(url)?;
            Ok(Arc::new(Index { url: reply.url.clone(), json: reply.json()? }))
        };
        cell.get_or_init(download).clone()
    }

    /// The origin that serves the registry called `prefix`: its mirror, or else `default_origin`.
    pub fn origin<'a>(&'a self, prefix: &str, default_origin: &'a str) -> &'a str {
        let Some(mirror) = self.mirrors.get(prefix) else {
            return default_origin;
        };
        debug!("{prefix}: using the mirror in `registries.{prefix}`");
        mirror.trim_end_matches('/')
    }
}

/// The time-out in `HERMESCTL_TIMEOUT`, or else `default`.
pub fn timeout_or(default: Duration) -> Result<Duration> {
    let text = std::env::var("HERMESCTL_TIMEOUT").unwrap_or_default();
    if text.is_empty() {
        return Ok(default);
    }
    match text.parse() {
        Ok(seconds @ 0.001..=86_400.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(Error::new(format!("HERMESCTL_TIMEOUT is `{text}`"))
            .help("set it to a number of seconds, above 0 and up to 86400")),
    }
}

/// The error for something that would have to be fetched, when we are offline.
pub fn not_cached(what: &str) -> Error {
    Error::new(format!("{what} is not in the cache, and `--offline` forbids fetching it"))
        .of_kind(ErrorKind::Network)
        .help("run once without `--offline`, or commit the output of `hermesctl vendor`")
}
