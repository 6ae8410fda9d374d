//! Patches in git's format: how an edit to someone else's skill is kept and applied again.

mod binary;
mod read;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use diffy::patch_set::{FileMode, PatchKind};
use diffy::{Line, Patch};
use git2::{DiffOptions, ObjectType, Oid};
use read::Change;
pub use read::as_written;

use super::diff::differing;
use super::{File, Tree};
use crate::base::error::{Error, Result};

/// The patch from `old` to `new`, with `prefix` before each path. Empty if they are the same.
pub fn create(old: &Tree, new: &Tree, prefix: &str) -> String {
    differing(old, new)
        .map(|(path, old, new)| section(&format!("{prefix}{path}"), old, new))
        .collect()
}

/// Applies the part of `patch` whose paths start with `prefix`. Hunks may have moved.
pub fn apply(tree: &Tree, patch: &[u8], prefix: &str) -> Result<Tree> {
    let patch = as_written(patch);
    let mut files = tree.clone().into_files();
    for change in read::changes(&patch)? {
        let paths = [&change.from, &change.to]
            .map(|path| path.as_ref().map(|path| path.strip_prefix(prefix)));
        let result = match paths {
            [None | Some(None), None | Some(None)] => continue,
            [Some(None), _] | [_, Some(None)] => {
                Err(Error::new("the patch moves it between skills")
                    .help("make the patch again with `git diff --no-renames`"))
            }
            [from, to] => apply_change(&mut files, &change, from.flatten(), to.flatten()),
        };
        result.map_err(|error| error.about(change.paths().next().unwrap_or_default()))?;
    }
    Tree::new(files)
}

/// Every path that `patch` touches, in order.
pub fn paths(patch: &[u8]) -> Result<Vec<String>> {
    let patch = as_written(patch);
    let changes = read::changes(&patch)?;
    let paths: BTreeSet<&str> = changes.iter().flat_map(Change::paths).collect();
    Ok(paths.into_iter().map(str::to_owned).collect())
}

fn section(path: &str, old: Option<&File>, new: Option<&File>) -> String {
    let mode = |file: &File| if file.executable { "100755" } else { "100644" };
    let [a, b] = ["a", "b"].map(|side| quoted(&format!("{side}/{path}")));
    let mut text = format!("diff --git {a} {b}\n");
    text += &match (old.map(mode), new.map(mode)) {
        (None, Some(new)) => format!("new file mode {new}\n"),
        (Some(old), None) => format!("deleted file mode {old}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    };
    if content(old) == content(new) {
        return text;
    }
    let is_binary = old.into_iter().chain(new).any(|file| file.text().is_none());
    if is_binary {
        text += &format!("index {}..{}\n", blob_id(old), blob_id(new));
    } else {
        // A tab marks the end of a name with spaces in it.
        let end = if path.contains(' ') { "\t" } else { "" };
        let name =
            |side: Option<&File>, name| side.map_or("/dev/null".into(), |_| format!("{name}{end}"));
        text += &format!("--- {}\n+++ {}\n", name(old, a), name(new, b));
    }
    text + &body(content(old), content(new), is_binary)
}

fn content(file: Option<&File>) -> &[u8] {
    file.map_or(&[], |file| &file.bytes)
}

/// The hunks or the binary data, without headers.
fn body(old: &[u8], new: &[u8], is_binary: bool) -> String {
    let mut options = DiffOptions::new();
    options.show_binary(true).force_binary(is_binary).force_text(!is_binary);
    let patch = git2::Patch::from_buffers(old, None, new, None, Some(&mut options))
        .and_then(|mut patch| patch.to_buf())
        .expect("comparing two buffers needs only memory");
    // The heading of a hunk is cut to length, perhaps inside a character.
    let patch = String::from_utf8_lossy(&patch);
    let is_header = |line: &&str| !line.starts_with("@@ ") && !line.starts_with("GIT binary patch");
    patch.split_inclusive('\n').skip_while(is_header).collect()
}

fn blob_id(file: Option<&File>) -> String {
    let id = file.and_then(|file| Oid::hash_object(ObjectType::Blob, &file.bytes).ok());
    id.map_or_else(|| "0".repeat(40), |id| id.to_string())
}

/// A path as git writes it: in C's quotes if it holds what could be misread.
fn quoted(path: &str) -> String {
    let is_special = |c: char| c.is_ascii_control() || matches!(c, '"' | '\\');
    if !path.contains(is_special) && !path.ends_with(' ') {
        return path.to_owned();
    }
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if is_special(c) => format!("\\{:03o}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", path.chars().map(escape).collect::<String>())
}

fn apply_change(
    files: &mut BTreeMap<String, File>,
    change: &Change,
    from: Option<&str>,
    to: Option<&str>,
) -> Result<()> {
    let old = match from {
        Some(path) if change.copies => files.get(path).cloned(),
        Some(path) => files.remove(path),
        None => Some(File::plain([])),
    };
    let old = old.ok_or_else(|| stale("the patch changes this file, which is not there"))?;
    let bytes = match change.patch.patch() {
        PatchKind::Text(hunks) => apply_hunks(&old.bytes, hunks)?,
        PatchKind::Binary(data) => binary::apply(&old.bytes, data)?,
    };
    let executable = match change.patch.new_mode() {
        None => old.executable,
        Some(FileMode::Regular) => false,
        Some(FileMode::Executable) => true,
        Some(FileMode::Symlink | FileMode::Gitlink) => {
            return Err(
                Error::new("the patch makes it a link or a submodule").help("use a plain file")
            );
        }
    };
    match to {
        None if bytes.is_empty() => Ok(()),
        None => Err(stale("the patch deletes this file, which has changed")),
        Some(path) => match files.insert(path.to_owned(), File { bytes, executable }) {
            None => Ok(()),
            Some(_) => Err(stale("the patch adds a file that is already there")),
        },
    }
}

fn apply_hunks(old: &[u8], patch: &Patch<[u8]>) -> Result<Vec<u8>> {
    let failed = |number: usize| {
        let hunk = number.checked_sub(1).and_then(|index| patch.hunks().get(index));
        let place =
            hunk.map(|hunk| format!(" (@@ -{} +{} @@)", hunk.old_range(), hunk.new_range()));
        stale(&format!("hunk {number}{} of the patch does not apply", place.unwrap_or_default()))
    };
    // The library gives the hunk's number only in its message.
    let new = diffy::apply_bytes(old, patch).map_err(|error| {
        failed(error.to_string().rsplit('#').next().and_then(|n| n.parse().ok()).unwrap_or(1))
    })?;
    // A hunk that leaves off the final line break must end the file, or it would join two lines.
    let lines = patch.hunks().last().map_or(&[][..], |hunk| hunk.lines());
    let is_open =
        lines.iter().any(|line| matches!(line, Line::Insert(text) if !text.ends_with(b"\n")));
    let ending: Vec<u8> = (lines.iter())
        .flat_map(|line| match line {
            Line::Context(text) | Line::Insert(text) => *text,
            Line::Delete(_) => &[],
        })
        .copied()
        .collect();
    if is_open && !new.ends_with(&ending) {
        return Err(failed(patch.hunks().len()));
    }
    Ok(new)
}

fn stale(message: &str) -> Error {
    Error::new(message).help("bring the patch up to date, or pin the version that it was made for")
}
