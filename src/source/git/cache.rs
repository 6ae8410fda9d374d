//! One bare repository for each URL, holding shallow commits and only the blobs that were wanted.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use git2::{OdbLookupFlags, Oid, Repository};
use indexmap::IndexSet;

use super::program::{Cause, Failure, Git};
use crate::base::error::{Error, IoContext, Result, if_present};
use crate::base::text;
use crate::secret::without_credentials;
use crate::source::Fetcher;
use crate::source::fetch::{TIMEOUT, not_cached, timeout_or};
use crate::tree::Digest;

const LOCK_PATIENCE: Duration = Duration::from_secs(600);
const SHALLOW: [&str; 2] = ["--depth=1", "--filter=blob:none"];

/// How a request names its commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Wanted<'a> {
    Commit(Oid),
    Ref(&'a str),
}

impl<'a> Wanted<'a> {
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

fn hashed(text: &str) -> String {
    hex::encode(&Digest::of_bytes(text.as_bytes()).0[..16])
}

pub struct Cache<'a> {
    url: &'a str,
    /// The URL without credentials.
    pub shown: String,
    dir: PathBuf,
    offline: bool,
    damaged: AtomicBool,
}

impl<'a> Cache<'a> {
    pub fn new(fetcher: &Fetcher, url: &'a str) -> Self {
        let shown = without_credentials(url);
        let dir = fetcher.cache_dir.join("git").join(hashed(&shown));
        Self { url, shown, dir, offline: fetcher.offline, damaged: AtomicBool::new(false) }
    }

    pub fn open(&self) -> Result<Repository> {
        Repository::open_bare(&self.dir).map_err(|cause| self.unreadable(cause))
    }

    pub fn unreadable(&self, cause: git2::Error) -> Error {
        self.damaged.store(true, Ordering::Relaxed);
        Error::new(format!("cannot read the cached copy of {}: {}", self.shown, cause.message()))
            .help(format!("delete {}, which loses nothing, and fetch again", self.dir.display()))
    }

    /// Whether an error so far may go away with an empty cache.
    pub fn is_worth_emptying(&self) -> bool {
        !self.offline && self.damaged.load(Ordering::Relaxed)
    }

    /// Takes the right to fetch. Reading needs no lock, as packs are only ever added.
    pub fn lock(&self) -> Result<Session<'_>> {
        let mut session = Session { cache: self, lock: None };
        if self.offline {
            return if self.dir.is_dir() { Ok(session) } else { Err(not_cached(&self.shown)) };
        }
        let parent = self.dir.parent().unwrap_or(&self.dir);
        fs::create_dir_all(parent).cannot("create", parent)?;
        session.lock = Some(wait_for_lock(&self.dir.with_extension("lock"))?);
        if self.damaged.swap(false, Ordering::Relaxed) {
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

fn wait_for_lock(path: &Path) -> Result<File> {
    let options = File::options().read(true).write(true).create(true).truncate(false).clone();
    let file = options.open(path).cannot("open", path)?;
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(cause)) => return Err(cause).cannot("lock", path),
            Err(_) if start.elapsed() < LOCK_PATIENCE => {
                std::thread::sleep(Duration::from_millis(20))
            }
            Err(_) => {
                return Err(Error::new(format!("another fetch still holds {}", path.display()))
                    .help("wait for it or end it, or set HERMESCTL_CACHE to another directory"));
            }
        }
    }
}

/// The cache while we may fetch into it. Offline there is no lock, and nothing is fetched.
pub struct Session<'a> {
    pub cache: &'a Cache<'a>,
    lock: Option<File>,
}

