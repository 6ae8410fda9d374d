//! Gathers every mistake in a manifest, each at its place, instead of stopping at the first.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::node::{Node, Shape};
use super::place::Place;
use super::template::{self, Allowance, Names};
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::text::nearest;

const MOST_ERRORS: usize = 30;

pub struct Reader<'a> {
    /// By file, offset and message. One value can be read for many profiles and overlays.
    errors: RefCell<BTreeMap<(PathBuf, usize, String), Error>>,
    environment: &'a Environment,
    /// The root manifest's directory.
    manifest_dir: &'a Path,
    allowance: RefCell<Allowance>,
    failed_templates: RefCell<Vec<Place>>,
    /// Set while reading another machine's overlay, whose variables and files may not exist here.
    pub is_for_another_machine: bool,
    /// Set while reading all of another machine, of which only the variables are missing.
    pub lacks_variables: bool,
}

impl<'a> Reader<'a> {
    pub fn new(environment: &'a Environment, manifest_dir: &'a Path) -> Self {
        let (errors, allowance, failed_templates) = Default::default();
        Self {
            errors,
            environment,
            manifest_dir,
            allowance,
            failed_templates,
            is_for_another_machine: false,
            lacks_variables: false,
        }
    }

    pub fn fail(&self, place: &Place, error: Error) {
        let mut errors = self.errors.borrow_mut();
        let identity = (place.file.path.clone(), place.span.start, error.to_string());
        // What follows from a template that failed is no second mistake.
        if self
            .failed_templates
            .borrow()
            .iter()
            .any(|failed| Arc::ptr_eq(&failed.file, &place.file) && failed.span == place.span)
        {
            return;
        }
        if errors.len() < MOST_ERRORS {
            errors.entry(identity).or_insert_with(|| place.point(error));
        }
    }

