//! `[webhooks]`, against Hermes's own command line and its gateway's adapter.

use serde_json::{Value, json};

use crate::support::{Hermes, Sandbox};

const ROUTES: &str = "webhook_subscriptions.json";
/// Port 0 lets the system choose a free one.
const PLATFORM: &str =
    "config.platforms.webhook = { enabled = true, extra = { host = '127.0.0.1', port = 0 } }\n";
const DEPLOYS: &str =
    "[webhooks.deploys]\nevents = ['push']\nprompt = 'Sum up the push to {repository.name}.'\n";

/// A machine on which the platform is on, and these routes are declared and not yet applied.
fn declare(routes: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.manifest(PLATFORM).apply();
    sandbox.project.append("hermes.toml", routes);
    sandbox
}

fn secret(sandbox: &Sandbox) -> String {
    sandbox.home.json(ROUTES)["deploys"]["secret"].as_str().unwrap().to_owned()
}

/// Starts the adapter as `config.yaml` describes it, and posts each route an event that is signed
/// with a key. Gives the statuses, and the prompts that would have reached the agent.
fn post(sandbox: &Sandbox, hermes: &Hermes, requests: &[[&str; 3]]) -> Value {
    let mut script = hermes.script(
        r#"
        import asyncio, hmac
        import aiohttp
        from gateway.config import Platform, load_gateway_config
        from gateway.platforms.webhook import WebhookAdapter

        async def main():
            config = load_gateway_config().platforms[Platform.WEBHOOK]
            assert config.enabled and config.extra["host"] == "127.0.0.1"
            adapter = WebhookAdapter(config)
            statuses, prompts = [], []
            async def agent(event):
                prompts.append(event.text)
            adapter.handle_message = agent
            assert await adapter.connect()
            host, port = adapter._runner.addresses[0]
            body = b'{"repository": {"name": "shop"}}'
            async with aiohttp.ClientSession(f"http://{host}:{port}") as client:
                for number, (route, event, key) in enumerate(json.loads(sys.argv[1])):
                    headers = {
                        "X-GitHub-Event": event,
                        "X-GitHub-Delivery": str(number),
                        "X-Hub-Signature-256": "sha256=" + hmac.digest(key.encode(), body, "sha256").hex(),
                    }
                    async with client.post(f"/webhooks/{route}", data=body, headers=headers) as response:
                        statuses.append(response.status)
            await asyncio.gather(*adapter._background_tasks)
            await adapter.disconnect()
            report({"statuses": statuses, "prompts": prompts})
        asyncio.run(main())
        "#,
    );
    sandbox.finish(script.arg(json!(requests).to_string())).code(0).json()
}

#[test]
fn the_gateway_accepts_a_signed_request_and_refuses_a_wrongly_signed_one() {
    let sandbox = declare(&format!(
        "{DEPLOYS}secret = {{ file = '../key' }}
         [webhooks.any]
         prompt = 'Something happened.'
         [webhooks.paused]
         enabled = false
         secret = 'a paused key'"
    ));
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.root.write("key", "the right key\n");
    sandbox.apply().never_says("warning");
    hermes.run("webhook list").code(0).says("3 webhook subscription(s)").says("Events: push");

    let routes = sandbox.home.json(ROUTES);
    let requests = [
        ["deploys", "push", "the right key"],
        ["deploys", "push", "a wrong key"],
        ["deploys", "issues", "the right key"],
        ["any", "issues", routes["any"]["secret"].as_str().unwrap()],
        ["paused", "push", "a paused key"],
        ["undeclared", "push", "the right key"],
    ];
    let expected = json!({
        "statuses": [202, 401, 200, 202, 403, 404],
        "prompts": ["Sum up the push to shop.", "Something happened."],
    });
    assert_eq!(post(&sandbox, &hermes, &requests), expected);
    sandbox.assert_plan(&[]);
}

