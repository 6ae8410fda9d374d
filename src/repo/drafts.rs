//! Edits to manifest files, which can be tried before they are saved.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::error::Result;
use crate::fs;
use crate::syntax::edit::{Edit, edit_text};
use crate::syntax::{Node, read_document};

/// The new text of each edited file. `Manifest::load` takes these in place of the files.
#[derive(Default)]
pub struct Drafts(pub Vec<(PathBuf, String)>);

impl Drafts {
    fn text(&self, file: &Path) -> Result<String> {
        let draft = self.0.iter().find(|(path, _)| path == file);
        draft.map_or_else(|| read_document(file), |(_, text)| Ok(text.clone()))
    }

    /// What the file has at `keys`, edits included.
    pub fn value(&self, file: &Path, keys: &[String]) -> Result<Option<Value>> {
        let root = Node::parse(file, &self.text(file)?)?;
        Ok(keys.iter().try_fold(&root, |node, key| node.get(key)).map(Node::value))
    }

    pub fn edit(&mut self, file: &Path, edits: &[Edit]) -> Result<()> {
        let text = edit_text(file, &self.text(file)?, edits)?;
        self.0.retain(|(path, _)| path != file);
        self.0.push((file.to_owned(), text));
        Ok(())
    }

    pub fn save(&self) -> Result<()> {
        self.0.iter().try_for_each(|(path, text)| fs::save(path, text.as_bytes()))
    }
}
