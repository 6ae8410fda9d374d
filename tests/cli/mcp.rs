//! `[mcp]`: whole servers, beside the leaves that `[config.mcp_servers]` declares.

use serde_json::{Value, json};

use crate::support::Sandbox;

const CONFIG: &str = "config.yaml";
const DOCS: &str = "command = 'docs-server'\nargs = ['--quiet']\nenv.LOG_LEVEL = 'debug'\n";

fn whole() -> String {
    format!("[mcp.docs]\n{DOCS}")
}

fn by_leaf() -> String {
    format!("[config.mcp_servers.docs]\n{DOCS}")
}

fn servers(sandbox: &Sandbox) -> Value {
    serde_yaml::from_str::<Value>(&sandbox.home.read(CONFIG)).unwrap()["mcp_servers"].clone()
}

#[test]
fn hermes_loads_our_servers_beside_its_own_and_expands_their_variables() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.home.write(CONFIG, "mcp_servers:\n  theirs: {command: other} # mine\n");
    sandbox.manifest(
        "env.DOCS_TOKEN = 'hush-hush'
         mcp.docs = { command = 'docs-server', env = { LOG_LEVEL = 'off', TOKEN = '${DOCS_TOKEN}' } }
         mcp.wiki = { url = 'https://wiki.example/mcp', enabled = false }",
    );
    sandbox.apply();

    let loaded = hermes.python("report(Joined('tools.mcp_tool')._load_mcp_config())");
    let expected = json!({
        "theirs": { "command": "other" },
        "docs": { "command": "docs-server", "env": { "LOG_LEVEL": "off", "TOKEN": "hush-hush" } },
        "wiki": { "url": "https://wiki.example/mcp", "enabled": false },
    });
    assert_eq!(loaded, expected);
    assert!(sandbox.home.read(CONFIG).contains("# mine"));
    hermes.run("mcp list").code(0).says("docs-server").says("wiki");

    hermes.python("from hermes_cli import config; config.save_config(config.load_config())");
    sandbox.assert_plan(&[]);
    sandbox.manifest("").apply();
    assert_eq!(servers(&sandbox), json!({ "theirs": { "command": "other" } }));
}

#[test]
fn a_server_that_is_declared_both_ways_is_an_error_that_names_both_places() {
    let sandbox = Sandbox::new();
    for other in ["config.mcp_servers.docs", "hosts.'*'.config.mcp_servers.docs"] {
        sandbox.manifest(&format!("{other}.timeout = 5\n{}", whole()));
        sandbox.run("apply --yes").code(1).says("hermes.toml:1").says("hermes.toml:2");
    }
    assert!(!sandbox.home.exists(""));
}

#[test]
fn moving_a_server_either_way_is_a_claim_that_leaves_the_file_as_it_is() {
    for (from, to) in [(by_leaf(), whole()), (whole(), by_leaf())] {
        let sandbox = Sandbox::new();
        sandbox.manifest(&from).apply();
        sandbox.home.edit(CONFIG, "docs-server", "'docs-server'  # mine");
        let config = sandbox.home.read(CONFIG);

        let actions = sandbox.manifest(&to).actions();
        assert!(actions.values().any(|action| action == "claim"), "{actions:?}");
        sandbox.assert_no_drift();
        sandbox.apply();
        assert_eq!(sandbox.home.read(CONFIG), config);
        sandbox.assert_plan(&[]);

        sandbox.run("rollback --yes").code(0);
        assert_eq!(sandbox.home.read(CONFIG), config);
        sandbox.manifest(&from).assert_plan(&[]);
    }
}

#[test]
fn a_server_can_move_and_change_in_one_apply() {
    for (from, to) in [(by_leaf(), whole()), (whole(), by_leaf())] {
        let sandbox = Sandbox::new();
        sandbox.manifest(&from).apply();
        sandbox.manifest(&to.replace("debug", "info").replace("args = ['--quiet']", "")).apply();
        let expected = json!({ "command": "docs-server", "env": { "LOG_LEVEL": "info" } });
        assert_eq!(servers(&sandbox)["docs"], expected);
        sandbox.assert_plan(&[]);
    }
}

#[test]
fn a_key_that_hermes_changes_or_adds_is_a_conflict() {
    for (key, value) in [("command", "other-server"), ("timeout", "77")] {
        let sandbox = Sandbox::new();
        let Some(hermes) = sandbox.hermes() else { return };
        sandbox.manifest(&whole()).apply();
        let declared = servers(&sandbox);
        hermes.run(&format!("config set mcp_servers.docs.{key} {value}")).code(0);

        sandbox.assert_plan(&[("mcp.docs", "conflict")]);
        sandbox.run("apply --yes").code(2);
        assert!(sandbox.home.read(CONFIG).contains(value));
        sandbox.run("apply --yes --force").code(0).says("Rescued");
        assert_eq!(servers(&sandbox), declared);
        assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with(value).len(), 1);
    }
}

#[test]
fn adopt_declares_a_server_whole_and_an_import_leaf_by_leaf() {
    let sandbox = Sandbox::new();
    sandbox.home.write(CONFIG, "mcp_servers:\n  docs: {command: docs-server, timeout: 5}\n");
    sandbox.run("init --from-home -f imported/hermes.toml").code(0);
    let imported = sandbox.run("plan --format json -f imported").code(0).actions();
    let leaves = ["config.mcp_servers.docs.command", "config.mcp_servers.docs.timeout"];
    assert_eq!(imported.keys().collect::<Vec<_>>(), leaves);

    sandbox.manifest("").run("adopt mcp.docs").code(0);
    assert!(sandbox.project.read("hermes.toml").contains("[mcp.docs]"));
    sandbox.assert_plan(&[]);
}

#[test]
fn an_overlay_adds_to_a_server_or_drops_it() {
    let sandbox = Sandbox::new();
    sandbox.manifest(&format!(
        "hosts.web.mcp.docs.env.PORT = '80'\nhosts.laptop.mcp.docs = false\n{}",
        whole()
    ));
    sandbox.run("apply --yes --host web").code(0).says("runs code");
    assert_eq!(servers(&sandbox)["docs"]["env"], json!({ "LOG_LEVEL": "debug", "PORT": "80" }));
    sandbox.run("apply --yes --host laptop").code(0);
    assert_eq!(servers(&sandbox)["docs"], Value::Null);
}

#[test]
fn a_server_that_hermes_could_not_start_is_an_error() {
    let sandbox = Sandbox::new();
    for (server, cause) in [("docs.comand = 'x'", "`command` or a `url`"), ("docs = 'x'", "table")]
    {
        sandbox.manifest(&format!("[mcp]\n{server}"));
        sandbox.run("plan").code(1).says("hermes.toml:2").says(cause);
    }
}
