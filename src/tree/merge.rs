//! Three-way merge of trees, file by file.

use super::diff::differing;
use super::{File, Tree};

/// Both sides' changes to `base`, or the paths at which they conflict.
pub fn merge(base: &Tree, ours: &Tree, theirs: &Tree) -> Result<Tree, Vec<String>> {
    let (mut files, mut conflicts) = (ours.clone().into_files(), Vec::new());
    for (path, base, theirs) in differing(base, theirs) {
        match merge_file(base, ours.get(path), theirs) {
            Ok(Some(file)) => {
                files.insert(path.to_owned(), file);
            }
            Ok(None) => {
                files.remove(path);
            }
            Err(Conflict) => conflicts.push(path.to_owned()),
        }
    }
    if !conflicts.is_empty() {
        return Err(conflicts);
    }
    // Additions can clash too: a file with a directory, or two names that differ only in case.
    Tree::new(files).map_err(|_| {
        let added = differing(ours, theirs).filter(|(path, ..)| base.get(path).is_none());
        added.map(|(path, ..)| path.to_owned()).collect()
    })
}

/// Both sides changed the same thing, in different ways.
struct Conflict;

/// `None` stands for a file that is absent, and as a result for one that is deleted.
fn merge_file(
    base: Option<&File>,
    ours: Option<&File>,
    theirs: Option<&File>,
) -> Result<Option<File>, Conflict> {
    if let Ok(file) = changed_side(base, ours, theirs) {
        return Ok(file.cloned());
    }
    // Both sides added the file, or one deleted what the other edited.
    let (Some(base), Some(ours), Some(theirs)) = (base, ours, theirs) else {
        return Err(Conflict);
    };
    let bytes = match changed_side(&base.bytes, &ours.bytes, &theirs.bytes) {
        Ok(bytes) => bytes.clone(),
        Err(Conflict) => merge_lines(base, ours, theirs)?,
    };
    let executable = changed_side(base.executable, ours.executable, theirs.executable)?;
    Ok(Some(File { bytes, executable }))
}

/// The side that changed, unless both did and in different ways.
fn changed_side<T: PartialEq>(base: T, ours: T, theirs: T) -> Result<T, Conflict> {
    if ours == base {
        Ok(theirs)
    } else if theirs == base || theirs == ours {
        Ok(ours)
    } else {
        Err(Conflict)
    }
}

/// Binary files have no lines, so two edits to one always conflict.
fn merge_lines(base: &File, ours: &File, theirs: &File) -> Result<Vec<u8>, Conflict> {
    let (Some(base), Some(ours), Some(theirs)) = (base.text(), ours.text(), theirs.text()) else {
        return Err(Conflict);
    };
    diffy::merge(base, ours, theirs).map(String::into_bytes).map_err(|_with_markers| Conflict)
}

#[cfg(test)]
mod tests;
