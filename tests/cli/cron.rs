//! Recurring jobs, in a file that Hermes's scheduler also writes.

use std::fs::File;

use serde_json::json;

use crate::support::{Sandbox, await_line};

const JOBS: &str = "cron/jobs.json";
const DIGEST: &str = "[cron.digest]\nschedule = 'every 2h'\nprompt = 'Sum up the news.'\n";

#[test]
fn hermes_schedules_our_jobs_and_its_runs_are_no_drift() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.project.skill("notes", "notes").write("fetch.sh", "echo news\n");
    sandbox.manifest(
        "skills.notes = './notes'
         files.'scripts/fetch.sh' = 'fetch.sh'
         [cron.fetch]
         schedule = '*/30 6-22 * * *'
         script = 'fetch.sh'
         no_agent = true
         [cron.digest]
         schedule = 'every 2h'
         prompt = 'Sum up the news.'
         skills = ['notes']
         model = 'small'
         provider = 'openrouter'
         deliver = 'telegram'
         context_from = ['fetch']
         enabled_toolsets = ['web']",
    );
    sandbox.apply();

    let seen = hermes.python(
        r#"
        from cron import jobs, scheduler
        assert jobs.get_due_jobs() == []
        fetch, digest = jobs.resolve_job_ref("fetch"), jobs.resolve_job_ref("digest")
        assert fetch["next_run_at"] and digest["next_run_at"]
        twin = jobs.create_job(
            "Sum up the news.", "every 2h", name="twin", skills=["notes"], model="small",
            provider="openrouter", deliver="telegram", context_from=[fetch["id"]],
            enabled_toolsets=["web"],
        )
        succeeded, output, _, error = scheduler.run_job(fetch)
        assert succeeded, error
        jobs.save_job_output(fetch["id"], output + "FETCHED")
        jobs.mark_job_run(digest["id"], True)
        jobs.pause_job(fetch["id"])
        # Later versions add fields to a new job, all empty, and have dropped these two.
        twin = {"model_snapshot": None, "provider_snapshot": None} | twin
        differs = lambda key: twin.get(key, 0) != digest[key] if key in digest else bool(twin[key])
        report({
            "differing": sorted(key for key in twin | digest if differs(key)),
            "has_context": "FETCHED" in scheduler._build_job_prompt(digest),
        })
        "#,
    );
    let differing = ["created_at", "id", "name", "next_run_at"];
    assert_eq!(seen, json!({ "differing": differing, "has_context": true }));
    sandbox.assert_no_drift();

    let mut expected = sandbox.home.json(JOBS)["jobs"].take();
    sandbox.project.edit("hermes.toml", "the news", "the day");
    sandbox.assert_plan(&[("cron.digest", "update")]);
    sandbox.apply();
    let digest = expected.as_array_mut().unwrap().iter_mut().find(|job| job["name"] == "digest");
    digest.unwrap()["prompt"] = "Sum up the day.".into();
    assert_eq!(sandbox.home.json(JOBS)["jobs"], expected);
}

#[test]
fn a_job_that_hermes_made_is_claimed_and_not_doubled() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    hermes.python(
        "from cron import jobs; jobs.create_job('Sum up the news.', 'every 120m', 'digest')",
    );

    sandbox.manifest(DIGEST).assert_plan(&[("cron.digest", "claim")]);
    sandbox.apply();
    sandbox.manifest(&DIGEST.replace("every 2h", "0 9 * * *")).apply();
    let jobs = sandbox.home.json(JOBS)["jobs"].take();
    assert_eq!(jobs.as_array().unwrap().len(), 1);
    assert_eq!(
        json!([jobs[0]["schedule"]["expr"], jobs[0]["next_run_at"]]),
        json!(["0 9 * * *", null])
    );
}

#[test]
fn enabled_pauses_and_resumes() {
    let sandbox = Sandbox::new();
    for (enabled, state) in [(false, "paused"), (true, "scheduled")] {
        sandbox.manifest(&format!("{DIGEST}enabled = {enabled}")).apply();
        let job = sandbox.home.json(JOBS)["jobs"][0].take();
        assert_eq!(json!([job["enabled"], job["state"]]), json!([enabled, state]));
        sandbox.assert_no_drift();
    }
    assert_eq!(sandbox.home.mode(JOBS), 0o600);
}

#[test]
fn an_edited_job_is_a_conflict_and_only_our_own_is_ever_removed() {
    let sandbox = Sandbox::new();
    let theirs = json!({ "id": "0123456789ab", "name": "theirs", "future": [1] });
    sandbox.home.write(JOBS, format!("\u{feff}{}", json!({ "jobs": [theirs] })));
    sandbox.manifest(DIGEST).apply();

    sandbox.home.edit(JOBS, "the news", "my mail");
    sandbox.run("apply --yes").code(2).says("cron.digest");
    sandbox.run("apply --yes --force").code(0);
    assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with("my mail").len(), 1);

    sandbox.manifest("").apply();
    assert_eq!(sandbox.home.json(JOBS)["jobs"], json!([theirs]));
}

