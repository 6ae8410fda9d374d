//! Plugins: their files, their place in Hermes's two lists, and what must never be touched.

use serde_json::json;

use crate::support::{Dir, Sandbox};

fn plugin(directory: &Dir, name: &str) {
    directory.write("plugin.yaml", format!("name: {name}\nversion: 1.0.0\n"));
    directory.write("__init__.py", "def register(ctx):\n    pass\n");
}

#[test]
fn hermes_loads_exactly_the_plugins_that_are_declared_enabled() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    for (directory, name) in
        [("ping_island", "ping-island"), ("tracer", "tracer"), ("idle", "idle")]
    {
        plugin(&sandbox.project.dir(directory), name);
    }
    sandbox.home.write("config.yaml", "plugins:\n  disabled: [ping-island, langfuse]\n");
    sandbox.manifest(
        "[plugins]
         ping_island = './ping_island'
         'observability/tracer' = './tracer'
         idle = { source = './idle', enabled = false }
         'observability/langfuse' = true
         spotify = false",
    );
    sandbox.apply();

    let loaded = hermes.view("default")["plugins"].take();
    let own = ["ping-island", "observability/tracer", "idle"].map(|key| &loaded[key]);
    assert_eq!(own, [true, true, false]);
    // The main branch has moved these two to its catalogue.
    if hermes.config_version() < 50 {
        assert_eq!([&loaded["observability/langfuse"], &loaded["spotify"]], [true, false]);
    }
    assert!(sandbox.home.exists("plugins/ping_island/__pycache__"));
    sandbox.assert_no_drift();

    if hermes.config_version() < 50 {
        hermes.run("plugins disable ping-island").code(0);
    } else {
        // The main branch's command would first download a Python.
        sandbox.home.edit("config.yaml", "disabled: [", "disabled: [ping-island, ");
    }
    sandbox.run("plan --check").code(2);
}

#[test]
fn a_pinned_plugin_stands_out_and_its_upgrade_keeps_filled_in_examples() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/plugins");
    plugin(&repo.dir("tools/hello"), "hello");
    repo.write("tools/hello/.env.example", "TOKEN=\n");
    let first = repo.commit();
    let metadata = "plugins/.install-metadata.json";
    sandbox.home.write(metadata, r#"{"theirs": {"future": 1}}"#);
    sandbox.manifest("plugins.hello = 'acme/plugins/tools/hello'");

    let runs_code = || {
        let plan = sandbox.run("plan --format json").code(0).json();
        plan["changes"].as_array().unwrap().iter().any(|change| change["runs_code"] == true)
    };
    assert!(runs_code());
    sandbox.apply().says("restart");
    let source = "https://github.com/acme/plugins.git#tools/hello";
    let record = json!({ "pinned": true, "revision": first, "source": source });
    assert_eq!(sandbox.home.json(metadata), json!({ "hello": record, "theirs": { "future": 1 } }));
    assert_eq!(sandbox.home.read("plugins/hello/.env"), "TOKEN=\n");

    sandbox
        .home
        .write("plugins/hello/.env", "TOKEN=filled-in\n")
        .chmod("plugins/hello/.env", 0o600);
    repo.append("tools/hello/__init__.py", "# second\n");
    let second = repo.commit();
    sandbox.assert_plan(&[]);

    sandbox.run("lock --upgrade").code(0);
    assert!(runs_code());
    sandbox.apply().says("restart");
    assert!(sandbox.home.read("plugins/hello/__init__.py").ends_with("# second\n"));
    assert_eq!(sandbox.home.json(metadata)["hello"]["revision"], second);
    assert_eq!(sandbox.home.files_with("filled-in"), ["plugins/hello/.env"]);
    assert_eq!(sandbox.home.mode("plugins/hello/.env"), 0o600);

    sandbox.manifest("").apply().says("rescued");
    assert!(
        !sandbox.home.exists("plugins/hello")
            && !sandbox.home.read("config.yaml").contains("hello")
    );
    assert_eq!(sandbox.home.json(metadata), json!({ "theirs": { "future": 1 } }));
    assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with("filled-in").len(), 1);
}

#[test]
fn links_from_nix_and_plugins_data_are_never_removed() {
    let sandbox = Sandbox::new();
    let store = sandbox.root.dir("store/hello");
    plugin(&store, "hello");
    plugin(&sandbox.home.dir("plugins/stray"), "stray");
    sandbox.home.symlink("plugins/nix-managed-hello", &store);
    sandbox.home.write("plugins/hermes-achievements/state.json", "{}");

    sandbox.manifest("policy.unmanaged = 'remove'").assert_plan(&[("plugin.stray", "delete")]);
    sandbox.run("apply --yes --force").code(0);
    assert!(!sandbox.home.exists("plugins/stray"));
    assert!(sandbox.home.exists("plugins/nix-managed-hello/plugin.yaml"));
    assert!(sandbox.home.exists("plugins/hermes-achievements/state.json"));
}

#[test]
fn a_source_that_holds_no_plugin_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.project.write("empty/README.md", "");
    sandbox.manifest("plugins.empty = './empty'").run("apply --yes").code(1).says("plugin.yaml");
    assert!(!sandbox.home.exists(""));
}

#[test]
fn a_plugin_that_hermes_would_not_load_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.project.write("bare/plugin.yaml", "name: bare");
    sandbox.manifest("plugins = { bare = './bare', disk_cleanup = true, from-pip = true }");
    let applied = sandbox.apply().says("plugin.bare: it has no __init__.py");
    applied.says("did you mean `disk-cleanup`?").never_says("warning: plugin.from-pip");

    let Some(hermes) = sandbox.hermes() else { return };
    let loaded = hermes.view("default")["plugins"].take();
    assert_eq!([&loaded["bare"], &loaded["disk-cleanup"]], [false, false]);
}

#[test]
fn other_fields_of_a_record_are_kept_while_its_source_is_the_same() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/plugins");
    plugin(&repo.dir("hello"), "hello");
    plugin(&repo.dir("moved"), "moved");
    let commit = repo.commit();
    let metadata = "plugins/.install-metadata.json";
    let source = |dir: &str| format!("https://github.com/acme/plugins.git#{dir}");
    let mut old =
        json!({ "pinned": false, "revision": "0", "source": source("hello"), "future": 1 });
    old["catalog"] = json!({ "name": "hello", "sha": "0", "pin": "0" });
    sandbox.home.write(metadata, json!({ "hello": old, "moved": old }).to_string());
    sandbox.manifest("plugins.hello = 'acme/plugins/hello'\nplugins.moved = 'acme/plugins/moved'");

    sandbox.apply();
    let mut kept =
        json!({ "pinned": true, "revision": commit, "source": source("hello"), "future": 1 });
    kept["catalog"] = json!({ "name": "hello", "sha": commit, "pin": "" });
    let fresh = json!({ "pinned": true, "revision": commit, "source": source("moved") });
    assert_eq!(sandbox.home.json(metadata), json!({ "hello": kept, "moved": fresh }));
}
