//! Profiles, the layers that make up a manifest, and persona and looks.

use serde_json::json;

use crate::support::Sandbox;

const TEAM: &str = "
skills = { a = './a', b = './b' }
config.display.skin = 'slate'

[profiles.heir]
inherit = true
description = 'Inherits'
skills.b = false

[profiles.loner]
skills.b = './b'
";

fn team() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.project.skill("a", "a").skill("b", "b");
    sandbox.manifest(TEAM);
    sandbox
}

#[test]
fn a_profile_inherits_only_when_it_asks() {
    let sandbox = team();
    sandbox.apply();

    let skills =
        sandbox.home.dir("profiles").files().into_iter().filter(|it| it.ends_with("SKILL.md"));
    assert_eq!(Vec::from_iter(skills), ["heir/skills/a/SKILL.md", "loner/skills/b/SKILL.md"]);
    assert_eq!(sandbox.home.dir("profiles").files_with("slate"), ["heir/config.yaml"]);
}

#[test]
fn a_run_limited_to_one_profile_leaves_the_others_as_they_are() {
    let sandbox = team();
    sandbox.run("apply --yes -p loner").code(0);
    assert!(!sandbox.home.exists("skills/a") && !sandbox.home.exists("profiles/heir"));
    sandbox.run("plan --check -p loner").code(0);
    sandbox.run("plan --check -p default").code(2);

    sandbox.run("apply --yes -p default").code(0);
    assert!(sandbox.actions().keys().all(|address| address.contains("heir")));
    sandbox.run("plan -p lonre").code(1).says("loner");
}

#[test]
fn a_profiles_directory_as_the_home_means_the_root() {
    let sandbox = team();
    sandbox.apply();
    sandbox.home.write("active_profile", "loner\n");
    let mut check = sandbox.command("plan --check");
    sandbox.finish(check.env("HERMES_HOME", sandbox.home.join("profiles/heir"))).code(0);
}

#[test]
fn a_profile_that_leaves_loses_only_what_we_put_there() {
    let sandbox = team();
    sandbox.apply();
    let heir = sandbox.home.dir("profiles/heir");
    heir.write("memories/MEMORY.md", "dear").write(".env", "KEY=1\n").skill("skills/own", "own");

    sandbox.manifest("").apply();
    assert!(!heir.exists("skills/a") && !heir.read("config.yaml").contains("slate"));
    assert_eq!([heir.read("memories/MEMORY.md"), heir.read(".env")], ["dear", "KEY=1\n"]);
    assert!(heir.exists("skills/own/SKILL.md") && sandbox.home.exists("profiles/loner"));
    sandbox.assert_plan(&[]);
}

#[test]
fn a_new_profile_works_in_a_managed_hermes() {
    let mut sandbox = team();
    sandbox.env("HERMES_MANAGED", "true").apply();
    let Some(hermes) = sandbox.hermes() else { return };

    hermes.run("-p heir skills list").code(0).says("1 hub-installed");
    let heir = hermes.view("heir");
    assert_eq!(heir["profiles"], json!({ "default": "", "heir": "Inherits", "loner": "" }));
    assert_eq!(heir["skin"], "slate");
    sandbox.assert_no_drift();
}

#[test]
fn a_profile_that_hermes_made_is_taken_over_with_its_default_soul() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    hermes.run("profile create work --no-skills --no-alias --description Old").code(0);
    sandbox.project.write("soul.md", "Be brief.");
    sandbox.manifest("[profiles.work]\ndescription = 'New'\nsoul = 'soul.md'").apply();

    let work = hermes.view("work");
    assert_eq!([&work["profiles"]["work"], &work["soul"]], ["New", "Be brief."]);
    sandbox.home.write("profiles/work/SOUL.md", "Be yourself.");
    sandbox.run("apply --yes").code(2);
    assert_eq!(sandbox.home.read("profiles/work/SOUL.md"), "Be yourself.");
}

#[test]
fn a_profile_that_was_deleted_returns_without_its_tombstone() {
    let sandbox = Sandbox::new();
    sandbox.home.write("profiles/.deleted/work", "");
    sandbox.manifest("[profiles.work]").apply();
    assert!(
        sandbox.home.exists("profiles/work/.env") && !sandbox.home.exists("profiles/.deleted/work")
    );
}

#[test]
fn a_name_that_hermes_refuses_is_an_error() {
    let sandbox = Sandbox::new();
    for name in ["root", "'../x'", "'two words'"] {
        sandbox
            .manifest(&format!("[profiles.{name}]"))
            .run("apply --yes")
            .code(1)
            .says("hermes.toml:1");
    }
}

