//! `skills/.usage.json`: how each skill is used, which ones are the agent's own, and which ones it
//! must leave alone.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::json::{self, Object};
use super::shared_file::{SharedFile, lock_beside};
use crate::base::error::Result;
use crate::tree::Digest;

pub struct Usage(Object);

#[derive(serde::Serialize)]
pub struct Counts {
    pub use_count: u64,
    pub view_count: u64,
    pub patch_count: u64,
    pub last_used_at: Option<String>,
}

/// Our field in the record of a skill that is left to the agent, which has no entry in the hub lock.
const OUR_DIGEST: &str = "hermesctl_digest";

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

    /// What we installed, if the skill is one that we left to the agent.
    pub fn installed_by_us(&self, skill: &str) -> Option<Digest> {
        self.field(skill, OUR_DIGEST).as_str()?.parse().ok()
    }

    /// Records the skill as the agent's own, which lets the background review and curator at it.
    pub fn leave_to_agent(&mut self, skill: &str, digest: Digest, now: Timestamp) {
        let record = self.0.entry(skill).or_insert(json!({}));
        if !record.is_object() {
            *record = json!({});
        }
        record["created_by"] = "agent".into();
        record[OUR_DIGEST] = json!(digest);
        // The curator counts the days without use from here.
        if record["created_at"].is_null() || record["state"] == "archived" {
            record["created_at"] = now.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string().into();
            record["state"] = "active".into();
            record["archived_at"] = Value::Null;
        }
    }

    /// Removes our mark. The skill's counts stay, and so does its maker.
    pub fn remove_our_mark(&mut self, skill: &str) {
        if let Some(Value::Object(record)) = self.0.get_mut(skill) {
            record.remove(OUR_DIGEST);
        }
    }

    /// Drops the whole record, as Hermes does when it deletes a skill.
    pub fn forget(&mut self, skill: &str) {
        self.0.remove(skill);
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
