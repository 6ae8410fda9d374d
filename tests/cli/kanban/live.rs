//! Boards that the real Hermes reads, changes and dispatches from.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{diamond, edit, events, planned, query, statuses};
use crate::support::Sandbox;

/// Leaves out the tables, columns and events that later versions add to `ours`.
fn as_0_19_has_it(later: &Value, ours: &Value) -> Value {
    match (later, ours) {
        (Value::Object(later), Value::Object(ours)) => {
            // A column's position depends on the columns before it.
            let field = |(key, value): (&String, &Value)| match later.get(key) {
                Some(later) if key != "cid" => (key.clone(), as_0_19_has_it(later, value)),
                Some(_) => (key.clone(), value.clone()),
                None => (key.clone(), Value::Null),
            };
            ours.iter().map(field).collect()
        }
        (Value::Array(later), Value::Array(ours)) => {
            let is_known = |item: &&Value| match (item.get("name"), item.get("kind")) {
                (Some(name), _) => ours.iter().any(|it| it["name"] == *name),
                (_, kind) => kind.is_none_or(|kind| kind != "dependency_wait"),
            };
            later.iter().filter(is_known).zip(ours).map(|(a, b)| as_0_19_has_it(a, b)).collect()
        }
        _ => later.clone(),
    }
}

#[test]
fn our_schema_rows_and_events_are_those_that_hermes_writes() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.manifest(
        r#"
        [boards.default]
        default_workdir = "/src/app"
        [boards.default.tasks.a]
        title = "a"
        triage = true
        [boards.default.tasks.b]
        title = " Grüße "
        body = "two\nlines\n"
        assignee = "Default"
        parents = ["a"]
        priority = -2
        tenant = "acme"
        workspace = "worktree"
        branch = "feature/b"
        skills = ["één", "two", "two"]
        max_retries = 3
        max_runtime = "1.5h"
        goal = true
        goal_max_turns = 7
        "#,
    );
    sandbox.apply();

    let mut boards = hermes.python(
        r#"
        import sqlite3
        kb = Joined("hermes_cli.kanban_db")
        kb.create_board("theirs", default_workdir="/src/app")
        db = kb.connect(board="theirs")
        common = dict(created_by="hermesctl", board="theirs")
        a = kb.create_task(db, title="a", triage=True, idempotency_key="hermesctl:a", **common)
        kb.create_task(
            db, title=" Grüße ", body="two\nlines\n", assignee="Default", parents=[a], priority=-2,
            tenant="acme", workspace_kind="worktree", branch_name="feature/b",
            skills=["één", "two", "two"], max_retries=3, max_runtime_seconds=5400, goal_mode=True,
            goal_max_turns=7, idempotency_key="hermesctl:b", **common,
        )

        def dump(board):
            # Not through Hermes, which would add whatever our schema lacked.
            db = sqlite3.connect(f"file:{kb.kanban_db_path(board)}?mode=ro", uri=True)
            db.row_factory = sqlite3.Row
            rows = lambda sql: [dict(row) for row in db.execute(sql)]
            def comparable(row):
                del row["created_at"]
                return {k: json.loads(v) if v and k in ("skills", "payload") else v for k, v in row.items()}
            text = json.dumps({
                "schema": {
                    it["name"]: rows(f"PRAGMA {it['type']}_info({it['name']})")
                    for it in rows("SELECT * FROM sqlite_master")
                },
                "tasks": [comparable(row) for row in rows("SELECT * FROM tasks ORDER BY rowid")],
                "events": [comparable(row) for row in rows("SELECT * FROM task_events")],
                "links": rows("SELECT * FROM task_links"),
            })
            for task in rows("SELECT * FROM tasks"):
                text = text.replace(task["id"], task["idempotency_key"])
            return json.loads(text)

        report([dump("default"), dump("theirs")])
        "#,
    );
    if hermes.is_later() {
        boards[1] = as_0_19_has_it(&boards[1], &boards[0]);
    }
    assert_eq!(boards[0]["tasks"][1]["title"], "Grüße");
    assert_eq!(boards[0], boards[1]);
}

#[test]
fn a_task_completed_archived_or_deleted_in_hermes_never_runs_again() {
    let sandbox = diamond();
    let Some(hermes) = sandbox.hermes() else { return };
    hermes.kanban(
        r#"
        assert kb.complete_task(db, id("top"), result="ok")
        assert kb.archive_task(db, id("left"))
        assert kb.delete_task(db, id("right"))
        "#,
    );
    let live = json!({ "top": "done", "left": "archived", "right": "deleted", "bottom": "ready" });
    assert_eq!(planned(&sandbox, "status"), live);
    sandbox.assert_no_drift();

    // Nor after their declarations change, nor in the generations that follow.
    for (old, new) in [("title = '", "title = 'new "), ("new bottom", "last")] {
        edit(&sandbox, old, new);
        sandbox.apply();
        sandbox.assert_no_drift();
    }
    assert_eq!(statuses(&sandbox), ["last ready", "left archived", "top done"]);
}

