//! Three-way merge of trees, file by file. "Ours" is always this machine's side.

mod lines;
#[cfg(test)]
mod tests;

pub use lines::{Prefer, has_markers};

use self::lines::Rules;
use super::diff::differing;
use super::{File, Tree};

/// What to do where both sides change the same place.
#[derive(Clone, Copy)]
pub struct Strategy {
    /// Whether, in the file at this path, lines that both sides add at one place are all kept.
    pub keeps_additions: fn(&str) -> bool,
    /// Whether a line that both of those additions have is then there twice.
    pub keeps_repeats: bool,
    /// What settles the rest. Without it, that is a conflict.
    pub prefer: Option<Prefer>,
}

impl Strategy {
    pub const STRICT: Self =
        Self { keeps_additions: |_| false, keeps_repeats: false, prefer: None };
    /// For text that agents add their lessons to.
    pub const LEARNING: Self =
        Self { keeps_additions: |path| path.ends_with(".md"), ..Self::STRICT };
}

/// A file that both sides changed, in ways that do not go together. `None` is no file.
pub struct Conflict<'a> {
    pub path: &'a str,
    pub base: Option<&'a File>,
    pub ours: Option<&'a File>,
    pub theirs: Option<&'a File>,
    /// The merged text, with conflict markers. A binary or deleted file has none.
    pub marked: Option<String>,
}

/// Both sides' changes to `base`, or the paths at which they conflict.
pub fn merge(
    base: &Tree,
    ours: &Tree,
    theirs: &Tree,
    strategy: Strategy,
) -> Result<Tree, Vec<String>> {
    merge_with_help(base, ours, theirs, strategy, &|_| None)
}

/// Like [`merge`]. `settle` is given each conflict, and may answer with the file's content.
pub fn merge_with_help(
    base: &Tree,
    ours: &Tree,
    theirs: &Tree,
    strategy: Strategy,
    settle: &dyn Fn(&Conflict) -> Option<Vec<u8>>,
) -> Result<Tree, Vec<String>> {
    let (mut files, mut conflicts) = (ours.clone().into_files(), Vec::new());
    for (path, base, theirs) in differing(base, theirs) {
        let sides = Conflict { path, base, ours: ours.get(path), theirs, marked: None };
        let executable = is_executable(&sides);
        let merged = match merge_file(sides, strategy) {
            Ok(file) => file,
            Err(conflict) => {
                let Some(bytes) = settle(&conflict) else {
                    conflicts.push(path.to_owned());
                    continue;
                };
                Some(File { bytes, executable })
            }
        };
        match merged {
            Some(file) => files.insert(path.to_owned(), file),
            None => files.remove(path),
        };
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

/// What two trees have in common, to stand in for a base where they have none.
pub fn common(ours: &Tree, theirs: &Tree) -> Tree {
    let files = ours.iter().filter_map(|(path, file)| {
        let text = lines::common(file.text()?, theirs.get(path)?.text()?);
        Some((path.to_owned(), File::plain(text)))
    });
    match (ours.as_lone_file(), Vec::from_iter(files)) {
        (Some(_), mut files) => {
            files.pop().map(|(_, file)| Tree::lone_file(file)).unwrap_or_default()
        }
        (None, files) => Tree::new(files).unwrap_or_default(),
    }
}

/// `None` is a file that is deleted.
fn merge_file(sides: Conflict<'_>, strategy: Strategy) -> Result<Option<File>, Conflict<'_>> {
    if let Some(file) = changed_side(sides.base, sides.ours, sides.theirs) {
        return Ok(file.cloned());
    }
    let (Some(ours), Some(theirs)) = (sides.ours, sides.theirs) else {
        return pick_whole_file(sides, strategy.prefer);
    };
    let executable = is_executable(&sides);
    if let Some(bytes) =
        changed_side(sides.base.map(|file| &file.bytes), Some(&ours.bytes), Some(&theirs.bytes))
    {
        return Ok(bytes.map(|bytes| File { bytes: bytes.clone(), executable }));
    }
    let texts = (sides.base.map_or(Some(""), File::text), ours.text(), theirs.text());
    let (Some(base), Some(ours), Some(theirs)) = texts else {
        return pick_whole_file(sides, strategy.prefer);
    };
    let rules = Rules {
        keeps_additions: (strategy.keeps_additions)(sides.path),
        keeps_repeats: strategy.keeps_repeats,
        prefer: strategy.prefer,
    };
    match lines::merge(base, ours, theirs, rules) {
        Ok(text) => Ok(Some(File { bytes: text.into_bytes(), executable })),
        Err(marked) => Err(Conflict { marked: Some(marked), ..sides }),
    }
}

/// For a binary file, and for one that a side has deleted.
fn pick_whole_file(
    sides: Conflict<'_>,
    prefer: Option<Prefer>,
) -> Result<Option<File>, Conflict<'_>> {
    match (prefer, sides.ours, sides.theirs) {
        (Some(Prefer::Ours), file, _) | (Some(Prefer::Theirs), _, file) => Ok(file.cloned()),
        (Some(Prefer::Union), file, None) | (Some(Prefer::Union), None, file) => Ok(file.cloned()),
        _ => Err(sides),
    }
}

fn is_executable(sides: &Conflict) -> bool {
    let bit = |file: Option<&File>| file.is_some_and(|file| file.executable);
    let (ours, theirs) = (sides.ours.or(sides.base), sides.theirs.or(sides.base));
    changed_side(bit(sides.base), bit(ours), bit(theirs)).unwrap_or_default()
}

/// The side that changed, unless both did and in different ways.
pub fn changed_side<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base {
        Some(theirs)
    } else if theirs == base || theirs == ours {
        Some(ours)
    } else {
        None
    }
}
