//! Task graphs: what the manifest makes of a board. `live` has Hermes working on it meanwhile.

mod graphs;
mod live;
mod runs;
mod storage;

use rusqlite::{Connection, OpenFlags};
use serde_json::{Value, json};

use crate::support::Sandbox;

const DIAMOND: &str = "
[profiles.dev]

[boards.default.tasks]
top = { title = 'top', assignee = 'dev' }
left = { title = 'left', assignee = 'dev', parents = ['top'] }
right = { title = 'right', assignee = 'dev', parents = ['top'] }
bottom = { title = 'bottom', assignee = 'dev', parents = ['left', 'right'] }
";

fn diamond() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.manifest(DIAMOND).apply();
    sandbox
}

fn edit(sandbox: &Sandbox, old: &str, new: &str) {
    sandbox.project.edit("hermes.toml", old, new);
}

/// The first column of each row that a query of the default board gives.
fn query(sandbox: &Sandbox, sql: &str) -> Vec<String> {
    let file = sandbox.home.join("kanban.db");
    let db = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
    let mut statement = db.prepare(sql).unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn execute(sandbox: &Sandbox, sql: &str) {
    Connection::open(sandbox.home.join("kanban.db")).unwrap().execute_batch(sql).unwrap();
}

fn statuses(sandbox: &Sandbox) -> Vec<String> {
    query(sandbox, "SELECT title || ' ' || status FROM tasks ORDER BY 1")
}

fn events(sandbox: &Sandbox, title: &str) -> Vec<String> {
    let task = format!("SELECT id FROM tasks WHERE title = '{title}'");
    query(sandbox, &format!("SELECT kind FROM task_events WHERE task_id IN ({task}) ORDER BY id"))
}

/// One field of each task in the plan, by the task's key.
fn planned(sandbox: &Sandbox, field: &str) -> Value {
    let plan = sandbox.run("plan --format json").code(0).json();
    let tasks = plan["boards"][0]["tasks"].as_array().unwrap();
    tasks.iter().map(|task| (task["key"].as_str().unwrap(), task[field].clone())).collect()
}

#[test]
fn a_diamond_applied_twice_is_four_tasks() {
    let sandbox = Sandbox::new();
    sandbox.manifest(DIAMOND);
    let starts = json!({ "top": true, "left": false, "right": false, "bottom": false });
    assert_eq!(planned(&sandbox, "starts_now"), starts);
    sandbox.run("plan").code(0).golden("kanban-diamond");
    sandbox.apply();

    let home = sandbox.home.snapshot();
    sandbox.apply();
    home.assert_unchanged();
    assert_eq!(statuses(&sandbox), ["bottom todo", "left todo", "right todo", "top ready"]);
}

#[test]
fn a_diamond_applied_by_two_processes_is_four_tasks() {
    let sandbox = Sandbox::new();
    sandbox.manifest(DIAMOND);
    for apply in [(); 2].map(|()| sandbox.command("apply --yes").spawn().unwrap()) {
        sandbox.wait(apply).code(0);
    }
    assert_eq!(statuses(&sandbox).len(), 4);
}

#[test]
fn tasks_are_recognised_without_our_state() {
    let sandbox = diamond();
    sandbox.home.remove(".hermesctl");
    sandbox.assert_no_drift();
    sandbox.apply();
    assert_eq!(statuses(&sandbox).len(), 4);
}

#[test]
fn a_cycle_or_an_unknown_parent_points_into_the_manifest() {
    let sandbox = Sandbox::new();
    sandbox.manifest(&DIAMOND.replace("title = 'top'", "title = 'top', parents = ['left']"));
    sandbox.run("apply --yes").code(1).says("hermes.toml:5").says("cycle: top, left");
    sandbox.manifest(&DIAMOND.replace("'right']", "'rihgt']"));
    sandbox.run("apply --yes").code(1).says("hermes.toml:8").says("`rihgt`").says("`right`?");
    assert!(!sandbox.home.exists(""));
}

#[test]
fn what_hermes_would_refuse_or_fail_on_is_an_error_in_the_manifest() {
    let sandbox = Sandbox::new();
    for (fields, cause) in [
        ("title = ' '", "blank"),
        ("title = 'a'\nskills = ['Web']", "toolset"),
        ("title = 'a'\nskills = ['x,y']", "comma"),
        ("title = 'a'\nbranch = 'x'", "worktree"),
        ("title = 'a'\nworkspace = 'worktree:/src'\nbranch = 'a..b'", "not a branch name"),
        ("title = 'a'\nworkspace = 'dir'", "default_workdir"),
        ("title = 'a'\nworkspace = 'tmp'", "not a workspace"),
        ("title = 'a'\nmax_retries = 0", "at least 1"),
        ("title = 'a'\nmax_runtime = 'soon'", "not a duration"),
        ("title = 'a'\ntriage = true\nhold = true", "triage"),
    ] {
        sandbox.manifest(&format!("[boards.default.tasks.a]\n{fields}"));
        sandbox.run("apply --yes").code(1).says(cause).says("hermes.toml:");
    }
    assert!(!sandbox.home.exists(""));
}

#[test]
fn a_missing_assignee_or_skill_is_reported_at_plan_time() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "[boards.default.tasks]
         a = { title = 'a', assignee = 'ghost' }
         b = { title = 'b', assignee = 'default', skills = ['juggling'] }",
    );
    let warnings = sandbox.run("plan --format json").code(0).json()["warnings"].to_string();
    assert!(warnings.contains("ghost") && warnings.contains("juggling"), "{warnings}");
}

