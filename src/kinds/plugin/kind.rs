//! What a plugin is, and what a plugin's switch is.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::error::Result;
use crate::base::is_default;
use crate::base::text::count;
use crate::hermes::plugins::{self, Identity, PluginManifest};
use crate::model::{Address, KindId, Naming, Reason, State};
use crate::resource::{
    Adoption, Backup, Facts, Kind, KindInfo, Need, Origin, Resource, Secrets, WhenDifferent,
    WhenUndeclared,
};
use crate::tree::keep::Keep;
use crate::tree::{Digest, File, Tree};

pub const KIND: &KindId = &KindId { word: "plugin", order: 60, naming: Naming::Path, format: 1 };

pub const PLUGIN_INFO: &KindInfo = &KindInfo {
    tag: "plugin",
    ids: &[KIND],
    when_different: WhenDifferent::Conflict,
    when_undeclared: WhenUndeclared::RemoveByPolicy,
    backup: Backup::Copy,
    secrets: Secrets::None,
    adoption: Adoption::Allowed,
};

pub const TOGGLE_INFO: &KindInfo = &KindInfo {
    tag: "switch",
    ids: &[KIND],
    when_different: WhenDifferent::Overwrite,
    when_undeclared: WhenUndeclared::RestoreOrRemove,
    backup: Backup::CopyIfRemoved,
    secrets: Secrets::None,
    adoption: Adoption::Allowed,
};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Plugin {
    pub digest: Digest,
    pub facts: Facts,
    pub origin: Origin,
    pub enabled: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub keep: Vec<String>,
}

impl Kind for Plugin {
    fn info(&self) -> &'static KindInfo {
        PLUGIN_INFO
    }

    fn state(&self) -> State {
        State::Content(self.digest)
    }

    fn with_state(&self, state: &State) -> Option<Resource> {
        Some(Self { digest: state.digest()?, ..self.clone() }.into())
    }

    fn summary(&self, _address: &Address) -> String {
        let off = if self.enabled { "" } else { ", disabled" };
        format!("{}, {}{off}", self.origin.label(), count(self.facts.files, "file"))
    }

    fn needs(&self, _address: &Address) -> Vec<Need> {
        Vec::new()
    }

    fn runs_code(&self, _address: &Address, reason: Reason) -> bool {
        match reason {
            Reason::Unrecorded => false,
            // Only its switch changes.
            Reason::Repair => self.enabled,
            _ => true,
        }
    }

    fn loosens(&self, _address: &Address, _is_removed: bool) -> bool {
        false
    }

    fn package(&self) -> Option<(&Origin, &Facts)> {
        Some((&self.origin, &self.facts))
    }

    fn keep(&self) -> Keep {
        let names =
            self.facts.copies.iter().cloned().chain(plugins::INSTALLER_FILES.map(String::from));
        Keep { globs: self.keep.clone(), names: names.collect() }
    }
}

/// A plugin that is there without us, and is only turned on or off.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct PluginToggle {
    pub enabled: bool,
}

impl Kind for PluginToggle {
    fn info(&self) -> &'static KindInfo {
        TOGGLE_INFO
    }

    fn state(&self) -> State {
        State::of(self.enabled)
    }

    fn with_state(&self, state: &State) -> Option<Resource> {
        Some(Self { enabled: state.parse()? }.into())
    }

    fn summary(&self, _address: &Address) -> String {
        self.show(&self.enabled.into())
    }

    fn needs(&self, _address: &Address) -> Vec<Need> {
        Vec::new()
    }

    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        self.enabled
    }

    fn loosens(&self, _address: &Address, _is_removed: bool) -> bool {
        false
    }

    fn show(&self, enabled: &Value) -> String {
        if *enabled == true { "enabled" } else { "disabled" }.into()
    }
}

/// How `config.yaml` names a plugin, and whether it is to be on.
pub struct Switch {
    pub identity: Identity,
    pub enabled: bool,
}

impl Switch {
    /// For a [`Plugin`] or a [`PluginToggle`] at `plugins/<key>`.
    pub fn of(resource: Option<&Resource>, home: &Path, key: &str) -> Result<Option<Self>> {
        if let Some(plugin) = resource.and_then(Resource::get::<Plugin>) {
            let identity = Identity::new(key, &plugin.facts.name);
            return Ok(Some(Self { identity, enabled: plugin.enabled }));
        }
        let Some(toggle) = resource.and_then(Resource::get::<PluginToggle>) else {
            return Ok(None);
        };
        Ok(Some(Self { identity: Identity::of_existing(home, key)?, enabled: toggle.enabled }))
    }
}

pub fn facts(key: &str, tree: &Tree) -> Result<Facts> {
    let PluginManifest { name, requires_env, .. } = PluginManifest::of(tree)?;
    Ok(Facts {
        name: name.unwrap_or_else(|| key.rsplit('/').next().unwrap_or(key).to_owned()),
        files: tree.iter().len(),
        requires_env,
        copies: plugins::copies(tree),
        ..Facts::default()
    })
}

/// The plugin that ships inside the program.
pub fn builtin() -> Result<Tree> {
    macro_rules! embedded {
        ($($path:literal),*) => { [$(($path, include_str!(concat!("../../../plugin/", $path)))),*] };
    }
    let files = embedded![
        "__init__.py",
        "plugin.yaml",
        "dashboard/api.js",
        "dashboard/api.py",
        "dashboard/confirm.js",
        "dashboard/diff.js",
        "dashboard/history.js",
        "dashboard/index.js",
        "dashboard/manifest.json",
        "dashboard/outcome.js",
        "dashboard/page.js",
        "dashboard/plan.js",
        "dashboard/review.js",
        "dashboard/sdk.js",
        "dashboard/style.css",
        "dashboard/sync.js",
        "dashboard/widgets.js"
    ];
    Tree::new(files.map(|(path, text)| (path.to_owned(), File::plain(text))))
}
