//! Where a skill or plugin came from, and what is known of its files.

use serde::{Deserialize, Serialize};

use crate::base::is_default;
use crate::scan::Verdict;
use crate::source::Trust;

/// What a plan needs to know of a tree without having it. The lock holds these too.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// The name in its frontmatter or `plugin.yaml`.
    pub name: String,
    pub files: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub index_tokens: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub requires_env: Vec<String>,
    /// Each `X` that a plugin has only as `X.example`. The copy is the user's to fill in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub copies: Vec<String>,
    /// What a skill's Markdown links to outside its own directory.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outside_links: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// Without credentials.
    pub source: String,
    #[serde(rename = "ref", skip_serializing_if = "is_default")]
    pub git_ref: Option<String>,
    /// A commit or a version.
    #[serde(skip_serializing_if = "is_default")]
    pub revision: Option<String>,
    /// A plugin's clone URL, with `#` and its directory if it has one.
    #[serde(skip_serializing_if = "is_default")]
    pub clone_url: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub collection: Option<String>,
    /// Neither is set for a local source, which is the user's own.
    #[serde(skip_serializing_if = "is_default")]
    pub trust: Option<Trust>,
    #[serde(skip_serializing_if = "is_default")]
    pub verdict: Option<Verdict>,
}

impl Origin {
    /// The version, or the first digits of the commit.
    pub fn short_revision(&self) -> Option<&str> {
        let revision = self.revision.as_deref()?;
        let is_commit = revision.len() >= 40 && revision.bytes().all(|c| c.is_ascii_hexdigit());
        Some(if is_commit { &revision[..7] } else { revision })
    }

    /// Such as `acme/skills/pdf @ 9d2f1ae`.
    pub fn label(&self) -> String {
        match self.short_revision() {
            Some(revision) => format!("{} @ {revision}", self.source),
            None => self.source.clone(),
        }
    }

    /// The clone URL and commit that Hermes records for a plugin from git.
    pub fn pin(&self) -> Option<(&str, &str)> {
        self.clone_url.as_deref().zip(self.revision.as_deref())
    }
}
