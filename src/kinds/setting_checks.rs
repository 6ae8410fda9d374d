//! What the installed Hermes will make of the declared settings.

use serde_json::{Value, json};

use super::list_entry::DISABLED;
use super::setting::{self, Setting};
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::hermes::config::{self, Config};
use crate::hermes::installed::Installed;
use crate::hermes::shell_hooks;
use crate::model::{self, Address, Profile};
use crate::resource::{Context, of_kind};
use crate::yaml::{self, Edit};
use crate::{fs, secret};

pub fn warnings(hermes: &Installed, context: Context) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    let mut warn = |address: &Address, code, text: String| {
        warnings.push(Warning::new(code, format!("{address}: {text}")));
    };
    for profile in context.desired.profiles() {
        let settings = declared_in(&profile, context);
        for (address, setting) in &settings {
            if let Some(meant) = misspelt_key(&setting.path, &hermes.defaults) {
                warn(
                    address,
                    "unknown-setting",
                    format!("Hermes has no such setting; did you mean `{meant}`?"),
                );
            } else if let Some(wanted) = wrong_type(setting, &hermes.defaults) {
                warn(address, "setting-type", format!("Hermes expects {wanted} here"));
            } else if lacks_consent(address, setting, context) {
                let text = "Hermes runs a hook only once somebody agrees to it in a terminal; \
                            for a gateway, also declare `hooks_auto_accept = true`";
                warn(address, "hook-needs-consent", text.into());
            }
        }
        for (address, fate) in rewritten(&profile, &settings, hermes, context)? {
            let text = format!(
                "{fate} when it migrates config.yaml; run `hermes config migrate`, and then apply"
            );
            warn(address, "pending-migration", text);
        }
    }
    for (address, _) in of_kind(&context.desired.resources, DISABLED) {
        if hermes.essential_skills.contains(&address.name) {
            warn(address, "essential-skill", "this Hermes loads it all the same".into());
        }
    }
    Ok(warnings)
}

fn declared_in<'a>(profile: &Profile, context: Context<'a>) -> Vec<(&'a Address, &'a Setting)> {
    let settings = of_kind(&context.desired.resources, setting::KIND);
    let own = settings.filter(|(address, _)| address.profile == *profile);
    own.filter_map(|(address, resource)| Some((address, resource.get::<Setting>()?))).collect()
}

fn at<'a>(config: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(config, |table, key| table.get(key))
}

/// Hermes also reads keys that have no default, so only a key that is one slip from a default's is
/// suspect. Short names are all close to one another.
fn misspelt_key(path: &[String], defaults: &Value) -> Option<String> {
    let depth = (0..path.len()).find(|depth| at(defaults, &path[..=*depth]).is_none())?;
    let (known, typed) = (at(defaults, &path[..depth])?.as_object()?, &path[depth]);
    let is_near =
        |key: &&String| key.len() >= 4 && strsim::osa_distance(key, &typed.to_lowercase()) <= 1;
    let mut meant = path.to_vec();
    meant[depth].clone_from(known.keys().find(is_near)?);
    at(defaults, &meant).map(|_| meant.join("."))
}

/// What the setting's default is, if the declared value cannot stand for that.
fn wrong_type(setting: &Setting, defaults: &Value) -> Option<&'static str> {
    // Hermes expands a variable, converts digits, and gives some words a meaning of their own.
    let may_be_converted = |text: &str| {
        text.contains("${")
            || text.trim().parse::<f64>().is_ok()
            || ["", "auto", "none", "unlimited"].contains(&text.to_lowercase().as_str())
    };
    match (at(defaults, &setting.path)?, &setting.value) {
        (_, value) if secret::is_sealed(value) => None,
        (Value::Number(_), Value::String(text)) if !may_be_converted(text) => Some("a number"),
        (Value::Number(_), Value::Array(_)) => Some("a number"),
        (Value::Bool(_), Value::Array(_)) => Some("true or false"),
        (Value::Array(_), Value::Bool(_) | Value::Number(_)) => Some("a list"),
        _ => None,
    }
}

fn lacks_consent(address: &Address, setting: &Setting, context: Context) -> bool {
    let [top, event] = &setting.path[..] else { return false };
    if top != "hooks" {
        return false;
    }
    let (home, key) = (context.layout.home(address), [shell_hooks::ACCEPT_ALL.to_owned()]);
    let config = context.files.read::<Config>(config::path(&home));
    let accepts_all =
        context.desired.resources.contains_key(&setting::address(&address.profile, &key))
            || config.is_ok_and(|config| config.get(&key) == Some(&Value::Bool(true)));
    !accepts_all && !shell_hooks::are_approved(&home, event, &setting.value)
}

/// The settings that Hermes's own migration changes, when it is run on a config of these alone.
fn rewritten<'a>(
    profile: &Profile,
    settings: &[(&'a Address, &'a Setting)],
    hermes: &Installed,
    context: Context,
) -> Result<Vec<(&'a Address, String)>> {
    let path = config::path(&context.layout.profile_dir(profile));
    let version = if fs::exists(&path)? {
        let config = context.files.read::<Config>(path)?;
        config.get(&[config::VERSION_KEY]).and_then(Value::as_u64)
    } else {
        Some(context.desired.config_version.unwrap_or(hermes.config_version).into())
    };
    let plain: Vec<_> =
        settings.iter().filter(|(_, setting)| !secret::is_sealed(&setting.value)).collect();
    if plain.is_empty() || version >= Some(hermes.config_version.into()) {
        return Ok(Vec::new());
    }

    let mut before = version.map_or(json!({}), |version| json!({ config::VERSION_KEY: version }));
    for (_, Setting { path, value }) in &plain {
        yaml::apply_to(&mut before, &Edit::Set { path: path.clone(), value: value.clone() });
    }
    let after = hermes.migrate(&before, &context.layout.environment)?;
    let mut changed = Vec::new();
    for (address, Setting { path, value }) in plain {
        // Hermes leaves a value out of the file if it is the default.
        let fate = match at(&after, path).or(at(&hermes.defaults, path)) {
            Some(new) if new == value => continue,
            Some(Value::Null) | None => "Hermes will remove it".to_owned(),
            Some(new) => format!("Hermes will change it to {}", model::shown(new)),
        };
        changed.push((*address, fate));
    }
    Ok(changed)
}
