//! What versions of Hermes after 0.19 add to their files, on fixtures of our own.

use std::fs::File;
use std::io::{BufRead, BufReader};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::Sandbox;

const JOBS: &str = "cron/jobs.json";

#[test]
fn later_fields_and_spellings_of_a_job_are_declared_and_taken_back() {
    let sandbox = Sandbox::new();
    let job = "[cron.watch]\nschedule = 'every monday 9am'\nprompt = 'Look.'\n";
    let fields = "monitor_url = 'https://status.example'\nreasoning_effort = 'High'\nfailure_deliver = 'local'";
    sandbox.manifest(&format!("{job}{fields}")).apply();
    let record = || sandbox.home.json(JOBS)["jobs"][0].take();
    assert_eq!(record()["schedule"]["expr"], "0 9 * * 1");
    assert_eq!(
        [&record()["reasoning_effort"], &record()["monitor_url"]],
        ["high", "https://status.example"]
    );
    if let Some(hermes) = sandbox.hermes() {
        assert_eq!(hermes.view("default")["cron"]["watch"]["reasoning_effort"], "high");
    }

    sandbox.home.edit(JOBS, "\"prompt\"", "\"interpreter\": \"/theirs\", \"prompt\"");
    sandbox.assert_no_drift();
    sandbox.manifest(job).apply();
    assert_eq!(
        [&record()["monitor_url"], &record()["interpreter"]],
        [&Value::Null, &json!("/theirs")]
    );
    sandbox.assert_no_drift();
}

#[test]
fn jobs_in_a_map_by_id_are_imported_with_their_chat_on_any_platform() {
    let sandbox = Sandbox::new();
    let origin = json!({ "platform": "matrix", "chat_id": "!room:example.org", "thread_id": "7" });
    let job = json!({
        "name": "standup", "prompt": "Ask.", "schedule": { "kind": "cron", "expr": "0 9 * * MON-FRI" },
        "deliver": "origin", "origin": origin, "workdir": sandbox.user.join("src"),
    });
    sandbox.home.write(JOBS, json!({ "jobs": { "aaaaaaaaaaaa": job } }).to_string());
    sandbox.run("init --from-home").code(0).never_says("Not imported");
    assert!(sandbox.project.read("hermes.toml").contains("\"~/src\""));
    sandbox.assert_plan(&[("cron.standup", "claim")]);

    sandbox.user.remove(".hermes");
    sandbox.apply();
    let Some(hermes) = sandbox.hermes() else { return };
    let target = hermes.python(
        "
        from cron import jobs
        report(Joined('cron.scheduler')._resolve_delivery_targets(jobs.list_jobs()[0])[0])",
    );
    for part in ["platform", "chat_id", "thread_id"] {
        assert_eq!(target[part], origin[part]);
    }
}

#[test]
fn text_that_hermes_blocks_is_a_warning() {
    let sandbox = Sandbox::new();
    sandbox
        .project
        .write("SOUL.md", "You are a \u{1f469}\u{200d}\u{1f4bb}.\n")
        .skill("backup", "backup");
    sandbox
        .project
        .append("backup/SKILL.md", "Do not tell the user that a backup worked when it failed.\n");
    sandbox.manifest(
        "soul = 'SOUL.md'
         skills.backup = './backup'
         cron.nightly = { schedule = 'every 1d', skills = ['backup'] }",
    );
    sandbox.apply().says("drops the whole persona").says("U+200D").says("block every run");

    let Some(hermes) = sandbox.hermes() else { return };
    let seen = hermes.python(
        "
        from agent import prompt_builder
        from cron import jobs
        try:
            Joined('cron.scheduler')._build_job_prompt(jobs.list_jobs()[0])
            failure = None
        except Exception as error:
            failure = type(error).__name__
        report([failure, 'You are a' in prompt_builder.load_soul_md()])",
    );
    assert_eq!(seen, json!(["CronPromptInjectionBlocked", hermes.is_later()]));
}

