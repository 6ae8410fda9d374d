//! A secret that may exist nowhere else stays in `.env`, as a comment.

use serde_json::json;

use super::{RANDOM, assert_confined, assert_kept};
use crate::support::Sandbox;

const MANIFEST: &str = "config.model.default = 'm'\nenv.API_KEY = { from_env = 'K' }\n";

fn with_managed_key() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.env("K", "only-copy").manifest(MANIFEST).apply();
    sandbox.unset("K");
    sandbox
}

fn warning_codes(sandbox: &Sandbox, options: &str) -> Vec<String> {
    let plan = sandbox.run(&format!("plan --format json {options}")).code(0).json();
    let warnings = plan["warning_details"].as_array().unwrap();
    warnings.iter().map(|warning| warning["code"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn an_import_of_a_managed_home_is_another_manifest_and_loses_no_key() {
    let sandbox = with_managed_key();
    let file = "-f ../imported/hermes.toml";
    sandbox.run(&format!("init --from-home {file}")).code(0);
    assert_eq!(warning_codes(&sandbox, file), ["other-manifest", "secret-kept"]);
    let applied = sandbox.run(&format!("apply --yes {file}")).code(0);
    applied.says("another manifest").never_says("only-copy");
    assert_eq!(sandbox.home.read(".env"), "# hermesctl kept env.API_KEY: only-copy\n");
    sandbox.run("rollback --yes").code(0).says("comments in .env").never_says("stays as it is");
}

#[test]
fn an_empty_manifest_in_a_parent_directory_is_another_manifest() {
    let mut sandbox = with_managed_key();
    sandbox.user.write("hermes.toml", "");
    sandbox.project = sandbox.user.mkdir("elsewhere");
    assert_eq!(warning_codes(&sandbox, ""), ["other-manifest", "secret-kept"]);
    sandbox.root.remove("project");
    sandbox.apply().says("another manifest");
    assert_kept(&sandbox, &["only-copy"]);
}

#[test]
fn a_copied_or_moved_checkout_is_not_said_to_drop_anything() {
    let mut sandbox = with_managed_key();
    sandbox.env("K", "rotated").project = sandbox.root.mkdir("moved");
    sandbox.manifest(MANIFEST);
    assert_eq!(warning_codes(&sandbox, ""), ["new-manifest"]);
    sandbox.root.remove("project");
    sandbox.manifest("env.API_KEY = { from_env = 'K' }");
    assert!(warning_codes(&sandbox, "").is_empty());
}

#[test]
fn rotations_keep_only_the_previous_value() {
    let sandbox = Sandbox::new();
    sandbox.home.write("config.yaml", "model:\n  api_key: theirs-0\n");
    for round in 1..=4 {
        let manifest = format!(
            "env.KEY = 'variable-{round}'
             config.model.api_key = 'setting-{round}'
             mcp.docs = {{ command = 'x', args = ['--token', 'server-{round}'] }}
             webhooks.ci.secret = 'route-{round}'"
        );
        sandbox.manifest(&manifest).apply();
    }
    let env = sandbox.home.read(".env");
    let mut lines: Vec<_> = env.lines().collect();
    lines.sort_unstable();
    let expected = [
        "# hermesctl kept config.model.api_key: theirs-0",
        "# hermesctl rotated config.model.api_key: setting-3",
        "# hermesctl rotated env.KEY: variable-3",
        "# hermesctl rotated mcp.docs.args[1]: server-3",
        "# hermesctl rotated webhook.ci.secret: route-3",
        "KEY=variable-4",
    ];
    assert_eq!(lines, expected);
    sandbox.assert_no_drift();
}

#[test]
fn a_secret_that_stays_in_use_gets_no_comment() {
    let sandbox = Sandbox::new();
    let server =
        |port| format!("mcp.docs = {{ command = 'x', env.DB_PASS = 'hush', port = {port} }}");
    sandbox.manifest(&format!("config.model.api_key = 'moving'\n{}", server(1))).apply();
    let moved = format!("config.model.api_key = '${{KEY}}'\nenv.KEY = 'moving'\n{}", server(2));
    sandbox.manifest(&moved).apply();
    assert_eq!(sandbox.home.read(".env"), "KEY=moving\n");
}

#[test]
fn a_generated_webhook_secret_outlives_its_route_in_its_own_profile() {
    let sandbox = Sandbox::new();
    let work = sandbox.home.dir("profiles/work");
    for next in ["profiles.work.webhooks.ci.secret = 'declared'", "profiles.work = {}"] {
        sandbox.manifest("profiles.work = {}").apply();
        sandbox.manifest("profiles.work.webhooks.ci.prompt = 'Go'").apply();
        let routes = work.json("webhook_subscriptions.json");
        let secret = routes["ci"]["secret"].as_str().unwrap();
        sandbox.manifest(next).apply().says("kept as a comment").never_says(secret);
        assert!(work.read(".env").contains(&format!("kept webhook.ci.secret: {secret}\n")));
        assert_confined(&sandbox, &[secret.to_owned()], &["user/.hermes/profiles/work/.env"]);
    }
    assert_eq!(work.mode(".env"), 0o600);
}

#[test]
fn a_secret_is_not_replaced_unless_it_can_be_kept() {
    let sandbox = Sandbox::unprivileged();
    sandbox.home.write("config.yaml", "model:\n  api_key: theirs\n");
    sandbox.home.write(".env", "").chmod(".env", 0o400);
    sandbox.manifest("config.model.api_key = 'ours'").run("apply --yes").code(1).says(".env");
    assert!(sandbox.home.read("config.yaml").contains("theirs"));
}

#[test]
fn a_kept_secret_stays_a_comment_whatever_it_holds() {
    let secret = "a\"\nEVIL=1\rB='x'\u{2028}C_API_KEY=y\u{85}${A} \\";
    for theirs in ["A=1", "A=\"open\nB=2\n", "A='open\r\nB=2\r\n"] {
        let sandbox = Sandbox::new();
        sandbox.home.write(".env", theirs);
        let spelled = json!(secret).to_string().replace('\u{2028}', "\\L").replace('\u{85}', "\\N");
        sandbox.home.write("config.yaml", format!("db:\n  password: {spelled}\n"));
        sandbox.manifest("config.db.password = ''").apply();

        let env = sandbox.home.read(".env");
        let added = env.strip_prefix(theirs).unwrap().trim();
        let value = added.strip_prefix("# hermesctl kept config.db.password: ").unwrap();
        assert_eq!(serde_json::from_str::<String>(&format!("\"{value}\"")).unwrap(), secret);

        let Some(hermes) = sandbox.hermes() else { continue };
        let [after, before] = [&env, theirs].map(|text| {
            sandbox.home.write(".env", text);
            hermes.python(
                "import os, dotenv; \
                 report(dotenv.dotenv_values(os.environ['HERMES_HOME'] + '/.env'))",
            )
        });
        assert_eq!(after, before);
    }
}

#[test]
fn a_long_prompt_is_rescued_with_only_its_real_secret_masked() {
    let token = format!("ghp_{RANDOM}");
    let prose = "You triage the tickets of the PLATFORM project, and are brief. ".repeat(4);
    let sandbox = Sandbox::new();
    sandbox.home.write(".env", "JIRA_PROJECT_KEY=PLATFORM\n");
    sandbox
        .home
        .write("config.yaml", format!("agent:\n  system_prompt: {prose}Use {token} there\n"));
    sandbox.manifest("config.agent.system_prompt = 'Be kind'").apply().never_says(&token);

    let rescued = sandbox.home.dir(".hermesctl/rescued");
    let copy = rescued.read(&rescued.files()[0]);
    assert!(copy.contains(&format!("{prose}Use (secret")) && copy.contains(") there"), "{copy}");
    assert_kept(&sandbox, &[&token]);
    assert_confined(&sandbox, &[token], &["user/.hermes/.env"]);
}
