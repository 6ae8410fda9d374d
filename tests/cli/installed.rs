//! Finding the installed Hermes in each layout, and what follows from its answers.

use serde_json::json;

use crate::support::{Dir, Sandbox};

/// A migration that blanks one setting.
const MIGRATION: &str = "
import json, os, pathlib
def get_config_path(): return pathlib.Path(os.environ['HERMES_HOME'], 'config.yaml')
def migrate_config(interactive, quiet): pass
def read_raw_config():
    config = json.loads(get_config_path().read_text())
    config['display']['personality'] = ''
    return config
";

/// The few modules that are asked, as a later Hermes has them. Each import leaves a line in
/// `asked`, beside the checkout's other files, and a file in whatever home it is given.
fn write_source(source: &Dir, config_version: u32) {
    let defaults = json!({
        "_config_version": config_version,
        "agent": { "max_turns": 90 },
        "display": { "skin": "default" },
    });
    source.write(
        "hermes_cli/__init__.py",
        "import os, pathlib\n\
         __version__ = '0.30.0'\n\
         open(pathlib.Path(__file__).parent.parent / 'asked', 'a').write('once\\n')\n\
         os.makedirs(os.environ['HERMES_HOME'] + '/touched', exist_ok=True)\n",
    );
    source.write(
        "hermes_cli/config.py",
        format!("import dependency\nDEFAULT_CONFIG = {defaults}\n{MIGRATION}"),
    );
    source.write(
        "hermes_cli/left_core_migration.py",
        "import types\nLEFT_CORE = [types.SimpleNamespace(plugin='tracer', plugin_key='old/tracer')]\n",
    );
    source.write(
        "tools/skills_sync.py",
        "import pathlib\n\
         ESSENTIAL_SKILLS = {'hermes-agent'}\n\
         def _get_bundled_dir(): return pathlib.Path(__file__).parent.parent / 'skills'\n\
         def _discover_bundled_skills(top): return [(it.name, it) for it in top.glob('*')]\n",
    );
    source.write(
        "pm/environments.py",
        "import os, pathlib\n\
         def committed_venv(_): return pathlib.Path(os.environ['HERMES_HOME'], 'installs')\n\
         def site_packages(venv): return venv\n",
    );
}

/// Installs that in the home as Hermes's main branch lays itself out: a shell script that runs a
/// bare Python, with the dependencies elsewhere. `None` if tests that need Python are skipped.
pub fn later_hermes(sandbox: &Sandbox, config_version: u32) -> Option<Dir> {
    let python = sandbox.hermes()?.bin.join("python").canonicalize().unwrap();
    let checkout = sandbox.home.dir("hermes-agent");
    write_source(&checkout, config_version);
    sandbox.home.write("installs/dependency.py", "");
    let launcher =
        format!("#!/bin/sh\nexec {} -I -c 'import os\nmain()' \"$@\"\n", python.display());
    checkout.write(".hermes/bin/hermes", launcher);
    Some(checkout)
}

/// Makes the real Hermes the one that is installed in the home.
pub fn real_hermes(sandbox: &Sandbox) -> Option<()> {
    sandbox.home.symlink("hermes-agent/venv", sandbox.hermes()?.bin.parent().unwrap());
    Some(())
}

/// The manifest that `init` writes for a home in which `agent.max_turns` is 90.
fn imported(sandbox: &Sandbox) -> String {
    sandbox.home.write("config.yaml", "agent: {max_turns: 90}\ndisplay: {skin: mono}\n");
    sandbox.run("init --from-home").code(0);
    let manifest = sandbox.project.read("hermes.toml");
    sandbox.project.remove("hermes.toml");
    assert!(manifest.contains("mono"), "{manifest}");
    manifest
}

#[test]
fn hermes_is_asked_once_until_it_is_updated_and_never_in_the_users_home() {
    let sandbox = Sandbox::new();
    let Some(checkout) = later_hermes(&sandbox, 50) else { return };
    assert!(!imported(&sandbox).contains("max_turns"));
    assert!(!imported(&sandbox).contains("max_turns"));
    assert_eq!(checkout.read("asked"), "once\n");
    assert!(!sandbox.home.exists("touched") && sandbox.root.dir("tmp").files().is_empty());

    checkout.edit("hermes_cli/config.py", "90", "500");
    assert!(imported(&sandbox).contains("max_turns"));
}

#[test]
fn hermes_is_found_behind_shell_scripts_on_path() {
    let mut sandbox = Sandbox::new();
    let Some(checkout) = later_hermes(&sandbox, 50) else { return };
    let bin = sandbox.root.dir("bin");
    let launcher = checkout.join(".hermes/bin/hermes");
    bin.write("hermes", format!("#!/bin/sh\n# It's ours.\nexec '{}' \"$@\"\n", launcher.display()));
    let circle = sandbox.root.dir("circle");
    circle.write("hermes", format!("#!/bin/sh\nexec {}/hermes\n", circle.display()));

    sandbox.home = sandbox.root.mkdir("another home");
    let home = sandbox.home.0.clone();
    sandbox.env("HERMES_HOME", home);
    assert!(imported(&sandbox).contains("max_turns"));
    sandbox.env("PATH", format!("{}:{}:/usr/bin:/bin", circle.display(), bin.display()));
    assert!(!imported(&sandbox).contains("max_turns"));
}

