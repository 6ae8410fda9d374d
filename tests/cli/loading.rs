//! What could be installed and yet not load. The plan says so beforehand.

use serde_json::json;

use crate::support::{Sandbox, skill_text};

fn warnings(sandbox: &Sandbox) -> Vec<String> {
    let plan = sandbox.run("plan --format json").code(0).json();
    serde_json::from_value(plan["warnings"].clone()).unwrap()
}

#[test]
fn two_declared_skills_with_one_name_are_an_error() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("one", "notes").skill("two", "notes");
    sandbox.manifest("skills = { one = './one', two = './two' }");
    sandbox.run("apply --yes").code(1).says("`notes`").says("one").says("two");
    assert!(!sandbox.home.exists(""));

    sandbox.manifest("skills.one = './one'\nprofiles.work.skills.two = './two'").apply();
}

#[test]
fn a_namesake_that_is_local_bundled_or_external_gets_a_warning_that_names_both() {
    let mut sandbox = Sandbox::new();
    let shipped = sandbox.root.dir("shipped");
    shipped.skill("misc/seeded", "bundled");
    sandbox.env("HERMES_BUNDLED_SKILLS", &*shipped);
    let Some(hermes) = sandbox.hermes() else { return };
    hermes.python("from tools import skills_sync; skills_sync.sync_skills(True)");
    sandbox.home.skill("skills/deep/mine", "local");
    sandbox.user.skill("shared/theirs", "external");
    sandbox.project.skill("a", "local").skill("b", "bundled").skill("c", "external");
    sandbox.project.skill("d", "alone");
    sandbox.manifest(
        "external_dirs = ['~/shared']\nskills = { a = './a', b = './b', c = './c', d = './d' }",
    );
    sandbox.run("apply --yes").code(0).golden("loading-namesakes");

    let loads = hermes.python(
        r#"
        from tools.skills_tool import skill_view
        report([it for it in ["local", "bundled", "external", "alone"] if json.loads(skill_view(it))["success"]])
        "#,
    );
    let expected = match hermes.config_version() {
        // The main line picks one of the two.
        50.. => json!(["local", "bundled", "external", "alone"]),
        // 0.21.5 does so where they have the same text, and are in one directory.
        46.. => json!(["local", "bundled", "alone"]),
        _ => json!(["alone"]),
    };
    assert_eq!(loads, expected);

    // A namesake that this very plan removes is none.
    sandbox
        .project
        .append("hermes.toml", "\nbundled_skills = 'remove'\npolicy.unmanaged = 'remove'");
    assert_eq!(warnings(&sandbox).len(), 1);
}

#[test]
fn a_skill_that_the_profile_lacks_is_reported_for_a_bundle_a_job_and_a_task() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes");
    sandbox.home.skill("profiles/work/skills/misc/own", "own");
    sandbox.manifest(
        "skills.notes = './notes'
         bundles.fine.skills = ['notes']
         [profiles.work]
         bundles.pack.skills = ['own', 'notes']
         cron.job = { schedule = 'every 1h', skills = ['notes', 'misc/own'] }
         [boards.default.tasks]
         task = { title = 'a', assignee = 'work', skills = ['own', 'notes'] }
         lost = { title = 'b', assignee = 'wrok' }",
    );
    sandbox.run("plan").code(0).golden("loading-missing-skills");
}

#[test]
fn a_skill_that_is_leaving_or_disabled_is_reported_too() {
    let sandbox = Sandbox::new();
    let bundle = "bundles.pack.skills = ['notes']\n";
    sandbox.project.skill("notes", "notes");
    sandbox.manifest(&format!("{bundle}skills.notes = './notes'\n")).apply().never_says("warning");

    sandbox.project.append("hermes.toml", "disabled_skills = ['notes']");
    sandbox.run("plan").code(0).says("bundle.pack: names the skill `notes`, which is disabled");
    sandbox.manifest(bundle).run("plan").code(0).says("bundle.pack: names the skill `notes`");
}

#[test]
fn a_bundle_with_an_empty_slug_or_anothers_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.manifest("bundles.'日本語'.skills = ['a']");
    sandbox.run("apply --yes").code(1).says("hermes.toml:1").says("日本語");
    sandbox.manifest("bundles.my-pack.skills = ['a']\nbundles.My_Pack.skills = ['a']");
    sandbox.run("apply --yes").code(1).says("hermes.toml:").says("my-pack");
    assert!(!sandbox.home.exists(""));
}

#[test]
fn trust_in_a_directory_that_is_no_git_root_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.user.mkdir("app/.git");
    sandbox.user.mkdir("app/src");
    sandbox.user.write("worktree/.git", "gitdir: ../app/.git/worktrees/one\n");
    sandbox.manifest("trusted_project_dirs = ['~/app', '~/app/src', '~/worktree', '~/not-yet']");

    let [warning] = &warnings(&sandbox)[..] else { panic!("{:?}", warnings(&sandbox)) };
    assert!(warning.contains("app/src") && warning.contains("exact root"), "{warning}");
    sandbox.apply();
    sandbox.assert_no_drift();
}

#[test]
fn frontmatter_is_accepted_as_hermes_accepts_it_and_lint_warns() {
    let sandbox = Sandbox::new();
    let texts = [
        ("bom", format!("\u{feff}{}", skill_text("with-bom"))),
        ("crlf", skill_text("with-crlf").replace('\n', "\r\n")),
        ("colon", skill_text("with-colon").replace("The", "a: b")),
    ];
    for (dir, text) in &texts {
        sandbox.project.dir("skills").dir(dir).write("SKILL.md", text);
    }
    sandbox.manifest(
        "collections.all.source = './skills'
         bundles.all.skills = ['with-bom', 'with-crlf', 'with-colon']",
    );
    sandbox.apply().never_says("warning");
    for (dir, text) in &texts {
        assert_eq!(sandbox.home.read(&format!("skills/{dir}/SKILL.md")), *text);
    }
    sandbox.run("lint").code(2).says("byte order mark").says("CRLF").says("YAML");

    let Some(hermes) = sandbox.hermes() else { return };
    let skills = hermes.view("default")["skills"].take();
    let names: Vec<_> = skills.as_object().unwrap().keys().collect();
    assert_eq!(names, ["with-bom", "with-colon", "with-crlf"]);
}

#[test]
fn only_a_changed_plugin_brings_the_hint_to_restart() {
    let sandbox = Sandbox::new();
    sandbox.project.write("hello/plugin.yaml", "name: hello").write("hello/__init__.py", "");
    sandbox
        .manifest("plugins.hello = './hello'\n")
        .apply()
        .says("[runs code]")
        .says("restart Hermes");

    sandbox.project.append("hermes.toml", "config.display.skin = 'slate'");
    sandbox.apply().never_says("[runs code]").never_says("restart");
    sandbox.project.write("hello/__init__.py", "pass\n");
    sandbox.apply().says("[runs code]").says("restart Hermes");
    sandbox.manifest("").apply().never_says("[runs code]").says("restart Hermes");
}

#[test]
fn hermes_lists_a_skill_whose_key_is_not_its_name_as_local() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.project.skill("alike", "alike").skill("other", "unlike");
    sandbox.manifest("skills.alike = './alike'\nskills.other = './other'").apply();
    hermes.run("skills list --source hub").code(0).says("alike").never_says("unlike");
    hermes.run("skills list --source local").code(0).says("unlike").never_says("alike");
}
