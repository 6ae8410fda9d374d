//! Edits to the files that we share with Hermes. Several kinds can edit one file, so each gives
//! its edits, and they are made together: the file is read once and written once.

use std::any::Any;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::base::error::{Error, Result};
use crate::hermes::shared_file::SharedFile;

/// When in an apply a file is edited.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phase {
    /// Before any directory is placed.
    First,
    /// Once the directories that it names are there, and before those that it no longer names go.
    Middle,
    /// After directories are removed.
    Last,
}

/// The edits to one file are made in this order. Removals go first, since a setting may give way
/// to a mapping of the same name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EditRole {
    Remove,
    /// Puts back a claimed value that a removal may have taken along under another spelling. It is
    /// no reason by itself to write the file.
    Restate,
    Write,
}

type ParsedFile = Box<dyn Any>;
type Check<'a> = Box<dyn Fn(&dyn Any) -> Result<()> + 'a>;
type Apply<'a> = Box<dyn Fn(&mut dyn Any) -> Result<()> + 'a>;

pub struct FileEdit<'a> {
    path: PathBuf,
    format: Format,
    pub phase: Phase,
    pub role: EditRole,
    check: Option<Check<'a>>,
    apply: Apply<'a>,
    /// A log, and the lines that it gets once the edit is made.
    pub log: Option<(PathBuf, String)>,
}

/// A [`SharedFile`] type's functions, for code that does not know the type.
#[derive(Clone, Copy)]
struct Format {
    is_private: bool,
    lock_path: fn(&Path) -> Option<PathBuf>,
    parse: fn(Option<&str>, &Path) -> Result<ParsedFile>,
    into_text: fn(ParsedFile) -> Result<Option<String>>,
}

fn two_formats() -> Error {
    Error::new("a file was edited as two formats")
}

impl<'a> FileEdit<'a> {
    /// A write in the middle phase. `apply` may run several times, each on newer text.
    pub fn new<F: SharedFile>(path: PathBuf, apply: impl Fn(&mut F) -> Result<()> + 'a) -> Self {
        let format = Format {
            is_private: F::IS_PRIVATE,
            lock_path: F::lock_path,
            parse: |text, path| Ok(Box::new(F::parse(text, path)?)),
            into_text: |file| file.downcast::<F>().map_err(|_| two_formats())?.into_text(),
        };
        Self {
            path,
            format,
            phase: Phase::Middle,
            role: EditRole::Write,
            check: None,
            apply: Box::new(move |file| apply(file.downcast_mut().ok_or_else(two_formats)?)),
            log: None,
        }
    }

    pub fn in_phase(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }

    pub fn with_role(self, role: EditRole) -> Self {
        Self { role, ..self }
    }

    /// Adds a test of the file as it is before any of the edits.
    pub fn checked_by<F: SharedFile>(self, check: impl Fn(&F) -> Result<()> + 'a) -> Self {
        let check: Check =
            Box::new(move |file| check(file.downcast_ref().ok_or_else(two_formats)?));
        Self { check: Some(check), ..self }
    }
}

/// All the edits to one file in one phase.
pub struct SharedDocument<'a> {
    pub path: PathBuf,
    pub phase: Phase,
    format: Format,
    edits: Vec<FileEdit<'a>>,
}

impl<'a> SharedDocument<'a> {
    pub fn group(edits: impl IntoIterator<Item = FileEdit<'a>>) -> Vec<Self> {
        let mut documents = IndexMap::new();
        for edit in edits {
            let FileEdit { phase, format, .. } = edit;
            let new = || Self { path: edit.path.clone(), phase, format, edits: Vec::new() };
            documents.entry((phase, edit.path.clone())).or_insert_with(new).edits.push(edit);
        }
        let mut documents: Vec<Self> = documents.into_values().collect();
        documents
            .retain(|document| document.edits.iter().any(|edit| edit.role != EditRole::Restate));
        for document in &mut documents {
            document.edits.sort_by_key(|edit| edit.role);
        }
        documents
    }

    /// From the file's text to its new text. `None` is no file, and no change.
    pub fn edit(&self, text: Option<&str>) -> Result<Option<String>> {
        let mut file = (self.format.parse)(text, &self.path)?;
        for check in self.edits.iter().filter_map(|edit| edit.check.as_ref()) {
            check(&*file)?;
        }
        for edit in &self.edits {
            (edit.apply)(&mut *file)?;
        }
        (self.format.into_text)(file)
    }

    pub fn is_private(&self) -> bool {
        self.format.is_private
    }

    /// The file that Hermes locks while it edits this one.
    pub fn lock_path(&self) -> Option<PathBuf> {
        (self.format.lock_path)(&self.path)
    }

    pub fn logs(&self) -> impl Iterator<Item = &(PathBuf, String)> {
        self.edits.iter().filter_map(|edit| edit.log.as_ref())
    }
}