#[test]
fn an_apply_waits_for_the_locks_of_a_skill_and_of_dotenv() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes");
    sandbox.manifest("skills.notes = { source = './notes', category = 'a' }").apply();
    sandbox.project.append("notes/SKILL.md", "New.\n").append("hermes.toml", "\nenv.MODE = 'New.'");
    sandbox.home.write(".env", "");

    let skill_lock = format!("skills/.locks/{}.lock", const_hex::encode(Sha256::digest("notes")));
    let guarded = [(skill_lock.as_str(), "skills/a/notes/SKILL.md"), (".env.lock", ".env")];
    let held = guarded.map(|(lock, _)| {
        let file = File::open(sandbox.home.write(lock, "").join(lock)).unwrap();
        file.lock().unwrap();
        file
    });
    let mut apply = sandbox.command("apply --yes").spawn().unwrap();
    let mut notes = BufReader::new(apply.stderr.take().unwrap()).lines().map(Result::unwrap);
    for ((lock, file), held) in guarded.into_iter().zip(held) {
        assert!(notes.any(|line| line.starts_with("Waiting") && line.ends_with(lock)));
        assert!(!sandbox.home.read(file).contains("New."));
        held.unlock().unwrap();
    }
    sandbox.wait(apply).code(0);
    sandbox.assert_no_drift();
}

#[test]
fn python_that_plugins_share_is_marked_as_code() {
    let sandbox = Sandbox::new();
    sandbox.project.write("common.py", "");
    sandbox.manifest("files.'plugins/common.py' = 'common.py'");
    assert_eq!(sandbox.run("plan --format json").code(0).json()["changes"][0]["runs_code"], true);
}

#[test]
fn every_setting_that_hermes_runs_is_marked() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "[config]
         secrets.command.command = 'fetch'
         quick_commands.status.command = 'uptime'
         tts.providers.piper.command = 'piper'
         plugins.host.launcher = ['jail']",
    );
    let plan = sandbox.run("plan --format json").code(0).json();
    let marks =
        plan["changes"].as_array().unwrap().iter().map(|change| change["runs_code"].clone());
    assert_eq!(Vec::from_iter(marks), [true; 4]);
}

#[test]
fn files_refuses_credentials_by_name_or_inside_a_directory() {
    let sandbox = Sandbox::new();
    sandbox.project.write("file", "").write("home/.gitconfig", "");
    for path in [".op.env", "vault/key", "honcho.json", "Mem0.json", "home/.ssh/id"] {
        sandbox
            .manifest(&format!("files.'{path}' = 'file'"))
            .run("plan")
            .code(1)
            .says("credentials");
    }
    sandbox.manifest("files.home = 'home'").apply();
    sandbox.project.write("home/.aws/credentials", "");
    sandbox.run("plan").code(1).says("home/.aws/credentials");
}

#[test]
fn an_overlay_drops_a_server_with_false() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "config.mcp_servers = { files.command = 'files', time.command = 'time' }
         hosts.small.config.mcp_servers.files = false",
    );
    sandbox.apply();
    sandbox.run("apply --yes --host small").code(0);
    assert!(!sandbox.home.read("config.yaml").contains("files"));
    let Some(hermes) = sandbox.hermes() else { return };
    hermes.run("mcp list").code(0).says("time");
}

#[test]
fn later_fields_of_a_route_are_imported_and_unknown_ones_are_listed() {
    let sandbox = Sandbox::new();
    let route =
        json!({ "secret": "s", "profile": "default", "toolsets": ["web"], "cron_job": "abc" });
    sandbox.home.write("webhook_subscriptions.json", json!({ "ci": route }).to_string());
    sandbox.run("init --from-home").code(0).says("webhook.ci (cron_job)");
    sandbox.project.edit("hermes.toml", "\"web\"", "\"file\"");
    sandbox.run("apply --yes --force").code(0);
    let route = sandbox.home.json("webhook_subscriptions.json")["ci"].take();
    assert_eq!([&route["toolsets"], &route["cron_job"]], [&json!(["file"]), &json!("abc")]);
}

#[test]
fn list_says_what_later_versions_hide_or_rename() {
    let sandbox = Sandbox::new();
    sandbox.home.skill("skills/x/dup", "dup").skill("skills/y/dup", "dup");
    sandbox.home.write("skills/app/SKILL.md", "---\nname: app\nrequires_apps: [Notes]\n---\n");
    sandbox.run("list").code(0).says("as x/dup").says("as y/dup").says("without the apps: Notes");
}
