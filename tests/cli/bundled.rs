//! `bundled_skills`, against Hermes's own seeding of a small catalogue.

use serde_json::{Value, json};

use crate::support::{Hermes, Sandbox};

const MARKER: &str = ".no-bundled-skills";

fn with_catalogue() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let shipped = sandbox.root.mkdir("shipped");
    shipped.skill("misc/plain", "plain").skill("misc/edited", "edited").skill("top", "renamed");
    // Hermes's two sort orders differ on these paths.
    shipped.write("misc/plain/a/b", "1").write("misc/plain/a-b", "2");
    sandbox.env("HERMES_BUNDLED_SKILLS", &*shipped);
    sandbox
}

/// What Hermes copies in when it starts.
fn seed(hermes: &Hermes, profile: &str) -> Value {
    let script =
        "from tools import skills_sync; report(sorted(skills_sync.sync_skills(True)['copied']))";
    hermes.python_in(profile, script)
}

#[test]
fn opting_out_stops_the_seeding_of_that_profile_and_removes_nothing() {
    let sandbox = with_catalogue();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.manifest("bundled_skills = 'opt-out'\nprofiles.work.bundled_skills = 'seed'").apply();
    assert_eq!(seed(&hermes, "default"), json!([]));
    assert_eq!(seed(&hermes, "work"), json!(["edited", "plain", "renamed"]));
    sandbox.assert_no_drift();

    let seeded = sandbox.home.dir("profiles/work/skills").snapshot();
    sandbox.manifest("bundled_skills = 'seed'\nprofiles.work.bundled_skills = 'opt-out'").apply();
    seeded.assert_unchanged();
    assert_eq!(seed(&hermes, "default"), json!(["edited", "plain", "renamed"]));
    sandbox.assert_no_drift();
}

#[test]
fn removing_spares_edited_skills_and_opting_in_again_brings_the_rest_back() {
    let sandbox = with_catalogue();
    let Some(hermes) = sandbox.hermes() else { return };
    assert_eq!(seed(&hermes, "default"), json!(["edited", "plain", "renamed"]));
    sandbox.home.append("skills/misc/edited/SKILL.md", "Mine.\n").skill("skills/misc/own", "own");

    sandbox.manifest("bundled_skills = 'remove'").run("plan").golden("bundled-remove");
    sandbox.apply();
    assert_eq!(seed(&hermes, "default"), json!([]));
    assert_eq!(sandbox.home.dir("skills/misc").files(), ["edited/SKILL.md", "own/SKILL.md"]);
    assert!(!sandbox.home.exists("skills/top"));
    sandbox.assert_plan(&[]);

    sandbox.manifest("bundled_skills = 'seed'").apply();
    assert_eq!(seed(&hermes, "default"), json!(["plain", "renamed"]));
    assert!(sandbox.home.read("skills/misc/edited/SKILL.md").ends_with("Mine.\n"));
    sandbox.assert_plan(&[]);
}

#[test]
fn a_declared_skill_replaces_a_bundled_one_and_hermes_leaves_it_alone() {
    let sandbox = with_catalogue();
    let Some(hermes) = sandbox.hermes() else { return };
    seed(&hermes, "default");
    sandbox.project.skill("plain", "plain");
    sandbox.manifest(
        "policy.unmanaged = 'report'\nskills.plain = { source = './plain', category = 'misc' }",
    );
    sandbox.assert_plan(&[("skill.plain", "update")]);
    sandbox.apply();

    sandbox.root.append("shipped/misc/plain/SKILL.md", "Newer.\n");
    assert_eq!(seed(&hermes, "default"), json!([]));
    sandbox.assert_plan(&[]);
}

#[test]
fn hermes_own_marker_is_claimed_and_its_opt_in_is_drift() {
    let sandbox = with_catalogue();
    let Some(hermes) = sandbox.hermes() else { return };
    hermes.run("skills opt-out").code(0);
    sandbox.manifest("").assert_plan(&[]);
    sandbox.manifest("bundled_skills = 'opt-out'").assert_plan(&[("bundled_skills", "claim")]);
    sandbox.apply();

    hermes.run("skills opt-in").code(0);
    sandbox.run("plan --check").code(2);
    sandbox.apply();
    assert!(sandbox.home.exists(MARKER));
    sandbox.manifest("").apply();
    assert!(!sandbox.home.exists(MARKER));
}
