//! A profile distribution, which `hermes profile install` copies into a new profile.

use crate::base::error::{Error, Result};
use crate::yaml;

pub const FILE_NAME: &str = "distribution.yaml";

/// What a manifest can declare of a distribution, beside the directories that `[files]` is for.
/// Nothing that Hermes counts as the user's own is among these, such as `.env` or `memories`.
pub const DECLARABLE: [&str; 9] = [
    ".no-bundled-skills",
    "SOUL.md",
    "config.yaml",
    "cron",
    "plugins",
    "profile.yaml",
    "skill-bundles",
    "skills",
    "webhook_subscriptions.json",
];

pub struct Distribution {
    /// The versions of Hermes that it is for, such as `>=0.12.0`.
    pub hermes_requires: Option<String>,
    pub variables: Vec<Variable>,
}

/// A variable that the user is to fill in.
pub struct Variable {
    pub name: String,
    pub is_required: bool,
}

impl Distribution {
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |problem: &str| {
            Error::new(format!("{FILE_NAME} {problem}")).help("Hermes would not install it either")
        };
        let fields = yaml::load(text).map_err(|error| invalid(&format!("is not YAML: {error}")))?;
        if fields["name"].is_null()
            || fields["name"].as_str().is_some_and(|it| it.trim().is_empty())
        {
            return Err(invalid("has no `name`"));
        }
        let required = &fields["env_requires"];
        if !required.is_null() && !required.is_array() {
            return Err(invalid("has an `env_requires` that is no list"));
        }
        let mut variables = Vec::new();
        for variable in required.as_array().into_iter().flatten() {
            let name = variable["name"].as_str().map(str::trim).filter(|name| !name.is_empty());
            let name = name.ok_or_else(|| invalid("has a variable without a `name`"))?;
            let is_required = variable["required"] != false;
            variables.push(Variable { name: name.to_owned(), is_required });
        }
        let hermes_requires = fields["hermes_requires"].as_str().filter(|it| !it.is_empty());
        Ok(Self { hermes_requires: hermes_requires.map(str::to_owned), variables })
    }
}