#[test]
fn a_full_default_config_imports_as_what_was_changed() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    let mut config =
        hermes.python("from hermes_cli.config import DEFAULT_CONFIG; report(DEFAULT_CONFIG)");
    config["agent"]["max_turns"] = 7.into();
    sandbox.home.write("config.yaml", config.to_string());
    real_hermes(&sandbox);

    sandbox.run("init --from-home").code(0).never_says("Not imported");
    let manifest = sandbox.project.read("hermes.toml");
    assert!(manifest.lines().count() < 40, "{manifest}");
    assert!(manifest.contains("max_turns = 7\n"), "{manifest}");
    assert!(manifest.contains("max_iterations"), "{manifest}");
}

#[test]
fn a_new_config_has_the_version_of_the_manifest_else_of_hermes_else_of_0_19() {
    let sandbox = Sandbox::new();
    let stamp = |profile: &str, key: &str| {
        sandbox
            .manifest(&format!("{key}\nprofiles.{profile}.config.display.skin = 'mono'"))
            .apply();
        sandbox
            .home
            .read(&format!("profiles/{profile}/config.yaml"))
            .lines()
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(stamp("a", ""), "_config_version: 33");
    assert_eq!(stamp("b", "config_version = 46"), "_config_version: 46");
    sandbox
        .manifest("config_version = 1")
        .run("plan")
        .code(1)
        .says("hermes.toml:1")
        .says("33 or more");
    if later_hermes(&sandbox, 50).is_some() {
        assert_eq!(stamp("c", ""), "_config_version: 50");
        assert_eq!(stamp("d", "config_version = 46"), "_config_version: 46");
    }
}

#[test]
fn the_real_hermes_migrates_nothing_in_a_config_that_we_made() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    real_hermes(&sandbox);
    sandbox.manifest(
        "[config]
         platform_toolsets.cli = ['web', 'file']
         display.personality = 'concise'
         delegation.max_iterations = 50
         quick_commands.answers.args = ['y', 'n', '1e3', '0o7']",
    );
    sandbox.apply().never_says("warning");
    let before = sandbox.home.read("config.yaml");
    let config = hermes.python(
        "from hermes_cli import config; config.migrate_config(False, True); report(config.load_config())",
    );
    assert_eq!(sandbox.home.read("config.yaml"), before);
    assert_eq!(config["platform_toolsets"]["cli"], json!(["web", "file"]));
    assert_eq!(config["quick_commands"]["answers"]["args"], json!(["y", "n", "1e3", "0o7"]));
}

#[test]
fn the_real_hermes_says_what_its_migration_would_rewrite() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    real_hermes(&sandbox);
    sandbox.home.write("config.yaml", "_config_version: 31\n");
    sandbox.manifest("config.agent.verify_on_stop = true\nconfig.display.skin = 'mono'");
    let applied =
        sandbox.apply().says("config.agent.verify_on_stop: Hermes will change it to false");
    applied.never_says("config.display.skin: Hermes");

    hermes.python("from hermes_cli import config; config.migrate_config(False, True)");
    sandbox.assert_plan(&[("config.agent.verify_on_stop", "update")]);
    sandbox.apply().never_says("warning");
}

#[test]
fn a_check_starts_no_process_and_a_plan_warns_of_a_newer_hermes_and_its_migration() {
    let sandbox = Sandbox::new();
    let Some(checkout) = later_hermes(&sandbox, 99) else { return };
    sandbox.home.write("config.yaml", "_config_version: 33\n");
    sandbox.manifest(
        "config.display.personality = 'concise'
         disabled_skills = ['hermes-agent']
         plugins.'old/tracer' = true",
    );
    sandbox.run("plan --check").code(2).never_says("warning");
    assert!(!checkout.exists("asked"));

    for command in ["plan", "lint", "apply --yes"] {
        let outcome = sandbox.run(command).code(0).says("config version 99");
        let outcome = outcome.says("config.display.personality: Hermes will change it");
        outcome.says("loads it all the same").says("hermes plugins install tracer");
    }
    checkout.write("hermes_cli/config.py", "raise SystemExit('broken')");
    sandbox.run("lint").code(0).says("Hermes failed").says("broken");
}

#[test]
fn lint_checks_settings_against_the_installed_defaults() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "[config]
         display.skinn = 'mono'
         goals.max_turns = 'lots'
         terminal.timeout = '${TIMEOUT}'
         my_plugin.anything = 1
         hooks.pre_tool_call = [{ command = 'audit.sh' }]",
    );
    sandbox.run("lint --strict").code(0);
    let Some(()) = real_hermes(&sandbox) else { return };
    let lint = sandbox.run("lint --strict").code(2).says("did you mean `display.skin`?");
    let lint =
        lint.says("config.goals.max_turns: Hermes expects a number").says("hooks_auto_accept");
    lint.never_says("timeout").never_says("my_plugin");

    let approvals = json!({ "approvals": [{ "event": "pre_tool_call", "command": "audit.sh" }] });
    sandbox.home.write("shell-hooks-allowlist.json", approvals.to_string());
    sandbox.run("lint").never_says("hooks_auto_accept");
}

#[test]
fn every_persona_that_hermes_seeds_gives_way() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    let texts = hermes.python(
        "from hermes_cli import default_soul as it; report([it.DEFAULT_SOUL_MD, *it._LEGACY_TEMPLATE_SOULS])",
    );
    sandbox.project.write("SOUL.md", "Mine.\n");
    sandbox.manifest("soul = 'SOUL.md'");
    for text in texts.as_array().unwrap() {
        sandbox.home.write("SOUL.md", text.as_str().unwrap());
        sandbox.assert_plan(&[("soul", "update")]);
    }
}
