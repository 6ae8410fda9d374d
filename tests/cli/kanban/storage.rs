//! Where boards are, and databases that are old, damaged or read-only.

use serde_json::json;

use super::{DIAMOND, diamond, edit, execute, query, statuses};
use crate::support::Sandbox;

#[test]
fn board_metadata_is_owned_key_by_key() {
    let sandbox = Sandbox::new();
    let file = "kanban/boards/my_proj/board.json";
    sandbox.manifest("[boards.my_proj]\nicon = '🚀'").apply();
    assert_eq!(sandbox.home.json(file)["name"], "My Proj");

    sandbox.home.edit(file, "\"color\": \"\"", "\"color\": \"red\", \"future\": 1");
    sandbox.assert_no_drift();
    sandbox.manifest("[boards.my_proj]\nicon = '🛬'").apply();
    let board = sandbox.home.json(file);
    assert_eq!(json!([board["icon"], board["color"], board["future"]]), json!(["🛬", "red", 1]));
}

#[test]
fn nothing_is_said_to_start_on_an_archived_board() {
    let sandbox = Sandbox::new();
    sandbox.home.write("kanban/boards/old/board.json", r#"{"archived": true}"#);
    sandbox.manifest("boards.old.tasks.a = { title = 'a', assignee = 'default' }");
    sandbox.run("plan").code(0).says("the board is archived").never_says("starts");
}

#[test]
fn boards_follow_the_kanban_home_but_not_a_workers_database() {
    let mut sandbox = Sandbox::new();
    let (moved, workers) = (sandbox.root.dir("moved"), sandbox.root.join("worker.db"));
    sandbox.env("HERMES_KANBAN_HOME", &*moved).env("HERMES_KANBAN_DB", &workers);
    sandbox.manifest("boards.default.tasks.a.title = 'a'\nboards.ops.tasks.a.title = 'a'").apply();

    assert!(moved.exists("kanban.db") && moved.exists("kanban/boards/ops/kanban.db"));
    assert!(moved.exists("kanban/boards/ops/board.json"));
    assert!(!workers.exists() && !sandbox.home.exists("kanban.db"));
    sandbox.assert_no_drift();
}

#[test]
fn boards_follow_a_kanban_home_in_dotenv_as_hermes_does() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.home.write(".env", "HERMES_KANBAN_HOME=~/moved\n");
    sandbox.manifest("boards.default.tasks.a.title = 'Found it'").apply();
    hermes.run("kanban list").says("Found it");
    assert!(sandbox.user.exists("moved/kanban.db"));
}

#[test]
fn a_corrupt_board_is_an_error_and_is_not_repaired() {
    let sandbox = diamond();
    edit(&sandbox, "title = 'left'", "title = 'new'");
    let healthy = sandbox.home.bytes("kanban.db");
    let mut scribbled = healthy.clone();
    scribbled[4096..].fill(0xff);

    for damaged in [&b"not a database, though long enough"[..], &healthy[..6000], &scribbled] {
        let home = sandbox.home.write("kanban.db", damaged).snapshot();
        sandbox.run("plan --check").code(1).says("kanban.db").says("backup");
        sandbox.run("apply --yes").code(1);
        home.assert_unchanged();
    }
}

#[test]
fn a_board_keeps_its_rollback_journal() {
    let sandbox = diamond();
    assert_eq!(query(&sandbox, "PRAGMA journal_mode"), ["wal"]);
    execute(&sandbox, "PRAGMA journal_mode = DELETE");
    edit(&sandbox, "title = 'left'", "title = 'new'");
    sandbox.apply();

    assert_eq!(statuses(&sandbox)[1], "new todo");
    assert_eq!(query(&sandbox, "PRAGMA journal_mode"), ["delete"]);
}

#[test]
fn a_board_from_hermes_0_13_gets_only_its_own_columns_until_hermes_adds_the_rest() {
    let sandbox = diamond();
    execute(&sandbox, "DROP INDEX idx_tasks_session_id; DROP TABLE task_attachments");
    let newer = "branch_name model_override session_id goal_mode goal_max_turns project_id \
        block_kind block_recurrences";
    for column in newer.split(' ') {
        execute(&sandbox, &format!("ALTER TABLE tasks DROP COLUMN {column}"));
    }
    let schema = || query(&sandbox, "SELECT sql FROM sqlite_master WHERE sql NOT NULL");
    let old_schema = schema();

    let task = "x = { title = 'x', goal = true, workspace = 'worktree:/src', branch = 'x' }";
    sandbox.project.append("hermes.toml", task);
    sandbox.apply();
    assert_eq!(statuses(&sandbox)[4], "x ready");
    assert_eq!(schema(), old_schema);
    sandbox.assert_no_drift();

    let Some(hermes) = sandbox.hermes() else { return };
    hermes.run("kanban init").code(0);
    sandbox.assert_plan(&[("task.default/x", "update")]);
    sandbox.apply();
    let sql = "SELECT branch_name || goal_mode FROM tasks WHERE title = 'x'";
    assert_eq!(query(&sandbox, sql), ["x1"]);
}

#[test]
fn a_read_only_board_can_be_planned_with_or_without_its_log() {
    let sandbox = Sandbox::unprivileged();
    for manifest in [DIAMOND, &DIAMOND.replace("title = 'left'", "title = 'only in the log'")] {
        sandbox.manifest(manifest).apply();
        sandbox.finish(sandbox.tool("chmod").args(["-R", "a-w"]).arg(&*sandbox.home)).code(0);
        sandbox.assert_no_drift();
        sandbox.finish(sandbox.tool("chmod").args(["-R", "u+w"]).arg(&*sandbox.home)).code(0);
    }
    assert!(sandbox.home.exists("kanban.db-wal"));
}
