//! One bare repository for each URL, holding shallow commits and only the blobs that were wanted.

use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Display};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use git2::{OdbLookupFlags, Oid, Repository};
use indexmap::IndexSet;
use tracing::debug;

use super::program::{Cause, Failure, Git};
use crate::base::error::{Error, ErrorKind, IoContext, Result, if_present};
use crate::base::{limits, text};
use crate::fs::Lock;
use crate::secret::without_credentials;
use crate::source::context::{Context, TIMEOUT, not_cached, timeout_or};
use crate::tree::Digest;

const LOCK_TIMEOUT: Duration = Duration::from_secs(600);
/// A pack of files that do not compress is a little larger than they are.
const PACK_BYTES_PER_TREE: u64 = limits::TREE_BYTES + limits::TREE_BYTES / 100;
const SHALLOW: [&str; 2] = ["--depth=1", "--filter=blob:none"];

/// How a request names its commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CommitName<'a> {
    Commit(Oid),
    Ref(&'a str),
}

impl<'a> CommitName<'a> {
    pub fn new(name: &'a str) -> Self {
        match name.parse() {
            Ok(id) if name.len() == 40 => Self::Commit(id),
            _ => Self::Ref(name),
        }
    }

    /// Where the cache keeps it. Hashing keeps `a` from `a/b`, and from `A` on macOS.
    fn local_ref(self) -> String {
        match self {
            Self::Commit(id) => format!("refs/wanted/{id}"),
            Self::Ref(name) => format!("refs/wanted/{}", hashed(name)),
        }
    }

    fn refspec(self) -> String {
        match self {
            Self::Commit(id) => format!("+{id}:{}", self.local_ref()),
            Self::Ref(name) => format!("+{name}:{}", self.local_ref()),
        }
    }
}

impl Display for CommitName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Commit(id) => write!(f, "commit {id}"),
            Self::Ref(name) => write!(f, "`{name}`"),
        }
    }
}

fn hashed(text: &str) -> String {
    const_hex::encode(&Digest::of_bytes(text.as_bytes()).0[..16])
}

pub struct Cache<'a> {
    url: &'a str,
    /// The URL without credentials.
    pub safe_url: String,
    dir: PathBuf,
    offline: bool,
    damaged: AtomicBool,
}

impl<'a> Cache<'a> {
    pub fn new(context: &Context, url: &'a str) -> Self {
        let safe_url = without_credentials(url);
        let dir = context.cache_dir.join("git").join(hashed(&safe_url));
        Self { url, safe_url, dir, offline: context.offline, damaged: AtomicBool::new(false) }
    }

    pub fn open(&self) -> Result<Repository> {
        Repository::open_bare(&self.dir).map_err(|cause| self.unreadable(cause))
    }

    pub fn unreadable(&self, cause: git2::Error) -> Error {
        self.damaged.store(true, Ordering::Relaxed);
        Error::new(format!("cannot read the cached copy of {}: {}", self.safe_url, cause.message()))
            .of_kind(ErrorKind::Damaged)
            .help(format!("delete {}, which loses nothing, and fetch again", self.dir.display()))
    }

    /// Whether the cache has proved damaged and can be fetched anew. The next lock empties it.
    pub fn should_rebuild(&self) -> bool {
        !self.offline && self.damaged.load(Ordering::Relaxed)
    }

