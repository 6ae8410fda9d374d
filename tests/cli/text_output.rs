//! What a person reads: `--verbose`, columns, paths and hunks.

use crate::support::Sandbox;

#[test]
fn verbose_says_why_on_stderr_and_leaves_stdout_alone() {
    let mut sandbox = Sandbox::new();
    sandbox.manifest("config.a = 1\nenv.API_KEY = { from_env = 'KEY' }");
    sandbox.env("KEY", "sk-planted-0123456789");
    let quiet = sandbox.run("plan --format json").code(0);
    let verbose = sandbox.run("plan --format json -v").code(0);
    assert_eq!((&verbose.stdout, &*quiet.stderr), (&quiet.stdout, ""));
    assert!(verbose.stderr.lines().all(|line| line.starts_with("DEBUG ")), "{verbose}");
    verbose.says("named by HERMES_HOME").says("hermes.toml: the nearest to this directory");

    let applied = sandbox.run("--verbose apply --yes -f hermes.toml").code(0);
    applied.says("named by --file").says("DEBUG locked").never_says("sk-planted");
}

#[test]
fn verbose_escapes_what_could_drive_a_terminal() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run("history -v --host a\u{1b}[2J\u{202e}b").code(0).says("the host a");
    assert!(!outcome.stderr.contains(['\u{1b}', '\u{202e}']), "{outcome}");
}

#[test]
fn columns_line_up_when_a_name_has_wide_characters() {
    let sandbox = Sandbox::new();
    sandbox.manifest("config.'日本語' = 1\nconfig.abcdefghij = 1");
    for format in ["text", "markdown"] {
        let plan = sandbox.run(&format!("plan --format {format}")).code(0).stdout;
        let reason_column = |name: &str| {
            let line = plan.lines().find(|line| line.contains(name)).unwrap();
            let (before, _) = line.rsplit_once("  ").unwrap();
            before.chars().map(|character| if character.is_ascii() { 1 } else { 2 }).sum::<usize>()
        };
        assert_eq!(reason_column("日本語"), reason_column("abcdefghij"), "{plan}");
    }
}

#[test]
fn a_tilde_in_an_option_is_the_users_home() {
    let sandbox = Sandbox::new();
    sandbox.user.write("dotfiles/hermes.toml", "config.a = 1");
    sandbox.run("apply --yes --file ~/dotfiles --home ~/other").code(0).says("Home ~/other");
    assert!(sandbox.user.exists("other/config.yaml"));
}

#[test]
fn add_writes_a_path_from_the_manifests_directory() {
    let sandbox = Sandbox::new();
    sandbox.project.write("conf/hermes.toml", "").skill("conf/in", "in").skill("out", "out");
    sandbox.user.skill("far", "far");
    let far = sandbox.user.join("far").display().to_string();
    for (typed, written) in [("./conf/in", "./in"), ("./out", "../out"), (&far, &far)] {
        let added = sandbox.run(&format!("add -f conf {typed} --format json")).code(0).json();
        assert_eq!(added["source"], written);
    }
}

#[test]
fn every_view_draws_the_same_hunks() {
    let sandbox = Sandbox::new();
    let middle = "b\nc\nd\ne\nf\ng\nh\ni\n";
    sandbox.project.skill("notes", "notes").write("notes/a.txt", format!("a\r\n{middle}j"));
    sandbox.manifest("skills.notes = './notes'").apply();
    sandbox.project.write("notes/a.txt", format!("@@ -90 +90 @@\n{middle}k\n"));

    let diff = "@@ -1,4 +1,4 @@\n-a\r\n+@@ -90 +90 @@\n b\n c\n d\n\
                @@ -7,4 +7,4 @@\n g\n h\n i\n-j\n\\ No newline at end of file\n+k\n";
    let plan = |format: &str| sandbox.run(&format!("plan --diff --format {format}")).code(0);
    assert_eq!(plan("json").json()["changes"][0]["files"][0]["diff"], diff);
    let escaped = diff.replace('\r', "\\r");
    assert!(plan("markdown").stdout.contains(&escaped));
    let indented: String = escaped.lines().map(|line| format!("      {line}\n")).collect();
    assert!(plan("text").stdout.contains(&indented));
    plan("html").says(r#"<del data-line="10">j</del>"#).says(r#"<ins data-line="10">k</ins>"#);
}
