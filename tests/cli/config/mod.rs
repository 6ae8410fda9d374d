//! `config.yaml`: edited a leaf or a member at a time, with every other byte left alone.

mod places;

use serde_json::{Value, json};

use crate::support::Sandbox;

const CONFIG: &str = "config.yaml";

fn with_config(text: &str, manifest: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.home.write(CONFIG, text);
    sandbox.manifest(manifest);
    sandbox
}

fn values(sandbox: &Sandbox) -> Value {
    serde_yaml::from_str(&sandbox.home.read(CONFIG)).unwrap()
}

#[test]
fn a_member_is_added_in_the_lists_own_style() {
    for (before, after) in [
        ("  enabled:\n    - a # first\n", "  enabled:\n    - a # first\n    - new\n"),
        ("    enabled:\n        - a\n", "    enabled:\n        - a\n        - new\n"),
        ("  enabled:\n  - a\n", "  enabled:\n  - a\n  - new\n"),
        ("  enabled: [a] # why\n", "  enabled: [a, new] # why\n"),
        ("  enabled: []\n", "  enabled: [new]\n"),
        ("  enabled:\n", "  enabled:\n    - new\n"),
        ("  enabled: null\n", "  enabled:\n    - new\n"),
        ("  other: 1\n", "  other: 1\n  enabled:\n    - new\n"),
    ] {
        for (start, newline) in [("", "\n"), ("\u{feff}", "\r\n")] {
            let file = |list| {
                format!("{start}# top\nfirst:   'x'\n\nplugins:\n{list}\n# about last\nlast: off\n")
                    .replace('\n', newline)
            };
            let sandbox = with_config(&file(before), "plugins.new = true");
            sandbox.apply();
            assert_eq!(sandbox.home.read(CONFIG), file(after));
            sandbox.assert_no_drift();
        }
    }
}

#[test]
fn odd_shapes_are_read_as_hermes_reads_them_and_the_plan_shows_each_repair() {
    let skills = |text: &str, manifest: &str, repair: Option<&str>| {
        let sandbox = with_config(text, manifest);
        let applied = sandbox.apply();
        match repair {
            Some(list) => applied.says(&format!("{list} is made a list")),
            None => applied.never_says("is made a list"),
        };
        sandbox.assert_no_drift();
        values(&sandbox)
    };
    let lone = "skills:\n  external_dirs: /a\n";
    let dirs = |dirs: Value| json!({ "skills": { "external_dirs": dirs } });
    assert_eq!(skills("skills:\n", "external_dirs = ['/b']", None), dirs(json!(["/b"])));
    assert_eq!(skills(lone, "external_dirs = ['/a']", None), dirs(json!("/a")));
    assert_eq!(
        skills(lone, "external_dirs = ['/b']", Some("skills.external_dirs")),
        dirs(json!(["/a", "/b"]))
    );
    assert_eq!(
        skills("plugins:\n  enabled: '[\"a\"]'\n", "plugins.a = true", Some("plugins.enabled")),
        json!({ "plugins": { "enabled": ["a"] } })
    );
    assert_eq!(
        skills("plugins:\n  disabled: '[\"b\"]'\n", "plugins.a = true", Some("plugins.disabled")),
        json!({ "plugins": { "enabled": ["a"], "disabled": ["b"] } })
    );
}

#[test]
fn hermes_reads_back_the_strings_that_yaml_would_retype() {
    let strings = ["off", "y", "1:30", "010", "2026-01-02", "#fff", "=", "a: b", "gpt-4.1", "1e3"];
    let declared: Value = strings.into_iter().map(|text| (text, text)).collect();
    let lines = strings.map(|text| format!("'{text}' = '{text}'\n")).concat();
    let sandbox = with_config("", &format!("config.list = {strings:?}\n[config.map]\n{lines}"));
    sandbox.apply();
    sandbox.assert_no_drift();

    let Some(hermes) = sandbox.hermes() else { return };
    let read = hermes.python(
        r#"
        from hermes_cli.config import load_config
        settings = load_config()
        assert all(type(it) is str for it in [*settings["list"], *settings["map"], *settings["map"].values()])
        report([settings["list"], settings["map"]])
        "#,
    );
    assert_eq!(read, json!([strings, declared]));
}

#[test]
fn a_bare_off_is_false_and_not_the_text() {
    let sandbox = with_config("a: off\nb: off\n", "config = { a = false, b = 'off' }");
    sandbox.assert_plan(&[("config.a", "claim"), ("config.b", "update")]);
    sandbox.apply();
    assert!(sandbox.home.read(CONFIG).starts_with("a: off\nb: "));
    sandbox.assert_no_drift();
}

#[test]
fn placeholders_stay_and_output_shows_only_managed_keys_with_secrets_masked() {
    let mut sandbox = with_config(
        "model:\n  api_key: ${K}\n  note: hush-unmanaged\nmcp_servers:\n  x:\n    token: hush-old\n",
        "[config]
         model.default = 'small'
         other.api_key = '${K}'
         mcp_servers.x.token = 'hush-new'",
    );
    sandbox.env("K", "hush-variable");
    for format in ["text", "json", "markdown", "html"] {
        let plan = sandbox.run(&format!("plan --diff --format {format}")).code(0);
        plan.says("small").says("secret").never_says("hush");
    }
    sandbox.run("apply --yes --diff").code(0).says("${K}").never_says("hush");

    let config = values(&sandbox);
    assert_eq!([&config["model"]["api_key"], &config["other"]["api_key"]], ["${K}", "${K}"]);
    assert_eq!(config["mcp_servers"]["x"]["token"], "hush-new");
    assert_eq!(
        sandbox.root.files_with("hush"),
        ["project/hermes.toml", "user/.hermes/.env", "user/.hermes/config.yaml"]
    );
    assert_eq!(
        sandbox.home.read(".env"),
        "# hermesctl kept config.mcp_servers.x.token: hush-old\n"
    );
    assert!(sandbox.root.files_with("hush-variable").is_empty());
}

