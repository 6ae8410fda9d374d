//! Makes a local source hold an edit.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::base::error::{IoContext, Result};
use crate::fs;
use crate::tree::{File, Tree, diff};

pub struct Rewrite {
    /// The source's directory or file.
    pub place: PathBuf,
    pub old: Tree,
    pub new: Tree,
    /// Whether a generation holds all that the edit takes away.
    pub is_recoverable: bool,
}

impl Rewrite {
    /// The files that it overwrites or removes, unless they can be had again.
    pub fn losses(&self) -> Result<Option<Tree>> {
        let displaced = diff::differing(&self.old, &self.new)
            .filter_map(|(path, old, _)| Some((path.to_owned(), old?.clone())));
        let displaced = Tree::new(displaced)?;
        Ok((!self.is_recoverable && displaced.iter().len() > 0).then_some(displaced))
    }

    /// Only the files that differ are touched.
    pub fn perform(&self) -> Result<()> {
        let Self { place, old, new, .. } = self;
        let mut files: Vec<_> = diff::differing(old, new).collect();
        // A file may give way to a directory of its name.
        files.sort_by_key(|(_, _, new)| new.is_some());
        for (name, _, file) in files {
            let path = if new.as_lone_file().is_some() { place.clone() } else { place.join(name) };
            match file {
                Some(file) => save(&path, file)?,
                None => fs::remove(&path).map(|()| fs::prune(fs::parent(&path), place))?,
            }
        }
        Ok(())
    }
}

fn save(path: &Path, file: &File) -> Result<()> {
    fs::save(path, &file.bytes)?;
    let mode = path.metadata().cannot("read", path)?.permissions().mode();
    let mode = if file.executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 };
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).cannot("write", path)
}