#[test]
fn layers_apply_in_order_and_one_lock_covers_them_all() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("train", "train");
    repo.commit();
    sandbox.project.skill("team/notes", "notes").write(
        "team/base.yaml",
        "taps: [acme/base]\nskills: {notes: ./notes}\nconfig: {x: {a: included, b: included}}",
    );
    sandbox.manifest(&format!(
        "include = ['team/*.yaml']
         config.x = {{ b = 'file', c = 'file' }}
         os.{}.config.x = {{ c = 'os', d = 'os' }}
         [hosts.'gpu-*']
         taps = ['acme/gpu']
         skills.train = 'acme/skills/train'
         config.x.d = 'host'",
        std::env::consts::OS
    ));
    sandbox.run("apply --yes --host laptop").code(0);
    assert!(sandbox.home.exists("skills/notes") && !sandbox.home.exists("skills/train"));

    sandbox.run("apply --yes --locked --host gpu-1").code(0);
    let config: serde_json::Value =
        serde_yaml::from_str(&sandbox.home.read("config.yaml")).unwrap();
    assert_eq!(config["x"], json!({ "a": "included", "b": "file", "c": "os", "d": "host" }));
    assert_eq!(sandbox.home.json("skills/.hub/taps.json")["taps"].as_array().unwrap().len(), 2);
    assert!(sandbox.home.exists("skills/train"));

    sandbox.project.write("team/bad.yaml", "\nbundled_skills: never");
    sandbox.run("plan").code(1).says("bad.yaml:2");
}

#[test]
fn a_skin_or_pet_that_hermes_would_ignore_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.project.write("nameless.yaml", "description: no name");
    sandbox.manifest(
        "files.'skins/nameless.yaml' = 'nameless.yaml'
         config.display = { skin = 'nowhere', pet.slug = 'nessie' }",
    );
    let warnings = sandbox.run("plan --format json").code(0).json()["warnings"].to_string();
    for subject in ["nameless", "nowhere", "nessie"] {
        assert!(warnings.contains(subject), "{warnings}");
    }
}

#[test]
fn hermes_finds_a_pet_and_a_hook_and_what_runs_code_stands_out() {
    let sandbox = Sandbox::new();
    sandbox.project.write("pet/pet.json", r#"{"id": "nessie"}"#).write("pet/spritesheet.png", "");
    sandbox.project.write("hook/HOOK.yaml", "name: greet\nevents: ['gateway:startup']");
    sandbox.project.write("hook/handler.py", "def handle(event, context): pass\n");
    sandbox.home.write("pets/nessie/notes.txt", "mine");
    sandbox.manifest(
        "files = { 'pets/nessie' = 'pet', 'hooks/greet' = 'hook' }
         [config]
         display.pet.slug = 'nessie'
         hooks.pre_tool_call = [{ command = 'true' }]
         mcp_servers.time = { command = 'uvx', timeout = 5 }",
    );
    sandbox.run("apply --yes").code(0).golden("files-and-hooks");

    let Some(hermes) = sandbox.hermes() else { return };
    let found = hermes.python(
        r#"
        from agent.pet import store
        from gateway.hooks import HookRegistry
        hooks = HookRegistry()
        hooks.discover_and_load()
        report([[pet.slug for pet in store.installed_pets()], [it["name"] for it in hooks.loaded_hooks]])
        "#,
    );
    assert_eq!(found, json!([["nessie"], ["greet"]]));

    sandbox.manifest("").apply();
    assert_eq!(sandbox.home.dir("pets").files(), ["nessie/notes.txt"]);
}

#[test]
fn files_may_not_leave_the_home_or_replace_what_is_hermes_own() {
    let sandbox = Sandbox::new();
    sandbox.project.write("x", "x");
    for path in
        ["../x", "/x", "config.yaml", ".env", "kanban.db", "skills/a/SKILL.md", "sessions/1"]
    {
        sandbox
            .manifest(&format!("files.'{path}' = 'x'"))
            .run("plan")
            .code(1)
            .says("hermes.toml:1");
    }
}

#[test]
fn an_address_is_in_the_chosen_profile_unless_it_names_another() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("top/notes", "notes").skill("work/notes", "notes");
    sandbox.manifest("skills.notes = './top/notes'\nprofiles.work.skills.notes = './work/notes'");
    sandbox.apply();
    sandbox.home.append("skills/notes/SKILL.md", "At the top.\n");
    sandbox.home.append("profiles/work/skills/notes/SKILL.md", "At work.\n");

    let plan = sandbox.run("-p work plan --target skill.notes --format json").code(0);
    assert_eq!(plan.actions().into_keys().collect::<Vec<_>>(), ["work:skill.notes"]);

    sandbox.run("-p work adopt default:skill.notes").code(0);
    assert_eq!(sandbox.project.files_with("At the top."), ["top/notes/SKILL.md"]);
    sandbox.assert_plan(&[("work:skill.notes", "conflict")]);
}
