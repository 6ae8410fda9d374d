//! Where boards are, and databases that are old, damaged or read-only.

use serde_json::json;

use super::{DIAMOND, diamond, edit, execute, planned, query, statuses};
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
fn the_journal_mode_is_left_to_hermes() {
    for mode in ["delete", "wal"] {
        let sandbox = diamond();
        assert_eq!(query(&sandbox, "PRAGMA journal_mode"), ["delete"]);
        execute(&sandbox, &format!("PRAGMA journal_mode = {mode}"));
        edit(&sandbox, "title = 'left'", "title = 'new'");
        sandbox.apply();

        assert_eq!(statuses(&sandbox)[1], "new todo");
        assert_eq!(query(&sandbox, "PRAGMA journal_mode"), [mode]);
    }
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
    sandbox.manifest(DIAMOND).apply();
    execute(&sandbox, "PRAGMA journal_mode = WAL");
    for manifest in [DIAMOND, &DIAMOND.replace("title = 'left'", "title = 'only in the log'")] {
        sandbox.manifest(manifest).apply();
        sandbox.finish(sandbox.tool("chmod").args(["-R", "a-w"]).arg(&*sandbox.home)).code(0);
        sandbox.assert_no_drift();
        sandbox.finish(sandbox.tool("chmod").args(["-R", "u+w"]).arg(&*sandbox.home)).code(0);
    }
    assert!(sandbox.home.exists("kanban.db-wal"));
}

#[test]
fn a_paused_hermes_or_its_list_of_profiles_keeps_a_task_from_starting() {
    let sandbox = Sandbox::new();
    let starts = |setting: &str| {
        sandbox.manifest(&format!("{setting}\n{DIAMOND}"));
        planned(&sandbox, "starts_now")["top"] == true
    };
    assert!(starts("config.kanban.dispatch_profiles = ['Dev']"));
    assert!(!starts("config.kanban.dispatch_profiles = ['ops']"));
    sandbox.home.write("ESTOP", "");
    assert!(!starts(""));
}

#[test]
fn later_fields_of_a_task_are_declared_and_unknown_ones_are_kept_and_listed() {
    let sandbox = diamond();
    execute(
        &sandbox,
        "ALTER TABLE tasks ADD future TEXT; UPDATE tasks SET future = 'x' WHERE title = 'left'",
    );
    edit(&sandbox, "title = 'left'", "title = 'left', model = 'big', provider = 'acme'");
    sandbox.apply();
    let sql =
        "SELECT model_override || provider_override || future FROM tasks WHERE title = 'left'";
    assert_eq!(query(&sandbox, sql), ["bigacmex"]);
    sandbox.assert_no_drift();
    sandbox.run("init --from-home -f again/hermes.toml").code(0).says("left (future)");
    assert!(sandbox.project.read("again/hermes.toml").contains("provider = \"acme\""));
}

#[test]
fn a_child_takes_its_parents_tenant_and_subscribers_on_a_later_board() {
    let sandbox = diamond();
    execute(
        &sandbox,
        "ALTER TABLE kanban_notify_subs ADD delivery_mode TEXT;
         UPDATE tasks SET tenant = 'acme' WHERE title = 'bottom';
         INSERT INTO kanban_notify_subs (task_id, platform, chat_id, created_at)
         SELECT id, 'telegram', '1001', 0 FROM tasks WHERE title = 'bottom'",
    );
    sandbox.project.append("hermes.toml", "child = { title = 'child', parents = ['bottom'] }");
    sandbox.apply();
    let sql = "SELECT tenant || chat_id FROM tasks JOIN kanban_notify_subs ON task_id = id WHERE title = 'child'";
    assert_eq!(query(&sandbox, sql), ["acme1001"]);
    sandbox.assert_no_drift();
}