#[test]
fn a_secret_that_is_left_out_is_made_once_and_is_never_drift() {
    let sandbox = declare(DEPLOYS);
    let created = sandbox.apply();
    let made = secret(&sandbox);
    created.never_says(&made);
    assert_eq!(sandbox.home.mode(ROUTES), 0o600);

    sandbox.project.edit("hermes.toml", "Sum up", "Review");
    sandbox.run("apply --yes --diff").code(0).never_says(&made);
    sandbox.run("rollback --yes").code(0).never_says(&made);
    sandbox.home.edit(ROUTES, "Sum up", "Ignore");
    sandbox.run("review").code(0).says("webhook.deploys").never_says(&made);
    sandbox.run("apply --yes --force").code(0).says("Rescued").never_says(&made);
    assert_eq!(secret(&sandbox), made);
    assert_eq!(sandbox.root.files_with(&made), [format!("user/.hermes/{ROUTES}")]);

    sandbox.home.edit(ROUTES, &made, "rotated by hand");
    sandbox.assert_plan(&[]);
    sandbox.run("apply --yes --home second").code(0);
    assert!(!sandbox.project.dir("second").read(ROUTES).contains(&made));
}

#[test]
fn a_secret_comes_from_a_file_or_a_variable_and_reaches_only_the_route() {
    for source in ["{ file = '../key' }", "{ from_env = 'DEPLOY_KEY' }"] {
        let mut sandbox = declare(&format!("{DEPLOYS}secret = {source}"));
        sandbox.run("apply --yes").code(1).says("hermes.toml:");
        assert!(!sandbox.home.exists(ROUTES));

        for (key, action) in [("hush-one", "create"), ("hush-two", "update")] {
            sandbox.root.write("key", format!("{key}\n"));
            sandbox.env("DEPLOY_KEY", key).assert_plan(&[("webhook.deploys", action)]);
            sandbox.run("plan --diff --out plan.json").code(0).never_says("hush");
            sandbox.run("apply --yes plan.json").code(0).never_says("hush");
            assert_eq!(secret(&sandbox), key);
            sandbox.assert_plan(&[]);
        }

        sandbox.home.edit(ROUTES, "hush-two", "hush-by-hand");
        sandbox.assert_plan(&[("webhook.deploys", "conflict")]);
        sandbox.run("review").code(0).says("webhook.deploys").never_says("hush");
        sandbox.run("apply --yes --force --diff").code(0).never_says("hush");
        assert_eq!(secret(&sandbox), "hush-two");
        let holders = ["key", "user/.hermes/.env", &format!("user/.hermes/{ROUTES}")];
        assert_eq!(sandbox.root.files_with("hush"), holders);
        let comments = "# hermesctl rotated webhook.deploys.secret: hush-one\n\
                        # hermesctl kept webhook.deploys.secret: hush-by-hand\n";
        assert_eq!(sandbox.home.read(".env"), comments);
    }
}

#[test]
fn a_route_keeps_its_secret_when_the_manifest_stops_giving_one() {
    let sandbox = declare(&format!("{DEPLOYS}secret = 'hush-hush'"));
    sandbox.apply().never_says("hush");
    sandbox.project.edit("hermes.toml", "secret = 'hush-hush'", "");
    sandbox.apply().never_says("hush");
    sandbox.assert_plan(&[]);
    assert_eq!(secret(&sandbox), "hush-hush");
    assert_eq!(sandbox.home.files_with("hush"), [ROUTES]);
}

#[test]
fn an_empty_secret_is_refused_since_hermes_would_skip_the_route() {
    let sandbox = declare(&format!("{DEPLOYS}secret = {{ file = '../key' }}"));
    sandbox.root.write("key", "\n");
    sandbox.run("apply --yes").code(1).says("empty");
    assert!(!sandbox.home.exists(ROUTES));
}

