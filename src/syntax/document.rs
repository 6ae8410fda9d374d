//! Reads a text file that people write, up to the limit of size.

use std::io::Read;
use std::path::Path;

use crate::base::error::{Error, IoContext, Result};
use crate::base::limits;

pub fn read_document(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).cannot("read", path)?;
    file.take(limits::DOCUMENT_BYTES + 1).read_to_end(&mut bytes).cannot("read", path)?;
    if bytes.len() as u64 > limits::DOCUMENT_BYTES {
        let limit = limits::mebibytes(limits::DOCUMENT_BYTES);
        return Err(Error::new(format!("{} is larger than the limit of {limit}", path.display()))
            .help("keep long text in files of its own, or split the manifest"));
    }
    String::from_utf8(bytes).map_err(|cause| {
        Error::new(format!("{} is not UTF-8: {cause}", path.display())).help("save it as UTF-8")
    })
}