#[test]
fn a_task_that_has_started_is_neither_changed_nor_retired() {
    let sandbox = diamond();
    let Some(hermes) = sandbox.hermes() else { return };
    hermes.kanban("assert kb.claim_task(db, id('top'))");

    edit(&sandbox, "title = 'top'", "title = 'too late'");
    sandbox.run("apply --yes --force").code(0);
    sandbox.manifest("[profiles.dev]").run("apply --yes --force").code(0);
    let expected = ["bottom archived", "left archived", "right archived", "top running"];
    assert_eq!(statuses(&sandbox), expected);
}

#[test]
fn a_hold_outlasts_promotion_and_a_person_lifts_it_for_good() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.manifest("boards.default.tasks.a = { title = 'a', hold = true }").apply();

    hermes.kanban("assert kb.recompute_ready(db) == 0 and kb.unblock_task(db, id('a'))");
    sandbox.assert_no_drift();
    edit(&sandbox, "title = 'a'", "title = 'b'");
    sandbox.apply();
    assert_eq!(statuses(&sandbox), ["b ready"]);

    hermes.kanban("assert kb.block_task(db, id('a'), reason='not yet')");
    edit(&sandbox, ", hold = true", "");
    sandbox.apply();
    assert_eq!(statuses(&sandbox), ["b blocked"]);
}

#[test]
fn what_hermes_adds_to_a_task_is_no_drift_and_survives_an_update() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.manifest(
        "[boards.default.tasks]\nidea = { title = 'idea', triage = true }\na = { title = 'a' }",
    );
    sandbox.apply();
    hermes.kanban(
        r#"
        assert kb.specify_triage_task(db, id("idea"), title="specified", body="By a model.")
        assert kb.assign_task(db, id("a"), "default")
        kb.link_tasks(db, kb.create_task(db, title="theirs"), id("a"))
        "#,
    );
    sandbox.assert_no_drift();

    edit(&sandbox, "{ title", "{ priority = 1, title");
    sandbox.apply();
    assert_eq!(statuses(&sandbox), ["a todo", "specified ready", "theirs ready"]);
    let mut events = events(&sandbox, "a");
    // Later versions add this one when they link a task.
    events.retain(|event| event != "dependency_wait");
    assert_eq!(events, ["created", "assigned", "linked", "reprioritized"]);
}

#[test]
fn links_made_in_hermes_count_towards_cycles_and_releases() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.manifest("[boards.default.tasks]\na.title = 'a'\nb.title = 'b'\n").apply();
    let theirs = hermes.kanban(
        r#"
        theirs = kb.create_task(db, title="theirs", parents=[id("a")])
        kb.link_tasks(db, theirs, id("b"))
        report(f"{theirs} (theirs)")
        "#,
    );
    let theirs = theirs.as_str().unwrap();

    sandbox.project.append("hermes.toml", "a.parents = ['b']");
    sandbox.run("plan").code(1).says(&format!("a, b, {theirs}"));
    sandbox.manifest("boards.default.tasks.b.title = 'b'");
    sandbox.run("plan").code(0).says(&format!("releases {theirs}"));
}

#[test]
fn the_tasks_that_the_plan_says_will_start_are_those_that_the_dispatcher_starts() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.manifest(
        "[boards.default.tasks]
         assigned = { title = 'assigned', assignee = 'default' }
         early = { title = 'early', assignee = 'late' }
         open = { title = 'open' }
         held = { title = 'held', assignee = 'default', hold = true }
         child = { title = 'child', assignee = 'default', parents = ['assigned'] }\n",
    );
    for (addition, expected) in [
        ("", "assigned"),
        ("[profiles.late]\n", "early"),
        ("[config]\nkanban.default_assignee = 'late'", "open"),
    ] {
        sandbox.project.append("hermes.toml", addition);
        let mut promised = planned(&sandbox, "starts_now");
        promised.as_object_mut().unwrap().retain(|_, starts| *starts == true);
        assert_eq!(promised, json!({ expected: true }));

        sandbox.apply();
        let started = hermes.kanban(
            r#"
            from hermes_cli.config import load_config
            started = []
            kb.dispatch_once(
                db,
                spawn_fn=lambda task, workspace: started.append(task.title),
                default_assignee=load_config()["kanban"]["default_assignee"],
            )
            report(started)
            "#,
        );
        assert_eq!(started, json!([expected]));
    }
}

