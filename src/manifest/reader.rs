//! Reads typed values from nodes, and gathers every mistake instead of stopping at the first.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Component, PathBuf};

use super::node::Node;
use super::place::Place;
use crate::base::error::{Error, Result};
use crate::base::text::nearest;

const MOST_ERRORS: usize = 30;

#[derive(Default)]
pub struct Reader {
    /// By file, offset and message. One value can be read for many profiles and overlays.
    errors: RefCell<BTreeMap<(PathBuf, usize, String), Error>>,
    /// Another machine's overlay may use variables that are not set on this one.
    pub is_elsewhere: bool,
}

impl Reader {
    pub fn fail(&self, place: &Place, error: Error) {
        let mut errors = self.errors.borrow_mut();
        let identity = (place.file.path.clone(), place.span.start, error.to_string());
        if errors.len() < MOST_ERRORS {
            errors.entry(identity).or_insert_with(|| place.point(error));
        }
    }

    pub fn check<T>(&self, place: &Place, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.fail(place, error)).ok()
    }

    pub fn finish(self) -> Result<()> {
        Error::all(self.errors.into_inner().into_values())
    }

    /// Reads a table of fixed keys. Any key that `read` does not ask for is a mistake.
    pub fn table<'a, T>(&'a self, node: &'a Node, read: impl FnOnce(&mut Fields<'a>) -> T) -> T {
        let mut fields = Fields { reader: self, node, known: Vec::new() };
        let value = read(&mut fields);
        for (key, node) in self.entries(node).filter(|(key, _)| !fields.known.contains(key)) {
            let help = match nearest(key, fields.known.iter().copied()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("the keys here are {}", fields.known.join(", ")),
            };
            self.fail(&node.key_place(), Error::new(format!("unknown key `{key}`")).help(help));
        }
        value
    }

    /// The entries of a table whose keys the user chooses.
    pub fn entries<'a>(
        &self,
        node: &'a Node,
    ) -> impl Iterator<Item = (&'a str, &'a Node)> + use<'a> {
        if !node.is_table() && !node.is_null() {
            self.fail(&node.place, node.mismatch("a table", "keys with values"));
        }
        node.entries()
    }

    /// An absolute path. `~` and `${VAR}` expand, and a relative one starts at its file.
    pub fn path(&self, text: &str, place: &Place) -> Result<PathBuf> {
        if text.is_empty() || text.contains('\0') {
            return Err(Error::new("this is not a path").help("write a path, or leave the key out"));
        }
        let expanded = match shellexpand::full(text) {
            Ok(expanded) => expanded,
            Err(_) if self.is_elsewhere => text.into(),
            Err(cause) => {
                return Err(Error::new(format!("the variable {} is not set", cause.var_name))
                    .help("set it, or write the path out"));
            }
        };
        let mut path = PathBuf::new();
        for part in place.dir().join(&*expanded).components() {
            // Through a link, `..` leads somewhere else than its spelling says.
            if part == Component::ParentDir && !path.is_symlink() && path.file_name().is_some() {
                path.pop();
            } else {
                path.push(part);
            }
        }
        Ok(path)
    }

    pub fn path_at(&self, node: &Node) -> Result<PathBuf> {
        self.path(&node.text()?, &node.place)
    }
}

pub struct Fields<'a> {
    pub reader: &'a Reader,
    node: &'a Node,
    known: Vec<&'static str>,
}

impl<'a> Fields<'a> {
    pub fn has(&self, key: &str) -> bool {
        self.node.get(key).is_some()
    }

    pub fn node(&mut self, key: &'static str) -> Option<&'a Node> {
        self.known.push(key);
        self.node.get(key)
    }

    pub fn get<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&'a Node) -> Result<T>,
    ) -> Option<T> {
        let node = self.node(key)?;
        self.reader.check(&node.place, read(node))
    }

    pub fn require<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&'a Node) -> Result<T>,
    ) -> Option<T> {
        // A misspelt key is reported as that, and not twice.
        let is_misspelt =
            || self.node.entries().any(|(k, _)| k != key && nearest(k, [key]).is_some());
        if self.node.get(key).is_none() && !is_misspelt() {
            let error = Error::new(format!("`{key}` is missing")).help(format!("add `{key}` here"));
            self.reader.fail(&self.node.key_place(), error);
        }
        self.get(key, read)
    }

    pub fn list<T>(
        &mut self,
        key: &'static str,
        mut read: impl FnMut(&'a Node) -> Result<T>,
    ) -> Vec<T> {
        let items = self.get(key, Node::items).unwrap_or_default().iter();
        let items = items.filter(|item| !item.is_null());
        items.filter_map(|item| self.reader.check(&item.place, read(item))).collect()
    }

    pub fn entries(&mut self, key: &'static str) -> Vec<(&'a str, &'a Node)> {
        self.node(key).map(|node| self.reader.entries(node).collect()).unwrap_or_default()
    }

    /// Like `entries`, less those that a later layer dropped with `name = false`.
    pub fn kept_entries(&mut self, key: &'static str) -> Vec<(&'a str, &'a Node)> {
        let mut entries = self.entries(key);
        entries.retain(|(_, node)| !node.is_false());
        entries
    }
}
