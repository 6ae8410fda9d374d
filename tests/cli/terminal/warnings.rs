//! A warning is said once, with its code, unless the manifest silences that.

use crate::support::Sandbox;

fn bundles(number: usize) -> String {
    (0..number).map(|index| format!("bundles.b{index}.skills = ['nowhere']\n")).collect()
}

#[test]
fn a_warning_is_printed_once_with_its_code() {
    let sandbox = Sandbox::new();
    sandbox.manifest(&bundles(1));
    let asked = sandbox.on_terminal("apply").wait_for("[y/N]").type_line("d").wait_for("[y/N]");
    let outcome = asked.type_line("y").finish().code(0);
    assert_eq!(outcome.stderr.matches("[missing-skill]").count(), 1, "{outcome}");
}

#[test]
fn many_of_one_code_are_counted() {
    let sandbox = Sandbox::new();
    sandbox.manifest(&bundles(9));
    assert_eq!(sandbox.run("plan").says("and 6 more like these").stderr.lines().count(), 4);
    assert_eq!(sandbox.run("plan --list").stderr.lines().count(), 9);
    let plan = sandbox.run("plan --format json").json();
    assert_eq!(plan["warnings"].as_array().unwrap().len(), 9);
}

#[test]
fn the_manifest_silences_one_code_and_no_other() {
    let sandbox = Sandbox::new();
    let manifest = bundles(1) + "webhooks.deploys.events = ['push']\n";
    let lines = ["plan", "plan --format json", "lint", "apply --yes", "apply --yes --format json"];
    sandbox.manifest(&manifest).run("lint").says("missing-skill");
    sandbox.manifest(&(manifest + "policy.silence = ['Missing-Skill']\n"));
    for line in lines {
        sandbox.run(line).code(0).never_says("missing-skill").says("platform-off");
    }
}
