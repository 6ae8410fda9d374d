//! Tells the files that a skill or plugin makes at run time from the files that were installed.
//!
//! The first sort is *kept*: whatever `keep` or a `.gitignore` names, and what package managers
//! install, unless the source ships it. A kept directory is never entered.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};

use super::Tree;
use super::disk::{self, WalkedPath};
use crate::base::error::{Error, IoContext, Result, if_present};
use crate::base::limits;
use crate::fs;

const ALWAYS_KEPT: [&str; 2] = ["node_modules", ".venv"];
const GITIGNORE: &str = ".gitignore";
/// The files that make a directory a skill or a plugin.
const MANIFESTS: [&str; 4] = ["SKILL.md", "plugin.yaml", "plugin.yml", "plugin.json"];

/// What one package keeps, beyond what every package does.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Keep {
    /// The manifest's `keep`: lines of a `.gitignore` that overrule the package's own.
    pub globs: Vec<String>,
    /// Names at the top that are kept in place, but belong to one version and are not carried to
    /// the next.
    pub names: Vec<String>,
}

/// The paths of a source's files, and of the directories that hold them.
#[derive(Default)]
pub struct Shipped(HashSet<PathBuf>);

impl Shipped {
    pub fn add(&mut self, tree: &Tree) {
        let paths = tree.iter().flat_map(|(path, _)| Path::new(path).ancestors());
        self.0.extend(paths.map(Path::to_owned));
    }
}

/// A directory's content, in two parts.
pub struct Split {
    /// As [`disk::walk`] gives them.
    pub entries: Vec<WalkedPath>,
    /// The outermost kept paths.
    pub kept: Vec<String>,
}

impl Keep {
    /// Refuses a glob that could not be matched, or is not meant for the package's own directory.
    pub fn check_globs(globs: &[String]) -> Result<()> {
        let refuse = |problem: String| {
            let help = "write it as a line of a .gitignore, such as `*.db` or `/data/`";
            Err(Error::new(problem).help(help))
        };
        if globs.iter().map(String::len).sum::<usize>() as u64 > limits::IGNORE_BYTES {
            return refuse(format!("the globs are longer than {} bytes", limits::IGNORE_BYTES));
        }
        let mut builder = GitignoreBuilder::new(".");
        for glob in globs {
            let has_dots = glob.split('/').any(|part| matches!(part, "." | ".."));
            if glob.is_empty() || glob.starts_with('#') || has_dots {
                return refuse(format!("`{glob}` matches no path inside the package"));
            }
            if let Err(cause) = builder.allow_unclosed_class(false).add_line(None, glob) {
                return refuse(cause.to_string());
            }
        }
        builder.build().map(drop).or_else(|cause| refuse(cause.to_string()))
    }

    /// Splits what is at `root`, by the `.gitignore` files that are there.
    pub fn split(&self, root: &Path, shipped: &Shipped) -> Result<Split> {
        self.split_like(root, root, shipped)
    }

    /// Splits what is at `root`, by the `.gitignore` files of the directory `model`.
    pub fn split_like(&self, root: &Path, model: &Path, shipped: &Shipped) -> Result<Split> {
        let mut rules = Rules::new(self);
        let mut kept = Vec::new();
        let entries = disk::walk_choosing(root, |dir, children| {
            if root != model || children.iter().any(|child| child.path.ends_with(GITIGNORE)) {
                rules.read_gitignore(model, dir)?;
            }
            children.retain(|child| {
                let Some(path) = child.path.to_str() else { return true };
                if !rules.names(&child.path, child.metadata.is_dir()) {
                    return true;
                }
                if shipped.0.contains(&child.path) {
                    rules.entered.insert(child.path.clone());
                    return true;
                }
                kept.push(path.to_owned());
                false
            });
            Ok(())
        })?;
        kept.sort_unstable();
        Ok(Split { entries, kept })
    }
}

/// The rules that a walk has met so far.
struct Rules<'a> {
    keep: &'a Keep,
    globs: Option<Gitignore>,
    /// By the directory that each is in.
    gitignores: HashMap<PathBuf, Gitignore>,
    /// What a rule names and the source ships. All else inside such a directory is kept.
    entered: HashSet<PathBuf>,
}

impl<'a> Rules<'a> {
    fn new(keep: &'a Keep) -> Self {
        let globs = matcher(keep.globs.iter().map(String::as_str));
        Self { keep, globs, gitignores: HashMap::new(), entered: HashSet::new() }
    }

    /// Like git, it follows no link to the file. One past the limit names nothing.
    fn read_gitignore(&mut self, root: &Path, dir: &Path) -> Result<()> {
        let file = root.join(dir).join(GITIGNORE);
        if !root.join(dir).is_dir() {
            return Ok(());
        }
        let status = if_present(file.symlink_metadata()).cannot("read", &file)?;
        if !status.is_some_and(|status| status.is_file() && status.len() <= limits::IGNORE_BYTES) {
            return Ok(());
        }
        let bytes = if_present(fs::read(&file)).cannot("read", &file)?.unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let Some(gitignore) = matcher(text.trim_start_matches('\u{feff}').lines()) else {
            return Ok(());
        };
        // One that names the package's own manifest, as `*` does, is there to hide the package from
        // a repository around it, and says nothing of what is made at run time.
        let hides = |name: &&str| {
            gitignore.matched(name, false).is_ignore() && root.join(dir).join(name).is_file()
        };
        if !MANIFESTS.iter().any(hides) {
            self.gitignores.insert(dir.to_owned(), gitignore);
        }
        Ok(())
    }

    fn names(&self, path: &Path, is_dir: bool) -> bool {
        if self.keep.names.iter().any(|name| path == Path::new(name)) {
            return true;
        }
        if let Some(globs) = &self.globs {
            let found = globs.matched(path, is_dir);
            if !found.is_none() {
                return found.is_ignore();
            }
        }
        if ALWAYS_KEPT.iter().any(|name| path.ends_with(name))
            || path.parent().is_some_and(|dir| self.entered.contains(dir))
        {
            return true;
        }
        // Otherwise a new `.gitignore` could hide files, and itself with them.
        if self.gitignores.is_empty() || path.ends_with(GITIGNORE) {
            return false;
        }
        // The nearest file that has a say decides.
        for dir in path.ancestors().skip(1) {
            let Some(gitignore) = self.gitignores.get(dir) else { continue };
            let found = gitignore.matched(path.strip_prefix(dir).unwrap_or(path), is_dir);
            if !found.is_none() {
                return found.is_ignore();
            }
        }
        false
    }
}

/// `None` for no lines. As in git, a line that makes no sense matches nothing.
fn matcher<'a>(lines: impl Iterator<Item = &'a str>) -> Option<Gitignore> {
    let mut builder = None;
    for line in lines {
        let _ = builder.get_or_insert_with(|| GitignoreBuilder::new(".")).add_line(None, line);
    }
    builder?.build().ok()
}
