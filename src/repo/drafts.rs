//! Edits to manifest files, which can be tried before they are saved.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::transaction::{Transaction, changed};
use crate::base::error::Result;
use crate::base::text::without_bom;
use crate::syntax::edit::{self, Edit, edit_text};
use crate::syntax::{Node, Place, read_document};
use crate::yaml;
use crate::{fs, manifest};

/// The manifest's files that a command has read, each with its edits.
#[derive(Default)]
pub struct Drafts {
    /// The manifest itself, as opposed to what it includes.
    main: PathBuf,
    files: BTreeMap<PathBuf, Draft>,
}

struct Draft {
    original: String,
    text: String,
    /// The edits that are not yet in `text`. Writing them costs as much for one as for thousands.
    queued: Vec<Edit>,
    /// `None` until it is needed, and again once `text` has changed.
    parsed: Option<Parsed>,
}

struct Parsed {
    /// With the queued edits made.
    value: Value,
    keys_by_span: HashMap<Range<usize>, Vec<String>>,
}

impl Draft {
    fn parsed(&mut self, file: &Path) -> Result<&mut Parsed> {
        let parsed = match self.parsed.take() {
            Some(parsed) => parsed,
            None => {
                let root = Node::parse(file, &self.text)?;
                Parsed { value: root.value(), keys_by_span: edit::keys_by_span(&root) }
            }
        };
        Ok(self.parsed.insert(parsed))
    }
}

impl Drafts {
    /// Reads the manifest now, so that the command decides on the very text that it will replace.
    pub fn of(manifest: &Path) -> Result<Self> {
        let mut drafts = Self { main: manifest.to_owned(), files: BTreeMap::new() };
        drafts.open(manifest)?;
        Ok(drafts)
    }

    fn open(&mut self, file: &Path) -> Result<&mut Draft> {
        Ok(match self.files.entry(file.to_owned()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let text = read_document(file)?;
                entry.insert(Draft {
                    original: text.clone(),
                    text,
                    queued: Vec::new(),
                    parsed: None,
                })
            }
        })
    }

    /// What `Manifest::load` takes in place of the files.
    pub fn texts(&self) -> Vec<(PathBuf, String)> {
        self.files.iter().map(|(path, draft)| (path.clone(), draft.text.clone())).collect()
    }

    /// Those of the [`Self::texts`] that differ from their files.
    pub fn edited(&self) -> Vec<(PathBuf, String)> {
        let mut texts = self.texts();
        texts.retain(|(path, text)| self.files[path].original != *text);
        texts
    }

    /// The keys that lead to the entry declared at `place`, within its own file.
    pub fn keys_to(&mut self, place: &Place) -> Result<Vec<String>> {
        if let Some(layer) = place.layer() {
            return Err(place.point(layer.not_editable()));
        }
        let file = &place.file.path;
        let draft = self.open(file)?;
        // An included file was read once for `place`, and again for its draft.
        if draft.parsed.is_none() && without_bom(&draft.text) != place.file.text {
            return Err(changed(file));
        }
        let keys = draft.parsed(file)?.keys_by_span.get(&place.span);
        keys.cloned().ok_or_else(|| edit::not_editable(place))
    }

    /// The file and the keys at which to change what is declared at `place`. What a remote layer
    /// declares is overridden in the manifest itself.
    pub fn place_to_change(&mut self, place: &Place) -> Result<(PathBuf, Vec<String>)> {
        match place.layer() {
            Some(_) => Ok((self.main.clone(), edit::keys_to(place)?)),
            None => Ok((place.file.path.clone(), self.keys_to(place)?)),
        }
    }

    /// Whether the file's text is Jinja.
    pub fn is_template(&mut self, file: &Path) -> Result<bool> {
        Ok(self.open(file)?.parsed(file)?.value["version"] == 2)
    }

    /// What the file has at `keys`, edits included.
    pub fn value(&mut self, file: &Path, keys: &[String]) -> Result<Option<Value>> {
        let root = &self.open(file)?.parsed(file)?.value;
        let value = keys.iter().try_fold(root, Value::get);
        Ok(value.filter(|value| !value.is_null()).cloned())
    }

    pub fn edit(&mut self, file: &Path, edits: &[Edit]) -> Result<()> {
        self.queue(file, edits)?;
        self.write_queued()
    }

    /// Notes edits that [`Self::value`] shows at once, and the text after [`Self::write_queued`].
    pub fn queue(&mut self, file: &Path, edits: &[Edit]) -> Result<()> {
        let edits = if self.is_template(file)? {
            edits.iter().map(manifest::escape).collect()
        } else {
            edits.to_vec()
        };
        let draft = self.open(file)?;
        let parsed = draft.parsed(file)?;
        for edit in &edits {
            yaml::apply_to(&mut parsed.value, edit);
        }
        draft.queued.extend(edits);
        Ok(())
    }

    pub fn write_queued(&mut self) -> Result<()> {
        for (file, draft) in &mut self.files {
            if !draft.queued.is_empty() {
                draft.text = edit_text(file, &draft.text, &std::mem::take(&mut draft.queued))?;
                draft.parsed = None;
            }
        }
        Ok(())
    }

    /// Fails if any of the files has changed since it was read, or cannot take its edit.
    pub fn check(&self, transaction: &Transaction) -> Result<()> {
        for (path, draft) in &self.files {
            transaction.expect(path, Some(draft.original.as_bytes()))?;
            if draft.text != draft.original {
                fs::check_writable(path)?;
            }
        }
        Ok(())
    }

    /// The manifest itself goes last.
    pub fn stage(&self, transaction: &mut Transaction) -> Result<()> {
        let mut files = Vec::from_iter(&self.files);
        files.sort_by_key(|(path, _)| **path == self.main);
        for (path, draft) in files {
            transaction.write_text(path, Some(&draft.original), &draft.text)?;
        }
        Ok(())
    }
}
