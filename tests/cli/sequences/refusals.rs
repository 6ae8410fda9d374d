//! The reasons for which a command may fail in a random sequence, and how to tell that one is true.

use crate::support::{Outcome, Sandbox};

pub struct Refusal {
    command: &'static str,
    /// A part of the error's message.
    says: &'static str,
    /// It is given the command line.
    pub is_true: fn(&Sandbox, &str) -> bool,
}

const REFUSALS: &[Refusal] = &[
    Refusal { command: "adopt", says: "cannot be adopted", is_true: is_edited_in_the_manifest },
    Refusal { command: "adopt", says: "the home has no", is_true: is_not_in_the_home },
    Refusal { command: "adopt", says: "its source has changed too", is_true: is_in_dispute },
    Refusal { command: "adopt", says: "never installed here", is_true: is_not_ours },
    Refusal { command: "add", says: "already", is_true: is_declared },
    Refusal { command: "remove", says: "declares no", is_true: |at, line| !is_declared(at, line) },
    Refusal { command: "rollback", says: "no generation", is_true: has_lost_generations },
];

pub fn find(line: &str, outcome: &Outcome) -> Option<&'static Refusal> {
    let error = outcome.json()["error"].take();
    let message = error["message"].as_str()?;
    REFUSALS.iter().find(|one| line.starts_with(one.command) && message.contains(one.says))
}

fn argument(line: &str) -> &str {
    line.split_whitespace().nth(1).unwrap()
}

fn is_edited_in_the_manifest(_: &Sandbox, line: &str) -> bool {
    ["env.", "profile.", "board.", "task."].iter().any(|kind| argument(line).starts_with(kind))
}

/// An import lists all that is there, by address.
fn is_not_in_the_home(sandbox: &Sandbox, line: &str) -> bool {
    if argument(line) == "volume.team/shared" {
        let is_declared = sandbox.project.read("volume.toml").contains("shared");
        return !is_declared || !sandbox.root.exists("volume/shared");
    }
    sandbox.run("init --from-home --file ../listed/hermes.toml").code(0);
    let plan = sandbox.run("plan --format json --file ../listed/hermes.toml").code(0).actions();
    sandbox.root.remove("listed");
    let review = sandbox.run("review --format json").code(0).json();
    let is_edited =
        |item: &serde_json::Value| item["address"] == argument(line) && item["status"] != "removed";
    plan.get(argument(line)).is_none_or(|action| action != "claim")
        && !review["items"].as_array().unwrap().iter().any(is_edited)
}

fn is_in_dispute(sandbox: &Sandbox, line: &str) -> bool {
    is_planned_because(sandbox, line, &["edited", "overlap"])
}

fn is_not_ours(sandbox: &Sandbox, line: &str) -> bool {
    is_planned_because(sandbox, line, &["not-ours"])
}

fn is_planned_because(sandbox: &Sandbox, line: &str, reasons: &[&str]) -> bool {
    let plan = sandbox.run("plan --format json").code(0).json();
    let is_it = |change: &serde_json::Value| {
        change["address"] == argument(line)
            && reasons.iter().any(|reason| change["reason_code"] == *reason)
    };
    plan["changes"].as_array().unwrap().iter().any(is_it)
}

fn is_declared(sandbox: &Sandbox, line: &str) -> bool {
    let name = argument(line).rsplit('/').next().unwrap();
    let files = sandbox.project.files().into_iter().filter(|file| file.ends_with(".toml"));
    let declares = |text: String| {
        let table: toml::Table = text.parse().unwrap();
        table.get("skills").is_some_and(|skills| skills.get(name).is_some())
    };
    files.map(|file| sandbox.project.read(&file)).any(declares)
}

fn has_lost_generations(sandbox: &Sandbox, _: &str) -> bool {
    !sandbox.home.exists(".hermesctl/generations/1.json")
}
