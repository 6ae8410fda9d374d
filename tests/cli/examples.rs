//! The examples in `manifests/`, applied and then read back by Hermes. `conformance` has the demo.

use serde_json::json;

use crate::support::{Sandbox, checkout};

#[test]
fn the_dotfiles_give_each_host_its_own_hermes() {
    let mut sandbox = Sandbox::example("dotfiles");
    sandbox.env("OPENROUTER_API_KEY", "sk-or-example");
    sandbox.run("apply --yes --offline --host laptop").code(0);
    sandbox.run("plan --check --host laptop").code(0);
    sandbox.unset("OPENROUTER_API_KEY");
    let Some(hermes) = sandbox.hermes() else { return };

    let laptop = hermes.view("default");
    assert_eq!(laptop["soul"], sandbox.project.read("SOUL.md").trim());
    assert_eq!(laptop["skin"], "harbour");
    assert_eq!(laptop["env"], json!({ "OPENROUTER_API_KEY": "sk-or-example" }));
    assert_eq!(laptop["skills"], json!({ "bisect-regression": "hub", "hermesctl": "hub" }));
    assert_eq!(
        [&laptop["plugins"]["hermesctl"], &laptop["plugins"]["disk-cleanup"]],
        [true, false]
    );
    let config = &laptop["config"];
    assert_eq!(
        config["model"],
        json!({ "provider": "openrouter", "default": "anthropic/claude-sonnet-4.6" })
    );
    assert_eq!(
        config["mcp_servers"]["time"],
        json!({ "command": "uvx", "args": ["mcp-server-time"] })
    );
    assert_eq!(config["goals"]["max_turns"], 10);
    assert_eq!(config["skills"]["creation_nudge_interval"], 20);
    assert_eq!(config["skills"]["write_approval"], true);

    let mut apply = sandbox.command("apply --yes --offline --host server-1");
    apply.env("OPENROUTER_API_KEY", "sk-or-example").env("TELEGRAM_BOT_TOKEN", "1:example");
    let applied = sandbox.finish(&mut apply).code(0).says("the last was applied as laptop");
    assert_eq!(applied.stderr.matches("warning").count(), 1);
    let server = hermes.view("default");
    assert_eq!(server["skills"], json!({ "hermesctl": "hub", "task-handoff": "hub" }));
    assert_eq!(server["plugins"]["disk-cleanup"], true);
    assert_eq!(server["config"]["goals"]["max_turns"], 30);

    let gateway = hermes.python(
        r#"
        from hermes_cli.env_loader import load_hermes_dotenv
        load_hermes_dotenv()
        from gateway.config import Platform, load_gateway_config
        from gateway.pairing import PairingStore
        config = load_gateway_config()
        report({
            "platforms": sorted(platform.value for platform in config.get_connected_platforms()),
            "token": config.platforms[Platform.TELEGRAM].token,
            "is_approved": PairingStore().is_approved("telegram", "1001"),
        })
        "#,
    );
    assert_eq!(
        gateway,
        json!({ "platforms": ["telegram", "webhook"], "token": "1:example", "is_approved": true })
    );
    hermes.run("webhook list").code(0).says("/webhooks/pushes").says("Deliver: telegram");
}

#[test]
fn the_team_has_three_profiles_a_job_and_a_diamond() {
    let sandbox = Sandbox::example("team");
    sandbox.run("apply --yes --offline").code(0).never_says("warning");
    let Some(hermes) = sandbox.hermes() else { return };

    let [lead, backend, frontend] = ["lead", "backend", "frontend"].map(|name| hermes.view(name));
    let descriptions = json!({
        "default": "",
        "lead": "Plans the work, and reviews it",
        "backend": "Writes the services",
        "frontend": "Writes the web client",
    });
    assert_eq!(lead["profiles"], descriptions);
    assert_eq!(lead["soul"], sandbox.project.read("souls/lead.md").trim());
    assert_eq!(lead["cron"]["standup"]["schedule"]["expr"], "0 9 * * 1-5");
    assert_eq!(lead["skills"], json!({ "hermesctl": "hub", "task-handoff": "hub" }));
    assert_eq!(backend["skills"], json!({ "bisect-regression": "hub", "task-handoff": "hub" }));
    assert_eq!(frontend["skills"], json!({ "task-handoff": "hub" }));
    assert_eq!([&backend["skin"], &frontend["skin"]], ["default", "daylight"]);
    for profile in [&lead, &backend, &frontend] {
        assert_eq!(profile["plugins"]["hermesctl"], true);
        assert_eq!(profile["config"]["model"]["default"], "anthropic/claude-sonnet-4.6");
        assert_eq!(profile["config"]["skills"]["write_approval"], true);
    }

    let board = hermes.python(
        r#"
        kb = Joined("hermes_cli.kanban_db")
        db = kb.connect(board="login")
        tasks = kb.list_tasks(db)
        key = {task.id: task.idempotency_key.removeprefix("hermesctl:") for task in tasks}
        parents = lambda task: sorted(key[id] for id in kb.parent_ids(db, task.id))
        report({
            "names": [board["name"] for board in kb.list_boards()],
            "tasks": {key[task.id]: [task.status, task.assignee, parents(task)] for task in tasks},
            "bodies": [task.body for task in tasks if task.body],
        })
        "#,
    );
    let tasks = json!({
        "plan@v1": ["ready", "lead", []],
        "api@v1": ["todo", "backend", ["plan@v1"]],
        "form@v1": ["todo", "frontend", ["plan@v1"]],
        "review@v1": ["todo", "lead", ["api@v1", "form@v1"]],
    });
    assert_eq!(board["tasks"], tasks);
    assert_eq!(board["names"], json!(["Default", "Passwordless login"]));
    assert_eq!(board["bodies"], json!([sandbox.project.read("tasks/plan.md")]));
    sandbox.assert_no_drift();
}

