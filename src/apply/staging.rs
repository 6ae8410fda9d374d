//! The life of a staging directory: it is made, used for swaps, and thrown away.
//!
//! Once swaps begin it can hold the only copy of somebody's edit, and the intent says which slots
//! to look at. An intent can be lost, so the directory itself tells whether swaps have begun.

use std::path::{Path, PathBuf};

use super::outcome::Outcome;
use super::rescue::Rescue;
use crate::base::error::Result;
use crate::fs;
use crate::state::StateDir;

/// While this file is in a staging directory, nothing there came out of a home.
pub fn unused_mark(dir: &Path) -> PathBuf {
    dir.join("unused")
}

pub fn create(state_dir: &StateDir, dir: &Path, outcome: &mut Outcome) -> Result<()> {
    clear_abandoned(state_dir, dir, outcome)?;
    fs::create_dirs(fs::parent(dir), state_dir.style)?;
    fs::create_dir(dir, state_dir.state_style())?;
    fs::create_file(&unused_mark(dir), b"", false, state_dir.state_style())?;
    Ok(())
}

pub fn begin_swaps(dir: &Path) -> Result<()> {
    fs::remove(&unused_mark(dir))
}

/// Clears a staging directory that no intent describes. If its swaps had begun, nothing tells our
/// content from anybody else's, so all of it is rescued.
pub fn clear_abandoned(state_dir: &StateDir, dir: &Path, outcome: &mut Outcome) -> Result<()> {
    if !fs::children(dir)?.is_empty() && !fs::exists(&unused_mark(dir))? {
        let next = state_dir.generation_numbers()?.last().map_or(1, |number| number + 1);
        outcome.rescued.push(Rescue::new(state_dir, next).keep(dir, Path::new("staging"))?);
    }
    throw_away(dir, outcome)
}

/// Removes a staging directory that holds nothing of value. What cannot be removed, such as a
/// `__pycache__` that root owns, stays under another name and is tried again by later runs.
pub fn throw_away(dir: &Path, outcome: &mut Outcome) -> Result<()> {
    let trash = dir.with_extension("trash");
    if fs::exists(dir)? {
        // A tree that is half removed would look like somebody's edit, so it first loses its name.
        fs::rename(dir, &fs::free_name(&trash)?)?;
    }
    if let Err(error) = empty_trash(&trash, outcome) {
        outcome.warn_of_leftover(&error);
    }
    Ok(())
}

/// Removes `trash`, and the names that [`fs::free_name`] has made from it.
fn empty_trash(trash: &Path, outcome: &mut Outcome) -> Result<()> {
    let prefix = trash.as_os_str().as_encoded_bytes();
    for path in fs::children(fs::parent(trash))? {
        if path.as_os_str().as_encoded_bytes().starts_with(prefix)
            && let Err(error) = fs::remove(&path)
        {
            outcome.warn_of_leftover(&error);
        }
    }
    Ok(())
}