#[test]
fn a_waiting_task_is_updated_in_place() {
    let sandbox = diamond();
    let ids = query(&sandbox, "SELECT id FROM tasks ORDER BY id");
    edit(
        &sandbox,
        "title = 'right', assignee = 'dev', parents = ['top']",
        "title = \"it's'); --\", assignee = 'default', parents = ['left'], priority = 5",
    );
    sandbox.assert_plan(&[("task.default/right", "update")]);
    sandbox.apply();

    assert_eq!(query(&sandbox, "SELECT id FROM tasks ORDER BY id"), ids);
    let expected = ["created", "unlinked", "linked", "assigned", "reprioritized", "edited"];
    assert_eq!(events(&sandbox, "it''s''); --"), expected);
    sandbox.assert_no_drift();
}

#[test]
fn a_new_parent_makes_a_ready_task_wait() {
    let sandbox = diamond();
    edit(
        &sandbox,
        "top = { title = 'top'",
        "zero.title = 'zero'\ntop = { parents = ['zero'], title = 'top'",
    );
    sandbox.apply();
    assert_eq!(statuses(&sandbox)[3..], ["top todo", "zero ready"]);
}

#[test]
fn a_waiting_task_that_someone_edited_is_a_conflict() {
    let sandbox = diamond();
    execute(&sandbox, "UPDATE tasks SET body = 'my notes' WHERE title = 'left'");
    sandbox.assert_plan(&[("task.default/left", "conflict")]);
    sandbox.run("apply --yes").code(2).golden("kanban-edited");
    assert_eq!(query(&sandbox, "SELECT body FROM tasks WHERE body NOT NULL"), ["my notes"]);

    sandbox.run("apply --yes --force").code(0);
    sandbox.assert_no_drift();
    assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with("my notes").len(), 1);
}

#[test]
fn an_edit_that_the_manifest_has_caught_up_with_is_no_conflict() {
    let sandbox = diamond();
    execute(&sandbox, "UPDATE tasks SET body = 'my notes' WHERE title = 'left'");
    edit(&sandbox, "title = 'left'", "title = 'new', body = 'my notes'");
    sandbox.assert_plan(&[("task.default/left", "update")]);
}

#[test]
fn the_plan_says_which_children_a_retired_parent_releases() {
    let sandbox = diamond();
    edit(&sandbox, "top = { title = 'top', assignee = 'dev' }", "");
    edit(&sandbox, ", parents = ['top']", "");
    sandbox.run("plan").code(0).says("releases left, right").golden("kanban-retire");
    sandbox.apply();
    assert_eq!(statuses(&sandbox), ["bottom todo", "left ready", "right ready", "top archived"]);
}

#[test]
fn a_retired_graph_releases_nothing_and_can_return() {
    let sandbox = diamond();
    sandbox.manifest("[profiles.dev]").apply().never_says("releases");
    assert_eq!(query(&sandbox, "SELECT DISTINCT status FROM tasks"), ["archived"]);
    assert_eq!(events(&sandbox, "left"), ["created", "archived"]);

    sandbox.manifest(DIAMOND).apply();
    assert_eq!(statuses(&sandbox)[6..], ["top archived", "top ready"]);
    sandbox.assert_no_drift();
}

#[test]
fn a_new_run_retires_what_waits_and_starts_anew() {
    let sandbox = diamond();
    execute(&sandbox, "UPDATE tasks SET status = 'done', started_at = 1 WHERE title = 'top'");
    sandbox.project.append("hermes.toml", "[boards.default]\nrun = 'again'");
    sandbox.apply().golden("kanban-new-run");

    let sql =
        "SELECT idempotency_key || ' ' || status FROM tasks WHERE status != 'archived' ORDER BY 1";
    let expected = [
        "hermesctl:bottom@again todo",
        "hermesctl:left@again todo",
        "hermesctl:right@again todo",
        "hermesctl:top done",
        "hermesctl:top@again ready",
    ];
    assert_eq!(query(&sandbox, sql), expected);
    sandbox.assert_no_drift();
}

#[test]
fn a_hold_can_be_added_and_lifted() {
    let sandbox = diamond();
    edit(&sandbox, "title = 'top'", "hold = true, title = 'top'");
    sandbox.apply();
    assert_eq!(statuses(&sandbox)[3], "top blocked");

    edit(&sandbox, "hold = true, ", "");
    assert_eq!(planned(&sandbox, "starts_now")["top"], true);
    sandbox.apply();
    assert_eq!(statuses(&sandbox)[3], "top ready");
    assert_eq!(events(&sandbox, "top"), ["created", "blocked", "unblocked"]);
}