#[test]
fn an_apply_waits_for_the_schedulers_lock_and_keeps_what_it_wrote() {
    let sandbox = Sandbox::new();
    let lock = File::create(sandbox.home.mkdir("cron").join(".jobs.lock")).unwrap();
    lock.lock().unwrap();
    let mut apply = sandbox.manifest(DIGEST).command("apply --yes").spawn().unwrap();

    await_line(&mut apply, "Waiting");
    assert!(!sandbox.home.exists(JOBS));
    sandbox.home.write("cron/new", r#"{"jobs": [{"id": "1", "name": "theirs"}]}"#);
    std::fs::rename(sandbox.home.join("cron/new"), sandbox.home.join(JOBS)).unwrap();
    lock.unlock().unwrap();

    sandbox.wait(apply).code(0);
    let jobs = sandbox.home.json(JOBS)["jobs"].take();
    assert_eq!([&jobs[0]["name"], &jobs[1]["name"]], ["theirs", "digest"]);
}

#[test]
fn a_job_that_would_not_run_is_an_error_in_the_manifest() {
    let sandbox = Sandbox::new();
    for (fields, cause) in [
        ("prompt = 'a'\nschedule = 'in 2h'", "not a recurring schedule"),
        ("prompt = 'a'\nschedule = '0 24 * * *'", "from 0 to 23"),
        ("schedule = 'every 1h'", "nothing to do"),
        ("schedule = 'every 1h'\nno_agent = true", "add `script`"),
        ("schedule = 'every 1h'\nno_agent = true\nscript = '../x.sh'", "inside `scripts/`"),
    ] {
        sandbox.manifest(&format!("[cron.a]\n{fields}"));
        sandbox.run("apply --yes").code(1).says(cause).says("hermes.toml:");
    }
}

#[test]
fn a_missing_script_or_source_of_context_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.manifest(&format!("{DIGEST}script = 'fetch.sh'\ncontext_from = ['theirs']"));
    sandbox
        .run("plan")
        .code(0)
        .says("no scripts/fetch.sh")
        .says("`theirs`, but there is no such job");

    sandbox.home.write("scripts/fetch.sh", "");
    sandbox.home.write(JOBS, r#"{"jobs": [{"id": "0123456789ab", "name": "theirs"}]}"#);
    sandbox.run("plan").code(0).never_says("warning");
}

#[test]
fn a_truncated_file_is_never_read_as_empty() {
    let sandbox = Sandbox::new();
    let home = sandbox.home.write(JOBS, r#"{"jobs": [{"id": "#).snapshot();
    sandbox.manifest(DIGEST).run("apply --yes").code(1).says("jobs.json");
    home.assert_unchanged();
}

#[test]
fn an_imported_job_names_its_chat_and_a_field_that_would_be_lost_is_listed() {
    let sandbox = Sandbox::new();
    let schedule = json!({"kind": "interval", "minutes": 120});
    let jobs = json!({"jobs": [
        {"id": "aaaaaaaaaaaa", "name": "chat", "schedule": schedule, "prompt": "Sum up.",
         "script": "./x.sh", "context_from": ["self"], "deliver": "origin",
         "origin": {"platform": "telegram", "chat_id": "-100123", "thread_id": 7}},
        {"id": "bbbbbbbbbbbb", "name": "watch", "schedule": schedule, "prompt": "Look.",
         "future_field": "x"},
    ]});
    sandbox.home.write(JOBS, jobs.to_string()).write("scripts/x.sh", "echo news\n");
    sandbox.run("init --from-home").code(0).says("watch (future_field)");
    assert!(sandbox.project.read("hermes.toml").contains("telegram:-100123:7"));
    sandbox.apply();
    assert!(!sandbox.home.read(JOBS).contains("telegram:-100123:7"));
    sandbox.home.remove(JOBS);
    sandbox.run("apply --yes --force").code(0).never_says("no such job");
    let jobs: serde_json::Value = serde_json::from_str(&sandbox.home.read(JOBS)).unwrap();
    let job = &jobs["jobs"][0];
    assert_eq!(job["deliver"], "telegram:-100123:7");
    assert_eq!(job["script"], "x.sh");
    assert_eq!(job["context_from"], json!([job["id"]]));
}

#[test]
fn an_edit_gives_no_tools_to_a_job_that_has_none() {
    let sandbox = Sandbox::new();
    sandbox.manifest(DIGEST).apply();
    let none = r#""enabled_toolsets": []"#;
    sandbox.home.edit(JOBS, r#""enabled_toolsets": null"#, none);
    sandbox.manifest(&DIGEST.replace("2h", "3h")).apply();
    assert!(sandbox.home.read(JOBS).contains(none));
}
