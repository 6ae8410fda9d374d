//! Remembers each tree's digest by the status of its files, so that a check reads none of them.
//!
//! Directories are among the remembered paths: adding or removing a name changes their times, so
//! a check need not list them either.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use rustix::fs::{AtFlags, Mode, OFlags, Stat, fstat, open, statat};
use serde::{Deserialize, Serialize};

use super::installed::{self, Examined, Expected, Installed, Trees};
use super::{Digest, Hasher};
use crate::base::error::Result;

/// A file can change again within one tick of the file system's clock and keep its times, so one
/// that young is not remembered. Times without a fraction mean a clock of up to two seconds.
const FINE_TICK: Duration = Duration::from_millis(25);
const COARSE_TICK: Duration = Duration::from_secs(3);

/// Only a large tree, such as a remote layer, is worth sharing out among threads.
const PATHS_PER_TASK: usize = 64;

/// Each instance takes a tree's statuses once. A later look at the disk needs a new instance.
pub struct StatCache {
    file: PathBuf,
    /// It is read when first needed.
    known: OnceLock<Remembered>,
    learned: Mutex<Remembered>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Remembered {
    /// By their roots.
    trees: HashMap<String, CachedDigest>,
    /// Each is the digest of a question and its answer, so a damaged one is only a miss.
    answers: HashSet<[u8; 32]>,
}

#[derive(Clone, Serialize, Deserialize)]
struct CachedDigest {
    /// The paths below the root, each ended by a NUL.
    paths: String,
    kept: Vec<String>,
    depends_on_source: bool,
    digest: [u8; 32],
    /// Covers the other fields and every status, so a damaged entry is only a miss.
    signature: [u8; 32],
    /// The digest of the statuses that are on disk now, or `None` if a path cannot be read.
    #[serde(skip)]
    on_disk: OnceLock<Option<Digest>>,
}

/// Inode, mode, size, mtime and ctime. No program can set a ctime back.
type Status = [i64; 7];

impl StatCache {
    /// `name` tells it from the others in the same cache directory.
    pub fn new(cache_dir: &Path, name: &str) -> Self {
        let file = cache_dir.join("status").join(name);
        Self { file, known: OnceLock::new(), learned: Mutex::default() }
    }

    fn known(&self) -> &Remembered {
        self.known.get_or_init(|| {
            let bytes = crate::fs::read(&self.file).unwrap_or_default();
            postcard::from_bytes(&bytes).unwrap_or_default()
        })
    }

    /// Reads the cache now, for a caller that has other work to do meanwhile.
    pub fn load(&self) {
        self.known();
    }

    /// Takes the statuses of every remembered tree now, before it is known which are wanted.
    pub fn read_ahead(&self) {
        self.known().trees.par_iter().for_each(|(root, known)| {
            known.statuses_on_disk(Path::new(root));
        });
    }

    /// As [`installed::examine`].
    pub fn examine(
        &self,
        root: &Path,
        expected: &Expected,
        trees: &dyn Trees,
    ) -> Result<Installed> {
        let Some(key) = root.to_str() else {
            return Ok(installed::examine(root, expected, trees)?.into());
        };
        if let Some(known) = self.known().trees.get(key)
            && let Some(statuses) = known.statuses_on_disk(root)
            && known.sign(expected, statuses) == known.signature
        {
            return Ok(Installed { digest: Some(Digest(known.digest)), kept: known.kept.clone() });
        }
        let began = SystemTime::now();
        let examined = installed::examine(root, expected, trees)?;
        if let Some(known) = CachedDigest::new(&examined, expected, began)
            && let Ok(mut learned) = self.learned.lock()
        {
            learned.trees.insert(key.to_owned(), known);
        }
        Ok(examined.into())
    }

    /// The answer to a `question` that can never have another, such as one about the content that
    /// has some digest. If `find_out` cannot tell, nothing is remembered.
    pub fn answer(&self, question: &str, find_out: impl FnOnce() -> Option<bool>) -> Option<bool> {
        let entry = |answer: bool| Digest::of_bytes(format!("{question} {answer}").as_bytes()).0;
        for answer in [true, false] {
            if self.known().answers.contains(&entry(answer)) {
                return Some(answer);
            }
        }
        let answer = find_out()?;
        if let Ok(mut learned) = self.learned.lock() {
            learned.answers.insert(entry(answer));
        }
        Some(answer)
    }

