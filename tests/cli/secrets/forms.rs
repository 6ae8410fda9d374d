//! The forms that credentials commonly take, and the plain values that resemble them.

use serde_json::{Map, Value, json};

use super::{RANDOM, assert_confined, assert_kept, report_in_every_way, run_discreetly};
use crate::support::Sandbox;

const CONFIG: &str = "user/.hermes/config.yaml";
const ENV: &str = "user/.hermes/.env";
const JOBS: &str = "user/.hermes/cron/jobs.json";

/// MCP servers named `s0`, `s1` and so on, and the one secret in each.
fn servers() -> (Value, Vec<String>) {
    // `§` is a word with no digit, which only its place gives away. `¤` is a UUID.
    let forms = [
        json!({ "command": "x", "args": ["--header", "Authorization: Bearer §"] }),
        json!({ "command": "x", "args": ["--header", "Authorization: Basic §"] }),
        json!({ "command": "x", "args": ["--header", "X-Api-Key: ¤"] }),
        json!({ "command": "sh", "args": ["-c", "API_TOKEN=§ serve --fast"] }),
        json!({ "command": "x", "env": { "DB_PASS": "§" } }),
        json!({ "command": "x", "env": { "API_KEYS": "§" } }),
        json!({ "command": "x", "env": { "DB": "Server=db; Password=§;" } }),
        json!({ "command": "x", "env": { "EXTRA": r#"{"Authorization": "Bearer §"}"# } }),
        json!({ "url": "https://h.example", "headers": { "X-Auth": "§" } }),
        json!({ "url": "https://h.example", "headers": { "X-Api-Key": "¤" } }),
        json!({ "url": "https://h.example", "headers": { "Authorization": "Basic §" } }),
        json!({ "url": "https://§@h.example/mcp" }),
        json!({ "url": "https://h.example/mcp/¤/sse" }),
    ];
    let (mut servers, mut secrets) = (Map::new(), Vec::new());
    for (index, (form, letter)) in forms.iter().zip('a'..).enumerate() {
        let form = form.to_string();
        let secret = if form.contains('§') {
            format!("swordfish{letter}")
        } else {
            format!("3f2b8c1e-9d4a-4e7b-a6c5-0b1d2e3f4a{index:02}")
        };
        let server = serde_json::from_str(&form.replace(['§', '¤'], &secret)).unwrap();
        servers.insert(format!("s{index}"), server);
        secrets.push(secret);
    }
    (servers.into(), secrets)
}

fn declare(sandbox: &Sandbox, manifest: Value) {
    sandbox.project.write("hermes.yaml", manifest.to_string());
}

#[test]
fn a_declared_server_shows_its_secret_only_to_hermes() {
    let (servers, secrets) = servers();
    for manifest in [json!({ "mcp": servers }), json!({ "config": { "mcp_servers": servers } })] {
        let sandbox = Sandbox::new();
        declare(&sandbox, manifest);
        report_in_every_way(&sandbox, &secrets);
        run_discreetly(&sandbox, "apply --yes --diff ../saved-plan.json", &secrets);
        sandbox.assert_no_drift();
        let config = sandbox.home.read("config.yaml");
        assert!(secrets.iter().all(|secret| config.contains(secret)), "{config}");
        assert_confined(&sandbox, &secrets, &[CONFIG, "project/hermes.yaml"]);

        declare(&sandbox, json!({}));
        run_discreetly(&sandbox, "apply --yes --diff", &secrets);
        assert_confined(&sandbox, &secrets, &[ENV]);
        assert_kept(&sandbox, &secrets);
    }
}

#[test]
fn a_secret_in_a_server_of_the_home_is_not_shown_adopted_or_rescued() {
    let (servers, secrets) = servers();
    let names = || servers.as_object().unwrap().keys();
    let plain: Value = names().map(|name| (name, json!({ "command": "plain" }))).collect();
    let sandbox = Sandbox::new();
    declare(&sandbox, json!({ "mcp": plain }));
    sandbox.apply();
    sandbox.home.write("config.yaml", format!("mcp_servers: {servers}\n"));

    report_in_every_way(&sandbox, &secrets);
    for (name, secret) in names().zip(&secrets) {
        sandbox.run(&format!("adopt mcp.{name}")).code(1).says("secret").never_says(secret);
    }
    run_discreetly(&sandbox, "init --from-home -f ../imported/hermes.toml", &secrets);
    assert_confined(&sandbox, &secrets, &[CONFIG]);

    run_discreetly(&sandbox, "apply --yes --force --diff", &secrets);
    assert_eq!(sandbox.home.dir(".hermesctl/rescued").files().len(), secrets.len());
    assert_confined(&sandbox, &secrets, &[ENV]);
    assert_kept(&sandbox, &secrets);
}

#[test]
fn a_job_hides_a_password_in_a_url_and_a_value_from_dotenv() {
    let secrets = ["swordfish", "opensesame", "correct-horse"].map(String::from);
    let sandbox = Sandbox::new();
    sandbox.home.write(".env", "FEED_TOKEN=correct-horse\n");
    let manifest = "[cron]
        a = { schedule = 'every 1d', prompt = 'Go', base_url = 'https://me:swordfish@h.example' }
        b = { schedule = 'every 1d', prompt = 'Read https://me:opensesame@h.example/feed' }
        c = { schedule = 'every 1d', prompt = 'Log in with correct-horse' }";
    sandbox.manifest(manifest);
    report_in_every_way(&sandbox, &secrets);
    run_discreetly(&sandbox, "apply --yes --diff", &secrets);
    run_discreetly(&sandbox, "init --from-home -f ../imported/hermes.toml", &secrets);
    assert_confined(&sandbox, &secrets, &[JOBS, ENV, "project/hermes.toml"]);

    sandbox.manifest("");
    run_discreetly(&sandbox, "apply --yes --diff", &secrets);
    assert_confined(&sandbox, &secrets, &[ENV]);
    assert_kept(&sandbox, &secrets[..2]);
    assert_eq!(sandbox.home.read(".env").matches("correct-horse").count(), 1);
}

#[test]
fn an_import_shows_no_secret_in_a_job_that_is_named_by_its_prompt() {
    let sandbox = Sandbox::new();
    sandbox.home.write(".env", "FEED_TOKEN='open\"sesame'\n");
    let prompts = [
        "Read https://me:swordfish@h.example",
        "Every day, sum up the feed at https://me:swordfish@h.example",
        "Log in with open\"sesame",
    ];
    let jobs = prompts.map(|prompt| {
        let name: String = prompt.chars().take(50).collect();
        let schedule = json!({ "kind": "interval", "minutes": 60 });
        json!({ "id": prompt.len().to_string(), "name": name, "prompt": prompt, "schedule": schedule })
    });
    sandbox.home.write("cron/jobs.json", json!({ "jobs": jobs }).to_string());
    let import = sandbox.run("init --from-home").code(0).never_says("sword").never_says("sesame");
    import.says("cron.Every day, sum up the feed at (secret)").says("the value of FEED_TOKEN");
    assert_confined(&sandbox, &["sword", "sesame"].map(String::from), &[JOBS, ENV]);
}

#[test]
fn a_diff_shows_no_file_of_secrets_and_no_line_of_a_private_key() {
    let key_lines: Vec<String> = (10..30).map(|n| format!("+{n}{RANDOM}/{RANDOM}")).collect();
    let key = format!(
        "-----BEGIN PRIVATE KEY-----\n{}\nZq9=\n-----END PRIVATE KEY-----\n",
        key_lines.join("\n")
    );
    let secrets = ["swordfish", "opensesame", "Zq9=", RANDOM].map(String::from);
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes").write("notes/old.pem", &key);
    sandbox.manifest("skills.notes = './notes'").apply();
    let notes = sandbox.home.dir("skills/notes");
    notes.write("prod.env", "A=swordfish\n").write(".envrc", "export A=opensesame\n");
    // This hunk has neither the `BEGIN` nor the `END` line.
    notes.write("new.pem", &key).edit("old.pem", "+20", "+99");

    report_in_every_way(&sandbox, &secrets);
    sandbox.run("plan --diff").says("prod.env").says(".envrc").says("BEGIN PRIVATE KEY");
    sandbox.run("adopt skill.notes").code(1).never_says("swordfish").never_says(RANDOM);
    assert_confined(&sandbox, &secrets[..2], &["user/.hermes/skills/notes/"]);
}

#[test]
fn plain_values_are_imported_and_shown() {
    let sandbox = Sandbox::new();
    sandbox.home.write(".env", "TERMINAL_TIMEOUT=60\n").write(
        "config.yaml",
        "mcp_servers:\n  docs:\n    command: serve\n    env:\n      LOG_LEVEL: debug\n      \
         DATA: /srv/data2/docs.db\n      TERMINAL_TIMEOUT: '60'\n\
         tts:\n  elevenlabs:\n    voice_id: pNInz6obpgDQGcFmaJgB\nterminal:\n  timeout: 60\n",
    );
    let report = sandbox.run("init --from-home --format json").code(0).json();
    let skipped = report["skipped"].as_array().unwrap();
    assert!(skipped.iter().all(|one| one["address"] == "env.TERMINAL_TIMEOUT"), "{report}");

    sandbox.home.remove("config.yaml");
    let plan = sandbox.run("plan").code(0).never_says("(secret");
    plan.says("debug").says("/srv/data2/docs.db").says("pNInz6obpgDQGcFmaJgB").says("60");
}
