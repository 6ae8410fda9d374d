//! Whatever somebody else put in a home survives, in place or rescued.

use serde_json::json;

use crate::support::{Sandbox, skill_text};

fn declared() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes");
    sandbox.manifest("taps = ['acme/skills']\nskills.notes = './notes'\n");
    sandbox
}

fn applied() -> Sandbox {
    let sandbox = declared();
    sandbox.apply();
    sandbox
}

fn rescued(sandbox: &Sandbox, text: &str) -> usize {
    sandbox.home.dir(".hermesctl/rescued").files_with(text).len()
}

#[test]
fn a_category_of_the_skills_name_is_a_conflict() {
    let sandbox = declared();
    sandbox.home.skill("skills/notes/mine", "mine");
    sandbox.run("apply --yes").code(2).golden("conflict-not-ours");
    assert_eq!(sandbox.home.dir("skills/notes").files(), ["mine/SKILL.md"]);
}

#[test]
fn a_conflict_holds_back_what_depends_on_it_and_nothing_else() {
    let sandbox = applied();
    sandbox.home.append("skills/notes/SKILL.md", "mine\n");
    sandbox.project.append("hermes.toml", "bundles.daily.skills = ['notes']\nconfig.a = 1");
    sandbox.run("apply --yes --diff").code(2).golden("conflict-edited");
    assert!(sandbox.home.exists("config.yaml") && !sandbox.home.exists("skill-bundles"));
}

#[test]
fn a_truncated_record_of_hermess_is_an_error_and_never_empty() {
    for file in ["lock.json", "taps.json"] {
        for rest in ["", "{\"version\": 1, \"ta"] {
            let sandbox = declared();
            sandbox.home.write(&format!("skills/.hub/{file}"), rest);
            let home = sandbox.home.snapshot();
            sandbox.run("apply --yes").code(1).says(file).says("cut short");
            home.assert_unchanged();
        }
    }
}

#[test]
fn other_peoples_entries_and_unknown_fields_survive() {
    let sandbox = declared();
    let lock = json!({ "version": 1, "future": [1], "installed": { "theirs": { "odd": "é" } } });
    let taps = json!({ "taps": [{ "repo": "a/b", "path": "x/", "odd": 1 }], "future": true });
    sandbox.home.write("skills/.hub/lock.json", lock.to_string());
    sandbox.home.write("skills/.hub/taps.json", taps.to_string());
    sandbox.apply();
    assert!(sandbox.home.json("skills/.hub/lock.json")["installed"]["notes"].is_object());
    sandbox.manifest("").apply();
    assert_eq!(sandbox.home.json("skills/.hub/lock.json"), lock);
    assert_eq!(sandbox.home.json("skills/.hub/taps.json"), taps);
}

#[test]
fn the_home_and_its_skills_may_be_links_even_to_another_file_system() {
    let sandbox = declared();
    let elsewhere = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    sandbox.user.symlink(".hermes", sandbox.root.mkdir("real"));
    sandbox.home.symlink("skills", elsewhere.path());
    sandbox.apply();
    sandbox.home.append("skills/notes/SKILL.md", "mine\n");
    sandbox.run("apply --yes --force").code(0);

    assert!(sandbox.home.is_symlink() && sandbox.home.join("skills").is_symlink());
    assert_eq!(
        std::fs::read_to_string(elsewhere.path().join("notes/SKILL.md")).unwrap(),
        skill_text("notes")
    );
    assert_eq!(rescued(&sandbox, "mine"), 1);
    assert!(!sandbox.home.exists("skills/.hub/hermesctl-staging"));
}

#[test]
fn nothing_is_written_or_deleted_through_a_link_in_a_skills_place() {
    for last_step in ["apply --yes --force", "apply --yes -f empty.toml"] {
        let sandbox = applied();
        let elsewhere = sandbox.root.dir("elsewhere");
        elsewhere.skill("", "notes");
        sandbox.home.remove("skills/notes").symlink("skills/notes", &elsewhere);
        let before = elsewhere.snapshot();
        sandbox.project.append("notes/SKILL.md", "upgraded\n").write("empty.toml", "");
        sandbox.run("apply --yes").code(2).says("it is a link");
        sandbox.run(last_step).code(0);
        before.assert_unchanged();
    }
}

#[test]
fn two_forced_edits_are_both_rescued() {
    let sandbox = applied();
    for edit in ["first edit", "second edit"] {
        sandbox.home.append("skills/notes/SKILL.md", edit);
        let report = sandbox.run("apply --yes --force --format json").code(0).json();
        let path = report["rescued"][0].as_str().unwrap();
        assert!(sandbox.root.dir(path).read("SKILL.md").ends_with(edit));
    }
    assert_eq!([rescued(&sandbox, "first edit"), rescued(&sandbox, "second edit")], [1, 1]);
}

