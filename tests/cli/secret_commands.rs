//! Secrets from a command, and plans that read none.

use crate::support::Sandbox;

const SECRET: &str = "opened-with-a-vault-key";

fn with_vault(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.project.write("vault", format!("#!/bin/sh\necho >> ../calls\n{script}\n"));
    sandbox.manifest("env.KEY = { command = ['sh', 'vault', 'a b; $(c)'], timeout = '2s' }\nprofiles.side.inherit = true\n");
    sandbox
}

#[test]
fn only_an_apply_runs_it_and_only_once() {
    let sandbox = with_vault(&format!("test \"$1\" = 'a b; $(c)' && echo {SECRET}"));
    sandbox.run("plan --diff --out ../saved.json").code(0).says("+ env.KEY");
    for line in ["review", "lock", "list", "plan --check"] {
        sandbox.run(line);
    }
    assert!(!sandbox.root.exists("calls"));

    sandbox.run("apply --yes --diff -v").code(0).never_says(SECRET);
    assert_eq!(sandbox.root.read("calls"), "\n");
    assert_eq!(
        sandbox.root.files_with(SECRET),
        ["project/vault", "user/.hermes/.env", "user/.hermes/profiles/side/.env"]
    );
    sandbox.assert_no_drift();

    sandbox.project.edit("vault", SECRET, "the-next-secret-value");
    sandbox.assert_no_drift();
    sandbox.apply();
    assert!(sandbox.home.read(".env").contains("KEY=the-next-secret-value"));
    sandbox.home.write(".env", "KEY=typed-in-by-hand\n");
    sandbox.run("plan --check").code(2).says("env.KEY").never_says("typed-in");
    assert_eq!(sandbox.root.read("calls"), "\n\n");
}

#[test]
fn a_saved_plan_runs_it_when_it_is_applied() {
    let sandbox = with_vault(&format!("echo {SECRET}"));
    sandbox.run("plan --out ../saved.json").code(0);
    sandbox.run("apply --yes ../saved.json").code(0);
    assert!(sandbox.home.read(".env").contains(SECRET));
    sandbox.assert_no_drift();
}

#[test]
fn a_failure_names_the_command_and_never_its_output() {
    for (script, cause) in [
        (format!("echo {SECRET}; echo {SECRET} >&2; exit 3"), "exit status: 3"),
        (format!("echo {SECRET}; sleep 600"), "took over 2 seconds"),
        (format!("yes {SECRET}"), "prints more than"),
    ] {
        let sandbox = with_vault(&script);
        sandbox.run("apply --yes").code(1).says("`sh`").says(cause).never_says(SECRET);
        assert!(!sandbox.home.exists(""));
    }
}

#[test]
fn it_has_the_terminal_for_its_prompt() {
    let sandbox =
        with_vault("printf 'Passphrase: ' >&2; read -r answer; echo \"key-from-$answer\"");
    sandbox.project.edit("hermes.toml", "2s", "2m");
    sandbox
        .on_terminal("apply")
        .wait_for("Passphrase: ")
        .type_line("sesame")
        .wait_for("[y/N]")
        .type_line("y")
        .finish()
        .code(0);
    assert!(sandbox.home.read(".env").contains("KEY=key-from-sesame"));
}

#[test]
fn without_secrets_a_plan_compares_with_what_was_applied() {
    let mut sandbox = Sandbox::new();
    sandbox.env("TOKEN", SECRET).manifest("env.KEY.from_env = 'TOKEN'").apply();
    sandbox.unset("TOKEN").run("plan --check").code(1).says("--no-secrets");
    sandbox.run("plan --check --no-secrets").code(0);
    sandbox.home.write(".env", "");
    sandbox.run("plan --check --no-secrets").code(2);
}
