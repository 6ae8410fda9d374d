//! Plugins in the manifest.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::kind::{KIND, PluginToggle};
use crate::base::error::Error;
use crate::hermes::plugins;
use crate::resource::{
    Declarer, Layering, Level, Owner, Package, PackageKind, PackageOptions, SOURCE_FORMS, Section,
    check_name,
};
use crate::syntax::{Node, Trimmed, schema};

pub const SECTION: Section = Section {
    key: "plugins",
    about: "Plugins to install, or to turn on or off.",
    level: Level::Profile,
    is_droppable: false,
    layering: Layering::packages,
    schema: || {
        let toggle =
            json!({ "description": "For a plugin that is there already.", "type": "boolean" });
        schema::named(vec![toggle, schema::text(SOURCE_FORMS), schema::of::<PluginFields>()])
    },
    read,
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct PluginFields {
    #[serde(rename = "source")]
    #[schemars(description = SOURCE_FORMS)]
    _source: Trimmed,
    /// The directory in a git repository.
    path: Option<Trimmed>,
    /// A branch, tag, commit or version.
    #[serde(rename = "ref")]
    #[schemars(extend("type" = ["string", "number"]))]
    git_ref: Option<Trimmed>,
    /// A range such as ^1.2: the highest tag in it is taken.
    #[serde(rename = "version")]
    #[schemars(extend("type" = ["string", "number"]))]
    _version: Option<Trimmed>,
    /// Default: true.
    enabled: Option<bool>,
    /// Files made at run time, as lines of a .gitignore. They are no drift, and survive upgrades.
    keep: Vec<Trimmed>,
}

fn read(section: &Node, declarer: &mut Declarer) {
    let (reader, owner) = (declarer.reader, Owner::Home(declarer.profile.clone()));
    for (name, entry) in reader.entries(section) {
        reader.check(&entry.key_place(), name.splitn(2, '/').try_for_each(check_name));
        if let Some(enabled) = toggle(entry) {
            declarer.declare(declarer.address(KIND, name), entry, Ok(PluginToggle { enabled }));
            continue;
        }
        if plugins::is_nix_link(name) {
            let error =
                Error::new(format!("Nix owns `plugins/{name}`")).help("choose another name");
            reader.fail(&entry.key_place(), error);
            continue;
        }
        let fields = if entry.is_table() { reader.parse(entry) } else { PluginFields::default() };
        let mut options = PackageOptions {
            path: fields.path.map(String::from),
            git_ref: fields.git_ref.map(String::from),
            disabled: fields.enabled == Some(false),
            ..PackageOptions::default()
        };
        options.read_keep(fields.keep, entry, reader);
        let package =
            Package::read((PackageKind::Plugin, KIND), &owner, (name, entry), options, reader);
        declarer.declared.packages.extend(package);
    }
}

/// The value of `name = true`, or of `name = { enabled = true }`.
fn toggle(entry: &Node) -> Option<bool> {
    let has_only_enabled = entry.entries().map(|(key, _)| key).eq(["enabled"]);
    let flag = if has_only_enabled { entry.get("enabled")? } else { entry };
    flag.flag().ok()
}
