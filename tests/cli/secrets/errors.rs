//! An error names the place of a mistake, and quotes no secret that is there.

use super::RANDOM;
use crate::support::Sandbox;

/// Writes each text to `file`, with a secret for `§` and a token for `¤`, and has `plan` fail.
fn assert_errors_are_discreet(sandbox: &Sandbox, file: &str, texts: &[&str]) {
    for text in texts {
        let text = text.replace('§', "swordfish").replace('¤', &format!("ghp_{RANDOM}"));
        sandbox.root.write(file, &text);
        let name = file.rsplit('/').next().unwrap();
        for format in ["text", "json"] {
            let failure = sandbox.run(&format!("plan --verbose --format {format}")).code(1);
            failure.says(name).never_says("swordfish").never_says(RANDOM);
        }
    }
}

#[test]
fn a_mistake_in_a_toml_manifest() {
    let texts = [
        "config.model.api_key = '§",
        "config.model.api_key = §",
        "config.db.password = '''\n§''' oops",
        "mcp.a = { args = ['--header', 'Authorization: Bearer §'] }",
        "mcp.a = { args = ['--token', '§'] }",
        "mcp.a = { args = ['-u', 'me:§'] }",
        "[mcp.a]\nargs = [\n  '--token',\n  '§' 'next',\n]",
        "[mcp.a.env]\nX = '§' oops",
        "mcp.a.url = 'https://§@h.example' oops",
        "cron.a = { schedule = '¤', prompt = 'Go' }",
        "cron.a = { schedule = 'https://me:§@h.example', prompt = 'Go' }",
        "policy.unmanaged = '¤'",
        "webhooks.a.secret = ['§']",
        "[env]\n¤ = 1 2",
    ];
    assert_errors_are_discreet(&Sandbox::new(), "project/hermes.toml", &texts);
}

#[test]
fn a_mistake_in_a_yaml_manifest() {
    let texts = [
        "config:\n  model:\n    api_key: §: x",
        "config:\n  model:\n    api_key: *§",
        "config:\n  model:\n    api_key: !§ x",
        "config:\n  model:\n    api_key:\n      §: [",
        "mcp:\n  a:\n    args:\n      - --token\n      - @§",
        "env:\n  X: '§",
    ];
    assert_errors_are_discreet(&Sandbox::new(), "project/hermes.yaml", &texts);
}

#[test]
fn a_mistake_in_a_file_of_the_home() {
    let sandbox = Sandbox::new();
    sandbox.manifest("config.model.default = 'm'");
    let texts = ["a: '§", "a: §: x", "a: *§", "a: !§ x", "a: !!int §", "§"];
    assert_errors_are_discreet(&sandbox, "user/.hermes/config.yaml", &texts);

    let texts = [r#"{"jobs": "§"}"#, r#"{"a": "§" x"#, r#""§""#];
    sandbox.manifest("cron.a = { schedule = 'every 1d', prompt = 'Go' }");
    assert_errors_are_discreet(&sandbox, "user/.hermes/cron/jobs.json", &texts);
    sandbox.manifest("webhooks.a.prompt = 'Go'");
    assert_errors_are_discreet(&sandbox, "user/.hermes/webhook_subscriptions.json", &texts);
}
