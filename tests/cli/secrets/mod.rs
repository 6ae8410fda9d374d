//! Secrets are never shown, never stored outside their own file, and never destroyed.

mod errors;
mod forms;
mod kept;
mod planted;
mod sources;

use crate::support::Sandbox;

/// Put together where it is used, so that no scanner finds a token in these files.
const RANDOM: &str = "q7Zk2Lm9Xw4Rt8Bn3Vc6Hj1Pd5Gs0FyAeUiO";

/// Runs a command that must get as far as its result, and must show none of the `secrets`.
#[track_caller]
fn run_discreetly(sandbox: &Sandbox, line: &str, secrets: &[String]) {
    let outcome = sandbox.run(&format!("{line} --verbose"));
    assert!(matches!(outcome.status, Some(0 | 2)), "{line}\n{outcome}");
    let shown = outcome.to_string();
    for secret in secrets {
        assert!(!shown.contains(secret), "`{line}` shows {secret}\n{shown}");
    }
}

/// Runs every command that only reports, and saves a plan.
#[track_caller]
fn report_in_every_way(sandbox: &Sandbox, secrets: &[String]) {
    for format in ["text", "json", "markdown", "html", "dot", "mermaid"] {
        run_discreetly(sandbox, &format!("plan --diff --force --format {format}"), secrets);
    }
    for command in ["plan --diff", "review", "list", "history", "lint"] {
        run_discreetly(sandbox, command, secrets);
        run_discreetly(sandbox, &format!("{command} --format json"), secrets);
    }
    run_discreetly(sandbox, "plan --force --out ../saved-plan.json", secrets);
}

/// No file on the machine holds any of the `secrets`, but those whose path starts with one of
/// `allowed`.
#[track_caller]
fn assert_confined(sandbox: &Sandbox, secrets: &[String], allowed: &[&str]) {
    for file in sandbox.root.files() {
        if allowed.iter().any(|start| file.starts_with(start)) {
            continue;
        }
        let text = String::from_utf8_lossy(&sandbox.root.bytes(&file)).into_owned();
        for secret in secrets {
            assert!(!text.contains(secret), "{file} holds {secret}\n{text}");
        }
    }
}

/// `.env` has each of the `secrets`, in a comment.
#[track_caller]
fn assert_kept(sandbox: &Sandbox, secrets: &[impl AsRef<str>]) {
    let env = sandbox.home.read(".env");
    for secret in secrets.iter().map(AsRef::as_ref) {
        let is_kept = env.lines().any(|line| line.starts_with('#') && line.contains(secret));
        assert!(is_kept, "{secret} is in no comment of\n{env}");
    }
}
