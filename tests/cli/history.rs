//! Generations: `history`, `rollback` and `gc`.

use crate::support::Sandbox;

/// Generation 1 has `notes` at its first commit, and generation 2 much else besides.
fn two_generations() -> Sandbox {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("notes", "notes").write("notes/v.md", "first");
    repo.commit();
    sandbox.home.write("config.yaml", "display:\n  skin: mono # mine\n");
    sandbox.manifest("skills.notes = 'acme/skills/notes'\n").apply();
    repo.write("notes/v.md", "second");
    repo.commit();
    sandbox.project.append("hermes.toml", "config.display.skin = 'slate'\ntaps = ['a/b']\n");
    sandbox.run("lock --upgrade").code(0);
    sandbox.apply();
    sandbox
}

fn causes(sandbox: &Sandbox) -> Vec<String> {
    let history = sandbox.run("history --format json").code(0).json();
    let cause =
        |it: &serde_json::Value| format!("{} {}", it["number"], it["cause"].as_str().unwrap());
    history["generations"].as_array().unwrap().iter().map(cause).collect()
}

#[test]
fn rollback_needs_no_manifest_source_or_cache_and_is_itself_a_generation() {
    let sandbox = two_generations();
    sandbox.apply();
    sandbox.root.remove("github").remove("cache").remove("project/hermes.toml");
    sandbox.run("rollback").code(1).says("--yes");
    sandbox.run("rollback --yes").code(0).golden("rollback");
    assert_eq!(sandbox.home.read("skills/notes/v.md"), "first");
    assert_eq!(sandbox.home.read("config.yaml"), "display:\n  skin: mono # mine\n");

    sandbox.run("rollback --yes").code(0);
    assert_eq!(sandbox.home.read("skills/notes/v.md"), "second");
    sandbox.run("rollback 0 --yes").code(0);
    assert!(!sandbox.home.exists("skills/notes"));
    assert_eq!(
        causes(&sandbox),
        ["1 apply", "2 apply", "3 rollback to 1", "4 rollback to 2", "5 rollback to 0"]
    );
    sandbox.run("history").code(0).says("update skill.notes config.display.skin");
    sandbox.run("rollback 9").code(1).says("no generation 9");
}

#[test]
fn rollback_stops_at_an_edit_like_any_plan() {
    let sandbox = two_generations();
    sandbox.home.write("skills/notes/v.md", "mine");
    sandbox.run("rollback --yes").code(2).says("hermesctl rollback 1 --force --target skill.notes");
    assert_eq!(sandbox.home.read("skills/notes/v.md"), "mine");
}

#[test]
fn rollback_says_what_it_cannot_undo() {
    let sandbox = Sandbox::new();
    sandbox.manifest("env.KEY = 'old'").apply();
    sandbox.manifest("env.KEY = 'new'\nboards.default.tasks.a.title = 'a'").apply();
    let board = rusqlite::Connection::open(sandbox.home.join("kanban.db")).unwrap();
    board.execute_batch("UPDATE tasks SET status = 'running', started_at = 1").unwrap();
    let outcome = sandbox.run("rollback --yes").code(0);
    outcome
        .says("env.KEY: a secret cannot be rolled back")
        .says("it has started or is over, and stays");
    assert!(sandbox.home.read(".env").contains("new"));
}

#[test]
fn gc_drops_old_generations_and_keeps_rescued_content_unless_told() {
    let sandbox = two_generations();
    sandbox.home.write("skills/notes/v.md", "my edit");
    sandbox.run("apply --yes --force").code(0);
    let state = sandbox.home.dir(".hermesctl");
    assert_eq!(state.dir("trees").files_with("first").len(), 1);

    sandbox.run("gc --keep 2").code(0).says("Dropped 1 generation").says("--rescued");
    assert_eq!(causes(&sandbox), ["2 apply", "3 apply"]);
    assert_eq!([state.files_with("first").len(), state.files_with("my edit").len()], [0, 1]);
    sandbox.root.remove("cache").remove("github");
    sandbox.home.remove("skills/notes");
    sandbox.run("rollback 2 --yes").code(0);
    assert_eq!(sandbox.home.read("skills/notes/v.md"), "second");

    sandbox.run("gc --rescued").code(0);
    assert_eq!(state.files_with("my edit").len(), 0);
}

#[test]
fn a_damaged_store_is_an_error_and_changes_nothing() {
    let sandbox = two_generations();
    sandbox.root.remove("cache");
    let trees = sandbox.home.dir(".hermesctl/trees");
    trees.write(&trees.files_with("first")[0], "damaged");
    let skills = sandbox.home.dir("skills").snapshot();
    sandbox.run("rollback --yes").code(1).says("gone or damaged");
    skills.assert_unchanged();
}

