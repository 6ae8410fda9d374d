//! `shell-hooks-allowlist.json`: the shell hooks that somebody has agreed to.

use std::path::Path;

use serde_json::Value;

use super::json;

/// The setting by which Hermes runs every hook unasked.
pub const ACCEPT_ALL: &str = "hooks_auto_accept";

/// Whether each of an event's `hooks` is approved. Hermes takes a damaged list for an empty one.
pub fn are_approved(home: &Path, event: &str, hooks: &Value) -> bool {
    let file = json::read_object(&home.join("shell-hooks-allowlist.json")).unwrap_or_default();
    let approvals = file.get("approvals").and_then(Value::as_array).cloned().unwrap_or_default();
    hooks.as_array().into_iter().flatten().all(|hook| {
        approvals
            .iter()
            .any(|approval| approval["event"] == event && approval["command"] == hook["command"])
    })
}
