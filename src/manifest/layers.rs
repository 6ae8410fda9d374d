//! Includes, overlays and inheritance: how several tables become one.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::host_names;
use super::node::{Node, Shape, read_document};
use super::reader::Reader;
use crate::base::error::{Error, IoContext, Result};
use crate::base::limits;
use crate::fs;

pub const VERSION: i64 = 1;
const SYSTEMS: [&str; 2] = ["linux", "macos"];
const WILDCARDS: [char; 3] = ['*', '?', '['];
const PACKAGE_TABLES: [&str; 3] = ["skills", "collections", "plugins"];
/// Layers add to these lists, where any other list is replaced.
const MEMBER_LISTS: [&str; 4] =
    ["taps", "trusted_project_dirs", "external_dirs", "disabled_skills"];

/// Lays `later` over `base`, both of them the top level or a profile.
pub fn merge(base: &mut Node, later: Node) {
    merge_at(base, later, &[]);
}

/// `keys` lead here from the top level or the profile.
fn merge_at(base: &mut Node, later: Node, keys: &[&str]) {
    let is_package =
        matches!(keys, [.., table, _] if PACKAGE_TABLES.contains(table) && keys[0] != "config");
    if is_package && later.is_table() && later.get("source").is_none() && !base.is_table() {
        // `pdf = "a/b"` is short for a table, to which a layer can add a `ref`.
        let source = base.clone();
        if matches!(&source.shape, Shape::Scalar(value, _) if value.is_string()) {
            base.shape = Shape::Table([("source".to_owned(), source)].into());
        }
    }
    match (&mut base.shape, later) {
        (_, later) if later.is_null() => {}
        (Shape::Table(table), Node { shape: Shape::Table(entries), .. })
            if !matches!(keys, ["env", _]) =>
        {
            for (key, node) in entries {
                let starts_over = matches!(keys, ["profiles" | "os" | "hosts"]);
                let keys = if starts_over { Vec::new() } else { [keys, &[&key]].concat() };
                match table.get_mut(&key) {
                    Some(earlier) => merge_at(earlier, node, &keys),
                    None => drop(table.insert(key, node)),
                }
            }
        }
        (Shape::List(items), Node { shape: Shape::List(more), .. }) if matches!(keys, [key] if MEMBER_LISTS.contains(key)) =>
        {
            if keys == ["taps"] {
                let replaced: HashSet<_> = more.iter().filter_map(tapped_repo).collect();
                items.retain(|tap| tapped_repo(tap).is_none_or(|repo| !replaced.contains(&repo)));
            }
            items.extend(more);
        }
        (_, later) => *base = later,
    }
}

/// GitHub's names ignore case.
fn tapped_repo(tap: &Node) -> Option<String> {
    Some(tap.get("repo").unwrap_or(tap).trimmed().ok()?.trim_end_matches('/').to_lowercase())
}

/// Reads a file with everything that it includes beneath it.
pub struct Includes<'a> {
    pub reader: &'a Reader,
    /// Text to use in place of a file's own, to try an edit before it is saved.
    pub drafts: &'a [(PathBuf, String)],
    pub open: Vec<PathBuf>,
    pub seen: HashSet<PathBuf>,
}

impl Includes<'_> {
    pub fn load(&mut self, path: &Path) -> Result<Node> {
        let mut own = match self.drafts.iter().find(|(drafted, _)| drafted == path) {
            Some((_, text)) => Node::parse(path, text)?,
            None => Node::parse(path, &read_document(path)?)?,
        };
        if !own.is_table() && !own.is_null() {
            return Err(own.place.point(own.mismatch("a table", "keys with values")));
        }
        if let Some(version) = own.take("version") {
            check_version(&version).map_err(|error| version.place.point(error))?;
        }
        let Some(include) = own.take("include") else {
            return Ok(own);
        };
        self.open.push(fs::resolved(path));
        let mut merged = own.clone();
        merged.shape = Shape::Table(Default::default());
        for pattern in include.items().map_err(|error| include.place.point(error))? {
            for file in self.files(pattern).map_err(|error| pattern.place.point(error))? {
                // A file that two others include counts once, at its first place.
                if self.admit(&file).map_err(|error| pattern.place.point(error))? {
                    merge(&mut merged, self.load(&file)?);
                }
            }
        }
        self.open.pop();
        merge(&mut merged, own);
        Ok(merged)
    }

    fn files(&self, pattern: &Node) -> Result<Vec<PathBuf>> {
        let path = self.reader.path_at(pattern)?;
        if !pattern.text()?.contains(WILDCARDS) {
            path.metadata().cannot("include", &path)?;
            return Ok(vec![path]);
        }
        // The manifest's own directory may have a `[` in its name.
        let shared = pattern.place.dir().ancestors().find(|dir| path.starts_with(dir));
        let shared = shared.unwrap_or(Path::new(""));
        let rest = path.strip_prefix(shared).unwrap_or(&path);
        let glob = Path::new(&Pattern::escape(&shared.to_string_lossy())).join(rest);
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let files = glob::glob_with(&glob.to_string_lossy(), options).map_err(invalid_glob)?;
        let files = files.map(|file| file.map_err(Into::into));
        let mut files = files.collect::<std::io::Result<Vec<_>>>().cannot("include", &path)?;
        files.retain(|file| file.is_file() && Some(&fs::resolved(file)) != self.open.last());
        Ok(files)
    }

    fn admit(&mut self, file: &Path) -> Result<bool> {
        let file = fs::resolved(file);
        if let Some(start) = self.open.iter().position(|open| *open == file) {
            let names = self.open[start..].iter().chain([&file]).map(|f| f.display().to_string());
            let cycle = names.collect::<Vec<_>>().join(" → ");
            return Err(Error::new(format!("the includes form a cycle: {cycle}"))
                .help("remove one of these includes"));
        }
        if self.seen.len() >= limits::INCLUDED_FILES || self.open.len() > limits::NESTING {
            let (files, depth) = (limits::INCLUDED_FILES, limits::NESTING);
            return Err(Error::new(format!("includes are limited to {files} files, {depth} deep"))
                .help("join some of the files"));
        }
        Ok(self.seen.insert(file))
    }
}

