//! Remembers each tree's digest by the status of its files, so that a check reads none of them.
//!
//! Directories are among the remembered paths: adding or removing a name changes their times, so
//! a check need not list them either.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, Mode, OFlags, fstat, open, statat};
use serde::{Deserialize, Serialize};

use super::installed::{self, Examined, Expected, Installed, Trees};
use super::{Digest, Hasher};
use crate::base::error::Result;

/// A file can change again within one tick of the file system's clock and keep its times, so one
/// that young is not remembered. Times without a fraction mean a clock of up to two seconds.
const FINE_TICK: Duration = Duration::from_millis(25);
const COARSE_TICK: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct StatCache {
    file: Option<PathBuf>,
    known: HashMap<String, CachedDigest>,
    learned: Mutex<Vec<(String, CachedDigest)>>,
}

#[derive(Serialize, Deserialize)]
struct CachedDigest {
    /// The paths below the root, each ended by a NUL.
    paths: String,
    kept: Vec<String>,
    depends_on_source: bool,
    digest: [u8; 32],
    /// Covers the other fields and every status, so a damaged entry is only a miss.
    signature: [u8; 32],
}

/// Inode, mode, size, mtime and ctime. No program can set a ctime back.
type Status = [i64; 7];

impl StatCache {
    pub fn load(file: PathBuf) -> Self {
        let bytes = crate::fs::read(&file).unwrap_or_default();
        let known = postcard::from_bytes(&bytes).unwrap_or_default();
        Self { file: Some(file), known, learned: Mutex::default() }
    }

    /// As [`installed::examine`].
    pub fn examine(
        &self,
        root: &Path,
        expected: &Expected,
        trees: &dyn Trees,
    ) -> Result<Installed> {
        let (Some(key), Some(_)) = (root.to_str(), &self.file) else {
            return Ok(installed::examine(root, expected, trees)?.into());
        };
        if let Some(known) = self.known.get(key)
            && known.current_signature(root, expected) == Some(known.signature)
        {
            return Ok(Installed { digest: Some(Digest(known.digest)), kept: known.kept.clone() });
        }
        let began = SystemTime::now();
        let examined = installed::examine(root, expected, trees)?;
        if let Some(known) = CachedDigest::new(&examined, expected, began)
            && let Ok(mut learned) = self.learned.lock()
        {
            learned.push((key.to_owned(), known));
        }
        Ok(examined.into())
    }

    /// Failing to save only makes the next run slower.
    pub fn save(mut self) -> Option<()> {
        let learned = self.learned.into_inner().ok().filter(|learned| !learned.is_empty())?;
        self.known.extend(learned);
        let file = self.file?;
        std::fs::create_dir_all(file.parent()?).ok()?;
        let draft = tempfile::NamedTempFile::new_in(file.parent()?).ok()?;
        std::fs::write(&draft, postcard::to_allocvec(&self.known).ok()?).ok()?;
        draft.persist(file).ok()?;
        Some(())
    }
}

impl CachedDigest {
    /// `None` if the tree cannot be remembered: a name is not UTF-8, the digest is a guess, or a file changed too shortly
    /// before `began`, when the hashing started.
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
        };
        for entry in entries.get(1..)? {
            known.paths.push_str(entry.path.to_str()?);
            known.paths.push('\0');
        }
        let statuses = entries.iter().map(|entry| settled_status(&entry.metadata, began));
        known.signature = known.sign(expected, statuses)?;
        Some(known)
    }

    /// The signature of what is on disk now. `None` if a remembered path cannot be read.
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    fn current_signature(&self, root: &Path, expected: &Expected) -> Option<[u8; 32]> {
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let dir = open(root, flags, Mode::empty()).ok()?;
        let below = self.paths.split_terminator('\0');
        let below = below.map(|path| statat(&dir, path, AtFlags::SYMLINK_NOFOLLOW));
        let statuses = std::iter::once(fstat(&dir)).chain(below).map(|stat| {
            let s = stat.ok()?;
            let (inode, mode, size) = (s.st_ino as i64, s.st_mode as i64, s.st_size as i64);
            let (mtime, ctime) = (s.st_mtime as i64, s.st_ctime as i64);
            Some([inode, mode, size, mtime, s.st_mtime_nsec as i64, ctime, s.st_ctime_nsec as i64])
        });
        self.sign(expected, statuses)
    }

    fn sign(
        &self,
        expected: &Expected,
        statuses: impl Iterator<Item = Option<Status>>,
    ) -> Option<[u8; 32]> {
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
        for status in statuses {
            hasher.update(status?.map(i64::to_le_bytes).as_flattened());
        }
        let Digest(signature) = hasher.finish();
        Some(signature)
    }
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
