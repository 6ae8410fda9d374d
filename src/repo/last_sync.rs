//! When a `sync` last went through, so that `status` can tell when they have stopped. It is kept in
//! git's directory, since a sync with nothing to do leaves the home as it is.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::base::error::Result;
use crate::fs::{self, versioned};
use crate::tree::Digest;

fn path(manifest: &Path, home: &Path) -> Option<PathBuf> {
    let repository = git2::Repository::discover(fs::parent(manifest)).ok()?;
    let home = Digest::of_bytes(fs::resolved(home).as_os_str().as_encoded_bytes());
    Some(repository.path().join("hermesctl").join(format!("synced-{}.json", home.short())))
}

pub fn note(manifest: &Path, home: &Path, time: &str) -> Result<()> {
    let text = json!({ "version": 1, "time": time }).to_string();
    path(manifest, home).map_or(Ok(()), |path| fs::save(&path, text.as_bytes()))
}

pub fn read(manifest: &Path, home: &Path) -> Option<String> {
    let noted: Value = versioned::read(&path(manifest, home)?, 1).ok()??;
    noted["time"].as_str().map(str::to_owned)
}
