//! Tells the settings that a user chose from those that Hermes wrote by itself.

use serde_json::Value;

use super::dotenv::DotEnv;

/// What Hermes notes in `config.yaml` about its own past, such as the hints that it has shown.
pub fn is_bookkeeping(path: &[String]) -> bool {
    match path {
        [top, ..] if top.starts_with("_left_core_") => true,
        [top, second, ..] => top == "onboarding" && second == "seen",
        _ => false,
    }
}

/// Hermes's chat or gateway reads these from the file itself, and has another default for them.
const SECOND_DEFAULTS: [&str; 4] = [
    "delegation.max_iterations",
    "display.platforms",
    "display.show_reasoning",
    "display.streaming",
];

/// Whether Hermes would do the same without this setting.
pub fn is_default(path: &[String], value: &Value, defaults: &Value, env: &DotEnv) -> bool {
    let start = path[..path.len().min(2)].join(".");
    if SECOND_DEFAULTS.contains(&start.as_str()) {
        return false;
    }
    // A terminal setting overrides its variable, which would count in its absence.
    if let [top, key] = path
        && top == "terminal"
    {
        let key = if key == "backend" { "env" } else { key };
        if env.get(&format!("TERMINAL_{}", key.to_uppercase())).is_some() {
            return false;
        }
    }
    path.iter().try_fold(defaults, |table, key| table.get(key)) == Some(value)
}
