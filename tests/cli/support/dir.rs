//! A directory that a test writes to and looks into. Any failure panics with the path.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::ops::Deref;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;
use walkdir::WalkDir;

/// It need not exist. Writing creates the directories on the way.
#[derive(Debug, Clone)]
pub struct Dir(pub PathBuf);

impl Deref for Dir {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl AsRef<Path> for Dir {
    fn as_ref(&self) -> &Path {
        &self.0
    }
}

/// The smallest `SKILL.md` that Hermes loads.
pub fn skill_text(name: &str) -> String {
    format!("---\nname: {name}\ndescription: The {name} skill.\n---\n\n# {name}\n")
}

#[track_caller]
fn at<T>(path: &Path, action: impl FnOnce(&Path) -> io::Result<T>) -> T {
    match action(path) {
        Ok(value) => value,
        Err(cause) => panic!("{}: {cause}", path.display()),
    }
}

impl Dir {
    pub fn dir(&self, path: &str) -> Dir {
        Dir(self.join(path))
    }

    #[track_caller]
    pub fn mkdir(&self, path: &str) -> Dir {
        at(&self.join(path), |path| fs::create_dir_all(path));
        self.dir(path)
    }

    #[track_caller]
    fn prepare(&self, path: &str) -> PathBuf {
        let path = self.join(path);
        at(path.parent().unwrap(), |parent| fs::create_dir_all(parent));
        path
    }

    #[track_caller]
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        at(&self.prepare(path), |path| fs::write(path, content));
        self
    }

    #[track_caller]
    pub fn append(&self, path: &str, text: &str) -> &Self {
        self.write(path, self.read(path) + text)
    }

    /// Replaces text, which must be there.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "no `{old}` in {path}:\n{text}");
        self.write(path, text.replace(old, new))
    }

    /// Writes `directory/SKILL.md`.
    #[track_caller]
    pub fn skill(&self, directory: &str, name: &str) -> &Self {
        self.dir(directory).write("SKILL.md", skill_text(name));
        self
    }

    #[track_caller]
    pub fn symlink(&self, path: &str, target: impl AsRef<Path>) -> &Self {
        at(&self.prepare(path), |path| symlink(target, path));
        self
    }

    #[track_caller]
    pub fn chmod(&self, path: &str, mode: u32) -> &Self {
        at(&self.join(path), |path| fs::set_permissions(path, Permissions::from_mode(mode)));
        self
    }

    /// Removes a file, a link or a whole directory.
    #[track_caller]
    pub fn remove(&self, path: &str) -> &Self {
        at(&self.join(path), |path| match path.symlink_metadata()?.is_dir() {
            true => fs::remove_dir_all(path),
            false => fs::remove_file(path),
        });
        self
    }

    /// Copies the files below `source` into this directory.
    pub fn copy_from(&self, source: impl AsRef<Path>) -> &Self {
        let source = Dir(source.as_ref().to_owned());
        for file in source.files() {
            at(&self.prepare(&file), |path| fs::copy(source.join(&file), path));
        }
        self
    }

    /// A dangling link exists too.
    pub fn exists(&self, path: &str) -> bool {
        self.join(path).symlink_metadata().is_ok()
    }

    #[track_caller]
    pub fn bytes(&self, path: &str) -> Vec<u8> {
        at(&self.join(path), |path| fs::read(path))
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        at(&self.join(path), |path| fs::read_to_string(path))
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        at(&self.join(path), |path| Ok(serde_json::from_slice(&fs::read(path)?)?))
    }

    #[track_caller]
    pub fn mode(&self, path: &str) -> u32 {
        at(&self.join(path), Path::metadata).mode() & 0o7777
    }

    /// Everything here, this directory included, in order and with relative paths.
    fn entries(&self) -> impl Iterator<Item = (String, walkdir::DirEntry)> {
        let walk = self.0.exists().then(|| WalkDir::new(self).sort_by_file_name());
        walk.into_iter().flatten().map(Result::unwrap).map(move |entry| {
            (entry.path().strip_prefix(self).unwrap().display().to_string(), entry)
        })
    }

    /// The regular files at any depth.
    pub fn files(&self) -> Vec<String> {
        self.entries().filter(|(_, it)| it.file_type().is_file()).map(|(path, _)| path).collect()
    }

    /// The files at any depth that hold `text`.
    pub fn files_with(&self, text: &str) -> Vec<String> {
        let holds = |path: &String| String::from_utf8_lossy(&self.bytes(path)).contains(text);
        self.files().into_iter().filter(holds).collect()
    }

    /// Records the bytes, mode and mtime of everything here.
    pub fn snapshot(&self) -> Snapshot {
        let record = |(path, entry): (String, walkdir::DirEntry)| {
            let status = entry.path().symlink_metadata().unwrap();
            let bytes = if status.is_file() { self.bytes(&path) } else { Vec::new() };
            (path, (bytes, status.mode(), status.modified().unwrap()))
        };
        Snapshot { dir: self.clone(), entries: self.entries().map(record).collect() }
    }
}

pub struct Snapshot {
    dir: Dir,
    entries: BTreeMap<String, (Vec<u8>, u32, SystemTime)>,
}

impl Snapshot {
    /// The paths that were added, removed or touched since.
    pub fn changes(&self) -> Vec<String> {
        let mut now = self.dir.snapshot().entries;
        let old = self.entries.iter().filter(|(path, was)| now.remove(*path).as_ref() != Some(was));
        let changed: Vec<String> = old.map(|(path, _)| path.clone()).collect();
        changed.into_iter().chain(now.into_keys()).collect()
    }

    #[track_caller]
    pub fn assert_unchanged(&self) {
        let changes = self.changes();
        assert!(changes.is_empty(), "changed in {}: {changes:?}", self.dir.display());
    }
}
