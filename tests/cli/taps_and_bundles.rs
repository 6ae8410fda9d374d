//! Taps and bundles, which Hermes's own commands also add, change and remove.

use serde_json::json;

use crate::support::Sandbox;

const TAPS: &str = "skills/.hub/taps.json";

#[test]
fn hermes_lists_our_taps_beside_its_own_and_only_ours_leave() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    hermes.python(
        "from tools.skills_hub import TapsManager; [TapsManager().add(it) for it in ('their/own', 'acme/skills')]",
    );
    sandbox.manifest("taps = ['acme/skills', { repo = 'acme/docs', path = '/internal/skills' }]");
    sandbox.assert_plan(&[("tap.acme/skills", "claim"), ("tap.acme/docs", "create")]);
    sandbox.apply();
    hermes.run("skills tap list").says("their/own").says("acme/docs internal/skills/");

    hermes.run("skills tap remove acme/skills").code(0);
    sandbox.project.edit("hermes.toml", "/internal/skills", "public/");
    sandbox.assert_plan(&[("tap.acme/skills", "create"), ("tap.acme/docs", "update")]);
    sandbox.apply().says("internal/skills/ → public/");
    sandbox.assert_no_drift();

    sandbox.manifest("").apply();
    assert_eq!(
        sandbox.home.json(TAPS),
        json!({ "taps": [{ "repo": "their/own", "path": "skills/" }] })
    );
}

#[test]
fn a_second_path_that_somebody_added_to_our_tap_stays() {
    let sandbox = Sandbox::new();
    let theirs = json!({ "repo": "acme/skills", "path": "extra/" });
    let ours = json!({ "repo": "acme/skills", "path": "skills" });
    sandbox.home.write(TAPS, json!({ "taps": [theirs, ours] }).to_string());
    sandbox.manifest("taps = ['acme/skills']").apply();

    sandbox.manifest("taps = [{ repo = 'acme/skills', path = 'moved' }]").apply();
    sandbox.manifest("").apply();
    assert_eq!(sandbox.home.json(TAPS)["taps"], json!([theirs]));
}

#[test]
fn a_bundles_command_loads_its_skills_and_its_instruction() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.project.skill("a", "first").skill("b", "010");
    sandbox.manifest(
        "skills = { a = './a', b = { source = './b', category = 'misc' } }
         [bundles.'Backend Dev']
         skills = ['first', 'misc/b']
         description = 'no'
         instruction = 'Tests: first # always'",
    );
    sandbox.apply().never_says("warning");

    hermes.run("bundles list").code(0).says("/backend-dev");
    let loaded = hermes.python(
        r#"
        from agent import skill_bundles
        message, loaded, missing = skill_bundles.build_bundle_invocation_message("/backend-dev")
        description = skill_bundles.get_bundle("Backend Dev")["description"]
        report([len(loaded), missing, description, "Tests: first # always" in message])
        "#,
    );
    assert_eq!(loaded, json!([2, [], "no", true]));
}

#[test]
fn a_bundle_is_known_by_its_command_whatever_its_file_is_called() {
    let sandbox = Sandbox::new();
    let bundles = sandbox.home.dir("skill-bundles");
    bundles
        .write("other.yml", "name: My Pack\nskills: [theirs]\n")
        .write("keep.yaml", "skills: [a]");
    sandbox.manifest("bundles.my-pack.skills = ['ours']");
    sandbox.run("apply --yes").code(2).says("hermesctl did not install");

    sandbox.run("apply --yes --force").code(0);
    assert_eq!(bundles.files_with("ours").len(), 1);
    assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with("theirs").len(), 1);
    sandbox.assert_no_drift();

    sandbox.manifest("").apply();
    assert_eq!(bundles.files(), ["keep.yaml"]);
}

#[test]
fn a_bundle_can_be_respelled_without_losing_its_file() {
    let sandbox = Sandbox::new();
    sandbox.manifest("bundles.my-pack.skills = ['a']").apply();
    for manifest in ["bundles.My_Pack.skills = ['a']", "bundles.my_pack.skills = ['b']"] {
        sandbox.manifest(manifest).apply();
        assert!(sandbox.home.exists("skill-bundles/my-pack.yaml"));
        sandbox.assert_plan(&[]);
    }
}
