//! `pending/skills/*.json`: the agent's writes that wait for approval.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::json;
use crate::base::error::{IoContext, Result};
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
    pub name: String,
    content: Option<String>,
    file_path: Option<String>,
    file_content: Option<String>,
    old_string: Option<String>,
    new_string: Option<String>,
    replace_all: bool,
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
            "patch" => {
                let [old, new] = [&self.old_string, &self.new_string]
                    .map(|text| text.as_deref().unwrap_or_default());
                let Some(text) =
                    skill.get(path).and_then(File::text).filter(|text| text.contains(old))
                else {
                    let alone = |text| with(&Tree::default(), path, Some(text));
                    return Ok((alone(old)?, alone(new)?));
                };
                let times = if self.replace_all { usize::MAX } else { 1 };
                with(&skill, path, Some(&text.replacen(old, new, times)))?
            }
            _ => skill.clone(),
        };
        Ok((skill, after))
    }
}