    /// Takes the right to fetch. Reading needs no lock, as packs are only ever added.
    pub fn lock(&self) -> Result<Session<'_>> {
        let mut session = Session { cache: self, lock: None };
        if self.offline {
            return if self.dir.is_dir() { Ok(session) } else { Err(not_cached(&self.safe_url)) };
        }
        let parent = self.dir.parent().unwrap_or(&self.dir);
        fs::create_dir_all(parent).cannot("create", parent)?;
        session.lock = Some(wait_for_lock(&self.dir.with_extension("lock"))?);
        if self.damaged.swap(false, Ordering::Relaxed) {
            debug!("{}: the cached copy is damaged, so it is fetched anew", self.safe_url);
            if_present(fs::remove_dir_all(&self.dir)).cannot("remove", &self.dir)?;
        }
        self.prepare().cannot("write", &self.dir)?;
        Ok(session)
    }

    /// Makes the repository if need be, and clears what a killed git left in it.
    fn prepare(&self) -> std::io::Result<()> {
        for name in ["objects/pack", "refs/wanted", ""] {
            let dir = self.dir.join(name);
            fs::create_dir_all(&dir)?;
            for entry in fs::read_dir(dir)? {
                let entry = entry?;
                let name = entry.file_name();
                let name = name.as_encoded_bytes();
                if name.ends_with(b".lock") || name.starts_with(b"tmp_") {
                    fs::remove_file(entry.path())?;
                }
            }
        }
        // By hand, since `git init` would apply the user's templates and default formats.
        if !self.dir.join("HEAD").exists() {
            fs::write(
                self.dir.join("config"),
                "[core]\nrepositoryformatversion = 1\nbare = true\n",
            )?;
            fs::write(self.dir.join("HEAD"), "ref: refs/heads/unused\n")?;
        }
        Ok(())
    }
}

fn wait_for_lock(path: &Path) -> Result<Lock> {
    // It is opened for reading too, since git reads its input from this file.
    let options = File::options().read(true).write(true).create(true).truncate(false).clone();
    let file = options.open(path).cannot("open", path)?;
    let waiting = |_: &str| debug!("waiting for another fetch, which holds {}", path.display());
    // The file holds git's input and no signature, so the lock's own message would misquote it.
    Lock::take_open(file, path, LOCK_TIMEOUT, waiting).map_err(|error| match error.kind() {
        ErrorKind::Busy => Error::new(format!("another fetch still holds {}", path.display()))
            .of_kind(ErrorKind::Busy)
            .help("wait for it or end it, or set HERMESCTL_CACHE to another directory"),
        _ => error,
    })
}

/// The cache while we may fetch into it. Offline there is no lock, and nothing is fetched.
pub struct Session<'a> {
    pub cache: &'a Cache<'a>,
    lock: Option<Lock>,
}

