//! Plugins land where Hermes finds them, or a warning says what they lack.

use serde_json::json;

use crate::installed::real_hermes;
use crate::support::{Dir, Sandbox};

const SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";

fn plugin(dir: &Dir, manifest: &str) {
    dir.write("plugin.yaml", manifest).write("__init__.py", "def register(ctx):\n    pass\n");
}

#[test]
fn add_names_a_plugin_as_hermes_does_and_hermes_finds_a_model_provider() {
    let sandbox = Sandbox::new();
    let (hello, provider) = (sandbox.repo("acme/hermes-hello"), sandbox.repo("acme/llm"));
    plugin(&hello, "name: hello\n");
    hello.commit();
    provider.write("plugin.yaml", "name: acme\nkind: model-provider\n").write(
        "__init__.py",
        "from providers import register_provider\nfrom providers.base import ProviderProfile\n\
         register_provider(ProviderProfile(name='acme'))\n",
    );
    provider.commit();
    sandbox.manifest("plugins.flat = 'acme/llm'").run("plan").code(0).says("model-providers/flat");

    sandbox.manifest("").run("add --plugin acme/hermes-hello").code(0).says("plugin.hello");
    sandbox.run("add --plugin acme/llm").code(0).says("plugin.model-providers/acme");
    sandbox.apply().never_says("warning");
    let Some(hermes) = sandbox.hermes() else { return };
    assert_eq!(hermes.view("default")["plugins"]["hello"], true);
    let found =
        hermes.python("import providers; report(providers.get_provider_profile('acme').name)");
    assert_eq!(found, "acme");
}

#[test]
fn an_unmet_requirement_is_a_warning_with_its_command() {
    let sandbox = Sandbox::new();
    let Some(()) = real_hermes(&sandbox) else { return };
    let needy = "requires_hermes: '>=99'\npython_dependencies: ['no-such-package>=1', pydantic]\n";
    plugin(&sandbox.project.dir("needy"), needy);
    plugin(
        &sandbox.project.dir("easy"),
        "requires_hermes: '0.1, <99'\npython_dependencies: [pydantic]\n",
    );
    sandbox.manifest("plugins = { needy = './needy', easy = './easy' }");
    let applied = sandbox.apply().says("plugin.needy: it requires Hermes >=99");
    applied.says("it needs no-such-package>=1; run `").never_says("plugin.easy:");
}

#[test]
fn a_plugin_with_only_plugin_json_is_declared_imported_and_loaded() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/kit");
    repo.write("plugin.json", json!({ "$schema": SCHEMA, "name": "toolkit" }).to_string());
    repo.skill("skills/notes", "notes");
    repo.commit();
    sandbox.manifest("").run("add --plugin acme/kit").code(0).says("plugin.toolkit");
    sandbox.apply().never_says("__init__.py");
    sandbox.home.write("plugins/toolkit/.hermes-catalog.json", "{}");
    sandbox.assert_no_drift();
    sandbox.run("init --from-home -f again/hermes.toml").code(0);
    assert!(sandbox.project.read("again/hermes.toml").contains("toolkit"));

    sandbox.project.write("other/plugin.json", r#"{"name": "other"}"#);
    sandbox.run("add ./other").code(1).says("$schema");
    let Some(hermes) = sandbox.hermes() else { return };
    if hermes.is_later() {
        assert_eq!(hermes.view("default")["plugins"]["toolkit"], true);
    } else {
        real_hermes(&sandbox);
        sandbox.run("lint").says("reads no plugin.json");
    }
}

#[test]
fn the_built_in_plugin_warns_that_isolation_hides_its_commands() {
    let sandbox = Sandbox::new();
    sandbox.manifest("plugins.hermesctl = 'builtin'").run("plan").code(0).never_says("isolation");
    sandbox.home.write("config.yaml", "plugins: {isolation: host}\n");
    sandbox.run("plan").code(0).says("adds no command");
}

#[test]
fn importing_plugins_that_are_off_leaves_the_config_byte_for_byte() {
    let sandbox = Sandbox::new();
    plugin(&sandbox.home.dir("plugins/idle"), "name: idle\n");
    plugin(&sandbox.home.dir("plugins/ping_island"), "name: ping-island\n");
    let config =
        "plugins:\n  enabled: [observability/langfuse]\n  disabled: [ping_island, langfuse]\n";
    sandbox.home.write("config.yaml", config);
    sandbox.run("init --from-home").code(0);
    sandbox.apply();
    assert_eq!(sandbox.home.read("config.yaml"), config);
    sandbox.assert_no_drift();

    sandbox.home.edit("config.yaml", "enabled: [", "enabled: [idle, ");
    sandbox.assert_plan(&[("plugin.idle", "update")]);
}

#[test]
fn init_starts_from_a_pack() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/plugins");
    plugin(&repo.dir("tools/hi"), "name: hello\n");
    let commit = repo.commit();
    repo.append("tools/hi/__init__.py", "# later\n");
    repo.commit();
    let pack = json!({
        "name": "starter",
        "plugins": [
            { "repo": "github:acme/plugins", "subdir": "tools/hi/", "ref": commit },
            { "name": "from-catalogue", "ref": commit },
        ],
        "config": { "hello": { "greeting": "Hi", "llm": { "allow_override": true } } },
        "skills": ["acme/skills/pdf"],
    });
    sandbox.project.write("pack.yaml", pack.to_string().replace(&commit, "main"));
    sandbox.run("init --from-pack pack.yaml").code(1).says("whole commit id");

    sandbox.project.write("pack.yaml", pack.to_string());
    let init = sandbox.run("init --from-pack pack.yaml").code(0).says("plugin.from-catalogue");
    init.says("may not grant").says("hermesctl add acme/skills/pdf");
    sandbox.assert_plan(&[
        ("plugin.hello", "create"),
        ("config.plugins.entries.hello.greeting", "create"),
    ]);
    sandbox.apply();
    assert!(!sandbox.home.read("plugins/hello/__init__.py").contains("later"));
}
