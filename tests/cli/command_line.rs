//! What holds for every command: help, exit codes, pipes and terminals.

use crate::support::Sandbox;

#[test]
fn every_command_has_an_example_a_completion_and_a_place_in_the_docs() {
    let sandbox = Sandbox::new();
    let help = sandbox.run("--help").code(0).stdout;
    let groups = help.lines().take_while(|line| *line != "Options:");
    let rows = groups.filter(|line| line.starts_with("  ") && !line.starts_with("   "));
    let commands: Vec<_> = rows.filter_map(|line| line.split_whitespace().next()).collect();
    // The completions have every command, whether or not it is in a group.
    let script = sandbox.run("completions fish").stdout;
    let offers = script.lines().filter(|line| line.contains("needs_command\" -f -a"));
    let mut all: Vec<_> = offers.filter_map(|line| line.split('"').nth(3)).collect();
    all.retain(|command| !commands.contains(command));
    assert_eq!(all, ["help"]);
    assert!(commands.len() > 12, "{help}");
    let completions =
        ["bash", "zsh", "fish"].map(|shell| sandbox.run(&format!("completions {shell}")).code(0));
    let docs = crate::support::checkout().read("docs/commands.md");
    for command in commands {
        let help = sandbox.run(&format!("{command} --help")).code(0).stdout;
        assert!(
            help.split_once("Example").unwrap().1.contains(&format!("hermesctl {command}")),
            "{help}"
        );
        assert!(completions.iter().all(|script| script.stdout.contains(command)));
        assert!(docs.contains(&format!("`{command}")), "{command}");
    }
}

#[test]
fn a_usage_error_is_not_mistaken_for_drift() {
    let sandbox = Sandbox::new();
    for line in
        ["", "plna", "plan --chek", "plan --format xml", "plan --target nonsense", "gc --keep 0"]
    {
        assert_eq!(sandbox.run(line).code(1).stdout, "", "{line}");
    }
}

#[test]
fn a_closed_pipe_does_not_stop_an_apply_or_change_an_exit_code() {
    let sandbox = Sandbox::new();
    sandbox.manifest("config.a = 1");
    for (line, code) in
        [("plan --check", 2), ("apply --yes", 0), ("plan --check", 0), ("schema", 0), ("--help", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(sandbox.finish(sandbox.command(line).stdout(writer)).code(code).stderr, "");
    }
}

#[test]
fn control_characters_in_a_skill_never_reach_the_terminal() {
    let sandbox = Sandbox::new();
    let hostile = "\u{1b}]0;title\u{7}\u{9b}2J\r\u{202e}";
    sandbox.project.skill("notes", "notes").write(&format!("notes/{hostile}.md"), hostile);
    sandbox.home.skill(&format!("skills/{hostile}"), "x").write("config.yaml", "a: \"\\e[2J\"");
    sandbox.manifest("skills.notes = './notes'\nconfig.a = 1\npolicy.unmanaged = 'report'");
    let colors = regex::Regex::new("\u{1b}\\[[0-9;]*m").unwrap();
    for line in
        ["plan --diff", "plan --diff --format json", "review", "init --from-home -f new.toml"]
    {
        let outcome = sandbox.finish(sandbox.command(line).env("CLICOLOR_FORCE", "1")).code(0);
        let text = colors.replace_all(&outcome.stdout, "");
        assert!(
            text.contains("title")
                && !text.contains(['\u{1b}', '\u{7}', '\u{9b}', '\r', '\u{202e}']),
            "{line}: {text:?}"
        );
    }
}

/// Runs `apply` on a terminal, does something once it asks, and answers.
fn answer(sandbox: &Sandbox, reply: &str, meanwhile: impl FnOnce()) -> crate::support::Outcome {
    let session = sandbox.on_terminal("apply").wait_for("[y/N]");
    meanwhile();
    session.type_line(reply).finish()
}

#[test]
fn apply_asks_on_a_terminal_and_does_only_what_it_showed() {
    let sandbox = Sandbox::new();
    sandbox.manifest("config.a = 1");
    answer(&sandbox, "", || ()).code(1).says("+ config.a");
    assert!(!sandbox.home.exists(""));
    answer(&sandbox, "y", || _ = sandbox.home.write("config.yaml", "a: 2\n")).code(1);
    assert_eq!(sandbox.home.read("config.yaml"), "a: 2\n");
    answer(&sandbox, "y", || ()).code(0).says("Applied 1 change");
}

#[test]
fn a_tilde_that_the_shell_left_is_the_users_directory() {
    let sandbox = Sandbox::new();
    sandbox.user.write("hermes.toml", "config.a = 1");
    sandbox.run("apply --yes --home=~/other --file=~/hermes.toml").code(0);
    assert!(sandbox.user.exists("other/config.yaml") && !sandbox.project.exists("~"));
}

#[test]
fn a_collection_as_a_target_is_told_how_to_name_its_skills() {
    Sandbox::new().run("plan --target collection.all").code(1).says("as `skill.NAME`");
}
