//! `hermes plan` and `hermes apply`, whether our front or the agent comes first on PATH.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Dir, FRONT, HERMESCTL, Outcome, Sandbox};

fn path(directories: &[&Path]) -> OsString {
    std::env::join_paths(directories).unwrap()
}

/// A directory with our two programs and nothing else.
fn ours(sandbox: &Sandbox) -> Dir {
    let bin = sandbox.root.dir("ours");
    bin.symlink("hermes", FRONT).symlink("hermesctl", HERMESCTL);
    bin
}

/// Puts an agent there that shows its arguments and exits with 7.
fn stand_in(sandbox: &Sandbox, directory: &Dir) -> PathBuf {
    directory.write("script", "#!/bin/sh\nprintf '[%s]' \"$@\"\nexit 7\n").chmod("script", 0o755);
    // A copy, since a file that we had open for writing could be busy in another test's child.
    let mut copy = sandbox.tool("cp");
    sandbox.finish(copy.current_dir(directory).args(["script", "hermes"])).code(0);
    directory.0.clone()
}

fn hermes(sandbox: &Sandbox, directories: &[&Path], line: &str) -> Command {
    let mut command = sandbox.tool("hermes");
    command.env("PATH", path(directories)).args(line.split_whitespace());
    command
}

#[test]
fn the_front_passes_other_commands_to_the_next_hermes_that_is_not_itself() {
    let sandbox = Sandbox::new();
    let (ours, agent) = (ours(&sandbox), stand_in(&sandbox, &sandbox.root.dir("agent")));
    let copy = sandbox.root.mkdir("copy");
    sandbox.finish(sandbox.tool("cp").arg(FRONT).arg(&*copy)).code(0);

    let run = |arguments: &[&str]| {
        let mut command = hermes(&sandbox, &[&ours, &copy, &ours, &agent], "");
        sandbox.finish(command.args(arguments)).code(7).stdout
    };
    assert_eq!(run(&["chat", "-q", "two words", ""]), "[chat][-q][two words][]");
    assert_eq!(run(&["-p", "plan", "skills", "apply"]), "[-p][plan][skills][apply]");
    assert_eq!(run(&["--version"]), "[--version]");
    assert_eq!(run(&[]), "[]");
}

#[test]
fn without_an_agent_on_path_the_front_tries_the_checkout_and_then_says_so() {
    let sandbox = Sandbox::new();
    let ours = ours(&sandbox);
    let run = |line| sandbox.finish(&mut hermes(&sandbox, &[&ours], line));
    run("chat").code(127).says("Hermes Agent");
    sandbox.manifest("[profiles.work]");
    run("-p work plan --check").code(2);

    stand_in(&sandbox, &sandbox.home.dir("hermes-agent/venv/bin"));
    run("chat").code(7);
    sandbox.home.remove("hermes-agent");
    stand_in(&sandbox, &sandbox.home.dir("hermes-agent/.hermes/bin"));
    run("chat").code(7);
}

#[test]
fn the_result_is_the_same_whichever_hermes_comes_first() {
    let mut sandbox = Sandbox::new();
    sandbox.manifest("plugins.hermesctl = 'builtin'\nprofiles.work.inherit = true\n").apply();
    let Some(agent) = sandbox.hermes().map(|hermes| hermes.bin) else { return };
    let ours = ours(&sandbox);
    let both = |sandbox: &Sandbox, line| -> Outcome {
        let through_plugin = sandbox.finish(&mut hermes(sandbox, &[&agent, &ours], line));
        assert_eq!(through_plugin, sandbox.finish(&mut hermes(sandbox, &[&ours, &agent], line)));
        through_plugin
    };
    both(&sandbox, "plan --check").code(0);
    both(&sandbox, "plan --s").code(1);

    // Hermes follows `active_profile`, and hermesctl does not.
    sandbox.home.write("active_profile", "work\n");
    sandbox.project.append("hermes.toml", "profiles.work.config.display.skin = 'mono'");
    both(&sandbox, "plan --check").code(2).says("work:config.display.skin");
    both(&sandbox, "-p default plan --check").code(0);
    both(&sandbox, "plan --profile=work --check --format json").code(2);

    // Hermes loads the old value from `.env` over the new one. Only Linux can tell what it was.
    if cfg!(target_os = "linux") {
        sandbox.project.append("hermes.toml", "\nenv.TOKEN = { from_env = 'TOKEN' }");
        sandbox.env("TOKEN", "first").apply();
        both(sandbox.env("TOKEN", "second"), "plan --check -p default").code(2).says("env.TOKEN");
    }
    sandbox.finish(&mut hermes(&sandbox, &[&agent, &ours], "--yolo apply --yes")).code(0);
    sandbox.assert_no_drift();

    let mut lost = hermes(&sandbox, &[&agent], "plan");
    sandbox.finish(&mut lost).code(127).says("HERMESCTL_BIN");
    sandbox.finish(lost.env("HERMESCTL_BIN", HERMESCTL)).code(0);
}

#[test]
fn the_starter_manifest_installs_the_plugin() {
    let sandbox = Sandbox::new();
    sandbox.run("init").code(0);
    sandbox.run("apply --yes --offline").code(0);
    assert!(sandbox.home.exists("plugins/hermesctl/plugin.yaml"));
}
