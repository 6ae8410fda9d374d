//! Trees by digest, in few large files. The cache is one store, and each state has one.
//!
//! A pack is its trees, an index of them, the index's length, and `MAGIC`, which holds the
//! format's version. Trees and the index are in postcard's encoding. A pack never changes.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::base::error::{Error, IoContext, Result};
use crate::fs::{self, FileStyle};
use crate::tree::{self, Digest, Tree};

const MAGIC: &[u8; 16] = b"hermesctl pack 1";
const TRAILER: u64 = 8 + MAGIC.len() as u64;

/// A tree's digest, offset and length.
type IndexEntry = ([u8; 32], u64, u64);
/// A file's path, execute bit and content.
type PackedFile<'a> = (&'a str, bool, Bytes<'a>);

pub struct Store {
    dir: PathBuf,
    index: Mutex<Option<Arc<Index>>>,
}

#[derive(Default)]
struct Index {
    packs: Vec<PathBuf>,
    /// Where each tree is. There can be several copies, of which one may be damaged.
    places: HashMap<Digest, Vec<Place>>,
}

struct Place {
    /// An index into [`Index::packs`].
    pack: usize,
    offset: u64,
    length: u64,
}

impl Store {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, index: Mutex::default() }
    }

    fn index(&self) -> Arc<Index> {
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(index.get_or_insert_with(|| {
            let mut index = Index::default();
            for pack in fs::children(&self.dir).unwrap_or_default() {
                if let Some(entries) = read_index(&pack) {
                    for (digest, offset, length) in entries {
                        let place = Place { pack: index.packs.len(), offset, length };
                        index.places.entry(Digest(digest)).or_default().push(place);
                    }
                    index.packs.push(pack);
                }
            }
            Arc::new(index)
        }))
    }

    pub fn contains(&self, digest: &Digest) -> bool {
        self.index().places.contains_key(digest)
    }

    /// The tree, if a copy that matches its digest is here.
    pub fn get(&self, digest: &Digest) -> Option<Tree> {
        let index = self.index();
        index.places.get(digest)?.iter().find_map(|&Place { pack, offset, length }| {
            let bytes = read_at(&File::open(&index.packs[pack]).ok()?, offset, length)?;
            let files: Vec<PackedFile> = postcard::from_bytes(&bytes).ok()?;
            let files = files.into_iter().map(|(path, executable, Bytes(bytes))| {
                (path.to_owned(), tree::File { bytes: bytes.to_vec(), executable })
            });
            Tree::new(files).ok().filter(|tree| tree.digest() == *digest)
        })
    }

    /// Starts a pack, which appears in the store once it is finished.
    pub fn writer(&self, style: FileStyle) -> PackWriter {
        let draft = self.dir.join(format!("{:016x}.draft", fastrand::u64(..)));
        PackWriter { draft, style, pack: Mutex::default() }
    }

    /// Forgets the index, so that the next lookup sees packs that were finished since.
    pub fn refresh(&self) {
        self.index.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// Drops every tree but these, and drafts that a crash left. Returns the bytes freed.
    pub fn retain(&self, wanted: &[Digest], style: FileStyle) -> Result<u64> {
        let size = || -> Result<u64> {
            Ok(fs::children(&self.dir)?
                .iter()
                .flat_map(|path| path.metadata())
                .map(|file| file.len())
                .sum())
        };
        let (index, before) = (self.index(), size()?);
        let mut old = fs::children(&self.dir)?;
        let kept = wanted.iter().filter(|digest| self.contains(digest)).count();
        if kept < index.places.len() {
            let writer = self.writer(style);
            for digest in wanted {
                if let Some(tree) = self.get(digest) {
                    writer.add(*digest, &tree)?;
                }
            }
            fs::flush(&writer.finish()?)?;
            old.retain(|path| index.packs.contains(path) || is_draft(path));
        } else {
            old.retain(|path| is_draft(path));
        }
        for path in &old {
            fs::remove(path)?;
        }
        Ok(before.saturating_sub(size()?))
    }
}

fn is_draft(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "draft")
}

/// `None` for a draft, a damaged pack, or a pack in another version of the format.
fn read_index(pack: &Path) -> Option<Vec<IndexEntry>> {
    if is_draft(pack) {
        return None;
    }
    let file = File::open(pack).ok()?;
    let end = file.metadata().ok()?.len().checked_sub(TRAILER)?;
    let trailer = read_at(&file, end, TRAILER)?;
    let length = u64::from_le_bytes(trailer.strip_suffix(MAGIC)?.try_into().ok()?);
    let entries: Vec<IndexEntry> =
        postcard::from_bytes(&read_at(&file, end.checked_sub(length)?, length)?).ok()?;
    // A damaged length must not make a reader allocate more than the pack holds.
    if entries.iter().any(|(_digest, _offset, length)| *length > end) {
        return None;
    }
    Some(entries)
}

fn read_at(file: &File, offset: u64, length: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length.try_into().ok()?];
    file.read_exact_at(&mut bytes, offset).ok()?;
    Some(bytes)
}

/// Serde would otherwise write a slice one byte at a time.
#[derive(serde::Deserialize)]
struct Bytes<'a>(&'a [u8]);

impl serde::Serialize for Bytes<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

pub struct PackWriter {
    draft: PathBuf,
    style: FileStyle,
    pack: Mutex<Option<(File, Vec<IndexEntry>)>>,
}

impl PackWriter {
    pub fn add(&self, digest: Digest, tree: &Tree) -> Result<()> {
        let files: Vec<PackedFile> =
            tree.iter().map(|(path, file)| (path, file.executable, Bytes(&file.bytes))).collect();
        let bytes = postcard::to_allocvec(&files).map_err(Error::new)?;
        let mut pack = self.pack.lock().unwrap_or_else(PoisonError::into_inner);
        let (file, index) = match &mut *pack {
            Some(open) => open,
            unopened => {
                fs::create_dirs(fs::parent(&self.draft), self.style)?;
                unopened.insert((fs::create_file(&self.draft, b"", false, self.style)?, Vec::new()))
            }
        };
        let offset = index.last().map_or(0, |(_, offset, length)| offset + length);
        file.write_all(&bytes).cannot("write", &self.draft)?;
        index.push((digest.0, offset, bytes.len() as u64));
        Ok(())
    }

    /// Returns what must be flushed for the pack to be durable.
    pub fn finish(mut self) -> Result<Vec<PathBuf>> {
        let pack = self.pack.get_mut().unwrap_or_else(PoisonError::into_inner);
        let Some((file, index)) = pack else {
            return Ok(Vec::new());
        };
        let mut tail = postcard::to_allocvec(index).map_err(Error::new)?;
        tail.extend((tail.len() as u64).to_le_bytes());
        tail.extend(MAGIC);
        file.write_all(&tail).cannot("write", &self.draft)?;
        let path = self.draft.with_extension("pack");
        fs::rename(&self.draft, &path)?;
        Ok(vec![fs::parent(&path).to_owned(), path])
    }
}

impl Drop for PackWriter {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.draft);
    }
}
