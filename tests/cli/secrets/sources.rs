//! Reading a secret from a variable, a file or a pipe.

use std::io::Write;
use std::process::Stdio;

use crate::support::Sandbox;

#[test]
fn an_empty_source_does_not_wipe_a_working_key() {
    let mut sandbox = Sandbox::new();
    sandbox.env("K", "working").manifest("env.KEY = { from_env = 'K' }").apply();
    let home = sandbox.home.snapshot();
    sandbox.env("K", "").project.write("key.txt", "\n");
    for source in ["from_env = 'K'", "file = 'key.txt'"] {
        sandbox.manifest(&format!("env.KEY = {{ {source} }}"));
        let refusal = sandbox.run("apply --yes --force --format json").code(1).says("is empty");
        assert_eq!(refusal.json()["error"]["code"], "refused");
    }
    home.assert_unchanged();

    sandbox.manifest("env.KEY = ''").apply();
    assert_eq!(sandbox.home.read(".env"), "KEY=\n# hermesctl kept env.KEY: working\n");
}

#[test]
fn an_empty_source_is_taken_where_it_wipes_nothing() {
    let mut sandbox = Sandbox::new();
    sandbox.env("K", "").manifest("env.OPTIONAL = { from_env = 'K' }").apply();
    assert_eq!(sandbox.home.read(".env"), "OPTIONAL=\n");
    sandbox.assert_no_drift();
}

fn share_with_a_profile(sandbox: &Sandbox, file: &str) {
    sandbox.manifest(&format!("env.KEY = {{ file = '{file}' }}\nprofiles.work.inherit = true"));
}

#[track_caller]
fn assert_both_have_it(sandbox: &Sandbox) {
    for file in [".env", "profiles/work/.env"] {
        assert!(sandbox.home.read(file).contains("KEY=piped\n"), "{file}");
    }
}

#[track_caller]
fn run_with_input(sandbox: &Sandbox, line: &str) {
    let mut child = sandbox.command(line).stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"piped\n").unwrap();
    sandbox.wait(child).code(0);
}

#[test]
fn standard_input_is_read_once_by_adopt() {
    let sandbox = Sandbox::new();
    sandbox.manifest("[webhooks.ci]\nprompt = 'Before'\nsecret = { file = '/dev/stdin' }\n");
    run_with_input(&sandbox, "apply --yes");
    sandbox.home.edit("webhook_subscriptions.json", "Before", "After");
    run_with_input(&sandbox, "adopt webhook.ci");
    assert!(sandbox.project.read("hermes.toml").contains("After"));
}

#[test]
fn standard_input_is_read_once_for_two_profiles() {
    let sandbox = Sandbox::new();
    share_with_a_profile(&sandbox, "/dev/stdin");
    run_with_input(&sandbox, "apply --yes");
    assert_both_have_it(&sandbox);
}

#[test]
fn a_named_pipe_is_read_once_for_two_profiles() {
    let sandbox = Sandbox::new();
    share_with_a_profile(&sandbox, "pipe");
    sandbox.finish(sandbox.tool("mkfifo").arg("pipe")).code(0);
    let pipe = sandbox.project.join("pipe");
    let writer = std::thread::spawn(move || std::fs::write(pipe, "piped\n"));
    sandbox.apply();
    writer.join().unwrap().unwrap();
    assert_both_have_it(&sandbox);
}
