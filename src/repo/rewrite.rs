//! Makes local sources hold edits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::transaction::Transaction;
use crate::base::error::{Error, Result};
use crate::fs;
use crate::tree::{File, Tree, diff, merge};

/// The files of local sources that are to change, by their real paths: links can make one file a
/// part of several sources.
#[derive(Default)]
pub struct Rewrites(BTreeMap<PathBuf, Rewrite>);

/// `None` on either side is no file.
struct Rewrite {
    old: Option<File>,
    new: Option<File>,
    /// The source's directory, which stays even if it is left empty.
    top: PathBuf,
}

/// The files of `old` that `new` overwrites or removes, if there are any.
pub fn displaced(old: &Tree, new: &Tree) -> Result<Option<Tree>> {
    let files = diff::differing(old, new);
    let files =
        Tree::new(files.filter_map(|(path, old, _)| Some((path.to_owned(), old?.clone()))))?;
    Ok(if files.iter().len() > 0 { Some(files) } else { None })
}

impl Rewrites {
    /// `source` is a directory or a file that holds `old`. Only the files that differ are touched.
    pub fn add(&mut self, source: &Path, old: &Tree, new: &Tree) -> Result<()> {
        let is_lone_file = new.as_lone_file().is_some();
        let (source, mut rewrites) = (fs::resolved(source), Vec::new());
        for (name, old, new) in diff::differing(old, new) {
            let path = if is_lone_file { source.clone() } else { source.join(name) };
            // An edit goes through a link, while a removal takes the link itself.
            let path = if old.is_some() && new.is_some() { fs::resolved(&path) } else { path };
            let mut new = new.cloned();
            if let Some(other) = self.0.get(&path)
                && other.new != new
            {
                new = Some(merged(&path, old, other.new.as_ref(), new.as_ref())?);
            }
            rewrites.push((path, Rewrite { old: old.cloned(), new, top: source.clone() }));
        }
        self.0.extend(rewrites);
        Ok(())
    }

    pub fn stage(&self, transaction: &mut Transaction) -> Result<()> {
        // Removals go first, as a file may give way to a directory of its name.
        for (path, Rewrite { old, new, top }) in &self.0 {
            if let (Some(old), None) = (old, new) {
                transaction.expect(path, Some(&old.bytes))?;
                transaction.remove(path, top)?;
            }
        }
        for (path, Rewrite { old, new, .. }) in &self.0 {
            match (old, new) {
                (Some(old), Some(new)) => transaction.replace(path, old, new)?,
                (None, Some(new)) => transaction.create(path, &Tree::lone_file(new.clone()))?,
                (_, None) => {}
            }
        }
        Ok(())
    }
}

/// Two edits of one file, as one.
fn merged(
    path: &Path,
    old: Option<&File>,
    one: Option<&File>,
    other: Option<&File>,
) -> Result<File> {
    let tree = |file: &File| Tree::lone_file(file.clone());
    if let (Some(old), Some(one), Some(other)) = (old, one, other)
        && let Ok(merged) =
            merge::merge(&tree(old), &tree(one), &tree(other), merge::Strategy::STRICT)
        && let Some(file) = merged.as_lone_file()
    {
        return Ok(file.clone());
    }
    Err(Error::new(format!("another edit goes to the same lines of {}", path.display()))
        .help("adopt one of them, and carry the other over by hand"))
}
