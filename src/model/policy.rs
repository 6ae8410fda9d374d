//! What the user wants done about edits, and about things that nobody declared.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What an edit in the home leads to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum OnEdit {
    #[default]
    Stop,
    Overwrite,
    Merge,
}

/// What becomes of undeclared skills, bundles and plugins.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Unmanaged {
    #[default]
    Keep,
    Report,
    Remove,
}

/// What `[policy]` says of the skills that do not say it themselves.
#[derive(Clone, Copy, Default)]
pub struct SkillDefaults {
    pub on_edit: Option<OnEdit>,
    pub learn: bool,
}
