//! Reads the directories of one commit. It needs no blob, but for those of links.

use git2::Oid;

use super::objects::{Node, NodeKind, Objects};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::source::collection;
use crate::source::names::{SKILL_FILE, join};
use crate::tree;

/// The most links that one path may pass through, as on Linux.
const LINK_HOPS: usize = 40;
/// The longest target that a link may have.
const LINK_BYTES: u64 = 4096;

/// Whether a walk goes on into the directory that it has just visited.
#[derive(PartialEq)]
enum Walk {
    Enter,
    Skip,
}

pub struct Snapshot<'a> {
    pub objects: &'a Objects<'a>,
    pub commit: Oid,
    root: Node,
}

impl<'a> Snapshot<'a> {
    pub fn new(objects: &'a Objects, commit: Oid) -> Result<Self> {
        Ok(Self { objects, commit, root: objects.root(commit)? })
    }

    fn child(&self, parent: Node, name: &str) -> Result<Option<Node>> {
        if parent.kind != NodeKind::Directory {
            return Ok(None);
        }
        let entries = self.objects.directory(parent.id)?;
        let Ok(index) = entries.binary_search_by_key(&name.as_bytes(), |(name, _)| name) else {
            return Ok(None);
        };
        let (_, node) = entries[index];
        Ok(Some(node))
    }

    /// What is at a path. Links are not followed.
    pub fn node(&self, path: &str) -> Result<Option<Node>> {
        let mut node = self.root;
        for part in path.split('/').filter(|part| !part.is_empty()) {
            let Some(child) = self.child(node, part)? else { return Ok(None) };
            node = child;
        }
        Ok(Some(node))
    }

    pub fn has_file(&self, dir: &str, file: &str) -> Result<bool> {
        let node = self.node(&join(dir, file))?;
        Ok(node.is_some_and(|node| matches!(node.kind, NodeKind::File { .. } | NodeKind::Link)))
    }

    /// Visits what is below `dir`, with its path from there, and enters where `visit` says so.
    fn walk(
        &self,
        dir: &str,
        mut visit: impl FnMut(&str, &[u8], Node) -> Result<Walk>,
    ) -> Result<()> {
        let start = self.node(dir)?.filter(|node| node.kind == NodeKind::Directory);
        let mut pending = Vec::from_iter(start.map(|node| (String::new(), node)));
        let mut visited = 0;
        while let Some((parent, node)) = pending.pop() {
            let entries = self.objects.directory(node.id)?;
            // Trees can share subtrees, so a tiny repository can hold billions of paths.
            visited += entries.len();
            if visited > limits::REPOSITORY_PATHS || parent.split('/').count() > limits::NESTING {
                return Err(Error::new(format!(
                    "it holds more than {} paths, or more than {} levels",
                    limits::REPOSITORY_PATHS,
                    limits::NESTING
                ))
                .help("name a deeper directory with `path`"));
            }
            for (name, node) in entries.iter() {
                let path = join(&parent, &String::from_utf8_lossy(name));
                if visit(&path, name, *node)? == Walk::Enter && node.kind == NodeKind::Directory {
                    pending.push((path, *node));
                }
            }
        }
        Ok(())
    }

    /// The outermost directories below `dir` that hold one of `markers`, from the root and sorted.
    pub fn marked_below(&self, dir: &str, markers: &[&str]) -> Result<Vec<String>> {
        let mut found = Vec::new();
        self.walk(dir, |path, name, node| {
            if node.kind != NodeKind::Directory
                || str::from_utf8(name).is_ok_and(collection::is_skipped)
            {
                return Ok(Walk::Skip);
            }
            for marker in markers {
                if self.child(node, marker)?.is_some_and(|child| child.kind != NodeKind::Directory)
                {
                    found.push(join(dir, path));
                    tree::check_path(path)?;
                    return Ok(Walk::Skip);
                }
            }
            Ok(Walk::Enter)
        })?;
        found.sort();
        Ok(found)
    }

    pub fn skills_below(&self, dir: &str) -> Result<Vec<String>> {
        self.marked_below(dir, &[SKILL_FILE])
    }

    /// The files and links below `dir`, by their paths from there.
    pub fn files(&self, dir: &str) -> Result<Vec<(String, Node)>> {
        let mut files = Vec::new();
        self.walk(dir, |path, name, node| {
            let refuse = |what: &str, help: &str| {
                Err(Error::new(format!("`{}` {what}", join(dir, path))).help(help))
            };
            let Ok(name) = str::from_utf8(name) else {
                return refuse("has a name that is not UTF-8", "rename it in the repository");
            };
            match node.kind {
                _ if tree::is_cache(name) => return Ok(Walk::Skip),
                NodeKind::Directory => {}
                NodeKind::Submodule => {
                    return refuse("is a submodule", "commit its files, or use a local checkout");
                }
                NodeKind::File { .. } | NodeKind::Link => files.push((path.to_owned(), node)),
            }
            tree::check_size(files.len(), 0)?;
            Ok(Walk::Enter)
        })?;
        Ok(files)
    }

    /// Follows the link at `path` to a file, or else to the next link whose blob is not here yet.
    /// The blob `fetched` must be here, so that each call gets further than the last.
    pub fn follow(&self, path: &str, fetched: Oid) -> Result<Node> {
        let refuse = |what: &str| {
            Err(Error::new(format!("the link `{path}` {what}"))
                .help("only a link to a file in the same repository can be installed"))
        };
        let mut pending: Vec<_> = path.rsplit('/').map(str::to_owned).collect();
        let mut parents = Vec::new();
        let mut here = self.root;
        let mut hops = 0;
        while let Some(part) = pending.pop() {
            if part == ".." {
                let Some(parent) = parents.pop() else {
                    return refuse("leads out of the repository");
                };
                here = parent;
            } else if !matches!(&*part, "" | ".") {
                let Some(node) = self.child(here, &part)? else { return refuse("leads nowhere") };
                if node.kind != NodeKind::Link {
                    parents.push(std::mem::replace(&mut here, node));
                    continue;
                }
                if node.id != fetched && !self.objects.has(node.id)? {
                    return Ok(node);
                }
                hops += 1;
                if hops > LINK_HOPS || self.objects.size(node.id)? > LINK_BYTES {
                    return refuse("leads in a circle, or too far");
                }
                let target = self.objects.blob(node.id)?;
                if target.starts_with(b"/") {
                    return refuse("leads out of the repository");
                }
                pending.extend(String::from_utf8_lossy(&target).rsplit('/').map(str::to_owned));
            }
        }
        if matches!(here.kind, NodeKind::File { .. }) {
            Ok(here)
        } else {
            refuse("leads to a directory")
        }
    }
}
