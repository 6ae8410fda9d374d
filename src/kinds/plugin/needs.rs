//! Warns of plugins that will be installed, and that Hermes will not be able to load.

use super::kind::{KIND, Plugin, PluginToggle};
use crate::base::error::Result;
use crate::base::text::shell_word;
use crate::base::warning::Warning;
use crate::hermes::config::{self, Config};
use crate::hermes::installed::Installed;
use crate::hermes::plugins::{self, PluginManifest};
use crate::kinds::setting;
use crate::model::{Address, State};
use crate::resource::{Advisor, Context, of_kind};
use crate::tree::Tree;

pub fn warn_if_not_loadable(address: &Address, tree: &Tree, advisor: &mut Advisor) {
    let Ok(manifest) = PluginManifest::of(tree) else { return };
    if !manifest.is_portable && tree.get(plugins::ENTRY_POINT).is_none() {
        let text = format!("it has no {}, so Hermes cannot load it", plugins::ENTRY_POINT);
        advisor.warn(address, "no-entry-point", text);
    }
    let dir = manifest.dir_for(address.member());
    if manifest.is_model_provider && dir != address.name {
        let text = format!("Hermes 0.19 finds a model provider only if its key is {dir:?}");
        advisor.warn(address, "misplaced-provider", text);
    }
}

/// A plugin in a process of its own cannot add commands, which is all that the built-in one does.
pub fn warn_if_isolated(address: &Address, advisor: &mut Advisor) {
    let (context, keys) = (advisor.context, ["plugins", "isolation"].map(String::from));
    let is_isolated =
        match context.desired.resources.get(&setting::address(&address.profile, &keys)) {
            Some(declared) => declared.state() == State::of("host"),
            None => {
                let config =
                    context.files.read::<Config>(config::path(&context.layout.home(address)));
                config.is_ok_and(|config| config.get(&keys).is_some_and(|mode| mode == "host"))
            }
        };
    if is_isolated {
        let text = "under plugins.isolation = \"host\" it adds no command to Hermes; \
                    run `hermesctl plan` and `hermesctl apply` instead";
        advisor.warn(address, "isolated-plugin", text);
    }
}

/// What the enabled plugins need, and the installed Hermes lacks.
pub fn unmet_needs(hermes: &Installed, context: Context) -> Result<Vec<Warning>> {
    let (mut manifests, mut warnings) = (Vec::new(), Vec::new());
    let mut warn = |address: &Address, code, text: String| {
        warnings.push(Warning::new(code, format!("{address}: {text}")));
    };
    for (address, resource) in of_kind(&context.desired.resources, KIND) {
        if let Some(plugin) = resource.get::<Plugin>().filter(|plugin| plugin.enabled)
            && let Some(tree) = context.trees.cached(&plugin.digest)?
        {
            manifests.push((address, PluginManifest::of(&tree)?));
        } else if resource.get::<PluginToggle>().is_some_and(|toggle| toggle.enabled)
            && let Some(name) = hermes.catalog_plugins.get(&address.name)
            && !plugins::dir(&context.layout.home(address)).join(name).exists()
        {
            let text =
                format!("it no longer comes with Hermes; run `hermes plugins install {name}`");
            warn(address, "left-hermes", text);
        }
    }

    let (mut packages, mut ranges) = (Vec::new(), Vec::new());
    for (address, manifest) in &manifests {
        packages.extend(manifest.python_dependencies.iter().map(String::as_str));
        ranges.extend(manifest.requires_hermes.as_deref());
        if manifest.is_portable && hermes.config_version == config::OLDEST_VERSION {
            let text =
                format!("Hermes {} reads no plugin.json; run `hermes update`", hermes.version);
            warn(address, "hermes-version", text);
        }
    }
    if packages.is_empty() && ranges.is_empty() {
        return Ok(warnings);
    }

    let unmet = hermes.unmet(&packages, &ranges, &context.layout.environment)?;
    for (address, manifest) in &manifests {
        if let Some(range) =
            manifest.requires_hermes.as_ref().filter(|range| unmet.ranges.contains(range))
        {
            let text = format!(
                "it requires Hermes {range}, and this is {}; run `hermes update`, or pin another `ref`",
                hermes.version
            );
            warn(address, "hermes-version", text);
        }
        let mut missing = manifest.python_dependencies.clone();
        missing.retain(|package| unmet.packages.contains(package));
        if !missing.is_empty() {
            let command = install_command(hermes, &missing);
            warn(
                address,
                "missing-package",
                format!("it needs {}; run `{command}`", missing.join(", ")),
            );
        }
    }
    Ok(warnings)
}

fn install_command(hermes: &Installed, packages: &[String]) -> String {
    if hermes.manages_packages {
        return "hermes pm repair".to_owned();
    }
    let python = shell_word(&hermes.python.to_string_lossy());
    let packages = Vec::from_iter(packages.iter().map(|package| shell_word(package))).join(" ");
    // Hermes's installer makes its environment with uv, which puts no pip there.
    if hermes.python.with_file_name("pip").exists() {
        format!("{python} -m pip install {packages}")
    } else {
        format!("uv pip install --python {python} {packages}")
    }
}
