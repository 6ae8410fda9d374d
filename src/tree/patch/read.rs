//! The output of `git diff` or `diff -u` into changes to files.

use std::borrow::Cow;
use std::collections::HashSet;

use diffy::patch_set::{FileOperation, FilePatch, ParseOptions, PatchSet};

use super::error::unreadable;
use crate::base::error::{Error, Result};
use crate::tree::check_path;

pub struct Change<'a> {
    /// `None` for a new file.
    pub from: Option<String>,
    /// `None` for a deleted file.
    pub to: Option<String>,
    /// Whether `from` stays as well.
    pub copies: bool,
    pub patch: FilePatch<'a, [u8]>,
}

impl Change<'_> {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.from.iter().chain(&self.to).map(String::as_str)
    }

    fn is_empty(&self) -> bool {
        let has_no_hunks = self.patch.patch().as_text().is_some_and(|text| text.hunks().is_empty());
        has_no_hunks && self.from == self.to && self.patch.new_mode().is_none()
    }
}

/// Undoes what an editor or a checkout did to the patch: a byte order mark, CRLF on every line.
pub fn as_written(patch: &[u8]) -> Cow<'_, [u8]> {
    let patch = patch.strip_prefix("\u{feff}".as_bytes()).unwrap_or(patch);
    if lines(patch).any(|line| line.ends_with(b"\n") && !line.ends_with(b"\r\n")) {
        return patch.into();
    }
    let mut unix = Vec::with_capacity(patch.len());
    for line in lines(patch) {
        match line.strip_suffix(b"\r\n") {
            Some(content) => {
                unix.extend_from_slice(content);
                unix.push(b'\n');
            }
            None => unix.extend_from_slice(line),
        }
    }
    unix.into()
}

pub fn changes(patch: &[u8]) -> Result<Vec<Change<'_>>> {
    let count =
        |start: &str| lines(patch).filter(|line| line.starts_with(start.as_bytes())).count();
    let is_git = count("diff --git ") > 0;
    if count("Binary files ") > 0 {
        return Err(Error::new("the patch names a binary file, but lacks its content")
            .help("make it with `git diff --binary`"));
    }
    if !is_git && count("@@ ") == 0 {
        return Err(unreadable("it changes no file"));
    }
    let options = if is_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
    let absent = if is_git { HashSet::new() } else { dated_at_epoch(patch) };
    let changes = PatchSet::parse_bytes(patch, options)
        .map(|file| change(file.map_err(|error| unreadable(&error.to_string()))?, &absent))
        .collect::<Result<Vec<_>>>()?;
    // The parser skips what it takes for prose, which a wrong line count can make of a hunk.
    let texts = changes.iter().filter_map(|change| change.patch.patch().as_text());
    if texts.map(|text| text.hunks().len()).sum::<usize>() != count("@@ ") {
        return Err(unreadable("a hunk has no file header, or the one before it is too long"));
    }
    if changes.iter().all(Change::is_empty) {
        return Err(unreadable("it changes no file"));
    }
    Ok(changes)
}

/// `absent` holds the names that [`dated_at_epoch`] found.
fn change<'a>(patch: FilePatch<'a, [u8]>, absent: &HashSet<&[u8]>) -> Result<Change<'a>> {
    let (from, to) = match patch.operation() {
        FileOperation::Create(path) => (None, Some(without_side(path))),
        FileOperation::Delete(path) => (Some(without_side(path)), None),
        FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
            (Some(&**from), Some(&**to))
        }
        FileOperation::Modify { original, modified } => {
            let path = common_path(original, modified);
            let first_hunk = patch.patch().as_text().and_then(|text| text.hunks().first());
            let is_new = absent.contains(&**original)
                && first_hunk.is_some_and(|hunk| hunk.old_range().end() == 0);
            let is_deleted = absent.contains(&**modified)
                && first_hunk.is_some_and(|hunk| hunk.new_range().end() == 0);
            let from = if is_new { None } else { Some(path) };
            let to = if is_deleted { None } else { Some(path) };
            (from, to)
        }
    };
    let checked = |path: &[u8]| {
        let path = str::from_utf8(path).map_err(|_| unreadable("a path in it is not UTF-8"))?;
        check_path(path).map(|()| path.to_owned())
    };
    let (from, to) = (from.map(checked).transpose()?, to.map(checked).transpose()?);
    Ok(Change { from, to, copies: patch.operation().is_copy(), patch })
}

/// The one file that is meant by `a/x` and `b/x`, `old/x` and `new/x`, or `x.orig` and `x`.
fn common_path<'a>(old: &'a [u8], new: &'a [u8]) -> &'a [u8] {
    let (old, new) = match (split_first(old), split_first(new)) {
        (Some((old_top, old)), Some((new_top, new))) if old_top != new_top => (old, new),
        _ => (old, new),
    };
    if new.starts_with(old) { old } else { new }
}

/// Drops git's `a/` or `b/`, or the other letter that it can be set to use.
fn without_side(path: &[u8]) -> &[u8] {
    split_first(path).filter(|(top, _)| top.len() == 1).map_or(path, |(_, rest)| rest)
}

fn split_first(path: &[u8]) -> Option<(&[u8], &[u8])> {
    let slash = path.iter().position(|byte| *byte == b'/')?;
    Some((&path[..slash], &path[slash + 1..]))
}

/// `diff -N` marks a missing file by dating it at the start of 1970, in local time.
fn dated_at_epoch(patch: &[u8]) -> HashSet<&[u8]> {
    let headers =
        lines(patch).filter_map(|line| line.strip_prefix(b"--- ").or(line.strip_prefix(b"+++ ")));
    (headers.filter_map(|header| str::from_utf8(header).ok()?.split_once('\t')))
        .filter(|(_, date)| date.starts_with("1970-01-01") || date.starts_with("1969-12-31"))
        .map(|(name, _)| name.trim_matches('"').as_bytes())
        .collect()
}

fn lines(patch: &[u8]) -> impl Iterator<Item = &[u8]> {
    patch.split_inclusive(|byte| *byte == b'\n')
}
