//! One change to one path of the repository: how it is made, recognised and undone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, ErrorKind, Result};
use crate::fs::{self, FileStyle};
use crate::tree::{Digest, disk};

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    pub action: Action,
    pub path: PathBuf,
    /// Where the new content waits. What leaves `path` goes here too, or to [`Self::backup`].
    pub slot: PathBuf,
    /// Directories below this one go once they are empty.
    pub top: PathBuf,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Of a file or a directory.
    Create { after: Digest },
    /// Of a file.
    Replace { before: Digest, after: Digest },
    /// Of a file, a link or a directory. An empty directory has no digest.
    Remove { before: Option<Digest> },
}

/// The error that makes a command start over: see `transaction::retry`.
pub fn changed(path: &Path) -> Error {
    Error::new(format!("{} changed after it was read", path.display()))
        .of_kind(ErrorKind::Changed)
        .help("wait for whatever is writing it, and run again")
}

fn digest(path: &Path) -> Result<Option<Digest>> {
    disk::digest(path, &[])
}

impl Step {
    fn backup(&self) -> PathBuf {
        self.slot.with_extension("old")
    }

    fn style(&self) -> Result<FileStyle> {
        FileStyle::of_home(&self.top)
    }

    /// Editors and git take no lock of ours, so what is displaced is checked before the rename,
    /// and again once it has come out.
    pub fn perform(&self) -> Result<()> {
        let expect = |place: &Path, expected: Option<Digest>| {
            if digest(place)? == expected { Ok(()) } else { Err(changed(&self.path)) }
        };
        match self.action {
            Action::Create { .. } => {
                fs::create_dirs(fs::parent(&self.path), self.style()?)?;
                if !fs::rename_if_free(&self.slot, &self.path)? {
                    return Err(changed(&self.path));
                }
            }
            Action::Replace { before, .. } => {
                expect(&self.path, Some(before))?;
                if fs::exchange(&self.slot, &self.path)? {
                    return expect(&self.slot, Some(before));
                }
                // A copy, so that the file is never missing.
                fs::copy(&self.path, &self.backup(), self.style()?)?;
                expect(&self.path, Some(before))?;
                fs::rename(&self.slot, &self.path)?;
            }
            Action::Remove { before } => {
                expect(&self.path, before)?;
                fs::move_away(&self.path, &self.backup())?;
                expect(&self.backup(), before)?;
                fs::prune(fs::parent(&self.path), &self.top);
            }
        }
        Ok(())
    }

    /// Whether it was performed, and not undone. The slots tell, whoever has edited `path` since.
    pub fn is_done(&self) -> Result<bool> {
        match self.action {
            Action::Create { .. } => Ok(!fs::exists(&self.slot)?),
            Action::Replace { after, .. } => match digest(&self.slot)? {
                Some(in_slot) => Ok(in_slot != after),
                None => fs::exists(&self.backup()),
            },
            Action::Remove { .. } => fs::exists(&self.backup()),
        }
    }

    /// Puts back what was there, unless somebody has written over our change. It may be repeated.
    pub fn undo(&self) -> Result<()> {
        let is_done = self.is_done()?;
        match self.action {
            Action::Create { after } => {
                if is_done && digest(&self.path)? == Some(after) {
                    fs::move_away(&self.path, &self.slot)?;
                }
                fs::prune(fs::nearest_existing(fs::parent(&self.path)), &self.top);
            }
            Action::Replace { after, .. } if is_done && digest(&self.path)? == Some(after) => {
                let old = if fs::exists(&self.slot)? { self.slot.clone() } else { self.backup() };
                fs::rename(&old, &self.path)?;
            }
            Action::Remove { .. } if is_done => {
                fs::create_dirs(fs::parent(&self.path), self.style()?)?;
                fs::rename_if_free(&self.backup(), &self.path)?;
            }
            Action::Replace { .. } | Action::Remove { .. } => {}
        }
        Ok(())
    }
}

/// Makes the steps' renames durable, and the directories that were made for them.
pub fn flush(steps: &[Step]) -> Result<()> {
    let mut dirs = BTreeSet::new();
    for step in steps {
        let parents = fs::parent(&step.path).ancestors();
        dirs.extend(parents.take_while(|dir| dir.starts_with(&step.top) && *dir != step.top));
        dirs.extend([step.top.as_path(), fs::parent(&step.slot)]);
    }
    dirs.retain(|dir| dir.is_dir());
    fs::flush(&Vec::from_iter(dirs))
}
