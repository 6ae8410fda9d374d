//! The steps that read the disk. Each returns the system's own error, so that a caller can tell
//! "not there" from "cannot be read" with `if_present`.

use std::fs::{self, File, Metadata, ReadDir};
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use rustix::fs::{Mode, OFlags};

use super::fault;
use crate::base::limits;

/// Opens a file to read it. A named pipe or a device is refused, since reading one may never end.
pub fn open(path: &Path) -> io::Result<File> {
    fault::before_read(path)?;
    // Without `NONBLOCK`, opening a named pipe waits for a writer. Regular files ignore the flag.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let metadata = file.metadata()?;
    if metadata.file_type().is_fifo() {
        return Err(io::Error::other("it is a named pipe, not a regular file"));
    }
    if !metadata.is_file() && !metadata.is_dir() && !is_null_device(&metadata) {
        return Err(io::Error::other("it is a device, not a regular file"));
    }
    Ok(file)
}

/// Containers hide a file by mounting `/dev/null` over it, which reads as an empty file.
fn is_null_device(metadata: &Metadata) -> bool {
    metadata.file_type().is_char_device()
        && fs::metadata("/dev/null").is_ok_and(|null| null.rdev() == metadata.rdev())
}

/// Opens a file that is to be held in memory whole.
fn open_to_hold(path: &Path) -> io::Result<File> {
    let file = open(path)?;
    if file.metadata()?.len() > limits::TREE_BYTES {
        let limit = limits::mebibytes(limits::TREE_BYTES);
        return Err(io::Error::other(format!("it is larger than {limit}")));
    }
    Ok(file)
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_to_hold(path)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read_to_string(path: &Path) -> io::Result<String> {
    let mut text = String::new();
    open_to_hold(path)?.read_to_string(&mut text)?;
    Ok(text)
}

pub fn read_dir(dir: &Path) -> io::Result<ReadDir> {
    fault::before_read(dir)?;
    fs::read_dir(dir)
}
