//! Hermes's hashes of a skill, for reading and writing its records. They never decide drift.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use md5::{Digest as _, Md5};

use crate::base::error::{IoContext, Result};
use crate::tree::{self, Hasher, Tree};

/// The `content_hash` of a hub lock entry. Paths are in string order, which every release of
/// Hermes uses when it checks for updates.
pub fn content_hash(tree: &Tree) -> String {
    hub_hash(tree.iter().map(|(path, file)| (path.as_bytes(), file.bytes.as_slice())))
}

/// A path and its content.
type HashedFile<'a> = (&'a [u8], &'a [u8]);

fn hub_hash<'a>(files: impl IntoIterator<Item = HashedFile<'a>>) -> String {
    let mut hasher = Hasher::starting_with(b"");
    for (path, content) in files {
        hasher.update(path);
        hasher.update([0]);
        hasher.update(content);
    }
    format!("sha256:{}", const_hex::encode(&hasher.finish().0[..8]))
}

fn bundled_hash<'a>(files: impl IntoIterator<Item = HashedFile<'a>>) -> String {
    let mut hasher = Md5::new();
    for (path, content) in files {
        hasher.update(path);
        hasher.update(content);
    }
    const_hex::encode(hasher.finalize())
}

/// A directory as Hermes reads it, to tell whether it still has a hash that Hermes recorded.
pub struct Hashes {
    /// Sorted component by component.
    files: Vec<(PathBuf, Vec<u8>)>,
}

impl Hashes {
    /// A link to a file counts as that file. Other links count as nothing.
    pub fn of_dir(dir: &Path) -> Result<Self> {
        let (mut files, mut bytes) = (Vec::new(), 0);
        let mut pending = vec![PathBuf::new()];
        while let Some(below) = pending.pop() {
            let directory = dir.join(&below);
            for entry in crate::fs::read_dir(&directory).cannot("read", &directory)? {
                let entry = entry.cannot("read", &directory)?;
                let (path, relative) = (entry.path(), below.join(entry.file_name()));
                if entry.file_type().cannot("read", &path)?.is_dir() {
                    pending.push(relative);
                } else if path.is_file() {
                    bytes += fs::metadata(&path).cannot("read", &path)?.len();
                    tree::check_size(files.len() + 1, bytes)
                        .map_err(|error| error.about(dir.display()))?;
                    files.push((relative, crate::fs::read(&path).cannot("read", &path)?));
                }
            }
        }
        files.sort();
        Ok(Self { files })
    }

    pub fn of_tree(tree: &Tree) -> Self {
        let mut files: Vec<_> =
            tree.iter().map(|(path, file)| (PathBuf::from(path), file.bytes.clone())).collect();
        files.sort();
        Self { files }
    }

    /// Whether it has the `content_hash` of a hub lock entry.
    pub fn matches_hub(&self, recorded: &str) -> bool {
        self.variants().into_iter().any(|files| hub_hash(files) == recorded)
    }

    /// Whether it has the hash of a line of `.bundled_manifest`.
    pub fn matches_bundled(&self, recorded: &str) -> bool {
        self.variants().into_iter().any(|files| bundled_hash(files) == recorded)
    }

    /// Each list of files that Hermes may have hashed. Its releases differ in how they sort, and
    /// caches may have appeared since.
    fn variants(&self) -> Vec<Vec<HashedFile<'_>>> {
        let mut variants = Vec::new();
        for with_caches in [true, false] {
            let by_component: Vec<HashedFile> = (self.files.iter())
                .filter(|(path, _)| with_caches || !self.is_cache(path))
                .map(|(path, content)| (path.as_os_str().as_bytes(), content.as_slice()))
                .collect();
            let mut by_string = by_component.clone();
            by_string.sort();
            variants.extend([by_component, by_string]);
        }
        variants.dedup();
        variants
    }

    fn is_cache(&self, path: &Path) -> bool {
        let has =
            |path: PathBuf| self.files.binary_search_by(|(listed, _)| listed.cmp(&path)).is_ok();
        let is_bytecode = path.extension().is_some_and(|end| end == "pyc" || end == "pyo");
        path.iter().any(|part| part.to_str().is_some_and(tree::is_cache))
            || (is_bytecode && has(path.with_extension("py")))
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::*;
    use serde_json::Value;

    use super::*;
    use crate::tree::File;

    fn build(dir: &Path, entries: &Value) -> Vec<(String, File)> {
        let mut files = Vec::new();
        for (name, entry) in entries.as_object().unwrap() {
            let path = dir.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let bytes = if let Some(target) = entry["symlink"].as_str() {
                std::os::unix::fs::symlink(target, path).unwrap();
                continue;
            } else if let Some(encoded) = entry["base64"].as_str() {
                BASE64_STANDARD.decode(encoded).unwrap()
            } else if let Some(text) = entry.as_str() {
                text.into()
            } else {
                fs::create_dir(path).unwrap();
                continue;
            };
            fs::write(path, &bytes).unwrap();
            files.push((name.clone(), File::plain(bytes)));
        }
        files
    }

    /// The hashes in the fixture are what the functions of Hermes 0.19.0 returned.
    #[test]
    fn agrees_with_hermes_on_every_vector() {
        for line in include_str!("../../tests/fixtures/hash-vectors.jsonl").lines() {
            let vector: Value = serde_json::from_str(line).unwrap();
            let text = |key: &str| vector[key].as_str().unwrap();
            let name = text("name");
            let dir = tempfile::tempdir().unwrap();
            let files = build(dir.path(), &vector["files"]);

            let hashes = Hashes::of_dir(dir.path()).unwrap();
            assert!(hashes.matches_hub(text("on_disk")), "{name}");
            assert!(hashes.matches_bundled(text("bundled")), "{name}");
            if let Some(fetched) = vector["fetched"].as_str() {
                assert!(hashes.matches_hub(fetched), "{name}");
                // No tree of ours holds caches or a repository.
                let count = files.len();
                if let Some(tree) = Tree::new(files).ok().filter(|tree| tree.iter().len() == count)
                {
                    assert_eq!(content_hash(&tree), fetched, "{name}");
                }
            }

            fs::write(dir.path().join("added"), "").unwrap();
            let edited = Hashes::of_dir(dir.path()).unwrap();
            assert!(!edited.matches_hub(text("on_disk")), "{name}");
            assert!(!edited.matches_bundled(text("bundled")), "{name}");
        }
    }

    #[test]
    fn caches_that_appear_later_are_no_edit() {
        let dir = tempfile::tempdir().unwrap();
        let tree = Tree::new(build(dir.path(), &serde_json::json!({ "run.py": "pass" }))).unwrap();
        build(dir.path(), &serde_json::json!({ "__pycache__/run.pyc": "1", "run.pyc": "2" }));
        assert!(Hashes::of_dir(dir.path()).unwrap().matches_hub(&content_hash(&tree)));
    }
}
