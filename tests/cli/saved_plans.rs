//! `plan --out` and `apply PLANFILE`.

use crate::support::Sandbox;

fn planned() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.env("FROM", "hush-hush");
    let repo = sandbox.repo("acme/skills");
    repo.skill("pdf", "pdf");
    repo.commit();
    sandbox.project.skill("notes", "notes").write("notes/v.md", "reviewed");
    sandbox.home.write("config.yaml", "display:\n  skin: mono\n");
    sandbox.manifest(
        "skills = { notes = './notes', pdf = 'acme/skills/pdf' }
         env.KEY = { from_env = 'FROM' }
         config = { display.skin = 'slate', provider_x.api_key = 'hush-too' }",
    );
    sandbox.run("plan --out plan.json").code(0);
    sandbox
}

#[test]
fn a_saved_plan_does_what_was_reviewed_whatever_the_sources_hold_by_then() {
    let sandbox = planned();
    assert_eq!(sandbox.project.files_with("hush"), ["hermes.toml"]);
    assert!(!sandbox.project.exists("hermes.lock"));
    sandbox.project.write("notes/v.md", "changed").append("hermes.toml", "\ntaps = ['a/b']");
    sandbox.root.remove("github").remove("cache");
    sandbox.home.append("config.yaml", "unrelated: 1\n").skill("skills/other", "other");

    sandbox.run("apply plan.json").code(1).says("--yes");
    sandbox.run("apply plan.json --yes").code(0).never_says("hush");
    assert_eq!(sandbox.home.read("skills/notes/v.md"), "reviewed");
    assert_eq!(sandbox.home.files_with("hush"), [".env", "config.yaml"]);
    sandbox.assert_plan(&[("skill.notes", "update"), ("tap.a/b", "create")]);
    sandbox.run("apply plan.json --yes").code(1).says("stale");
}

#[test]
fn a_plan_whose_resources_have_changed_is_refused() {
    for (file, text, what) in [
        ("user/.hermes/config.yaml", "display:\n  skin: ares\n", "config.display.skin"),
        ("user/.hermes/skills/notes/SKILL.md", "theirs", "skill.notes"),
        ("project/hermes.lock", "version = 1", "hermes.lock"),
        ("project/hermes.toml", "", "env.KEY"),
    ] {
        let sandbox = planned();
        sandbox.root.write(file, text);
        let home = sandbox.home.snapshot();
        sandbox.run("apply plan.json --yes").code(1).says("the plan is stale").says(what);
        home.assert_unchanged();
    }
}

#[test]
fn a_plan_for_another_home_or_an_altered_one_is_refused() {
    let sandbox = planned();
    sandbox.run("apply plan.json --yes --home other").code(1).says("the plan is for the home");
    let saved = sandbox.project.read("plan.json");
    for (old, new, cause) in [
        ("\"version\": 1", "\"version\": 999", "newer"),
        ("\"dir\": \"notes\"", "\"dir\": \"../../notes\"", "not allowed"),
        ("cmV2aWV3ZWQ=", "b3RoZXI=", "damaged"),
        ("\"consent\"", "\"other\"", "damaged"),
    ] {
        sandbox.project.write("plan.json", &saved).edit("plan.json", old, new);
        sandbox.run("apply plan.json --yes").code(1).says(cause);
        assert!(!sandbox.home.exists("skills/notes"));
    }
}

#[test]
fn a_forced_plan_overwrites_only_the_edit_that_was_reviewed() {
    let sandbox = planned();
    sandbox.apply();
    sandbox.home.write("skills/notes/v.md", "first edit");
    sandbox.run("plan --force --out plan.json").code(0);
    sandbox.home.write("skills/notes/v.md", "second edit");
    sandbox.run("apply plan.json --yes").code(1).says("stale");
    sandbox.home.write("skills/notes/v.md", "first edit");
    sandbox.run("apply plan.json --yes").code(0).says("Rescued");
}

#[test]
fn a_manifest_is_neither_overwritten_by_a_plan_nor_taken_for_one() {
    let sandbox = planned();
    let project = sandbox.project.snapshot();
    sandbox.run("plan --out hermes.toml").code(1).says("is not a saved plan");
    sandbox.run("apply --yes hermes.toml").code(1).says("put `-f` before");
    project.assert_unchanged();
    sandbox.project.write("empty", "");
    sandbox.run("plan --out empty").code(0);
}
