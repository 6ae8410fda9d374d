//! What a release stored opens whole in every later one. No source of the fixture exists any more.

use sha2::{Digest, Sha256};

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
    for private in ["home/.env", "home/webhook_subscriptions.json"] {
        if root.exists(private) {
            root.chmod(private, 0o600);
        }
    }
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

/// Its machine file names the host.
fn second_release() -> Sandbox {
    let mut sandbox = release(2);
    sandbox.unset("HERMESCTL_HOST");
    sandbox
}

#[test]
fn the_second_releases_home_shows_no_drift_and_rolls_back() {
    let sandbox = second_release();
    let before = sandbox.project.snapshot();
    sandbox.run("plan --check --locked --offline").code(0).says("laptop, with labels.work");
    let applied = sandbox.run("apply --locked --offline --format json").code(0).json();
    assert_eq!(applied["changed"], false);
    before.assert_unchanged();

    sandbox.root.remove("project").mkdir("project");
    sandbox.run("rollback 1 --yes").code(0);
    assert!(!sandbox.home.read("skills/runbook/SKILL.md").contains("Learned on the job."));
}

#[test]
fn the_second_releases_vendor_directory_holds_its_remote_layer() {
    let sandbox = second_release();
    let machine = sandbox.home.read("hermesctl.toml");
    sandbox.root.remove("home").write("home/hermesctl.toml", machine);
    sandbox.run("apply --yes --locked --offline").code(0);
    assert_eq!(sandbox.home.read("SOUL.md"), "You run on laptop, in Bergen.\n");
    assert!(sandbox.home.exists("skills/oncall") && sandbox.home.exists("skills/lint"));
}

#[test]
fn the_second_releases_saved_plan_and_status_open() {
    let sandbox = second_release();
    sandbox.run("apply ../saved-plan.json --yes --offline").code(0);
    assert!(sandbox.home.json("platforms/pairing/telegram-approved.json")["1002"].is_object());
    sandbox.run("status ../status.json").code(0).says("laptop");
}

#[test]
fn the_second_releases_sync_journal_is_settled_once_its_commit_arrives() {
    let sandbox = second_release();
    let git = |line: &str| sandbox.finish(sandbox.tool("git").args(line.split('|'))).code(0);
    git("clone|--quiet|--bare|--branch=main|../sync/history.bundle|../origin.git");
    sandbox.root.remove("project").mkdir("project");
    git("clone|--quiet|../origin.git|.");
    let home = const_hex::encode(&Sha256::digest(sandbox.home.to_str().unwrap())[..6]);
    let private = sandbox.project.mkdir(".git/hermesctl");
    private.write(&format!("synced-{home}.json"), sandbox.root.read("sync/synced.json"));
    let journal = private.dir(&format!("unpublished-{home}"));
    journal.copy_from(sandbox.root.join("sync/unpublished"));
    let time = sandbox.root.json("sync/synced.json")["time"].take();
    sandbox.run("status --format json").says(time.as_str().unwrap());

    // The commit arrives, and another machine rewords its line.
    sandbox.home.append("skills/runbook/SKILL.md", "Not pushed yet.\n");
    sandbox.project.append("skills/runbook/SKILL.md", "Pushed at last.\n");
    let id = journal.json("entry.json")["id"].take();
    git(&format!("commit|--all|--message|Learn\n\nSync-Id: {}", id.as_str().unwrap()));
    git("push|--quiet");
    sandbox.run("sync --yes").code(0);
    assert!(sandbox.home.read("skills/runbook/SKILL.md").ends_with("job.\nPushed at last.\n"));
}
