//! The first pass: parses a manifest file, and lays it over the files that it includes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glob::{MatchOptions, Pattern};

use super::enforce;
use super::layer::lay_over;
use super::policy::Policy;
use super::remote::{self, Checkouts, Included};
use crate::base::error::{Error, IoContext, Result};
use crate::base::limits;
use crate::fs;
use crate::resource::Section;
use crate::syntax::{
    Node, Provenance, Reader, RemoteLayer, Shape, SourceFile, invalid_glob, read_document,
};

/// In this version, text is a template.
pub const VERSION: i64 = 2;
pub const WILDCARDS: [char; 3] = ['*', '?', '['];

/// Reads a file with everything that it includes beneath it.
pub struct Includes<'a> {
    pub reader: &'a Reader<'a>,
    pub sections: &'a [&'static Section],
    /// Text to use in place of a file's own, to try an edit before it is saved.
    pub drafts: &'a [(PathBuf, String)],
    /// The files whose includes are being read, outermost first.
    pub open: Vec<PathBuf>,
    pub seen: HashSet<PathBuf>,
    pub checkouts: &'a dyn Checkouts,
    /// The root file's own, which alone decides about remote layers.
    pub policy: Option<Policy>,
    pub included: Vec<Included>,
    pub files: Vec<Arc<SourceFile>>,
}

impl Includes<'_> {
    pub fn load(&mut self, path: &Path, layer: Option<Arc<RemoteLayer>>) -> Result<Node> {
        let mut own = match self.drafts.iter().find(|(drafted, _)| drafted == path) {
            Some((_, text)) => Node::parse(path, text)?,
            None => Node::parse(path, &read_document(path)?)?,
        };
        if !own.is_table() && !own.is_null() {
            return Err(own.place.point(own.mismatch("a table", "keys with values")));
        }
        let version = match own.take("version") {
            Some(node) => checked_version(&node).map_err(|error| node.place.point(error))?,
            None => 1,
        };
        own.place
            .file
            .provenance
            .get_or_init(|| Provenance { is_template: version == VERSION, layer });
        enforce::make_lists(&mut own);
        remote::check_sets_no_rules(&own, self.reader);
        let Some(include) = own.take("include") else {
            self.files.push(own.place.file.clone());
            return Ok(own);
        };
        if self.policy.is_none() {
            self.policy = Some(
                own.get("policy").map(|table| Policy::read(table, self.reader)).unwrap_or_default(),
            );
        }
        self.open.push(fs::resolved(path));
        let mut merged = own.clone();
        merged.shape = Shape::Table(Default::default());
        for pattern in include.items().map_err(|error| include.place.point(error))? {
            let (files, layer) = if pattern.is_table() {
                self.remote_file(pattern)?
            } else {
                (
                    self.files(pattern).map_err(|error| pattern.place.point(error))?,
                    pattern.place.layer().cloned(),
                )
            };
            for file in files {
                // A file that two others include counts once, at its first place.
                if self.admit(&file).map_err(|error| pattern.place.point(error))? {
                    lay_over(&mut merged, self.load(&file, layer.clone())?, self.sections);
                }
            }
        }
        self.open.pop();
        self.files.push(own.place.file.clone());
        lay_over(&mut merged, own, self.sections);
        Ok(merged)
    }

    fn remote_file(&mut self, table: &Node) -> Result<(Vec<PathBuf>, Option<Arc<RemoteLayer>>)> {
        let policy = self.policy.get_or_insert_default();
        let Some((included, file, layer)) =
            Included::open(table, policy, self.checkouts, self.reader)
        else {
            // Without the layer, the rest would only show mistakes that are none.
            return self.reader.errors_so_far().map(|()| (Vec::new(), None));
        };
        self.included.push(included);
        Ok((vec![file], Some(layer)))
    }

    fn files(&self, pattern: &Node) -> Result<Vec<PathBuf>> {
        let path = self.reader.source_at(pattern)?;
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

    /// Whether the file is new. One that would close a cycle, or pass a limit, is an error.
    fn admit(&mut self, file: &Path) -> Result<bool> {
        let file = fs::resolved(file);
        if let Some(start) = self.open.iter().position(|open| *open == file) {
            let names =
                self.open[start..].iter().chain([&file]).map(|file| file.display().to_string());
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

fn checked_version(node: &Node) -> Result<i64> {
    match node.integer()? {
        known @ 1..=VERSION => Ok(known),
        newer if newer > VERSION => Err(Error::newer_format("this manifest", newer)),
        other => Err(Error::new(format!("there is no version {other}"))
            .help("write `version = 1`, or 2 for templates")),
    }
}
