//! What a screen needs of the command line: `--expect`, `rollback --dry-run` and `--same-machine`.

use crate::support::{Sandbox, checkout};

fn fingerprint(sandbox: &Sandbox, line: &str) -> String {
    let plan = sandbox.run(&format!("{line} --format json")).code(0).json();
    plan["fingerprint"].as_str().unwrap().to_owned()
}

#[test]
fn any_change_to_either_side_makes_a_shown_plan_stale() {
    let changes: [fn(&Sandbox); 4] = [
        |sandbox| _ = sandbox.project.append("notes/SKILL.md", "unseen\n"),
        |sandbox| _ = sandbox.project.edit("hermes.toml", "a = 1", "a = 2"),
        |sandbox| _ = sandbox.project.append("hermes.toml", "config.b = 1\n"),
        |sandbox| _ = sandbox.home.write("config.yaml", "a: 3\n"),
    ];
    for change in changes {
        let sandbox = Sandbox::new();
        sandbox.project.skill("notes", "notes");
        sandbox.manifest("skills.notes = './notes'\nconfig.a = 1\n");
        let shown = fingerprint(&sandbox, "plan");
        change(&sandbox);
        let refused = sandbox.run(&format!("apply --yes --expect {shown} --format json")).code(1);
        assert_eq!(refused.json()["error"]["code"], "stale");
        assert!(!sandbox.home.exists("skills"));

        sandbox
            .run(&format!("apply --yes --expect {}", fingerprint(&sandbox, "plan --diff")))
            .code(0);
        sandbox.assert_no_drift();
    }
}

#[test]
fn a_shown_plan_is_applied_with_the_secrets_that_it_did_not_read() {
    let mut sandbox = Sandbox::new();
    sandbox.env("GIVEN", "first-secret-value");
    sandbox.manifest(
        "version = 2\nenv.ONE.from_env = 'GIVEN'\n\
         env.TWO.command = ['echo', 'second-secret-value']\n",
    );
    sandbox.run(&format!("apply --yes --expect {}", fingerprint(&sandbox, "plan"))).code(0);
    let written = sandbox.home.read(".env");
    assert!(written.contains("first-secret-value") && written.contains("second-secret-value"));
    assert_eq!(sandbox.run("apply --yes --format json").json()["applied"], 0);
}

#[test]
fn a_rollback_is_shown_without_being_made_and_then_made_as_shown() {
    let sandbox = Sandbox::new();
    sandbox.manifest("config.a = 1").apply();
    sandbox.manifest("config.a = 2").apply();
    let home = sandbox.home.snapshot();
    sandbox.run("rollback --dry-run").code(0).says("~ config.a");
    let shown = fingerprint(&sandbox, "rollback 1 --dry-run");
    sandbox.run(&format!("rollback 0 --yes --expect {shown}")).code(1).says("stale");
    home.assert_unchanged();
    sandbox.run(&format!("rollback 1 --yes --expect {shown}")).code(0);
    assert!(sandbox.home.read("config.yaml").contains("a: 1"));
}

#[test]
fn the_same_machine_has_the_labels_that_were_given_and_not_those_that_a_file_has_dropped() {
    let sandbox = Sandbox::new();
    let overlays = "version = 2\nlabels.given.config.a = 1\nlabels.written.config.b = 1\n";
    sandbox.manifest(&format!("{overlays}hosts.web-1.labels = ['written']\n"));
    sandbox.run("apply --yes --host web-1 --label given").code(0);
    sandbox.run("plan --check").code(2);
    sandbox.run("plan --check --same-machine").code(0);

    // Only an apply or a sync says which machine this is.
    sandbox.home.skill("skills/stray", "stray");
    sandbox.run("discard stray").code(0);
    sandbox.run("plan --check --same-machine").code(0);

    sandbox.manifest(overlays);
    sandbox.run("plan --check --same-machine").code(2).says("- config.b").never_says("config.a");
    sandbox.run("status --check").code(2);
}

#[test]
fn the_built_in_plugin_has_every_file_of_the_tab() {
    let sandbox = Sandbox::new();
    sandbox.manifest("plugins.hermesctl = 'builtin'").apply();
    let mut files = checkout().dir("plugin").files();
    files.retain(|file| !file.ends_with(".d.ts") && !file.contains("__pycache__"));
    assert_eq!(sandbox.home.dir("plugins/hermesctl").files(), files);
}
