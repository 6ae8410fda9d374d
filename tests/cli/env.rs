//! Entries of `.env`: both of Hermes's parsers agree on them, and their values go nowhere else.

use serde_json::{Value, json};

use crate::support::Sandbox;

#[test]
fn both_of_hermes_parsers_read_each_value_as_declared() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    let values = ["plain", "", "two words", " padded ", "a#b", "a #b", "it's", "\"q\"", "'q'"];
    let values =
        values.into_iter().chain(["a\\b", "a\\n b", "end\\", "$HOME", "a=b", "a\tb", "ключ"]);
    let declared: Value = values.enumerate().map(|(n, value)| (format!("V{n}"), value)).collect();
    let lines =
        declared.as_object().unwrap().iter().map(|(name, it)| format!("env.{name} = {it}\n"));
    sandbox.manifest(&lines.collect::<String>()).apply();

    let read = hermes.python(
        r#"
        import os
        from hermes_cli import config, env_loader
        env_loader.load_hermes_dotenv()
        own = config.load_env()
        report([own, {name: os.environ[name] for name in own}])
        "#,
    );
    assert_eq!(read, json!([declared, declared]));
    sandbox.assert_no_drift();
}

#[test]
fn a_value_that_the_parsers_would_read_differently_is_refused_unseen() {
    let mut sandbox = Sandbox::new();
    for value in ["hush\nhush", "hush${HOME}"] {
        sandbox.env("SOURCE", value).manifest("env.KEY = { from_env = 'SOURCE' }");
        sandbox.run("apply --yes").code(1).says("KEY").never_says("hush");
    }
    sandbox.unset("SOURCE").run("apply --yes").code(1).says("SOURCE");
    assert!(!sandbox.home.exists(""));
}

#[test]
fn only_the_declared_entries_change() {
    let sandbox = Sandbox::new();
    let theirs = "# my keys\nexport THEIRS='a b'\n";
    sandbox.home.write(".env", theirs).chmod(".env", 0o640);
    sandbox.project.write("key.txt", "from-file\r\n");
    sandbox.manifest("env.KEY = { file = 'key.txt' }").apply();
    assert_eq!(sandbox.home.read(".env"), format!("{theirs}KEY=from-file\n"));

    sandbox.project.write("key.txt", "rotated\n");
    sandbox.assert_plan(&[("env.KEY", "update")]);
    sandbox.apply();
    sandbox.manifest("").apply();
    let kept = "# hermesctl rotated env.KEY: from-file\n# hermesctl kept env.KEY: rotated\n";
    assert_eq!(sandbox.home.read(".env"), format!("{theirs}{kept}"));
    assert_eq!(sandbox.home.mode(".env"), 0o640);
}

#[test]
fn a_planted_secret_reaches_no_output_and_no_file_but_dotenv() {
    const SECRET: &str = "s3cr3t-planted";
    let mut sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("pdf", "pdf");
    repo.commit();
    sandbox.home.write(".env", format!("THEIRS={SECRET}-theirs\n"));
    sandbox.user.write("key.txt", format!("{SECRET}-file\n"));
    let manifest = format!(
        "skills.pdf = 'acme/skills/pdf'
         config.model.api_key = '${{FROM_ENV}}'
         profiles.work.inherit = true
         [env]
         FROM_ENV = {{ from_env = 'SOURCE' }}
         FROM_FILE = {{ file = '~/key.txt' }}
         INLINE = '{SECRET}-inline'\n"
    );
    sandbox.manifest(&manifest);

    // Created, then rotated, then with a mistake on the next line, then removed.
    for (round, text) in
        [&manifest, &manifest, &format!("{manifest}BAD = 1 2"), ""].iter().enumerate()
    {
        sandbox.env("SOURCE", format!("{SECRET}-{round}")).manifest(text);
        let code = if text.contains("BAD") { 1 } else { 0 };
        for format in ["text", "json", "markdown", "html", "dot", "mermaid"] {
            sandbox.run(&format!("plan --diff --format {format}")).code(code).never_says(SECRET);
        }
        for line in [&format!("plan --out {round}.plan"), "apply --yes", "history", "review"] {
            sandbox.run(line).never_says(SECRET);
        }
        if round == 1 {
            assert!(sandbox.home.read(".env").contains(&format!("FROM_ENV={SECRET}-1\n")));
            assert_eq!(sandbox.home.mode("profiles/work/.env"), 0o600);
            assert!(sandbox.project.exists("1.plan"));
            let holders = [
                "project/hermes.toml",
                "user/.hermes/.env",
                "user/.hermes/profiles/work/.env",
                "user/key.txt",
            ];
            assert_eq!(sandbox.root.files_with(SECRET), holders);
        }
    }
    let holders = ["user/.hermes/.env", "user/.hermes/profiles/work/.env", "user/key.txt"];
    assert_eq!(sandbox.root.files_with(SECRET), holders);
}