fn check_version(node: &Node) -> Result<()> {
    match node.integer()? {
        VERSION => Ok(()),
        newer if newer > VERSION => Err(Error::newer_format("this manifest", newer)),
        other => {
            Err(Error::new(format!("there is no version {other}")).help("write `version = 1`"))
        }
    }
}

pub fn invalid_glob(cause: glob::PatternError) -> Error {
    Error::new(format!("invalid glob: {}", cause.msg)).help("use `*`, `?` and `[abc]`")
}

/// The `[os.*]` and `[hosts.*]` tables.
pub struct Overlays {
    systems: Vec<(String, Node)>,
    hosts: Vec<(Pattern, Node)>,
}

/// Which overlays one machine gets, by their indices.
#[derive(PartialEq, Eq, Hash, Clone, Default)]
pub struct Machine {
    system: Option<usize>,
    hosts: Vec<usize>,
}

impl Overlays {
    pub fn take_from(root: &mut Node, reader: &Reader) -> Self {
        let mut overlays = Self { systems: Vec::new(), hosts: Vec::new() };
        let (systems, hosts) = (root.take("os"), root.take("hosts"));
        for (name, node) in systems.iter().flat_map(|node| reader.entries(node)) {
            if !SYSTEMS.contains(&name.to_lowercase().as_str()) {
                let error = Error::new(format!("unknown system `{name}`"));
                reader.fail(&node.key_place(), error.help("write `linux` or `macos`"));
            }
            overlays.systems.push((name.to_lowercase(), node.clone()));
        }
        for (glob, node) in hosts.iter().flat_map(|node| reader.entries(node)) {
            let pattern = Pattern::new(&glob.to_lowercase()).map_err(invalid_glob);
            overlays
                .hosts
                .extend(reader.check(&node.key_place(), pattern).map(|p| (p, node.clone())));
        }
        overlays
    }

    /// A pattern matches the whole host name, or its part before the first dot.
    pub fn machine(&self, system: &str, host: &str) -> Machine {
        let host = host.to_lowercase();
        let short = host.split('.').next().unwrap_or_default();
        let matches = |p: &Pattern| p.as_str() == host || p.matches(&host) || p.matches(short);
        Machine {
            system: self.systems.iter().position(|(name, _)| name == system),
            hosts: (0..self.hosts.len()).filter(|i| matches(&self.hosts[*i].0)).collect(),
        }
    }

    /// Every machine that the manifest describes, which the lock has to cover.
    pub fn all_machines(&self) -> Vec<Machine> {
        let mut machines = Vec::new();
        for system in SYSTEMS {
            machines.push(Machine { hosts: Vec::new(), ..self.machine(system, "") });
            machines.extend(self.hosts.iter().map(|(host, _)| self.machine(system, host.as_str())));
        }
        let mut seen = HashSet::new();
        machines.retain(|machine| seen.insert(machine.clone()));
        machines
    }

    /// The machines at which several host overlays meet in one package, and so may declare it as
    /// none of them does alone.
    pub fn overlaps(&self) -> Result<Vec<Machine>> {
        let mut declarers: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
        for (index, (_, overlay)) in self.hosts.iter().enumerate() {
            for name in package_names(overlay) {
                declarers.entry(name).or_default().insert(index);
            }
        }
        // `inherit` merges a profile's packages with the top level's, whatever their names.
        let inherits = |index: &usize| {
            let profiles = self.hosts[*index].1.get("profiles").into_iter().flat_map(Node::entries);
            profiles.filter_map(|(_, profile)| profile.get("inherit")).count() > 0
        };
        let inheritors: BTreeSet<_> = (0..self.hosts.len()).filter(inherits).collect();
        let (mut groups, mut machines) = (HashSet::new(), Vec::new());
        for (name, group) in declarers.iter().map(|(name, group)| (name, group | &inheritors)) {
            let patterns: Vec<_> = group.iter().map(|index| &self.hosts[*index].0).collect();
            // Plain names are machines already.
            if patterns.iter().any(|it| it.as_str().contains(WILDCARDS)) && groups.insert(group) {
                let hosts = host_names::matching_several(&patterns).map_err(|e| e.about(name))?;
                machines
                    .extend(hosts.iter().flat_map(|host| SYSTEMS.map(|os| self.machine(os, host))));
            }
        }
        let mut seen: HashSet<_> = self.all_machines().into_iter().collect();
        machines.retain(|machine| seen.insert(machine.clone()));
        Ok(machines)
    }

    pub fn apply(&self, machine: &Machine, root: &mut Node) {
        let system = machine.system.map(|index| &self.systems[index].1);
        for overlay in system.into_iter().chain(machine.hosts.iter().map(|i| &self.hosts[*i].1)) {
            merge(root, overlay.clone());
        }
    }
}

/// The skills, collections and plugins that a layer mentions, in any profile or volume.
fn package_names(layer: &Node) -> impl Iterator<Item = &str> {
    let nested = ["profiles", "volumes"].into_iter().filter_map(|key| layer.get(key));
    let scopes = nested.flat_map(Node::entries).map(|(_, scope)| scope).chain([layer]);
    let tables = scopes.flat_map(|scope| PACKAGE_TABLES.map(|key| scope.get(key))).flatten();
    tables.flat_map(Node::entries).map(|(name, _)| name)
}
