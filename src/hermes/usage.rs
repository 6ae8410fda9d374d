//! `skills/.usage.json`: how each skill is used, and which ones the agent must leave alone.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::json::{self, Object};
use super::shared_file::{SharedFile, lock_beside};
use crate::base::error::Result;

pub struct Usage(Object);

#[derive(serde::Serialize)]
pub struct Counts {
    pub use_count: u64,
    pub view_count: u64,
    pub patch_count: u64,
    pub last_used_at: Option<String>,
}

pub fn path(skills: &Path) -> PathBuf {
    skills.join(".usage.json")
}

/// `pinned`, by frontmatter name, stops deletion in every version. `locked`, by directory name,
/// also stops edits in later ones.
fn protections<'a>(key: &'a str, name: &'a str) -> [(&'a str, &'static str); 2] {
    [(name, "pinned"), (key, "locked")]
}

impl Usage {
    /// Null where Hermes has recorded nothing.
    fn field(&self, skill: &str, field: &str) -> &Value {
        self.0.get(skill).map_or(&Value::Null, |record| &record[field])
    }

    pub fn counts(&self, skill: &str) -> Counts {
        let count = |field| self.field(skill, field).as_u64().unwrap_or(0);
        Counts {
            use_count: count("use_count"),
            view_count: count("view_count"),
            patch_count: count("patch_count"),
            last_used_at: self.field(skill, "last_used_at").as_str().map(str::to_owned),
        }
    }

    /// Only the background review leaves this mark. A skill that was asked for has none.
    pub fn is_agent_made(&self, skill: &str) -> bool {
        self.field(skill, "created_by") == "agent" || self.field(skill, "agent_created") == true
    }

    /// Whether every protection is as `protect` says.
    pub fn protection_is(&self, key: &str, name: &str, protect: bool) -> bool {
        protections(key, name)
            .iter()
            .all(|(skill, flag)| (self.field(skill, flag) == true) == protect)
    }

    pub fn set_protection(&mut self, key: &str, name: &str, protect: bool) {
        for (skill, flag) in protections(key, name) {
            match self.0.get_mut(skill) {
                Some(Value::Object(record)) => {
                    record.insert(flag.into(), protect.into());
                }
                _ if protect => {
                    self.0.insert(skill.into(), json!({ flag: true }));
                }
                _ => {}
            }
        }
    }

    pub fn render(self) -> Result<String> {
        let mut records = Value::Object(self.0);
        records.sort_all_objects();
        Ok(json::render(&records)?.trim_end().to_owned())
    }
}

impl SharedFile for Usage {
    const IS_PRIVATE: bool = false;

    fn parse(text: Option<&str>, path: &Path) -> Result<Self> {
        json::parse_object(text, path).map(Self)
    }

    fn into_text(self) -> Result<Option<String>> {
        self.render().map(Some)
    }

    fn lock_path(path: &Path) -> Option<PathBuf> {
        Some(lock_beside(path))
    }
}