#[test]
fn a_dotenv_inside_a_skill_or_plugin_is_in_no_diff() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes");
    sandbox.manifest("policy.unmanaged = 'remove'\nskills.notes = './notes'").apply();
    sandbox.home.write("skills/notes/.env", "KEY=hush\n").append("skills/notes/SKILL.md", "Shown");
    sandbox
        .home
        .write("plugins/stray/plugin.yaml", "")
        .write("plugins/stray/.env.local", "KEY=hush");

    for format in ["text", "json", "markdown", "html"] {
        let plan = sandbox.run(&format!("plan --diff --format {format}")).code(0);
        plan.says("Shown").says(".env").never_says("hush");
    }
    sandbox.run("review").says("Shown").never_says("hush");
}

#[test]
fn somebody_elses_value_is_a_conflict_and_is_kept_in_dotenv_alone() {
    let sandbox = Sandbox::new();
    sandbox.home.write(".env", "KEY=hush\n");
    sandbox.manifest("env.KEY = 'ours'").run("apply --yes --diff").code(2).never_says("hush");
    sandbox.run("apply --yes --diff --force").code(0).never_says("hush");
    assert!(sandbox.home.read(".env").contains("KEY=ours\n"));
    assert_eq!(sandbox.root.files_with("hush"), ["user/.hermes/.env"]);
}

#[test]
fn the_plan_warns_of_variables_that_nothing_provides() {
    let sandbox = Sandbox::new();
    let skill = "---\nname: tenor\ndescription: GIFs.\nrequired_environment_variables:\n  - name: TENOR_KEY\n---\n";
    sandbox.project.write("tenor/SKILL.md", skill);
    sandbox.project.write("hello/plugin.yaml", "name: hello\nrequires_env: [HELLO_KEY]");
    sandbox.project.write("hello/__init__.py", "def register(ctx): pass\n");
    sandbox.manifest(
        "skills.tenor = './tenor'
         plugins = { hello = './hello', 'observability/langfuse' = true }\n",
    );
    let warnings = || sandbox.run("plan --format json").code(0).json()["warnings"].take();
    let missing = warnings().to_string();
    for name in
        ["TENOR_KEY", "HELLO_KEY", "HERMES_LANGFUSE_PUBLIC_KEY", "HERMES_LANGFUSE_SECRET_KEY"]
    {
        assert!(missing.contains(name), "{missing}");
    }

    sandbox.project.append("hermes.toml", "env = { TENOR_KEY = '1', HELLO_KEY = '2' }");
    sandbox.home.write(".env", "HERMES_LANGFUSE_PUBLIC_KEY=3\nHERMES_LANGFUSE_SECRET_KEY=4\n");
    assert_eq!(warnings(), json!([]));
}

#[test]
fn a_secret_in_a_setting_that_is_replaced_is_neither_shown_nor_stored() {
    let sandbox = Sandbox::new();
    sandbox.home.write(".env", "API_KEY=planted-key\n").write(
        "config.yaml",
        "x:\n  env: {OR: planted-key}\n  args: [--token, planted-flag]\n  \
         url: https://x.example/?token=planted-query\n  auth: Bearer planted0123456789abcdefgh\n",
    );
    sandbox.manifest("[config.x]\nenv.OR = '${API_KEY}'\nargs = []\nurl = 'a'\nauth = 'b'");
    sandbox.apply().says("4 to update").says("--token").never_says("planted");
    assert_eq!(sandbox.root.files_with("planted"), ["user/.hermes/.env"]);
}

#[test]
fn a_secret_that_was_pasted_into_a_skill_is_masked_in_diffs() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes");
    sandbox.home.write(".env", "OTHER_TOKEN=planted-other\n");
    sandbox.manifest("skills.notes = './notes'\nenv.PLAIN = 'planted-ours'").apply();
    sandbox.home.append("skills/notes/SKILL.md", "Use planted-ours or planted-other.\n");
    for line in ["plan --diff", "plan --format html", "review", "review --format json"] {
        sandbox.run(line).code(0).says("(secret)").never_says("planted");
    }
}

#[test]
fn a_setting_that_only_looks_like_a_seal_is_written_as_declared() {
    let sandbox = Sandbox::new();
    sandbox.manifest("config.a = '(secret sauce)'").apply();
    assert!(sandbox.home.read("config.yaml").contains("(secret sauce)"));
    sandbox.assert_no_drift();
}