impl Session<'_> {
    /// Finds the commits, in one fetch unless the server refuses one of them.
    pub fn commits<'w>(
        &self,
        wanted: &BTreeSet<CommitName<'w>>,
    ) -> Result<HashMap<CommitName<'w>, Result<Oid>>> {
        let repo = self.cache.open()?;
        let mut to_fetch = Vec::new();
        for &name in wanted {
            // A ref may have moved, so only a commit id is taken from the cache without asking.
            if matches!(name, CommitName::Commit(_)) && find(&repo, name).is_some() {
                debug!("{}: {name} is in the cache", self.cache.safe_url);
            } else if self.cache.offline {
                debug!(
                    "{}: offline, so {name} is looked for in the cache only",
                    self.cache.safe_url
                );
            } else {
                debug!("{}: fetching {name}", self.cache.safe_url);
                to_fetch.push(name);
            }
        }
        let mut refused = BTreeSet::new();
        let mut fetch_error = None;
        if !to_fetch.is_empty() {
            fetch_error = self.fetch_commits(&to_fetch, &mut refused).err();
        }

        let repo = self.cache.open()?;
        let mut commits = HashMap::new();
        for &name in wanted {
            let commit = if let Some(error) = &fetch_error
                && to_fetch.contains(&name)
            {
                Err(error.clone())
            } else if refused.contains(&name) {
                self.find_in_history(name)
            } else {
                let found = find(&repo, name).or_else(|| find_abbreviated(&repo, name));
                found.ok_or_else(|| self.not_found(name))
            };
            commits.insert(name, commit);
        }
        Ok(commits)
    }

    /// Fetches the commits, and adds those that the server will not give to `refused`.
    fn fetch_commits<'w>(
        &self,
        wanted: &[CommitName<'w>],
        refused: &mut BTreeSet<CommitName<'w>>,
    ) -> Result<()> {
        let git = self.git()?;
        let refspecs: Vec<_> = wanted.iter().map(|name| name.refspec()).collect();
        let fetched = git.fetch(&SHALLOW, &refspecs).or_else(|failure| match failure.cause {
            Cause::NoShallow => {
                debug!(
                    "{}: the server refuses a shallow fetch, so fetching in full",
                    self.cache.safe_url
                );
                git.fetch(&[], &refspecs)
            }
            _ => Err(failure),
        });
        match (fetched, wanted) {
            (Ok(()), _) => {}
            (Err(failure), _) if !matches!(failure.cause, Cause::NoSuchRef | Cause::RefusedId) => {
                return Err(self.record_failure(&failure));
            }
            (Err(_), [only]) => {
                refused.insert(*only);
            }
            // git does not say which one the server refused, so bisect.
            (Err(_), _) => {
                let (left, right) = wanted.split_at(wanted.len() / 2);
                self.fetch_commits(left, refused)?;
                self.fetch_commits(right, refused)?;
            }
        }
        Ok(())
    }

    /// Looks for a commit in the whole history. That is the only way for an abbreviated id, and
    /// with a server that takes no request by id.
    fn find_in_history(&self, wanted: CommitName) -> Result<Oid> {
        if matches!(wanted, CommitName::Ref(name) if !is_abbreviation(name)) {
            return Err(self.not_found(wanted));
        }
        let look = || {
            let repo = self.cache.open()?;
            Ok::<_, Error>(match wanted {
                CommitName::Commit(_) => find(&repo, wanted),
                CommitName::Ref(_) => find_abbreviated(&repo, wanted),
            })
        };
        if let Some(commit) = look()? {
            return Ok(commit);
        }
        debug!("{}: fetching the history, to look for {wanted} in it", self.cache.safe_url);
        self.fetch_history(&["--filter=blob:none"])?;
        look()?.ok_or_else(|| self.not_found(wanted))
    }

    pub fn tags(&self) -> Result<Vec<String>> {
        self.git()?.ref_names(&["--tags"]).map_err(|failure| self.record_failure(&failure))
    }

    pub fn fetch_history(&self, options: &[&str]) -> Result<()> {
        let refspecs = ["heads", "tags"].map(|kind| format!("+refs/{kind}/*:refs/all/{kind}/*"));
        // git's own number for a depth without limit, which unlike `--unshallow` suits any cache.
        let options = [options, &["--depth=2147483647", "--prune"]].concat();
        self.git()?.fetch(&options, &refspecs).map_err(|failure| self.record_failure(&failure))
    }

    /// Fetches those of the blobs that the cache lacks. They belong to `commits`, and to as many
    /// skills or plugins as `trees` says.
    pub fn ensure_blobs(
        &self,
        ids: impl IntoIterator<Item = Oid>,
        commits: &BTreeSet<Oid>,
        trees: usize,
    ) -> Result<()> {
        let missing = self.missing_blobs(ids)?;
        if missing.is_empty() {
            debug!("{}: the files are in the cache", self.cache.safe_url);
            return Ok(());
        }
        let git = self.git()?;
        debug!("{}: fetching {}", self.cache.safe_url, text::count(missing.len(), "file"));
        let lines: Vec<_> = missing.iter().map(Oid::to_string).collect();
        let most_bytes = PACK_BYTES_PER_TREE * trees as u64;
        match (Git { most_bytes, ..git }).fetch_blobs(&lines) {
            Err(failure) if failure.cause == Cause::RefusedId => {}
            other => return other.map_err(|failure| self.record_failure(&failure)),
        }
        // The server filters but takes no request for a blob, so ask again without the filter.
        debug!(
            "{}: the server refuses single files, so fetching whole commits",
            self.cache.safe_url
        );
        let whole = ["--refetch", "--no-filter"];
        let refspecs: Vec<_> = commits.iter().map(|id| CommitName::Commit(*id).refspec()).collect();
        if git.fetch(&[&whole[..], &["--depth=1"]].concat(), &refspecs).is_err() {
            // Deepen first: a server leaves out the blobs of any commit that it unshallows.
            self.fetch_history(&["--filter=blob:none"])?;
            self.fetch_history(&whole)?;
        }
        if self.missing_blobs(missing)?.is_empty() {
            return Ok(());
        }
        Err(Error::new(format!(
            "{} no longer has the files of a locked commit",
            self.cache.safe_url
        ))
        .help("restore the commit there, or move the pin with `hermesctl lock --upgrade`"))
    }

    /// Those of `ids` that the cache lacks, each once, in order.
    pub fn missing_blobs(&self, ids: impl IntoIterator<Item = Oid>) -> Result<IndexSet<Oid>> {
        let repo = self.cache.open()?;
        let objects = repo.odb().map_err(|cause| self.cache.unreadable(cause))?;
        Ok(ids
            .into_iter()
            .filter(|id| !objects.exists_ext(*id, OdbLookupFlags::NO_REFRESH))
            .collect())
    }

    /// A way to run git on the cache. Offline, this fails.
    fn git(&self) -> Result<Git<'_>> {
        let Cache { url, dir, safe_url, .. } = self.cache;
        let lock =
            self.lock.as_ref().ok_or_else(|| not_cached(&format!("content from {safe_url}")))?;
        Ok(Git { url, dir, lock: lock.file(), timeout: timeout_or(TIMEOUT)?, most_bytes: u64::MAX })
    }

    /// Turns git's failure into an error, and notes if it shows the cache to be damaged.
    fn record_failure(&self, failure: &Failure) -> Error {
        if failure.cause == Cause::Damaged {
            self.cache.damaged.store(true, Ordering::Relaxed);
        }
        failure.error(self.cache.url)
    }

    /// The error for a commit that neither the cache nor the server has.
    fn not_found(&self, wanted: CommitName) -> Error {
        let safe_url = &self.cache.safe_url;
        let Ok(git) = self.git() else {
            return not_cached(&format!("{wanted} of {safe_url}"));
        };
        match wanted {
            CommitName::Commit(id) => Error::new(format!("commit {id} is gone from {safe_url}"))
                .help("restore it there, or move on: `hermesctl lock --upgrade`, or another `ref`"),
            CommitName::Ref("HEAD") => Error::new(format!("{safe_url} has no default branch"))
                .help("push a commit to it, or name a branch with `ref`"),
            CommitName::Ref(name) => {
                let names = git.ref_names(&["--heads", "--tags"]).unwrap_or_default();
                let help = match text::nearest(name, names.iter().map(String::as_str)) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => "check `ref`, or leave it out for the default branch".to_owned(),
                };
                Error::new(format!("{safe_url} has no branch, tag or commit `{name}`")).help(help)
            }
        }
    }
}

fn find(repo: &Repository, wanted: CommitName) -> Option<Oid> {
    let id = match wanted {
        CommitName::Commit(id) => id,
        CommitName::Ref(_) => repo.refname_to_id(&wanted.local_ref()).ok()?,
    };
    Some(repo.find_object(id, None).ok()?.peel_to_commit().ok()?.id())
}

fn find_abbreviated(repo: &Repository, wanted: CommitName) -> Option<Oid> {
    match wanted {
        CommitName::Ref(name) if is_abbreviation(name) => {
            Some(repo.find_commit_by_prefix(name).ok()?.id())
        }
        _ => None,
    }
}

fn is_abbreviation(name: &str) -> bool {
    (7..40).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}
