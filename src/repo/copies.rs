//! Puts a copy of something from a home into the repository.

use std::path::Path;

use crate::base::error::Result;
use crate::fs::{self, FileStyle};
use crate::resource::Item;
use crate::tree::disk;

/// Returns the path that it made, if it made one.
pub fn write_copy(item: &Item) -> Result<Option<&Path>> {
    let Some((path, tree)) = &item.copy else { return Ok(None) };
    if disk::digest(path, &[])? == Some(tree.digest()) {
        return Ok(None);
    }
    let style = FileStyle::of_home(fs::nearest_existing(path))?;
    fs::create_dirs(fs::parent(path), style)?;
    fs::flush(&disk::write(path, tree, style)?)?;
    Ok(Some(path))
}
