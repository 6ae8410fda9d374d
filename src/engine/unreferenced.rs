//! Finds the skills, plugins and patches in a repository that no machine's manifest refers to.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::fs;
use crate::hermes::plugins::PluginManifest;
use crate::manifest::Manifest;

/// Where `init` and `adopt` put things. The rest of a repository may be anything, even a whole
/// home directory.
const SEARCHED: [&str; 8] =
    ["skills", "plugins", "patches", "profiles", "hosts", "labels", "volumes", "sources"];

pub fn find(manifest: &Manifest) -> Result<Vec<PathBuf>> {
    let used: HashSet<_> =
        manifest.local_sources.iter().map(|(path, _)| fs::resolved(path)).collect();
    let mut found = Vec::new();
    for name in SEARCHED {
        search(&manifest.dir().join(name), &used, &mut found)?;
    }
    Ok(found)
}

fn search(path: &Path, used: &HashSet<PathBuf>, found: &mut Vec<PathBuf>) -> Result<()> {
    let real = fs::resolved(path);
    if real.ancestors().any(|outer| used.contains(outer)) {
        return Ok(());
    }
    let is_patch = path.extension().is_some_and(|it| it == "patch" || it == "diff");
    if is_patch || path.join("SKILL.md").is_file() || PluginManifest::is_in(path) {
        if !used.iter().any(|source| source.starts_with(&real)) {
            found.push(path.to_owned());
        }
    } else if path.is_dir() && !path.is_symlink() {
        for child in fs::children(path)? {
            search(&child, used, found)?;
        }
    }
    Ok(())
}
