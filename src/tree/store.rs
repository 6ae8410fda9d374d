//! Trees by digest, in few large files. The cache is one store, and each state has one.
//!
//! A pack is its trees, an index of them, the index's length, and `MAGIC`, which holds the
//! format's version. Trees and the index are in postcard's encoding. A pack never changes.
//!
//! Damage and failure differ here. Bytes that were read and are wrong count as a missing tree. A
//! read that fails is an error, since the tree may well be there.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::base::error::{Error, IoContext, Result, if_present};
use crate::fs::{self, FileStyle};
use crate::tree::{self, Digest, Tree};

const MAGIC: &[u8; 16] = b"hermesctl pack 1";
const MAGIC_BEFORE_VERSION: &[u8] = b"hermesctl pack ";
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
    drafts: Vec<PathBuf>,
    /// Packs whose index makes no sense.
    damaged: Vec<PathBuf>,
    /// Why a pack could not be used: it could not be read, or a later release wrote it.
    unusable: Option<Error>,
}

/// The result of [`Store::repack`].
#[derive(Default)]
pub struct Repacked {
    /// Files that hold no wanted tree which is not also in another.
    pub obsolete: Vec<PathBuf>,
    /// How much smaller the store is once those are deleted.
    pub bytes_saved: u64,
    /// Packs that stay, since they may hold what is left of a wanted tree.
    pub damaged: BTreeSet<PathBuf>,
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

    fn index(&self) -> Result<Arc<Index>> {
        let mut cached = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        match &*cached {
            Some(index) => Ok(Arc::clone(index)),
            None => Ok(Arc::clone(cached.insert(Arc::new(Index::read(&self.dir)?)))),
        }
    }

    /// A digest that changes when a pack is added, removed or written to. It reads none of them.
    pub fn status(&self) -> Result<Digest> {
        let mut lines = Vec::new();
        for path in fs::children(&self.dir)? {
            let file = path.symlink_metadata().cannot("read", &path)?;
            let status = (file.ino(), file.size(), file.ctime(), file.ctime_nsec());
            lines.push(format!("{} {status:?}", path.display()));
        }
        lines.sort();
        Ok(Digest::of_bytes(lines.join("\n").as_bytes()))
    }

    /// Whether a copy that matches its digest is in a pack that this release can use.
    pub fn has_intact(&self, digest: &Digest) -> Result<bool> {
        Ok(self.index()?.tree(digest)?.is_some())
    }

    /// The tree, if a copy that matches its digest is here. It is an error if there is none, and a
    /// pack that might hold one cannot be used.
    pub fn get(&self, digest: &Digest) -> Result<Option<Tree>> {
        let index = self.index()?;
        match (index.tree(digest)?, &index.unusable) {
            (None, Some(error)) => Err(error.clone()),
            (tree, _) => Ok(tree),
        }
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

    /// Copies the wanted trees into a new pack, if the old ones hold anything else. It deletes
    /// nothing: the result says what the caller may delete.
    pub fn repack(&self, wanted: &BTreeSet<Digest>, style: FileStyle) -> Result<Repacked> {
        let index = self.index()?;
        if let Some(error) = &index.unusable {
            return Err(error.clone());
        }
        let mut obsolete = index.drafts.clone();
        let mut damaged = BTreeSet::from_iter(index.damaged.iter().cloned());
        let mut written = Vec::new();
        let has_garbage = index
            .places
            .iter()
            .any(|(digest, copies)| copies.len() > 1 || !wanted.contains(digest));
        if has_garbage {
            let writer = self.writer(style);
            for digest in wanted {
                let Some(copies) = index.places.get(digest) else { continue };
                match index.tree(digest)? {
                    Some(tree) => writer.add(*digest, &tree)?,
                    None => {
                        damaged.extend(copies.iter().map(|copy| index.packs[copy.pack].clone()))
                    }
                }
            }
            written = writer.finish()?;
            fs::flush(&written)?;
            obsolete.extend(index.packs.iter().filter(|pack| !damaged.contains(*pack)).cloned());
        }
        let bytes_saved = size_of_files(&obsolete)?.saturating_sub(size_of_files(&written)?);
        Ok(Repacked { obsolete, bytes_saved, damaged })
    }
}

impl Index {
    fn read(dir: &Path) -> Result<Self> {
        let mut index = Self::default();
        for path in fs::children(dir)? {
            match path.extension().and_then(|extension| extension.to_str()) {
                Some("draft") => index.drafts.push(path),
                Some("pack") => index.add_pack(path),
                _ => {}
            }
        }
        Ok(index)
    }