#[test]
fn force_reaches_only_its_target() {
    let sandbox = applied();
    sandbox.project.skill("other", "other").append("hermes.toml", "skills.other = './other'");
    sandbox.apply();
    sandbox.home.append("skills/notes/SKILL.md", "a").append("skills/other/SKILL.md", "b");
    sandbox.run("apply --yes --force --target skill.notes").code(0);
    sandbox.assert_plan(&[("skill.other", "conflict")]);
    sandbox.run("plan --target skill.nots").code(1).says("did you mean skill.notes?");
}

#[test]
fn an_edited_skill_that_leaves_the_manifest_stays() {
    let sandbox = applied();
    sandbox.home.append("skills/notes/SKILL.md", "mine\n");
    sandbox.manifest("").apply().says("it was edited here, and stays");
    assert!(sandbox.home.read("skills/notes/SKILL.md").ends_with("mine\n"));
    sandbox.assert_plan(&[]);
}

#[test]
fn an_archived_skill_is_reported_and_restored() {
    let sandbox = applied();
    sandbox.home.skill("skills/.archive/notes", "notes").remove("skills/notes");
    sandbox.run("plan --check").code(2).says("Hermes moved it to skills/.archive");
    sandbox.apply();
    assert!(
        sandbox.home.exists("skills/notes/SKILL.md")
            && sandbox.home.exists("skills/.archive/notes")
    );
}

#[test]
fn a_write_that_finds_no_room_changes_nothing() {
    let sandbox = applied();
    sandbox.project.write("notes/large", vec![b'x'; 100_000]);
    let skills = sandbox.home.dir("skills").snapshot();
    let mut limited = sandbox.tool("sh");
    limited.args([
        "-c",
        "trap '' XFSZ; ulimit -f 16; exec \"$0\" apply --yes",
        crate::support::HERMESCTL,
    ]);
    sandbox.finish(&mut limited).code(1).says("cannot write");
    skills.assert_unchanged();
    sandbox.apply();
    sandbox.assert_no_drift();
}

#[test]
fn a_missing_or_read_only_home_can_be_planned_and_is_not_touched() {
    let sandbox = Sandbox::unprivileged();
    sandbox.project.skill("notes", "notes");
    sandbox.manifest("skills.notes = './notes'\nboards.default.tasks.a.title = 'a'");
    sandbox.run("plan --check").code(2);
    sandbox.run("apply").code(1).says("--yes");
    assert!(!sandbox.home.exists(""));

    sandbox.apply();
    sandbox.finish(sandbox.tool("chmod").args(["-R", "a-w"]).arg(&*sandbox.home)).code(0);
    let home = sandbox.home.snapshot();
    sandbox.assert_no_drift();
    sandbox.apply();
    sandbox.project.append("notes/SKILL.md", "upgraded\n");
    sandbox.run("apply --yes").code(1).says("check its owner and mode");
    home.assert_unchanged();
}

#[test]
fn an_unreadable_skill_is_an_error_and_not_absent() {
    let sandbox = Sandbox::unprivileged();
    sandbox.project.skill("notes", "notes");
    sandbox.manifest("skills.notes = './notes'").apply();
    sandbox.home.chmod("skills/notes/SKILL.md", 0);
    sandbox.run("plan --check").code(1).says("cannot read").says("SKILL.md");
}

#[test]
fn unmanaged_things_are_kept_reported_or_removed_with_a_copy() {
    let sandbox = applied();
    sandbox
        .home
        .skill("skills/ideas/stray", "stray")
        .write("plugins/odd/plugin.yaml", "name: stray");
    sandbox
        .home
        .write("skill-bundles/old.yaml", "skills: [stray]")
        .write("plugins/data/state.db", "data");
    sandbox.assert_plan(&[]);

    sandbox.project.append("hermes.toml", "policy.unmanaged = 'report'");
    sandbox.run("plan --check").code(2).golden("unmanaged");
    sandbox.apply();
    assert!(sandbox.home.exists("skills/ideas/stray"));

    sandbox.project.edit("hermes.toml", "report", "remove");
    sandbox.apply();
    assert_eq!(rescued(&sandbox, "stray"), 3);
    assert!(!sandbox.home.exists("skills/ideas") && sandbox.home.exists("plugins/data/state.db"));
    sandbox.assert_no_drift();
}

#[test]
fn a_setting_too_long_for_the_plan_to_show_is_rescued() {
    let sandbox = Sandbox::new();
    sandbox.manifest("config.agent.system_prompt = 'Be brief.'").apply();
    let prompt = "Weigh each word. ".repeat(40);
    sandbox.home.edit("config.yaml", "Be brief.", prompt.trim());
    sandbox.apply().says("Rescued");
    assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with(prompt.trim()).len(), 1);
}
