//! Tells the settings that a user chose from those that Hermes wrote by itself.

/// What Hermes notes in `config.yaml` about its own past, such as the hints that it has shown.
pub fn is_bookkeeping(path: &[String]) -> bool {
    match path {
        [top, ..] if top.starts_with("_left_core_") => true,
        [top, second, ..] => top == "onboarding" && second == "seen",
        _ => false,
    }
}
