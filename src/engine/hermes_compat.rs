//! Checks what is declared against the Hermes that is installed. With none, there is nothing to say.

use super::workspace::Workspace;
use crate::base::warning::Warning;
use crate::hermes::config;
use crate::kinds::{plugin, setting_checks};
use crate::plan::Plan;
use crate::resource::Desired;
use crate::survey::Survey;

/// The version to stamp a new `config.yaml` with.
pub fn config_version(workspace: &Workspace, desired: &Desired) -> u32 {
    let installed = || workspace.installed_hermes().map(|hermes| hermes.config_version);
    desired.config_version.or_else(installed).unwrap_or(config::OLDEST_VERSION)
}

/// A plan that writes nothing starts no process, and so stays quick.
pub fn warnings_for_plan(workspace: &Workspace, survey: &Survey, plan: &Plan) -> Vec<Warning> {
    if plan.applied().any(|change| change.action.writes()) {
        warnings(workspace, survey)
    } else {
        Vec::new()
    }
}

pub fn warnings(workspace: &Workspace, survey: &Survey) -> Vec<Warning> {
    let hermes = match workspace.ask_hermes() {
        Ok(Some(hermes)) => hermes,
        Ok(None) => return Vec::new(),
        Err(error) => return vec![Warning::new("hermes-failed", error)],
    };
    let mut warnings = Vec::new();
    if hermes.config_version > config::NEWEST_KNOWN_VERSION {
        let text = format!(
            "Hermes has config version {}, and this hermesctl knows those up to {}; \
             if Hermes misreads something, upgrade hermesctl",
            hermes.config_version,
            config::NEWEST_KNOWN_VERSION
        );
        warnings.push(Warning::new("newer-hermes", text));
    }
    let context = survey.context();
    for result in
        [setting_checks::warnings(&hermes, context), plugin::unmet_needs(&hermes, context)]
    {
        warnings.extend(result.unwrap_or_else(|error| vec![Warning::new("hermes-failed", error)]));
    }
    warnings
}
