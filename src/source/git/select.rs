//! Decides which directories of a commit a request means.

use std::collections::HashMap;

use tracing::debug;

use super::cache::Session;
use super::catalogue;
use super::location::{Layout, Location};
use super::objects::NodeKind;
use super::snapshot::Snapshot;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::source::collection;
use crate::source::context::Context;
use crate::source::names::{SKILL_FILE, last_part};
use crate::source::request::Want;
use crate::tree;

const PLUGIN_FILES: [&str; 3] = ["plugin.yaml", "plugin.yml", "plugin.json"];

/// A suggestion reads the whole commit, so thousands of misses get only the first few.
const SUGGESTIONS: usize = 20;

pub struct Selector<'a> {
    pub snapshot: Snapshot<'a>,
    session: &'a Session<'a>,
    context: &'a Context,
    /// For each directory that was searched, the skills below it by name.
    indexes: HashMap<String, HashMap<String, Vec<String>>>,
    /// How many requests have named a directory that is not there.
    misses: usize,
}

impl<'a> Selector<'a> {
    pub fn new(snapshot: Snapshot<'a>, session: &'a Session, context: &'a Context) -> Self {
        Self { snapshot, session, context, indexes: HashMap::new(), misses: 0 }
    }

    pub fn select(&mut self, location: &Location, want: &Want) -> Result<Vec<String>> {
        let dir = location.full_dir();
        match want {
            Want::Skill if self.snapshot.has_file(&dir, SKILL_FILE)? => Ok(vec![dir]),
            Want::Skill => {
                let found = self.find_by_name(location)?;
                debug!("{}: found by its name, at {found:?}", location.identifier());
                Ok(vec![found])
            }
            Want::Plugin => {
                for file in PLUGIN_FILES {
                    if self.snapshot.has_file(&dir, file)? {
                        return Ok(vec![dir]);
                    }
                }
                Err(self.not_found(location, &PLUGIN_FILES)?)
            }
            Want::Collection(is_wanted) => {
                let place = format!("`{}`", location.identifier());
                let mut dirs = self.snapshot.skills_below(&dir)?;
                let had_skills = !dirs.is_empty();
                dirs.retain(|dir| is_wanted(last_part(dir)));
                if had_skills && dirs.is_empty() {
                    return Err(Error::new(format!("every skill below {place} is filtered out"))
                        .help("check `only` and `except`, which match directory names"));
                }
                collection::check_members(&place, &dirs)?;
                Ok(dirs)
            }
            Want::Dirs(dirs) => {
                for dir in dirs.iter().filter(|dir| !dir.is_empty()) {
                    tree::check_path(dir)?;
                    if self.snapshot.node(dir)?.is_none_or(|node| node.kind != NodeKind::Directory)
                    {
                        let label = location.label();
                        return Err(Error::new(format!("{label} has no `{dir}` at that commit"))
                            .help("pin it again with `hermesctl lock --upgrade`"));
                    }
                }
                Ok(dirs.clone())
            }
        }
    }

    /// The one skill whose path ends in the declared directory.
    fn find_by_name(&mut self, location: &Location) -> Result<String> {
        let suffix = format!("/{}", location.dir);
        for roots in location.search_roots(self.context) {
            let mut found = Vec::new();
            for root in roots {
                let named = self.index(root)?.get(last_part(&location.dir)).into_iter().flatten();
                found.extend(named.filter(|dir| dir.ends_with(&suffix)).cloned());
            }
            if let Some(dir) = at_most_one(location, found)? {
                return Ok(dir);
            }
        }
        if location.layout == Layout::SkillsSh {
            let dirs = [vec![String::new()], self.snapshot.skills_below("")?].concat();
            let slug = |name: &String| name.to_lowercase().replace(' ', "-");
            let mut skills = catalogue::describe(self.session, &self.snapshot, dirs)?;
            skills.retain(|skill| skill.name.as_ref().map(slug) == Some(slug(&location.dir)));
            let found = skills.into_iter().map(|skill| skill.dir).collect();
            if let Some(dir) = at_most_one(location, found)? {
                return Ok(dir);
            }
        }
        Err(self.not_found(location, &[SKILL_FILE])?)
    }

    /// The skills below `root`, by the names of their directories.
    fn index(&mut self, root: &str) -> Result<&HashMap<String, Vec<String>>> {
        if !self.indexes.contains_key(root) {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            for dir in self.snapshot.skills_below(root)? {
                index.entry(last_part(&dir).to_owned()).or_default().push(dir);
            }
            self.indexes.insert(root.to_owned(), index);
        }
        Ok(&self.indexes[root])
    }

    /// Says that the declared directory holds none of `markers`, and what might be meant.
    fn not_found(&mut self, location: &Location, markers: &[&str]) -> Result<Error> {
        let (dir, label, marker) = (location.full_dir(), location.label(), markers.join(" or "));
        let message = match self.snapshot.node(&dir)?.map(|node| node.kind) {
            _ if dir.is_empty() => format!("{label} has no {marker} at its root"),
            Some(NodeKind::Directory) => format!("`{dir}` in {label} has no {marker}"),
            Some(NodeKind::Submodule) => format!("`{dir}` in {label} is a submodule"),
            Some(NodeKind::Link) => format!("`{dir}` in {label} is a link, not a directory"),
            _ => format!("{label} has no directory `{dir}`"),
        };
        self.misses += 1;
        let mut candidates = Vec::new();
        if self.misses <= SUGGESTIONS {
            candidates = self.snapshot.marked_below("", markers)?;
        }
        let nearest_name =
            text::nearest(last_part(&dir), candidates.iter().map(|path| last_part(path)));
        let similar = candidates.iter().find(|path| Some(last_part(path)) == nearest_name);
        let below =
            candidates.iter().find(|path| dir.is_empty() || path.starts_with(&format!("{dir}/")));
        let help = if self.snapshot.has_file(&dir, PLUGIN_FILES[0])? {
            "it is a plugin: use `[plugins]`, or `--plugin`".to_owned()
        } else if let Some(example) = below
            && markers == [SKILL_FILE]
        {
            format!(
                "name one skill's directory, such as `{example}`; for all of them, use \
                 `[collections]` or `--collection`"
            )
        } else if let Some(suggestion) = below.or(similar) {
            format!("did you mean `{suggestion}`?")
        } else {
            format!("name the directory that holds the {marker}, and check `ref`")
        };
        Ok(Error::new(message).help(help))
    }
}

fn at_most_one(location: &Location, mut found: Vec<String>) -> Result<Option<String>> {
    found.sort();
    found.dedup();
    if found.len() > 1 {
        let (identifier, found) = (location.identifier(), found.join("`, `"));
        return Err(Error::new(format!("`{identifier}` could be any of `{found}`"))
            .help("write the whole path of the one that you mean"));
    }
    Ok(found.pop())
}
