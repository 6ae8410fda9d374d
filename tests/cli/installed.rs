//! Finding the installed Hermes in each layout, and what follows from its answers.

use serde_json::json;

use crate::support::{Dir, Sandbox};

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
    source.write("hermes_cli/config.py", format!("import dependency\nDEFAULT_CONFIG = {defaults}"));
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
