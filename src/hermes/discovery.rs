//! How Hermes finds the skills below a directory.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::frontmatter::Frontmatter;
use crate::base::error::{IoContext, Result};
use crate::fs;

/// Hermes enters every other directory, dot directories too.
const SKIPPED_DIRS: [&str; 16] = [
    ".git",
    ".github",
    ".hub",
    ".archive",
    ".curator_backups",
    ".locks",
    ".venv",
    "venv",
    "node_modules",
    "site-packages",
    "__pycache__",
    ".tox",
    ".nox",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
];
/// Below a skill, these hold its own files rather than further skills.
const SUPPORT_DIRS: [&str; 4] = ["references", "templates", "assets", "scripts"];

pub struct FoundSkill {
    pub path: PathBuf,
    /// Its path below the root.
    pub dir: String,
    /// The frontmatter name, else the directory's.
    pub name: String,
    pub frontmatter: Frontmatter,
}

impl FoundSkill {
    pub fn read(root: &Path, dir: String) -> Result<Option<Self>> {
        let path = root.join(&dir);
        let file = path.join("SKILL.md");
        if !file.is_file() {
            return Ok(None);
        }
        let Some(bytes) = if_visible(fs::read(&file)).cannot("read", &file)? else {
            return Ok(None);
        };
        let frontmatter = Frontmatter::parse(&bytes);
        let dir_name = path.file_name().and_then(|name| name.to_str());
        let name = frontmatter.name.as_deref().or(dir_name).map(str::to_owned);
        Ok(name.map(|name| Self { path, dir, name, frontmatter }))
    }

    pub fn key(&self) -> &str {
        self.dir.rsplit('/').next().unwrap_or_default()
    }

    /// The directories between the root and its own.
    pub fn category(&self) -> &str {
        self.dir.rsplit_once('/').map_or("", |(category, _)| category)
    }
}

pub fn is_skipped(dir_name: &str) -> bool {
    SKIPPED_DIRS.contains(&dir_name)
}

/// Where the curator moves a skill that it retires.
pub fn archived(skills: &Path, key: &str) -> PathBuf {
    skills.join(".archive").join(key)
}

/// The skills at and below `root` in Hermes's order, less the directories that `leave_out` names.
/// Like Hermes, this follows links and passes over what is closed to it.
pub fn find(root: &Path, leave_out: impl Fn(&str) -> bool) -> Result<Vec<FoundSkill>> {
    let dirs = dirs(root, leave_out)?.into_par_iter();
    dirs.filter_map(|dir| FoundSkill::read(root, dir).transpose()).collect()
}

/// `None` for what Hermes would not see either, such as a volume's `lost+found`. Any other failure
/// says nothing about whether a skill is there, and stays an error.
fn if_visible<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
    match result {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory | PermissionDenied) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// The directories of [`find`], below `root` and unread.
pub fn dirs(root: &Path, leave_out: impl Fn(&str) -> bool) -> Result<Vec<String>> {
    let mut skills = Vec::new();
    let mut followed = HashSet::new();
    let mut pending = vec![String::new()];
    while let Some(dir) = pending.pop() {
        let path = root.join(&dir);
        let is_skill = path.join("SKILL.md").is_file();
        for entry in if_visible(fs::read_dir(&path)).cannot("read", &path)?.into_iter().flatten() {
            let entry = entry.cannot("read", &path)?;
            let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type()) else {
                continue;
            };
            if kind.is_file() || is_skipped(&name) || (is_skill && SUPPORT_DIRS.contains(&&*name)) {
                continue;
            }
            let child = if dir.is_empty() { name } else { format!("{dir}/{name}") };
            if !leave_out(&child)
                && (kind.is_dir() || should_follow(&entry.path(), &path, &mut followed))
            {
                pending.push(child);
            }
        }
        if is_skill {
            skills.push(dir);
        }
    }
    skills.sort_by_cached_key(|dir| format!("{dir}/SKILL.md"));
    Ok(skills)
}

/// Whether `link`, which is in `dir`, leads to a directory that is neither above it nor one that
/// another link led to. If so, that directory is added to `followed`.
fn should_follow(link: &Path, dir: &Path, followed: &mut HashSet<PathBuf>) -> bool {
    let Ok(target) = link.canonicalize() else { return false };
    let leads_back = dir.canonicalize().is_ok_and(|dir| dir.starts_with(&target));
    target.is_dir() && !leads_back && followed.insert(target)
}

/// Each `<name>.md` that Hermes would load as the skill `<name>`. Here it skips no directory but
/// a skill's own, and follows no link.
pub fn loose_pages(root: &Path) -> Vec<(String, PathBuf)> {
    let mut pages = Vec::new();
    let mut pending = vec![root.to_owned()];
    while let Some(dir) = pending.pop() {
        for entry in std::fs::read_dir(&dir).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if let Some(stem) = name.strip_suffix(".md")
                    && stem != "SKILL"
                {
                    pages.push((stem.to_owned(), entry.path()));
                }
            } else if !(SUPPORT_DIRS.contains(&&*name) && dir.join("SKILL.md").exists()) {
                pending.push(entry.path());
            }
        }
    }
    pages.sort();
    pages
}

/// A skill inside another is part of that one.
pub fn outermost(skills: &[FoundSkill]) -> impl Iterator<Item = &FoundSkill> {
    let dirs: HashSet<_> = skills.iter().map(|skill| skill.dir.as_str()).collect();
    skills.iter().filter(move |FoundSkill { dir, .. }| {
        !dir.is_empty() && !dir.match_indices('/').any(|(end, _)| dirs.contains(&dir[..end]))
    })
}
