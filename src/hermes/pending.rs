//! `pending/skills/*.json`: the agent's writes that wait for approval.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::json;
use crate::base::error::{Error, IoContext, Result};
use crate::fs;
use crate::tree::{File, Tree};

const SKILL_FILE: &str = "SKILL.md";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Pending {
    pub id: String,
    pub summary: String,
    /// `foreground` or `background_review`.
    pub origin: String,
    pub payload: Payload,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    pub action: String,
    name: Option<String>,
    content: Option<String>,
    file_path: Option<String>,
    file_content: Option<String>,
    old_string: Option<String>,
    new_string: Option<String>,
    replace_all: Option<bool>,
    /// The steps of a `batch`, which can span several skills.
    operations: Vec<Payload>,
}

pub fn files(home: &Path) -> Result<Vec<PathBuf>> {
    let mut files = fs::children(&home.join("pending/skills"))?;
    files.retain(|file| file.extension() == Some("json".as_ref()));
    Ok(files)
}

impl Pending {
    pub fn read(path: &Path) -> Result<Self> {
        json::parse(&fs::read_to_string(path).cannot("read", path)?, path)
    }
}

impl Payload {
    /// Each write with the name of its skill, in the order in which approval makes them.
    pub fn steps(&self) -> Vec<(&str, &Self)> {
        let name = self.name.as_deref().unwrap_or_default();
        if self.operations.is_empty() {
            return vec![(name, self)];
        }
        self.operations.iter().map(|step| (step.name.as_deref().unwrap_or(name), step)).collect()
    }

    /// The skill before and after approval. Hermes matches a patch loosely, so one that does not
    /// match exactly is given as its two texts alone.
    pub fn effect(&self, skill: Tree) -> Result<(Tree, Tree)> {
        let path = self.file_path.as_deref().unwrap_or(SKILL_FILE);
        // The tree with `text` at `path`, or without that file if `text` is `None`.
        let with = |tree: &Tree, path: &str, text: Option<&str>| {
            let mut files = tree.clone().into_files();
            let executable = files.remove(path).is_some_and(|old| old.executable);
            if let Some(text) = text {
                files.insert(path.to_owned(), File { bytes: text.into(), executable });
            }
            Tree::new(files)
        };
        let after = match self.action.as_str() {
            "create" | "edit" => with(&skill, SKILL_FILE, self.content.as_deref())?,
            "write_file" => with(&skill, path, self.file_content.as_deref())?,
            "remove_file" => with(&skill, path, None)?,
            "delete" => Tree::default(),
            "patch" if self.content.as_ref().is_some_and(|text| !text.is_empty()) => {
                with(&skill, SKILL_FILE, self.content.as_deref())?
            }
            "patch" => {
                let [old, new] = [&self.old_string, &self.new_string]
                    .map(|text| text.as_deref().unwrap_or_default());
                let Some(text) =
                    skill.get(path).and_then(File::text).filter(|text| text.contains(old))
                else {
                    let alone = |text| with(&Tree::default(), path, Some(text));
                    return Ok((alone(old)?, alone(new)?));
                };
                let times = if self.replace_all == Some(true) { usize::MAX } else { 1 };
                with(&skill, path, Some(&text.replacen(old, new, times)))?
            }
            action => {
                let message = format!("a waiting write has the unknown action {action:?}");
                return Err(Error::new(message).help("read it in `pending/skills/`"));
            }
        };
        Ok((skill, after))
    }
}
