//! Three-way merge of trees, file by file.

use git2::MergeFileInput;

use super::diff::differing;
use super::{File, Tree};

/// Both sides' changes to `base`, or the paths at which they conflict.
pub fn merge(base: &Tree, ours: &Tree, theirs: &Tree) -> Result<Tree, Vec<String>> {
    let (mut files, mut conflicts) = (ours.clone().into_files(), Vec::new());
    for (path, base, theirs) in differing(base, theirs) {
        match merge_file(base, ours.get(path), theirs) {
            Some(Some(file)) => drop(files.insert(path.to_owned(), file)),
            Some(None) => drop(files.remove(path)),
            None => conflicts.push(path.to_owned()),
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

/// `None` is a conflict, and `Some(None)` a deletion.
fn merge_file(
    base: Option<&File>,
    ours: Option<&File>,
    theirs: Option<&File>,
) -> Option<Option<File>> {
    if let Some(file) = changed_side(base, ours, theirs) {
        return Some(file.cloned());
    }
    let (base, ours, theirs) = (base?, ours?, theirs?);
    let bytes = match changed_side(&base.bytes, &ours.bytes, &theirs.bytes) {
        Some(bytes) => bytes.clone(),
        None => merge_lines([base.text()?, ours.text()?, theirs.text()?])?,
    };
    let executable = changed_side(base.executable, ours.executable, theirs.executable)?;
    Some(Some(File { bytes, executable }))
}

/// The side that changed, unless both did and in different ways.
fn changed_side<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

fn merge_lines(sides: [&str; 3]) -> Option<Vec<u8>> {
    let [base, ours, theirs] = sides.map(|text| {
        let mut input = MergeFileInput::new();
        input.content(text.as_bytes());
        input
    });
    let merged = git2::merge_file(&base, &ours, &theirs, None).ok()?;
    merged.is_automergeable().then(|| merged.content().to_vec())
}

#[cfg(test)]
mod tests;