#[test]
fn a_route_that_hermes_made_is_claimed_or_adopted_as_it_is() {
    let sandbox = declare("");
    let Some(hermes) = sandbox.hermes() else { return };
    hermes.run("webhook subscribe deploys --events push --description Ours").says("Created");
    hermes.run("webhook subscribe alerts --deliver telegram --deliver-chat-id 7").says("Created");
    let routes = sandbox.home.read(ROUTES);

    sandbox.project.append("hermes.toml", "[webhooks.deploys]\nevents = ['push']\n");
    sandbox.assert_plan(&[("webhook.deploys", "conflict")]);
    sandbox.project.append("hermes.toml", "description = 'Ours'\n");
    sandbox.assert_plan(&[("webhook.deploys", "claim")]);
    sandbox.apply();
    sandbox.run("adopt webhook.alerts").code(0).says("Adopted");
    sandbox.assert_plan(&[]);
    assert_eq!(sandbox.home.read(ROUTES), routes);

    assert!(!sandbox.project.read("hermes.toml").contains("secret"));
    sandbox.run("apply --yes --home second").code(0);
    let alerts = &sandbox.project.json(&format!("second/{ROUTES}"))["alerts"];
    assert_eq!(alerts["deliver_extra"], json!({ "chat_id": "7" }));
    assert_ne!(alerts["secret"], sandbox.home.json(ROUTES)["alerts"]["secret"]);
}

#[test]
fn adopting_an_edit_keeps_the_source_of_the_secret() {
    let sandbox = declare(&format!("{DEPLOYS}secret = {{ file = '../key' }}\n"));
    sandbox.root.write("key", "hush-hush");
    sandbox.apply();
    sandbox.home.edit(ROUTES, "Sum up", "Review");
    sandbox.run("adopt webhook.deploys").code(0).never_says("hush");
    sandbox.assert_plan(&[]);
    let manifest = sandbox.project.read("hermes.toml");
    assert!(manifest.contains("Review the push") && manifest.contains("../key"), "{manifest}");
    assert_eq!(sandbox.root.files_with("hush"), ["key", &format!("user/.hermes/{ROUTES}")]);
}

#[test]
fn an_overlay_changes_or_drops_a_route_and_other_routes_stay() {
    let sandbox = declare(&format!(
        "{DEPLOYS}secret = {{ from_env = 'UNSET' }}
         [hosts.web.webhooks]
         deploys = {{ events = ['release'], secret = {{ file = '../key' }} }}
         [hosts.laptop.webhooks]
         deploys = false"
    ));
    let theirs = json!({ "secret": "theirs", "later_field": 1 });
    sandbox.home.write(ROUTES, json!({ "theirs": theirs }).to_string());
    sandbox.root.write("key", "the web key");

    sandbox.run("apply --yes --host web").code(0);
    assert_eq!(sandbox.home.json(ROUTES)["deploys"]["events"], json!(["release"]));
    assert_eq!(secret(&sandbox), "the web key");
    sandbox.run("apply --yes --host laptop").code(0);
    assert_eq!(sandbox.home.json(ROUTES), json!({ "theirs": theirs }));
}

#[test]
fn the_plan_marks_a_script_and_warns_while_the_platform_is_off() {
    let sandbox = Sandbox::new();
    sandbox.project.write("filter.py", "");
    sandbox.manifest("files.'scripts/f.py' = 'filter.py'\nwebhooks.deploys.script = 'f.py'");
    let plan = sandbox.run("plan --format json").code(0).json();
    assert_eq!(plan["changes"][1]["address"], "webhook.deploys");
    assert_eq!(plan["changes"][1]["runs_code"], true);
    assert_eq!(plan["warning_details"][0]["code"], "platform-off");
}

#[test]
fn a_bad_route_or_a_damaged_file_is_an_error_that_changes_nothing() {
    let sandbox = Sandbox::new();
    for (route, cause) in [
        ("Deploys.prompt = 'x'", "lower-case"),
        ("a.event = ['push']", "`events`"),
        ("a.deliver_only = true", "nowhere to deliver"),
        ("a.secret = ''", "empty"),
        ("a.secret = { file = 'a', from_env = 'B' }", "one source"),
    ] {
        sandbox.manifest(&format!("[webhooks]\n{route}"));
        sandbox.run("apply --yes").code(1).says("hermes.toml:2").says(cause);
    }
    assert!(!sandbox.home.exists(""));

    for damaged in [r#"{"theirs": {"secret": "hush-hush""#, r#"{"theirs": "hush-hush"}"#] {
        sandbox.home.write(ROUTES, damaged);
        sandbox.manifest(DEPLOYS).run("apply --yes").code(1).says(ROUTES).never_says("hush");
        assert_eq!(sandbox.home.read(ROUTES), damaged);
    }
}