impl Session<'_> {
    /// Finds the commits, in one fetch unless the server refuses one of them.
    pub fn commits<'w>(
        &self,
        wanted: &BTreeSet<Wanted<'w>>,
    ) -> Result<HashMap<Wanted<'w>, Result<Oid>>> {
        let repo = self.cache.open()?;
        let is_settled = |it: Wanted| matches!(it, Wanted::Commit(_)) && find(&repo, it).is_some();
        let needed: Vec<_> = wanted.iter().copied().filter(|it| !is_settled(*it)).collect();
        let mut refused = BTreeSet::new();
        let mut outage = None;
        if self.lock.is_some() && !needed.is_empty() {
            outage = self.fetch_commits(&needed, &mut refused).err();
        }
        let repo = self.cache.open()?;
        let commit = |it: Wanted| match &outage {
            Some(error) if needed.contains(&it) => Err(error.clone()),
            _ if refused.contains(&it) => self.find_in_history(it),
            _ => find(&repo, it)
                .or_else(|| find_abbreviated(&repo, it))
                .ok_or_else(|| self.missing(it)),
        };
        Ok(wanted.iter().map(|&it| (it, commit(it))).collect())
    }

    fn fetch_commits<'w>(
        &self,
        wanted: &[Wanted<'w>],
        refused: &mut BTreeSet<Wanted<'w>>,
    ) -> Result<()> {
        let git = self.git()?;
        let refspecs: Vec<_> = wanted.iter().map(|it| it.refspec()).collect();
        let fetched = git.fetch(&SHALLOW, &refspecs).or_else(|failure| match failure.cause {
            Cause::NoShallow => git.fetch(&[], &refspecs),
            _ => Err(failure),
        });
        match (fetched, wanted) {
            (Ok(()), _) => {}
            (Err(failure), _) if !matches!(failure.cause, Cause::NoSuchRef | Cause::RefusedId) => {
                return Err(self.failed(&failure));
            }
            (Err(_), [only]) => drop(refused.insert(*only)),
            (Err(_), _) => {
                let (left, right) = wanted.split_at(wanted.len() / 2);
                self.fetch_commits(left, refused)?;
                self.fetch_commits(right, refused)?;
            }
        }
        Ok(())
    }

    /// For an abbreviated commit, and for a server that takes no request by id.
    fn find_in_history(&self, wanted: Wanted) -> Result<Oid> {
        if matches!(wanted, Wanted::Ref(name) if !is_abbreviation(name)) {
            return Err(self.missing(wanted));
        }
        let look = || {
            let repo = self.cache.open()?;
            Ok::<_, Error>(match wanted {
                Wanted::Commit(_) => find(&repo, wanted),
                Wanted::Ref(_) => find_abbreviated(&repo, wanted),
            })
        };
        if let Some(commit) = look()? {
            return Ok(commit);
        }
        self.fetch_history(&["--filter=blob:none"])?;
        look()?.ok_or_else(|| self.missing(wanted))
    }

    fn fetch_history(&self, options: &[&str]) -> Result<()> {
        let refspecs = ["heads", "tags"].map(|kind| format!("+refs/{kind}/*:refs/all/{kind}/*"));
        // git's own number for a depth without limit, which unlike `--unshallow` suits any cache.
        let options = [options, &["--depth=2147483647", "--prune"]].concat();
        self.git()?.fetch(&options, &refspecs).map_err(|failure| self.failed(&failure))
    }

    /// Makes sure of the blobs, which belong to `commits`.
    pub fn blobs(&self, ids: impl IntoIterator<Item = Oid>, commits: &BTreeSet<Oid>) -> Result<()> {
        let missing = self.absent(ids)?;
        if missing.is_empty() {
            return Ok(());
        }
        let git = self.git()?;
        let lines: Vec<_> = missing.iter().map(Oid::to_string).collect();
        match git.fetch_blobs(&lines) {
            Err(failure) if failure.cause == Cause::RefusedId => {}
            other => return other.map_err(|failure| self.failed(&failure)),
        }
        // The server filters but takes no request for a blob, so ask again without the filter.
        let whole = ["--refetch", "--no-filter"];
        let refspecs: Vec<_> = commits.iter().map(|id| Wanted::Commit(*id).refspec()).collect();
        if git.fetch(&[&whole[..], &["--depth=1"]].concat(), &refspecs).is_err() {
            // Deepen first: a server leaves out the blobs of any commit that it unshallows.
            self.fetch_history(&["--filter=blob:none"])?;
            self.fetch_history(&whole)?;
        }
        if self.absent(missing)?.is_empty() {
            return Ok(());
        }
        Err(Error::new(format!("{} no longer has the files of a locked commit", self.cache.shown))
            .help("restore the commit there, or move the pin with `hermesctl lock --upgrade`"))
    }

    /// Those of `ids` that the cache lacks, each once, in order.
    pub fn absent(&self, ids: impl IntoIterator<Item = Oid>) -> Result<IndexSet<Oid>> {
        let repo = self.cache.open()?;
        let objects = repo.odb().map_err(|cause| self.cache.unreadable(cause))?;
        Ok(ids
            .into_iter()
            .filter(|id| !objects.exists_ext(*id, OdbLookupFlags::NO_REFRESH))
            .collect())
    }

    fn git(&self) -> Result<Git<'_>> {
        let Cache { url, dir, shown, .. } = self.cache;
        let lock =
            self.lock.as_ref().ok_or_else(|| not_cached(&format!("content from {shown}")))?;
        Ok(Git { url, dir, lock, timeout: timeout_or(TIMEOUT)? })
    }

    fn failed(&self, failure: &Failure) -> Error {
        self.cache.damaged.fetch_or(failure.cause == Cause::Damaged, Ordering::Relaxed);
        failure.error(self.cache.url)
    }

    fn missing(&self, wanted: Wanted) -> Error {
        let shown = &self.cache.shown;
        match (wanted, self.git()) {
            (Wanted::Commit(id), Err(_)) => not_cached(&format!("commit {id} of {shown}")),
            (Wanted::Ref(name), Err(_)) => not_cached(&format!("`{name}` of {shown}")),
            (Wanted::Commit(id), _) => Error::new(format!("commit {id} is gone from {shown}"))
                .help("restore it there, or move on: `hermesctl lock --upgrade`, or another `ref`"),
            (Wanted::Ref("HEAD"), _) => Error::new(format!("{shown} has no default branch"))
                .help("push a commit to it, or name a branch with `ref`"),
            (Wanted::Ref(name), Ok(git)) => {
                let names = git.branches_and_tags().unwrap_or_default();
                let help = match text::nearest(name, names.iter().map(String::as_str)) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => "check `ref`, or leave it out for the default branch".to_owned(),
                };
                Error::new(format!("{shown} has no branch, tag or commit `{name}`")).help(help)
            }
        }
    }
}

fn find(repo: &Repository, wanted: Wanted) -> Option<Oid> {
    let id = match wanted {
        Wanted::Commit(id) => id,
        Wanted::Ref(_) => repo.refname_to_id(&wanted.local_ref()).ok()?,
    };
    Some(repo.find_object(id, None).ok()?.peel_to_commit().ok()?.id())
}

fn find_abbreviated(repo: &Repository, wanted: Wanted) -> Option<Oid> {
    match wanted {
        Wanted::Ref(name) if is_abbreviation(name) => {
            Some(repo.find_commit_by_prefix(name).ok()?.id())
        }
        _ => None,
    }
}

fn is_abbreviation(name: &str) -> bool {
    (7..40).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}