    /// The value, or `None` once its error is noted.
    pub fn check<T>(&self, place: &Place, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.fail(place, error)).ok()
    }

    /// Like [`Self::check`], for a further test of the field `key` of `table`. A field of the wrong
    /// type has been reported already, and is not reported twice.
    pub fn check_field<T>(&self, table: &Node, key: &str, result: Result<T>) -> Option<T> {
        let place = &table.get(key).unwrap_or(table).place;
        if result.is_err() && self.has_error_at(place) {
            return None;
        }
        self.check(place, result)
    }

    fn has_error_at(&self, place: &Place) -> bool {
        let errors = self.errors.borrow();
        errors.keys().any(|(path, start, _)| *path == place.file.path && *start == place.span.start)
    }

    /// Passes on the `value` of a field that `table` must have.
    pub fn require<T>(&self, table: &Node, key: &str, value: Option<T>) -> Option<T> {
        // A misspelt key is reported as that, and not twice.
        let is_misspelt =
            || table.entries().any(|(other, _)| other != key && nearest(other, [key]).is_some());
        match table.get(key) {
            Some(node) if self.has_error_at(&node.place) => return None,
            None if !is_misspelt() => {
                let error = Error::new(format!("`{key}` is missing"));
                self.fail(&table.key_place(), error.help(format!("add `{key}` here")));
            }
            _ => {}
        }
        value
    }

    pub fn errors_so_far(&self) -> Result<()> {
        Error::all(self.errors.borrow().values().cloned())
    }

    pub fn finish(self) -> Result<()> {
        Error::all(self.errors.into_inner().into_values())
    }

    /// Reports each key of `table` that is not among the `known` ones.
    pub fn refuse_unknown_keys(&self, table: &Node, known: &[&str]) {
        for (key, node) in self.entries(table) {
            if known.contains(&key) {
                continue;
            }
            let help = match nearest(key, known.iter().copied()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("the keys here are {}", known.join(", ")),
            };
            self.fail(&node.key_place(), Error::new(format!("unknown key `{key}`")).help(help));
        }
    }

    /// The entries of a table whose keys the user chooses.
    pub fn entries<'n>(&self, node: &'n Node) -> Vec<(&'n str, &'n Node)> {
        if !node.is_table() && !node.is_null() {
            self.fail(&node.place, node.mismatch("a table", "keys with values"));
        }
        node.entries().collect()
    }

    /// Like [`Self::entries`], less those that a later layer dropped with `name = false`.
    pub fn kept_entries<'n>(&self, node: &'n Node) -> Vec<(&'n str, &'n Node)> {
        let mut entries = self.entries(node);
        entries.retain(|(_, node)| !node.is_false());
        entries
    }

    /// The items of a list, less the empty ones.
    pub fn items<'n>(&self, node: &'n Node) -> Vec<&'n Node> {
        let items = self.check(&node.place, node.items()).unwrap_or_default();
        items.iter().filter(|item| !item.is_null()).collect()
    }

    /// A copy in which each template is rendered.
    pub fn rendered(&self, node: &Node, names: &Names) -> Node {
        match (&node.shape, node.template()) {
            (Shape::List(items), _) => node.with_shape(Shape::List(
                items.iter().map(|item| self.rendered(item, names)).collect(),
            )),
            (Shape::Table(table), _) => node.with_shape(Shape::Table(
                table.iter().map(|(key, node)| (key.clone(), self.rendered(node, names))).collect(),
            )),
            (_, Some(text)) if !self.allowance.borrow().is_used_up() => {
                let value = self.allowance.borrow_mut().render_text(text, names);
                let Some(value) = self.check(&node.place, value) else {
                    let mut failed = self.failed_templates.borrow_mut();
                    failed.truncate(MOST_ERRORS);
                    failed.push(node.place.clone());
                    return node.clone();
                };
                node.with_value(value)
            }
            _ => node.clone(),
        }
    }

    /// Reports the templates in it that cannot be parsed.
    pub fn check_templates(&self, node: &Node) {
        self.check(&node.place, node.template().map_or(Ok(()), template::check_syntax));
        let children =
            node.items().unwrap_or_default().iter().chain(node.entries().map(|(_, child)| child));
        children.for_each(|child| self.check_templates(child));
    }

    /// Renders the file at `path`, which was named at `place`.
    pub fn render_file(&self, path: &Path, place: &Place, names: &Names) -> Result<String> {
        let checkout = self.manifest_dir.ancestors().find(|dir| dir.join(".git").exists());
        let repository =
            place.layer().map_or(checkout.unwrap_or(self.manifest_dir), |layer| &layer.root);
        self.allowance.borrow_mut().render_file(path, repository, names)
    }

    /// An absolute path. `~` and `${VAR}` expand, and a relative one starts at its file.
    pub fn path(&self, text: &str, place: &Place) -> Result<PathBuf> {
        if text.is_empty() || text.contains('\0') {
            return Err(Error::new("this is not a path").help("write a path, or leave the key out"));
        }
        if text.contains('$') {
            place.check_may("read a variable")?;
        }
        let expanded = match self.environment.expand(text) {
            Err(_) if self.is_for_another_machine || self.lacks_variables => text.to_owned(),
            expanded => expanded?,
        };
        let mut path = PathBuf::new();
        let start = match &self.environment.copied_checkout {
            Some(checkout) => checkout.in_original(place.dir()),
            None => place.dir().to_owned(),
        };
        for part in start.join(expanded).components() {
            // Through a link, `..` leads somewhere else than its spelling says.
            if part == Component::ParentDir && !path.is_symlink() && path.file_name().is_some() {
                path.pop();
            } else {
                path.push(part);
            }
        }
        if let Some(layer) = place.layer().filter(|layer| layer.within(&path).is_none()) {
            layer.check_may("name a path outside its repository")?;
        }
        Ok(path)
    }

    /// Where to read a [`Self::path`] whose content is part of the repository, such as a skill's.
    pub fn source(&self, path: PathBuf) -> PathBuf {
        match &self.environment.copied_checkout {
            Some(checkout) => checkout.in_copy(&path),
            None => path,
        }
    }

    pub fn source_at(&self, node: &Node) -> Result<PathBuf> {
        self.path_at(node).map(|path| self.source(path))
    }

    pub fn path_at(&self, node: &Node) -> Result<PathBuf> {
        self.path(&node.text()?, &node.place)
    }
}
