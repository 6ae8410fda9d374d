//! Unpacks a skill from a ZIP or a gzipped tar, in memory and within the limits.

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, Cursor, Read};

use super::files::Files;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::tree::{self, File};

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// The most bytes that a tar may use to describe one entry.
const HEADER_BYTES: u64 = 16 * 1024;

pub fn unpack(bytes: &[u8]) -> Result<Files> {
    let files = if bytes.starts_with(GZIP_MAGIC) { untar(bytes) } else { unzip(bytes) }?;
    let mut seen = HashSet::new();
    for (path, _) in &files {
        if !seen.insert(path) {
            return Err(invalid(format!("it holds `{path}` twice")));
        }
    }
    Ok(files)
}

fn unzip(bytes: &[u8]) -> Result<Files> {
    // Counts the directory's records, since opening the archive would hold them all.
    tree::check_size(memchr::memmem::find_iter(bytes, b"PK\x01\x02").count(), 0)?;
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(invalid)?;
    let mut total = 0_u64;
    for index in 0..archive.len() {
        total = total.saturating_add(archive.by_index_raw(index).map_err(invalid)?.size());
        tree::check_size(archive.len(), total)?;
    }
    if archive.has_duplicate_names() {
        return Err(invalid("it holds one path twice"));
    }
    let mut files = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(invalid)?;
        let path = entry.name().map_err(invalid)?.into_owned();
        if entry.is_symlink() {
            return Err(invalid(format!("`{path}` is a link")));
        } else if !entry.is_dir() {
            files.push(read_member(&path, entry.unix_mode().unwrap_or(0), entry.size(), entry)?);
        }
    }
    Ok(files)
}

fn untar(bytes: &[u8]) -> Result<Files> {
    let bytes_left = Cell::new(HEADER_BYTES);
    let reader =
        LimitedReader { inner: flate2::read::GzDecoder::new(bytes), bytes_left: &bytes_left };
    let mut archive = tar::Archive::new(reader);
    let mut files = Vec::new();
    let mut total = 0_u64;
    for (index, entry) in archive.entries().map_err(invalid)?.enumerate() {
        let entry = entry.map_err(invalid)?;
        total = total.saturating_add(entry.size());
        tree::check_size(index + 1, total)?;
        bytes_left.set(entry.size() + HEADER_BYTES);
        let path = String::from_utf8(entry.path_bytes().into_owned()).map_err(invalid)?;
        let kind = entry.header().entry_type();
        if kind.is_file() {
            files.push(read_member(
                &path,
                entry.header().mode().unwrap_or(0),
                entry.size(),
                entry,
            )?);
        } else if !kind.is_dir() && !kind.is_pax_global_extensions() {
            return Err(invalid(format!("`{path}` is a link, or not a regular file")));
        }
    }
    Ok(files)
}

/// Fails past a number of bytes. The tar library reads a long name whole, however long it is.
struct LimitedReader<'a, R> {
    inner: R,
    bytes_left: &'a Cell<u64>,
}

impl<R: Read> Read for LimitedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        let Some(left) = self.bytes_left.get().checked_sub(length as u64) else {
            return Err(io::Error::other("an entry's header is too long"));
        };
        self.bytes_left.set(left);
        Ok(length)
    }
}

/// Reads one file, and no more than its declared size, which is what the limits were checked on.
fn read_member(path: &str, mode: u32, size: u64, content: impl Read) -> Result<(String, File)> {
    if path.len() > limits::PATH_BYTES {
        return Err(invalid(format!("a path is longer than {} bytes", limits::PATH_BYTES)));
    }
    let path = path.replace('\\', "/");
    let path = path.trim_start_matches("./");
    tree::check_path(path)?;
    let mut bytes = Vec::new();
    content.take(size + 1).read_to_end(&mut bytes).map_err(invalid)?;
    if bytes.len() as u64 != size {
        return Err(invalid(format!("`{path}` is not of the size that it declares")));
    }
    Ok((path.to_owned(), File { bytes, executable: mode & 0o100 != 0 }))
}

fn invalid(cause: impl Display) -> Error {
    Error::new(format!("cannot unpack the archive: {cause}"))
        .help("tell its publisher, or use the skill's git repository as the source")
}