#[test]
fn the_projects_skills_are_a_tap_whose_descriptions_hermes_shows_whole() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    let repo = sandbox.repo("us/hermesctl");
    repo.dir("skills").copy_from(checkout().join("skills"));
    repo.commit();
    sandbox.manifest(
        "taps = ['us/hermesctl']\ncollections.ours = { source = 'us/hermesctl', path = 'skills' }",
    );
    sandbox.apply();

    let whole = hermes.python(
        r#"
        from agent import skill_utils
        from hermes_constants import get_skills_dir
        whole = {}
        for path in get_skills_dir().glob("*/SKILL.md"):
            front, _ = skill_utils.parse_frontmatter(path.read_text())
            whole[front["name"]] = skill_utils.extract_skill_description(front) == front["description"]
        report(whole)
        "#,
    );
    assert_eq!(
        whole,
        json!({ "bisect-regression": true, "hermesctl": true, "task-handoff": true })
    );
}

#[test]
fn the_fleet_gives_each_host_its_own_hermes_from_a_remote_base() {
    let sandbox = Sandbox::example("fleet");
    let lines = |file: &String| sandbox.project.read(file).lines().count();
    assert!(sandbox.project.files().iter().map(lines).sum::<usize>() < 60);
    sandbox
        .run("plan --list --offline --host ci-1 --label canary")
        .code(0)
        .says("task.jobs/build-arm");
    let base = sandbox.repo("acme/hermes-base");
    base.copy_from(sandbox.project.join("base"));
    base.commit();
    base.git("tag v3");
    sandbox.project.remove("base").edit(
        "hermes.toml",
        "\"base/hermes.toml\"",
        "{ source = 'acme/hermes-base', ref = 'v3' }",
    );
    sandbox.run("lock").code(0);

    let canary = "You work for the Platform team, on ci-1. Be brief.\nThis machine tries changes first, so report anything odd.";
    for (machine, soul, model, skill) in [
        ("laptop", "You work for the Acme team, on laptop. Be brief.", "sonnet", None),
        (
            "desk --label support",
            "You work for the Support team, on desk. Be warm.",
            "sonnet",
            Some("task-handoff"),
        ),
        ("ci-1 --label canary", canary, "opus", Some("bisect-regression")),
    ] {
        if sandbox.home.exists("") {
            sandbox.user.remove(".hermes");
        }
        sandbox
            .run(&format!("apply --yes --locked --host {machine}"))
            .code(0)
            .never_says("warning");
        sandbox.run(&format!("plan --check --host {machine}")).code(0);
        let Some(hermes) = sandbox.hermes() else { return };
        let view = hermes.view("default");
        assert_eq!(view["soul"], soul);
        assert_eq!(view["config"]["model"]["default"], format!("anthropic/claude-{model}-4.6"));
        let skills = skill.into_iter().chain(["hermesctl"]).map(|name| (name, "hub"));
        assert_eq!(view["skills"], skills.collect::<serde_json::Value>());
    }
    let Some(hermes) = sandbox.hermes() else { return };
    let web = hermes.kanban(
        "report(sorted(f'{t.title}: {t.status}' for t in kb.list_tasks(kb.connect(board='web'))))",
    );
    assert_eq!(
        web,
        json!([
            "Build web 2.0.1 for arm: ready",
            "Build web 2.0.1 for x86: ready",
            "Ship web 2.0.1: blocked",
            "Test web 2.0.1: todo"
        ])
    );
}