    /// Failing to save only makes the next run slower.
    pub fn save(&self) -> Option<()> {
        let mut all = self.learned.lock().ok()?.clone();
        // A tree that has been removed is forgotten, or every check would go on looking for it.
        let is_gone = |known: &CachedDigest| known.on_disk.get() == Some(&None);
        let Remembered { trees, answers } = self.known();
        if all.trees.is_empty() && all.answers.is_empty() && !trees.values().any(is_gone) {
            return None;
        }
        all.answers.extend(answers);
        for (root, known) in trees.iter().filter(|(_, known)| !is_gone(known)) {
            all.trees.entry(root.clone()).or_insert_with(|| known.clone());
        }
        let dir = self.file.parent()?;
        std::fs::create_dir_all(dir).ok()?;
        let draft = tempfile::NamedTempFile::new_in(dir).ok()?;
        std::fs::write(&draft, postcard::to_allocvec(&all).ok()?).ok()?;
        draft.persist(&self.file).ok()?;
        Some(())
    }
}

impl CachedDigest {
    /// `None` if the tree cannot be remembered: a name is not UTF-8, the digest is a guess, or a
    /// file changed too shortly before `began`, when the hashing started.
    fn new(examined: &Examined, expected: &Expected, began: SystemTime) -> Option<Self> {
        if examined.is_guess {
            return None;
        }
        let entries = &examined.split.entries;
        let mut known = Self {
            paths: String::new(),
            kept: examined.split.kept.clone(),
            depends_on_source: examined.depends_on_source,
            digest: examined.digest?.0,
            signature: [0; 32],
            on_disk: OnceLock::new(),
        };
        for entry in entries.get(1..)? {
            known.paths.push_str(entry.path.to_str()?);
            known.paths.push('\0');
        }
        let statuses = entries.iter().map(|entry| settled_status(&entry.metadata, began));
        known.signature = known.sign(expected, digest_of(statuses)?);
        Some(known)
    }

    fn statuses_on_disk(&self, root: &Path) -> Option<Digest> {
        // Not `get_or_init`: while this thread waits for rayon, it may pick up a task for this tree.
        if self.on_disk.get().is_none() {
            let _ = self.on_disk.set(self.take_statuses(root));
        }
        *self.on_disk.get()?
    }

    fn take_statuses(&self, root: &Path) -> Option<Digest> {
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let dir = open(root, flags, Mode::empty()).ok()?;
        let paths: Vec<_> = self.paths.split_terminator('\0').collect();
        let below: Vec<_> = paths
            .par_iter()
            .with_min_len(PATHS_PER_TASK)
            .map(|path| statat(&dir, *path, AtFlags::SYMLINK_NOFOLLOW).ok().map(status_of))
            .collect();
        digest_of([fstat(&dir).ok().map(status_of)].into_iter().chain(below))
    }

    fn sign(&self, expected: &Expected, statuses: Digest) -> [u8; 32] {
        let mut hasher = Hasher::starting_with(&self.digest);
        hasher.update(&self.paths);
        for list in [&self.kept, &expected.keep.globs, &expected.keep.names] {
            hasher.update(list.join("\0"));
            hasher.update([1]);
        }
        if self.depends_on_source {
            hasher.update([2]);
            expected.digests.iter().for_each(|digest| hasher.update(digest.0));
        }
        hasher.update(statuses.0);
        hasher.finish().0
    }
}

/// `None` if one of them is.
fn digest_of(statuses: impl Iterator<Item = Option<Status>>) -> Option<Digest> {
    let mut hasher = Hasher::starting_with(&[]);
    for status in statuses {
        hasher.update(status?.map(i64::to_le_bytes).as_flattened());
    }
    Some(hasher.finish())
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
fn status_of(file: Stat) -> Status {
    let (inode, mode, size) = (file.st_ino as i64, file.st_mode as i64, file.st_size as i64);
    let (mtime, ctime) = (file.st_mtime as i64, file.st_ctime as i64);
    [inode, mode, size, mtime, file.st_mtime_nsec as i64, ctime, file.st_ctime_nsec as i64]
}

/// The file's status, unless it changed within one tick of the clock before `began`.
fn settled_status(file: &Metadata, began: SystemTime) -> Option<Status> {
    let tick = if file.ctime_nsec() == 0 { COARSE_TICK } else { FINE_TICK };
    let changed = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec() as u32);
    if SystemTime::UNIX_EPOCH + changed + tick >= began {
        return None;
    }
    let (inode, mode, size) = (file.ino() as i64, file.mode().into(), file.size() as i64);
    Some([inode, mode, size, file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()])
}