#[test]
fn a_file_that_cannot_be_edited_safely_is_an_error_with_its_line() {
    for (text, line, cause) in [
        ("a: 1\nb: c: d\n", 2, "YAML"),
        ("a: 1\ndisplay:\n\tskin: mono\n", 3, "YAML"),
        ("display:\n  skin: mono\ndisplay:\n  skin: ares\n", 3, "duplicate key"),
        ("a: 1\ndisplay: &shared\n  skin: mono\nother: *shared\n", 2, "anchor"),
        ("other: &shared\n  skin: mono\ndisplay: *shared\n", 3, "anchor"),
    ] {
        let sandbox = with_config(text, "taps = ['a/b']\nconfig.display.skin = 'slate'");
        let home = sandbox.home.snapshot();
        for command in ["plan", "apply --yes --force"] {
            sandbox.run(command).code(1).says(&format!("{CONFIG}:{line}")).says(cause);
        }
        home.assert_unchanged();
    }
}

#[test]
fn a_pinned_or_legacy_key_gets_a_warning_with_the_cause() {
    let sandbox = with_config(
        "",
        "plugins.disk-cleanup = true
         env = { PINNED = 'ours', FREE = 'ours' }
         config = { display.skin = 'slate', display.compact = true, max_turns = 7 }",
    );
    sandbox.root.write("etc-hermes/config.yaml", "display: {skin: mono}\nplugins: {enabled: []}");
    sandbox.root.write("etc-hermes/.env", "PINNED=theirs\n");
    sandbox.run("plan").code(0).golden("config-pinned-and-legacy");
    sandbox.apply();

    let Some(hermes) = sandbox.hermes() else { return };
    let view = hermes.view("default");
    assert_eq!(json!([view["skin"], view["plugins"]["disk-cleanup"]]), json!(["mono", false]));
    assert_eq!(view["env"], json!({ "PINNED": "theirs", "FREE": "ours" }));
    hermes.python("from hermes_cli import config; config.save_config(config.load_config())");
    let saved = values(&sandbox);
    assert_eq!(json!([saved["max_turns"], saved["agent"]["max_turns"]]), json!([null, 7]));
}

#[test]
fn a_setting_that_leaves_returns_to_what_it_was() {
    let original =
        "# mine\ndisplay:\n  skin: mono # calm\n  compact: true\ngoals:\n  max_turns: 5\n";
    let sandbox = with_config(
        original,
        "[config]
         display = { skin = 'slate', compact = true }
         goals.max_turns = 9
         mcp_servers.time.command = 'uvx'",
    );
    sandbox.apply();
    sandbox.project.edit("hermes.toml", "slate", "ares");
    sandbox.apply();

    sandbox.manifest("").run("apply --yes").code(0).golden("config-released");
    assert_eq!(sandbox.home.read(CONFIG), original);
    sandbox.assert_plan(&[]);
}

#[test]
fn a_setting_that_somebody_changed_is_put_back_while_declared_and_left_once_not() {
    let sandbox = with_config("display:\n  skin: mono\n", "config.display.skin = 'slate'");
    sandbox.apply();
    sandbox.home.edit(CONFIG, "slate", "ares");
    sandbox.apply().says("ares → slate");

    sandbox.home.edit(CONFIG, "slate", "daylight");
    sandbox.manifest("").assert_plan(&[("config.display.skin", "forget")]);
    sandbox.apply();
    assert_eq!(values(&sandbox)["display"]["skin"], "daylight");

    // What it was before is now that.
    sandbox.manifest("config.display.skin = 'slate'").apply();
    sandbox.manifest("").apply().says("back to daylight");
}

#[test]
fn the_short_form_of_model_keeps_its_meaning() {
    let sandbox = with_config("model: big\n", "config.model.provider = 'openrouter'");
    sandbox.apply();
    assert_eq!(values(&sandbox)["model"], json!({ "default": "big", "provider": "openrouter" }));

    let sandbox = with_config("model: big\n", "config.model.default = 'small'");
    sandbox.apply().says("big → small");
    sandbox.manifest("").apply();
    assert_eq!(values(&sandbox)["model"], json!({ "default": "big" }));
}

#[test]
fn only_our_members_leave_a_list() {
    let original = "skills:\n  disabled: [theirs]\nplugins:\n  enabled:\n    - theirs\n";
    let sandbox = with_config(original, "disabled_skills = ['ours']\nplugins.ours = true");
    sandbox.apply();
    assert_eq!(values(&sandbox)["skills"]["disabled"], json!(["theirs", "ours"]));
    sandbox.manifest("").apply();
    assert_eq!(sandbox.home.read(CONFIG), original);
}

#[test]
fn a_value_in_the_place_of_a_mapping_is_never_overwritten() {
    let sandbox = with_config("display: mono\n", "config.display.skin = 'slate'");
    sandbox.run("apply --yes --force").code(1).says("`display`").says("not a mapping");
    assert_eq!(sandbox.home.read(CONFIG), "display: mono\n");
}

#[test]
fn an_entry_that_is_only_spelled_anew_stays() {
    let sandbox = Sandbox::new();
    sandbox.user.symlink("link", sandbox.user.mkdir("shared"));
    sandbox
        .manifest("external_dirs = ['~/link']\nplugins.langfuse = true\nconfig.model = 'big'")
        .apply();
    sandbox.manifest(
        "external_dirs = ['~/shared']
         plugins.'observability/langfuse' = true
         config.model.default = 'big'",
    );
    sandbox.apply();
    sandbox.assert_plan(&[]);
}
