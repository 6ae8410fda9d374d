//! Skills that the agent never uses, and sources that the manifest never does.

use serde_json::json;

use super::with_skills;
use crate::support::Sandbox;

#[test]
fn list_shows_the_skills_that_were_never_used_and_what_they_cost() {
    let sandbox = with_skills(4);
    sandbox.project.append("hermes.toml", "disabled_skills = ['s03']\n");
    sandbox.apply();
    let usage = json!({ "s00": { "use_count": 2 }, "s01": { "view_count": 1 } });
    sandbox.home.write("skills/.usage.json", usage.to_string());

    let report = sandbox.run("list --unused --format json").code(0).json();
    let [skill] = &report["skills"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(skill["name"], "s02");
    assert_eq!(report["unused_tokens"], skill["index_tokens"]);
    sandbox
        .run("list --unused")
        .says(&format!("1 skill never used, for about {}", skill["index_tokens"]));

    sandbox.home.write("skills/.usage.json", "{ broken");
    sandbox.run("list --unused").code(1).says(".usage.json");
}

#[test]
fn lint_notes_what_no_machine_refers_to_and_still_passes() {
    let sandbox = Sandbox::new();
    for dir in ["skills/here", "skills/there", "skills/team/member", "skills/old/orphan"] {
        sandbox.project.skill(dir, dir.rsplit('/').next().unwrap());
    }
    sandbox.project.write("patches/orphan.patch", "");
    let manifest = "skills.here = './skills/here'\ncollections.team = './skills/team'\n\
                    hosts.other.skills.there = './skills/there'\n";
    sandbox.manifest(manifest);

    let report = sandbox.run("lint --strict --format json").code(0).json();
    let expected =
        ["skills/old/orphan", "patches/orphan.patch"].map(|it| sandbox.project.0.join(it));
    assert_eq!(report["unreferenced"], json!(expected));
    sandbox.run("lint").says("\n  patches/orphan.patch\n");
    sandbox.project.append("hermes.toml", "policy.silence = ['unreferenced']\n");
    sandbox.run("lint").code(0).never_says("orphan");
}
