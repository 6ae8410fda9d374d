//! State is written in the lowest format that its content needs. The first release can then read a
//! home that has none of the later kinds, and calls any other newer, and not damaged.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::support::Sandbox;

const FIRST_KINDS: &str = "skills.notes = './notes'\nconfig.mcp_servers.old.command = 'server'\n";
const LATER_KINDS: [&str; 3] =
    ["mcp.docs.command = 'server'", "webhooks.deploys.prompt = 'Hi'", "pairing.telegram = ['1']"];

/// Applies the manifest, and gives the versions of its saved plan, its intent and its generation.
fn versions(sandbox: &Sandbox, manifest: &str) -> [Value; 3] {
    // The skill changes each time, so that there is a swap to stop at.
    sandbox.project.append("notes/SKILL.md", "More.\n");
    sandbox.manifest(manifest).run("plan --out plan.json").code(0);
    let mut apply = sandbox.command("apply --yes");
    apply.env("HERMESCTL_FAULT", "pause:swap:notes").stdin(Stdio::piped());
    let mut child = apply.spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("paused")));
    let intent = sandbox.home.json(".hermesctl/intent.json");
    sandbox.wait(child).code(0);

    let generations = sandbox.home.dir(".hermesctl/generations");
    let generation = generations.json(generations.files().last().unwrap());
    [sandbox.project.json("plan.json"), intent, generation].map(|file| file["version"].clone())
}

#[test]
fn a_file_has_version_2_only_while_it_names_a_later_kind() {
    for later_kind in LATER_KINDS {
        let sandbox = Sandbox::new();
        sandbox.project.skill("notes", "notes");
        sandbox.manifest(FIRST_KINDS).apply();
        assert_eq!(versions(&sandbox, FIRST_KINDS), [1, 1, 1]);
        assert_eq!(versions(&sandbox, &format!("{FIRST_KINDS}{later_kind}")), [2, 2, 2]);

        // The plan that removes it still names it.
        sandbox.manifest(FIRST_KINDS).run("plan --out plan.json").code(0);
        assert_eq!(sandbox.project.json("plan.json")["version"], 2);
        sandbox.run("apply --yes plan.json").code(0);
        assert_eq!(versions(&sandbox, FIRST_KINDS), [1, 1, 1], "after {later_kind}");
    }
}