/// A Hermes process that talks with the test, a line of JSON at a time.
pub struct Running(Child, BufReader<std::process::ChildStdout>);

impl Running {
    pub fn start(mut script: std::process::Command) -> Self {
        let mut child = script.stdin(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        Self(child, output)
    }

    pub fn hear(&mut self) -> Value {
        let line = self.1.by_ref().lines().next().expect("Hermes ended early");
        line.unwrap().parse().unwrap()
    }

    pub fn nudge(&mut self) {
        self.0.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn a_hermes_that_holds_the_board_open_stays_attached_to_it() {
    let sandbox = diamond();
    let Some(hermes) = sandbox.hermes() else { return };
    let mut running = Running::start(hermes.kanban_script(
        r#"
        report(kb.create_task(db, title="before"))
        input()
        kb.create_task(db, title="after")
        report(sorted(task.title for task in kb.list_tasks(db)))
        input()
        "#,
    ));
    running.hear();
    edit(&sandbox, "title = 'left'", "title = 'new'");
    sandbox.run("plan --check").code(2);
    sandbox.apply();
    sandbox.assert_no_drift();

    running.nudge();
    let titles = ["after", "before", "bottom", "new", "right", "top"];
    assert_eq!(running.hear(), json!(titles));
    assert_eq!(query(&sandbox, "SELECT title FROM tasks ORDER BY 1"), titles);
}

#[test]
fn the_dispatcher_runs_each_task_once_and_in_order_while_applies_go_on() {
    const DIAMONDS: usize = 10;
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    // The stand-in worker finishes at the tick after its start, so some tasks are always running.
    let mut dispatcher = Running::start(hermes.kanban_script(
        r#"
        import select, sqlite3, time
        # After a commit Hermes compares the file's length with its header. They also differ while
        # any reader holds back part of Hermes's own checkpoint, so SQLite gets the last word.
        compare_length = getattr(kb, "_check_file_length_invariant", None)
        def check_file(connection):
            try:
                compare_length(connection)
            except sqlite3.DatabaseError:
                assert connection.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
        kb._check_file_length_invariant = check_file
        log, working = [], []
        def spawn(task, workspace):
            log.append("start " + task.idempotency_key)
            working.append(task)
        report("polling")
        while True:
            applies_are_over = bool(select.select([sys.stdin], [], [], 0.002)[0])
            while working:
                task = working.pop()
                assert kb.complete_task(db, task.id, result="ok")
                log.append("end " + task.idempotency_key)
            kb.dispatch_once(db, spawn_fn=spawn)
            if applies_are_over and not working:
                break
        report(log)
        "#,
    ));
    dispatcher.hear();

    // Each apply hangs one more diamond below the last, and retitles every task that it may.
    let mut graph: Vec<(String, Vec<String>)> = Vec::new();
    for round in 0..DIAMONDS {
        let [top, left, right, bottom] =
            ["top", "left", "right", "bottom"].map(|it| format!("{it}{round}"));
        let above = graph.last().map(|(key, _)| key.clone());
        graph.push((top.clone(), Vec::from_iter(above)));
        graph.extend([&left, &right].map(|side| (side.clone(), vec![top.clone()])));
        graph.push((bottom, vec![left, right]));
        let declare = |(key, parents): &(String, Vec<String>)| {
            format!("{key} = {{ title = '{round}', assignee = 'dev', parents = {parents:?} }}\n")
        };
        let tasks: String = graph.iter().map(declare).collect();
        sandbox.manifest(&format!("[profiles.dev]\n[boards.default.tasks]\n{tasks}")).apply();
    }
    dispatcher.nudge();

    let log: Vec<String> = serde_json::from_value(dispatcher.hear()).unwrap();
    let when =
        |what, key| log.iter().position(|it| *it == format!("{what} hermesctl:{key}")).unwrap();
    assert_eq!(log.len(), 2 * graph.len(), "{log:?}");
    for (key, parents) in &graph {
        assert!(parents.iter().all(|parent| when("end", parent) < when("start", key)), "{log:?}");
    }
    assert_eq!(query(&sandbox, "SELECT status FROM tasks"), vec!["done"; graph.len()]);
    assert_eq!(query(&sandbox, "PRAGMA integrity_check"), ["ok"]);
    sandbox.assert_no_drift();
}
