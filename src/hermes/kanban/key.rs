//! Idempotency keys, by which we know our tasks on a board.

/// Our name in `created_by`, and as the actor of a hold.
pub(super) const AUTHOR: &str = "hermesctl";
const KEY_PREFIX: &str = "hermesctl:";
/// Ends the key of a task that we archived, which frees the key for the task's return.
pub(super) const RETIRED: &str = "#retired";

/// `hermesctl:api`, or `hermesctl:api@nightly` on a board with a `run` label.
pub fn idempotency_key(task_key: &str, run: Option<&str>) -> String {
    match run {
        // No label may make a key look retired.
        Some(run) => format!("{KEY_PREFIX}{task_key}@{}", run.replace('#', "%23")),
        None => format!("{KEY_PREFIX}{task_key}"),
    }
}

/// The manifest's key for a task, unless it is someone else's or retired.
pub fn task_key(idempotency_key: &str) -> Option<&str> {
    let ours = idempotency_key.strip_prefix(KEY_PREFIX).filter(|key| !key.ends_with(RETIRED))?;
    ours.split('@').next()
}

pub fn run_label(idempotency_key: &str) -> Option<String> {
    let (_key, label) = idempotency_key.split_once('@')?;
    Some(label.replace("%23", "#"))
}

/// The key of a task that `hermesctl run` makes. No key in a manifest has a `/`.
pub fn one_off_key(graph: &str, task_key: &str) -> String {
    format!("run/{graph}/{task_key}")
}

/// The graph and the task's key in it, if `hermesctl run` made the task.
pub fn one_off(idempotency_key: &str) -> Option<(&str, &str)> {
    task_key(idempotency_key)?.strip_prefix("run/")?.split_once('/')
}

/// What follows the board in a task's address: `build`, or `build@1.4.0` if `hermesctl run` made it.
pub fn task_name(idempotency_key: &str) -> String {
    match one_off(idempotency_key) {
        Some((_, key)) => format!("{key}@{}", run_label(idempotency_key).unwrap_or_default()),
        None => task_key(idempotency_key).unwrap_or_default().to_owned(),
    }
}
