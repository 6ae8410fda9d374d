//! `[graphs]`, `for_each`, and what reports say of a board.

use serde_json::json;

use super::{edit, execute, planned, query, statuses};
use crate::support::Sandbox;

pub const RELEASE: &str = r#"version = 2
vars.targets = ["x86", "linux/arm"]

[graphs.release]
params = ["tag"]
defaults = { assignee = "default", max_retries = 1 }
tasks.ship = { title = "ship {{ tag }}", parents = ["build"] }
tasks.build = { title = "build {{ tag }} {{ item }}", for_each = "{{ targets }}" }
"#;

fn released(tag: &str) -> String {
    format!("{RELEASE}[boards.default]\ngraph = 'release'\nwith.tag = '{tag}'\nrun = '{tag}'\n")
}

#[test]
fn a_board_gets_a_graphs_tasks_and_can_change_add_and_drop_them() {
    let sandbox = Sandbox::new();
    sandbox.manifest(&released("1.10"));
    let parents =
        json!({ "build-x86": [], "build-linux-arm": [], "ship": ["build-linux-arm", "build-x86"] });
    assert_eq!(planned(&sandbox, "parents"), parents);

    sandbox.project.append(
        "hermes.toml",
        "tasks.ship = false
         tasks.build.priority = '{{ 2 + 1 }}'
         tasks.sign = { title = 'sign {{ item.key }}', parents = ['build-{{ item.name }}'], for_each = [{ name = 'x86', key = 'A' }] }",
    );
    sandbox.apply();
    let rows = query(
        &sandbox,
        "SELECT format('%s %s %d %d', title, assignee, priority, max_retries) FROM tasks ORDER BY 1",
    );
    assert_eq!(
        rows,
        ["build 1.10 linux/arm default 3 1", "build 1.10 x86 default 3 1", "sign A default 0 1"]
    );
    assert_eq!(planned(&sandbox, "parents")["sign-x86"], json!(["build-x86"]));
    sandbox.assert_no_drift();
}

#[test]
fn a_mistake_in_a_graph_or_its_use_points_at_its_line() {
    let sandbox = Sandbox::new();
    for (old, new, line, cause) in [
        ("graph = 'release'", "graph = 'relase'", 10, "the graphs are release"),
        ("with.tag = '1'", "", 10, "needs a value for tag"),
        ("with.tag", "with.tga", 11, "no parameter `tga`"),
        ("ship {{ tag }}", "ship {{ item }}", 7, "unknown name `item`"),
        ("\"{{ targets }}\"", "[]", 8, "has no item"),
        ("\"{{ targets }}\"", "['a/b', 'a b']", 8, "two tasks have the key `build-a-b`"),
        ("\"{{ targets }}\"", "'{{ range(99999) | list + [1, 2] }}'", 8, "limited to 100000 tasks"),
        ("[boards", "[graphs.unused.tasks.a]\ntitel = 'a'\n[boards", 10, "did you mean `title`"),
    ] {
        sandbox.manifest(&released("1").replace(old, new));
        sandbox.run("apply --yes").code(1).says(cause).says(&format!("hermes.toml:{line}:"));
    }
    assert!(!sandbox.home.exists(""));
}

#[test]
fn an_abandoned_run_comes_back_held_by_rollback_or_by_the_manifest() {
    for by_rollback in [true, false] {
        let sandbox = Sandbox::new();
        sandbox.manifest(&released("1")).apply();
        execute(&sandbox, "UPDATE tasks SET status = 'done' WHERE title LIKE 'build%'");
        sandbox.manifest(&released("2")).apply();
        sandbox.run("wait default --run 1").code(2).says("archived tasks of this run");

        sandbox.manifest(&released("1"));
        let command = if by_rollback { "rollback --yes" } else { "apply --yes" };
        sandbox
            .run(command)
            .code(0)
            .says("held: its run was abandoned")
            .never_says("starts at once");
        sandbox.assert_no_drift();
        let Some(hermes) = sandbox.hermes() else { return };
        hermes.kanban("assert not kb.dispatch_once(db, spawn_fn=lambda *_: None).spawned");
        assert!(statuses(&sandbox).contains(&"ship 1 blocked".into()));
        hermes.kanban("assert kb.unblock_task(db, id('ship@1'))");
        sandbox.assert_no_drift();
    }
}

#[test]
fn every_report_has_a_boards_progress_and_tells_failed_from_held() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.home.write(".env", "DB_PASSWORD=correct-horse-battery\n");
    sandbox.manifest(
        "[boards.default.tasks]
         first = { title = 'as it ran' }
         broken = { title = 'b', assignee = 'default', max_retries = 1 }
         asks = { title = 'c' }
         last = { title = 'd', parents = ['broken'] }",
    );
    sandbox.apply();
    hermes.kanban(
        r#"
        assert kb.complete_task(db, id("first"), result="ok")
        assert kb.block_task(db, id("asks"), reason="which <b>region</b>?")
        def spawn(task, workspace):
            raise RuntimeError("no login with correct-horse-battery")
        kb.dispatch_once(db, spawn_fn=spawn)
        "#,
    );
    edit(&sandbox, "as it ran", "never ran");

    assert_eq!(planned(&sandbox, "title")["first"], "as it ran");
    assert_eq!(
        planned(&sandbox, "stop")["asks"],
        json!({ "kind": "held", "reason": "which <b>region</b>?" })
    );
    for format in ["text", "markdown", "html"] {
        let report =
            sandbox.run(&format!("plan --format {format}")).code(0).never_says("correct-horse");
        report
            .says("1 of 4 done, 1 waiting, 1 failed, 1 held")
            .says("no login with")
            .says("region");
    }
    let page = sandbox.run("plan --format html").never_says("<b>region").says("broken · failed");
    page.says("class=\"node failed\"").says("class=\"node held\"").says("class=\"node done\"");
}
