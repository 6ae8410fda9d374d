//! The skills that `audit` and `lint` look at: those at some paths, or those of a manifest.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::iter::Either;
use rayon::prelude::*;

use super::workspace::Workspace;
use crate::base::error::{Error, IoContext, Result};
use crate::fs;
use crate::hermes::discovery;
use crate::kinds::skill::Skill;
use crate::resolve::Resolved;
use crate::resolve::content::Content;
use crate::source::local;
use crate::tree::{Digest, Tree};

#[derive(Clone)]
pub struct Subject {
    /// The name of its directory.
    pub name: String,
    /// A remote skill has none.
    pub path: Option<PathBuf>,
}

impl Subject {
    pub fn at(dir: &Path) -> Self {
        let name = dir
            .file_name()
            .map(Into::into)
            .or_else(|| fs::resolved(dir).file_name().map(Into::into));
        let name: PathBuf = name.unwrap_or_default();
        Self { name: name.to_string_lossy().into_owned(), path: Some(dir.to_owned()) }
    }

    pub fn place(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(&self.name))
    }
}

/// A skill's directory, and the directory within which its links may lead.
pub struct OnDisk {
    dir: PathBuf,
    root: PathBuf,
}

/// The skills at or below a directory, or the one that holds a file. Where there is none, the
/// directory itself: a misspelt `SKILL.md` must not make a check pass.
pub fn find(path: &Path) -> Result<Vec<OnDisk>> {
    let alone = |dir: &Path| OnDisk { dir: dir.to_owned(), root: fs::resolved(dir) };
    if !path.metadata().cannot("read", path)?.is_dir() {
        let mut dirs =
            path.ancestors().skip(1).map(|dir| if dir == "" { Path::new(".") } else { dir });
        let dir = dirs.find(|dir| dir.join("SKILL.md").is_file()).ok_or_else(|| {
            Error::new(format!("{} is in no skill", path.display()))
                .help("name a skill's directory, or a directory of skills")
        })?;
        return Ok(vec![alone(dir)]);
    }
    let root = fs::resolved(path);
    let below = discovery::dirs(path, |_| false)?.into_iter().map(|dir| {
        let dir: PathBuf = path.join(dir).components().collect();
        if fs::resolved(&dir).starts_with(&root) {
            OnDisk { dir, root: root.clone() }
        } else {
            alone(&dir)
        }
    });
    let below: Vec<_> = below.collect();
    Ok(if below.is_empty() { vec![alone(path)] } else { below })
}

/// Examines each skill once, in parallel. One that cannot be read does not hold back the others.
pub fn examine_on_disk<T: Send>(
    mut skills: Vec<OnDisk>,
    examine: impl Fn(Subject, Tree) -> Result<T> + Sync,
) -> (Vec<T>, Vec<Error>) {
    let mut seen = HashSet::new();
    skills.retain(|skill| seen.insert(fs::resolved(&skill.dir)));
    let results = skills.par_iter().map(|OnDisk { dir, root }| {
        examine(Subject::at(dir), local::read_within(&fs::resolved(dir), root)?)
    });
    results.partition_map(|result| result.map_or_else(Either::Right, Either::Left))
}

/// The skills that the manifest gives one machine, but for those that have been `seen`.
pub fn declared(
    workspace: &Workspace,
    resolved: &Resolved,
    seen: &mut HashSet<(String, Digest)>,
) -> Vec<(Subject, Digest)> {
    let profile = &workspace.profile;
    let resources = resolved.desired.resources.iter();
    resources
        .filter(|(address, _)| profile.as_ref().is_none_or(|only| address.owner() == only.name()))
        .filter_map(|(_, resource)| resource.get::<Skill>())
        .filter(|skill| seen.insert((skill.key().to_owned(), skill.digest)))
        .map(|skill| {
            let path = resolved.content.local_dir(&skill.digest).map(Path::to_owned);
            (Subject { name: skill.key().to_owned(), path }, skill.digest)
        })
        .collect()
}

/// Examines each as it would be installed, with its patches.
pub fn examine_declared<T: Send>(
    skills: Vec<(Subject, Digest)>,
    content: &Content,
    examine: impl Fn(Subject, Tree) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let (subjects, digests): (Vec<_>, Vec<_>) = skills.into_iter().unzip();
    content.each(&digests, |index, tree| examine(subjects[index].clone(), tree))
}
