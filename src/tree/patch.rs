//! Patches in git's format: how an edit to someone else's skill is kept and applied again.

mod binary;
mod error;
mod read;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use diffy::patch_set::{FileMode, PatchKind};
use diffy::{Line, Patch, PatchFormatter};
use error::stale;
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
        // Each side is absent, under the prefix, or in another skill.
        let from = change.from.as_deref().and_then(|path| path.strip_prefix(prefix));
        let to = change.to.as_deref().and_then(|path| path.strip_prefix(prefix));
        if from.is_none() && to.is_none() {
            continue;
        }
        let result = if change.paths().all(|path| path.starts_with(prefix)) {
            apply_change(&mut files, &change, from, to)
        } else {
            Err(Error::new("the patch moves it between skills")
                .help("make the patch again with `git diff --no-renames`"))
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

/// The part of a patch for one file. `None` is a side on which the file does not exist.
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
    let [old_text, new_text] = [old, new].map(|side| side.map_or(Some(""), File::text));
    let (Some(old_text), Some(new_text)) = (old_text, new_text) else {
        text += &format!("index {}..{}\n", binary::blob_id(old), binary::blob_id(new));
        return text + &binary::create(content(old), content(new));
    };
    // A tab marks the end of a name with spaces in it.
    let end = if path.contains(' ') { "\t" } else { "" };
    let name = |side: Option<&File>, name| match side {
        Some(_) => format!("{name}{end}"),
        None => "/dev/null".to_owned(),
    };
    text += &format!("--- {}\n+++ {}\n", name(old, a), name(new, b));
    text + &hunks(old_text, new_text)
}

fn content(file: Option<&File>) -> &[u8] {
    file.map_or(&[], |file| &file.bytes)
}

/// The hunks of a unified diff, without the two lines that name the files.
fn hunks(old: &str, new: &str) -> String {
    let patch = diffy::create_patch(old, new);
    let text = PatchFormatter::new().suppress_blank_empty(false).fmt_patch(&patch).to_string();
    text.split_inclusive('\n').skip_while(|line| !line.starts_with("@@ ")).collect()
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
        let message = error.to_string();
        let number = message.rsplit('#').next().unwrap_or_default();
        failed(number.parse().unwrap_or(1))
    })?;
    // A hunk that leaves off the final line break must end the file, or it would join two lines.
    let lines = patch.hunks().last().map_or(&[][..], |hunk| hunk.lines());
    let omits_final_break =
        lines.iter().any(|line| matches!(line, Line::Insert(text) if !text.ends_with(b"\n")));
    let mut ending = Vec::new();
    for line in lines {
        if let Line::Context(text) | Line::Insert(text) = line {
            ending.extend_from_slice(text);
        }
    }
    if omits_final_break && !new.ends_with(&ending) {
        return Err(failed(patch.hunks().len()));
    }
    Ok(new)
}
