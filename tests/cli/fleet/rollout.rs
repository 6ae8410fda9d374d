//! Twenty homes, one repository, and the life of a change.

use std::collections::BTreeMap;

use serde_json::Value;

use super::commit;
use crate::support::{Outcome, Sandbox};

const MANIFEST: &str = "version = 2
skills = { notes = './notes', cleanup = './cleanup' }
config.agent.system_prompt = 'You run on {{ host }}.'
[hosts.'web-*']
skills.deploy = './deploy'
[hosts.'data-*']
config.approvals.mode = 'manual'
[hosts.web-0]
labels = ['canary']
[labels.canary]
";

fn hosts() -> Vec<String> {
    (0..20)
        .map(|number| format!("{}-{}", if number < 12 { "web" } else { "data" }, number % 12))
        .collect()
}

fn on(sandbox: &Sandbox, host: &str, line: &str) -> Outcome {
    sandbox.run(&format!("{line} --host {host} --home ../homes/{host}"))
}

/// What a diff of the whole fleet promises one host.
fn promised(diff: &Value, host: &str) -> BTreeMap<String, String> {
    let is_among = |names: &Value| {
        names.as_array().unwrap().iter().any(|name| {
            name.as_str().unwrap().split(" + ").all(|overlay| {
                match overlay.strip_prefix("hosts.") {
                    Some(pattern) => glob::Pattern::new(pattern).unwrap().matches(host),
                    None => overlay == "*" || host == "web-0",
                }
            })
        })
    };
    let groups = diff["groups"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|group| is_among(&group["to"]) && !is_among(&group["except"]));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    groups
        .flat_map(|group| group["changes"].as_array().unwrap())
        .filter(|change| change["is_rule"] == false)
        .map(|change| (text(&change["address"]), text(&change["action"])))
        .collect()
}

/// Commits the working tree, and has each host apply it. Gives how many hosts it changed.
fn roll_out(sandbox: &Sandbox) -> usize {
    let diff = sandbox.run("diff --format json").code(0).json();
    commit(sandbox);
    let mut changed = 0;
    for host in hosts() {
        let mut done = on(sandbox, &host, "apply --yes --format json").code(0).actions();
        // No repository knows of a profile that an agent has made.
        done.retain(|address, _| !address.starts_with("side:"));
        assert_eq!(done, promised(&diff, &host), "{host}: {diff:#}");
        changed += usize::from(!done.is_empty());
    }
    changed
}

fn overview(sandbox: &Sandbox) -> Outcome {
    for host in hosts() {
        on(sandbox, &host, &format!("status --format json --out ../status/{host}.json")).code(0);
    }
    sandbox.run("status ../status --check")
}

#[test]
fn a_change_goes_through_diff_a_canary_and_everyone_and_a_recall_reaches_every_copy() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    commit(&sandbox);
    sandbox
        .manifest(MANIFEST)
        .project
        .skill("notes", "notes")
        .skill("cleanup", "cleanup")
        .skill("deploy", "deploy");
    assert_eq!(roll_out(&sandbox), 20);

    sandbox
        .project
        .skill("next", "notes")
        .append("next/SKILL.md", "Better.\n")
        .append("hermes.toml", "skills.notes = './next'\n");
    assert_eq!(roll_out(&sandbox), 1);
    sandbox.manifest(
        &MANIFEST
            .replace("./notes", "./next")
            .replace("skills.deploy = './deploy'", "")
            .replace("manual", "smart"),
    );
    assert_eq!(roll_out(&sandbox), 20);
    overview(&sandbox).code(0).says("20 hosts: 20 fine");

    let homes = sandbox.root.dir("homes");
    homes.append("web-3/skills/cleanup/SKILL.md", "A lesson.\n");
    let mut clone = hermes.command("profile create side --clone --no-alias");
    sandbox.finish(clone.env("HERMES_HOME", homes.join("data-2"))).code(0);
    assert!(homes.exists("data-2/profiles/side/skills/cleanup"));
    overview(&sandbox).code(2).says("1 drifted").says("edited on web-3");

    sandbox.project.append("hermes.toml", "[enforce]\ndeny = ['skill.cleanup']\n");
    assert_eq!(roll_out(&sandbox), 20);
    let mut copies = homes.files();
    copies.retain(|path| path.ends_with("cleanup/SKILL.md"));
    assert!(
        copies.len() == 2 && copies.iter().all(|path| path.contains("/rescued/")),
        "{copies:?}"
    );
    overview(&sandbox).code(0).says("20 fine");
}
