//! Decides which directories of a commit a request means.

use std::collections::HashMap;

use super::cache::Session;
use super::objects::Kind;
use super::snapshot::Snapshot;
use super::{Layout, Location, catalogue};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::source::{Fetcher, SKILL_FILE, Want, collection, last_part};
use crate::tree;

const PLUGIN_FILES: [&str; 2] = ["plugin.yaml", "plugin.yml"];

/// A suggestion reads the whole commit, so thousands of misses get only the first few.
const SUGGESTIONS: usize = 20;

pub struct Selector<'a> {
    pub snapshot: Snapshot<'a>,
    session: &'a Session<'a>,
    fetcher: &'a Fetcher,
    /// For each directory that was searched, the skills below it by name.
    indexes: HashMap<String, HashMap<String, Vec<String>>>,
    misses: usize,
}

impl<'a> Selector<'a> {
    pub fn new(snapshot: Snapshot<'a>, session: &'a Session, fetcher: &'a Fetcher) -> Self {
        Self { snapshot, session, fetcher, indexes: HashMap::new(), misses: 0 }
    }

    pub fn select(&mut self, location: &Location, want: &Want) -> Result<Vec<String>> {
        let dir = location.full_dir();
        match want {
            Want::Skill if self.snapshot.holds(&dir, SKILL_FILE)? => Ok(vec![dir]),
            Want::Skill => Ok(vec![self.by_name(location)?]),
            Want::Plugin => {
                for file in PLUGIN_FILES {
                    if self.snapshot.holds(&dir, file)? {
                        return Ok(vec![dir]);
                    }
                }
                Err(self.miss(location, &PLUGIN_FILES)?)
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
                collection::check_members(&place, &dirs).map(|()| dirs)
            }
            Want::Dirs(dirs) => {
                for dir in dirs.iter().filter(|dir| !dir.is_empty()) {
                    tree::check_path(dir)?;
                    if self.snapshot.node(dir)?.is_none_or(|node| node.kind != Kind::Directory) {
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
    fn by_name(&mut self, location: &Location) -> Result<String> {
        let suffix = format!("/{}", location.dir);
        for roots in location.search_roots(self.fetcher) {
            let mut found = Vec::new();
            for root in roots {
                let named = self.index(root)?.get(last_part(&location.dir)).into_iter().flatten();
                found.extend(named.filter(|dir| dir.ends_with(&suffix)).cloned());
            }
            if let Some(dir) = only_one(location, found)? {
                return Ok(dir);
            }
        }
        if location.layout == Layout::SkillsSh {
            let dirs = [vec![String::new()], self.snapshot.skills_below("")?].concat();
            let slug = |name: &String| name.to_lowercase().replace(' ', "-");
            let mut entries = catalogue::describe(self.session, &self.snapshot, dirs)?;
            entries.retain(|entry| entry.name.as_ref().map(slug) == Some(slug(&location.dir)));
            if let Some(dir) = only_one(location, entries.into_iter().map(|it| it.dir).collect())? {
                return Ok(dir);
            }
        }
        Err(self.miss(location, &[SKILL_FILE])?)
    }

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
    fn miss(&mut self, location: &Location, markers: &[&str]) -> Result<Error> {
        let (dir, label, marker) = (location.full_dir(), location.label(), markers.join(" or "));
        let error = Error::new(match self.snapshot.node(&dir)?.map(|node| node.kind) {
            _ if dir.is_empty() => format!("{label} has no {marker} at its root"),
            Some(Kind::Directory) => format!("`{dir}` in {label} has no {marker}"),
            Some(Kind::Submodule) => format!("`{dir}` in {label} is a submodule"),
            Some(Kind::Link) => format!("`{dir}` in {label} is a link, not a directory"),
            _ => format!("{label} has no directory `{dir}`"),
        });
        self.misses += 1;
        let known = match self.misses {
            ..=SUGGESTIONS => self.snapshot.marked_below("", markers)?,
            _ => Vec::new(),
        };
        let near = text::nearest(last_part(&dir), known.iter().map(|dir| last_part(dir)));
        let below = known.iter().find(|it| dir.is_empty() || it.starts_with(&format!("{dir}/")));
        let is_plugin = self.snapshot.holds(&dir, PLUGIN_FILES[0])?;
        let help = match (below, known.iter().find(|dir| Some(last_part(dir)) == near)) {
            _ if is_plugin => "it is a plugin: use `[plugins]`, or `--plugin`".to_owned(),
            (Some(example), _) if markers == [SKILL_FILE] => format!(
                "name one skill's directory, such as `{example}`; for all of them, use \
                 `[collections]` or `--collection`"
            ),
            (Some(near), _) | (_, Some(near)) => format!("did you mean `{near}`?"),
            _ => format!("name the directory that holds the {marker}, and check `ref`"),
        };
        Ok(error.help(help))
    }
}

fn only_one(location: &Location, mut found: Vec<String>) -> Result<Option<String>> {
    found.sort();
    found.dedup();
    if found.len() > 1 {
        let (identifier, found) = (location.identifier(), found.join("`, `"));
        return Err(Error::new(format!("`{identifier}` could be any of `{found}`"))
            .help("write the whole path of the one that you mean"));
    }
    Ok(found.pop())
}