#[test]
fn a_home_with_no_history_stays_missing() {
    let sandbox = Sandbox::new();
    sandbox.run("history").code(0).says("Nothing has been applied");
    sandbox.run("gc").code(0);
    sandbox.run("rollback --yes").code(1).says("nothing has been applied");
    assert!(!sandbox.home.exists(""));
}

/// A home that somebody has lived in, and a manifest that declares it as it is.
fn claimed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.home.skill("skills/mine", "mine").write("SOUL.md", "my soul");
    sandbox.home.write("config.yaml", "skills:\n  disabled: [noisy]\n").write(".env", "KEY=only\n");
    sandbox.project.skill("mine", "mine").write("soul.md", "my soul");
    sandbox.manifest(
        "soul = 'soul.md'\ndisabled_skills = ['noisy']\nenv.KEY = 'only'\nskills.mine = './mine'",
    );
    sandbox.apply().says("4 to claim");
    sandbox
}

#[test]
fn rolling_back_a_claim_forgets_it_and_deletes_nothing() {
    let sandbox = claimed();
    sandbox.run("rollback --yes").code(0).says("4 to forget");
    assert!(sandbox.home.exists("skills/mine/SKILL.md"));
    assert_eq!(sandbox.home.read("SOUL.md"), "my soul");
    assert_eq!(sandbox.home.read(".env"), "KEY=only\n");
    assert!(sandbox.home.read("config.yaml").contains("noisy"));
}

#[test]
fn rolling_back_past_a_claim_restores_what_was_claimed() {
    let sandbox = claimed();
    sandbox.project.write("soul.md", "a later soul");
    sandbox.manifest("soul = 'soul.md'").apply();
    sandbox.run("rollback 0 --yes").code(0);
    assert_eq!(sandbox.home.read("SOUL.md"), "my soul");
    assert!(sandbox.home.exists("skills/mine/SKILL.md"));
}

#[test]
fn what_was_claimed_is_rescued_when_it_leaves_the_manifest() {
    let sandbox = claimed();
    sandbox.manifest("").apply().says("stays as a comment");
    sandbox.run("gc --keep 1").code(0);
    let rescued = sandbox.home.dir(".hermesctl/rescued");
    assert_eq!([rescued.files_with("my soul").len(), rescued.files_with("# mine").len()], [1, 1]);
    let env = sandbox.home.read(".env");
    assert!(env.starts_with('#') && env.contains("KEY=only"), "{env}");
}

#[test]
fn rollback_says_where_the_things_are_that_it_does_not_put_back() {
    let sandbox = Sandbox::new();
    sandbox.home.skill("skills/stray", "stray");
    sandbox.manifest("policy.unmanaged = 'remove'").apply();
    sandbox.run("rollback --yes").code(0).says(".hermesctl/rescued/1-").says("is not put back");
}

#[test]
fn switches_and_taps_return_to_what_they_were() {
    let sandbox = Sandbox::new();
    sandbox.home.write("config.yaml", "plugins:\n  enabled: [a]\n  disabled: [b]\n");
    sandbox.home.write("skills/.hub/taps.json", r#"{"taps": [{"repo": "x/y", "path": "old/"}]}"#);
    sandbox.manifest("taps = ['x/y']\nplugins = { a = false, b = true }").apply();
    sandbox.run("rollback --yes").code(0).says("back to enabled");
    assert_eq!(sandbox.home.read("config.yaml"), "plugins:\n  enabled: [a]\n  disabled: [b]\n");
    assert_eq!(sandbox.home.json("skills/.hub/taps.json")["taps"][0]["path"], "old/");
}

#[test]
fn a_setting_returns_to_what_it_was_however_it_was_declared_meanwhile() {
    for [first, second] in [["a = 'flat'", "a.b = 'x'"], ["a.b = 'x'", "a = 'flat'"]] {
        let sandbox = Sandbox::new();
        sandbox.home.write("config.yaml", "a:\n  b: mine\n  c: 2\n");
        for settings in [first, second, ""] {
            sandbox.manifest(&format!("[config]\n{settings}")).apply();
        }
        let config: serde_json::Value =
            serde_yaml::from_str(&sandbox.home.read("config.yaml")).unwrap();
        assert_eq!(config, serde_json::json!({ "a": { "b": "mine", "c": 2 } }), "{first}");
    }
}
