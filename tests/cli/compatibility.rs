//! What a release stored opens whole in every later one. No source of the fixture exists any more.

use crate::support::{Sandbox, checkout};

/// Stands for the fixture's own directory in the paths that its files hold.
const ROOT: &str = "@ROOT@";

fn release(number: u32) -> Sandbox {
    let mut sandbox = Sandbox::new();
    let root = sandbox.root.clone();
    root.copy_from(checkout().join(format!("tests/fixtures/release-{number}")));
    for file in root.files_with(ROOT) {
        root.edit(&file, ROOT, root.to_str().unwrap());
    }
    // Git keeps neither modes nor empty directories.
    root.chmod("home/.env", 0o600);
    for dir in root.read("empty-directories.txt").lines() {
        root.mkdir(dir);
    }
    sandbox.home = root.dir("home");
    sandbox.env("HERMES_HOME", root.join("home"));
    sandbox
}

#[test]
fn a_home_its_volume_and_its_lock_show_no_drift_and_are_left_as_they_are() {
    let sandbox = release(1);
    let places = ["home/skills", "volume/deploy", "project"];
    let before = places.map(|place| sandbox.root.dir(place).snapshot());
    sandbox.run("plan --check --locked").code(0);
    assert_eq!(sandbox.run("apply --locked --format json").code(0).json()["changed"], false);
    before.iter().for_each(|snapshot| snapshot.assert_unchanged());

    sandbox.home.append("skills/deploy/SKILL.md", "More.\n");
    sandbox.assert_plan(&[("skill.deploy", "conflict")]);
}

#[test]
fn its_first_generation_comes_back_from_the_state_alone() {
    let sandbox = release(1);
    sandbox.root.remove("project").mkdir("project");
    sandbox.run("rollback 1 --yes").code(0);
    assert!(sandbox.home.read("skills/writing/notes/SKILL.md").contains("First edition."));
    assert!(!sandbox.home.read("skills/deploy/SKILL.md").contains("Learned on the job."));
    assert_eq!(sandbox.home.mode("skills/deploy/run.sh") & 0o100, 0o100);
}

#[test]
fn its_state_still_knows_what_was_there_before() {
    let sandbox = release(1);
    sandbox.manifest("").apply();
    assert!(sandbox.home.read("config.yaml").contains("compact: false"));
    assert!(!sandbox.home.exists("skills/theirs") && !sandbox.home.exists("skills/lint"));
    let rescued = sandbox.home.dir(".hermesctl/rescued");
    assert_eq!(rescued.files_with("Was here before.").len(), 1);
}

#[test]
fn its_vendor_directory_fills_an_empty_home() {
    let sandbox = release(1);
    sandbox.root.remove("home").remove("volume");
    sandbox.run("apply --yes --locked --offline").code(0);
    sandbox.assert_no_drift();
    assert!(sandbox.home.read("skills/deploy/SKILL.md").ends_with("Learned on the job.\n"));
    assert!(sandbox.home.exists("plugins/hello/plugin.yaml"));
    assert!(sandbox.root.exists("volume/deploy/run.sh"));
}

#[test]
fn its_saved_plan_applies() {
    let sandbox = release(1);
    sandbox.run("apply ../saved-plan.json --yes --offline").code(0);
    assert!(sandbox.home.read("skills/extra/SKILL.md").contains("From a saved plan."));
    assert!(sandbox.project.read("hermes.lock").contains("acme/skills/extra"));
}

#[test]
fn its_interrupted_apply_is_finished_and_loses_nothing() {
    let sandbox = release(1);
    let options = "--file ../interrupted --home ../interrupted/home";
    sandbox.run(&format!("apply --yes {options}")).code(0).says("Rescued");
    sandbox.run(&format!("plan --check {options}")).code(0).never_says("cut short");
    let rescued = sandbox.root.dir("interrupted/home/.hermesctl/rescued");
    assert_eq!(rescued.files_with("An edit that the crash displaced.").len(), 1);
}