    fn add_pack(&mut self, pack: PathBuf) {
        match if_present(read_index(&pack)).cannot("read", &pack) {
            Ok(Some(PackIndex::Entries(entries))) => {
                for (digest, offset, length) in entries {
                    let place = Place { pack: self.packs.len(), offset, length };
                    self.places.entry(Digest(digest)).or_default().push(place);
                }
                self.packs.push(pack);
            }
            Ok(Some(PackIndex::Damaged)) => self.damaged.push(pack),
            Ok(Some(PackIndex::Newer(version))) => {
                self.unusable = Some(Error::newer_format(pack.display(), version));
            }
            // A `gc` has removed it since the listing.
            Ok(None) => {}
            Err(error) => self.unusable = Some(error),
        }
    }

    /// The first copy that matches its digest.
    fn tree(&self, digest: &Digest) -> Result<Option<Tree>> {
        let mut failure = None;
        for place in self.places.get(digest).into_iter().flatten() {
            let pack = &self.packs[place.pack];
            let bytes = fs::open(pack).and_then(|file| read_at(&file, place.offset, place.length));
            match if_present(bytes).cannot("read", pack) {
                Ok(bytes) => {
                    let tree = bytes.and_then(|bytes| decode_tree(&bytes));
                    if let Some(tree) = tree.filter(|tree| tree.digest() == *digest) {
                        return Ok(Some(tree));
                    }
                }
                Err(error) => failure = Some(error),
            }
        }
        failure.map_or(Ok(None), Err)
    }
}

fn size_of_files(paths: &[PathBuf]) -> Result<u64> {
    let mut size = 0;
    for path in paths {
        let metadata = path.symlink_metadata().cannot("read", path)?;
        if metadata.is_file() {
            size += metadata.len();
        }
    }
    Ok(size)
}

/// `None` if the bytes are damaged.
fn decode_tree(bytes: &[u8]) -> Option<Tree> {
    let files: Vec<PackedFile> = postcard::from_bytes(bytes).ok()?;
    let files = files.into_iter().map(|(path, executable, Bytes(bytes))| {
        (path.to_owned(), tree::File { bytes: bytes.to_vec(), executable })
    });
    Tree::new(files).ok()
}

/// What the end of a pack turns out to hold.
enum PackIndex {
    Entries(Vec<IndexEntry>),
    Damaged,
    Newer(char),
}

fn read_index(pack: &Path) -> io::Result<PackIndex> {
    let file = fs::open(pack)?;
    let Some(end) = file.metadata()?.len().checked_sub(TRAILER) else {
        return Ok(PackIndex::Damaged);
    };
    let (mut length, mut magic) = ([0; 8], [0; MAGIC.len()]);
    file.read_exact_at(&mut length, end)?;
    file.read_exact_at(&mut magic, end + 8)?;
    if let Some(&[version @ b'2'..=b'9']) = magic.strip_prefix(MAGIC_BEFORE_VERSION) {
        return Ok(PackIndex::Newer(version.into()));
    }
    let length = u64::from_le_bytes(length);
    if magic != *MAGIC || length > end {
        return Ok(PackIndex::Damaged);
    }
    let bytes = read_at(&file, end - length, length)?;
    // A damaged entry must not make a reader allocate or read more than the pack holds.
    let is_inside = |(_digest, offset, length): &IndexEntry| offset.saturating_add(*length) <= end;
    match postcard::from_bytes::<Vec<IndexEntry>>(&bytes) {
        Ok(entries) if entries.iter().all(is_inside) => Ok(PackIndex::Entries(entries)),
        _ => Ok(PackIndex::Damaged),
    }
}

fn read_at(file: &File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length.try_into().map_err(io::Error::other)?];
    file.read_exact_at(&mut bytes, offset)?;
    Ok(bytes)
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
