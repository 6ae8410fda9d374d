//! `status`, for one machine and for many.

use serde_json::{Value, json};

use super::commit;
use crate::support::Sandbox;

fn status(sandbox: &Sandbox) -> Value {
    sandbox.run("status --format json").code(0).json()
}

fn revision(sandbox: &Sandbox) -> Value {
    let status = status(sandbox);
    json!([status["revision"], status["dirty"]])
}

#[test]
fn it_knows_the_commit_that_was_last_applied_whole() {
    let mut sandbox = Sandbox::new();
    let first = commit(sandbox.manifest("config.a = 1"));
    sandbox.apply();
    assert_eq!(revision(&sandbox), json!([first, false]));

    sandbox.manifest("config.a = 2").apply();
    assert_eq!(revision(&sandbox), json!([first, true]));
    let second = commit(&sandbox);
    sandbox.apply().says("No changes");
    assert_eq!(revision(&sandbox), json!([second, false]));

    let third = commit(sandbox.manifest("config = { a = 3, b = 3 }"));
    sandbox.run("apply --yes --target config.a").code(0);
    assert_eq!(
        (revision(&sandbox), &status(&sandbox)["drift"]),
        (json!([second, false]), &json!(true))
    );
    sandbox.run("plan --out ../saved.json").code(0);
    sandbox.run("apply --yes ../saved.json").code(0);
    assert_eq!(revision(&sandbox), json!([third, false]));
    sandbox.run("rollback 1 --yes").code(0);
    assert_eq!(revision(&sandbox), json!([first, false]));

    sandbox.project.remove(".git");
    sandbox.env("HERMESCTL_REVISION", "v7-dirty").apply();
    assert_eq!(revision(&sandbox), json!(["v7", true]));
    sandbox.unset("HERMESCTL_REVISION").apply();
    assert_eq!(revision(&sandbox), json!([null, false]));
}

#[test]
fn it_has_drift_review_and_boards_needs_no_secret_and_survives_a_broken_manifest() {
    let mut sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes");
    sandbox.manifest("labels.work.skills.notes = './notes'\nenv.KEY.from_env = 'TOKEN'\nboards.ops.tasks.a.title = 'a'");
    sandbox.env("TOKEN", "kept-out-of-status").run("apply --yes --host web-1 --label work").code(0);
    sandbox
        .unset("TOKEN")
        .run("status --check")
        .code(0)
        .says("web-1")
        .says("1 skill")
        .says("ops: 0 of 1 done");

    sandbox.home.append("skills/notes/SKILL.md", "A lesson.\n");
    sandbox.run("status --check").code(2).says("skill.notes (edited)");
    let metrics = sandbox.run("status --format prometheus").code(0).never_says("kept-out");
    metrics
        .says(&format!("hermesctl_drift{{host=\"web-1\",home=\"{}\"}} 1", sandbox.home.display()));

    sandbox
        .manifest("skils = 1")
        .run("status --format prometheus --out ../metrics.prom")
        .code(1)
        .says("skils");
    assert!(
        sandbox
            .root
            .read("metrics.prom")
            .lines()
            .any(|line| line.starts_with("hermesctl_up{") && line.ends_with(" 0"))
    );
    let broken = sandbox.run("status --format json").code(1).json();
    assert_eq!(
        (&broken["drift"], &broken["generation"], &broken["error"]["code"]),
        (&Value::Null, &json!(1), &json!("invalid"))
    );
}

#[test]
fn many_files_show_who_is_behind_drifted_or_silent_and_one_row_for_one_edit() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes");
    commit(sandbox.manifest("skills.notes = './notes'"));
    for (host, edit) in [
        ("a", "Same.\n"),
        ("b", "Same.\n"),
        ("c", "Other.\n"),
        ("<i>old", ""),
        ("quiet", ""),
        ("well", ""),
    ] {
        let machine = format!("--host {host} --home ../{host}");
        sandbox.run(&format!("apply --yes {machine}")).code(0);
        sandbox.root.append(&format!("{host}/skills/notes/SKILL.md"), edit);
        sandbox.run(&format!("status --format json --out ../files/{host}.json {machine}")).code(0);
    }
    let files = sandbox.root.dir("files");
    let change = |name: &str, fields: Value| {
        let mut status = files.json(name);
        status.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        files.write(name, format!("\u{feff}{status}\r\n"));
    };
    change(
        "<i>old.json",
        json!({ "revision": "earlier", "revision_since": "2020-01-01T00:00:00Z" }),
    );
    change("quiet.json", json!({ "time": "2020-01-01T00:00:00Z" }));

    let table = sandbox
        .run("status ../files --check")
        .code(2)
        .says("6 hosts: 1 silent, 1 behind, 3 drifted, 1 fine");
    table.says("skill.notes edited on a, b").says("skill.notes edited on c");
    sandbox.run("status ../files --revision earlier").code(0).says("5 behind");
    sandbox
        .run("status ../files --format html")
        .code(0)
        .says("edited on 2 hosts")
        .never_says("<i>old");

    files
        .write("cut.json", "{\"format\": 1, \"ho")
        .write("plan.json", "{\"format\": 1}")
        .write("later.json", "{\"format\": 2}");
    sandbox
        .run("status ../files")
        .code(1)
        .says("6 hosts")
        .says("cut.json")
        .says("plan.json")
        .says("upgrade hermesctl");
}
