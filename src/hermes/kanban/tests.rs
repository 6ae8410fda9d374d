//! Races and sizes that a test of the whole program cannot arrange, on real SQLite files.

use std::fs;
use std::path::PathBuf;

use rusqlite::Connection;
use tempfile::TempDir;

use super::*;

struct Fixture {
    directory: TempDir,
    database: PathBuf,
}

impl Fixture {
    fn with(ops: &[Op]) -> Self {
        let directory = TempDir::with_prefix("odd ?#% name").unwrap();
        let database = directory.path().join("kanban.db");
        fs::write(&database, "").unwrap();
        assert_eq!(commit(&database, ops, 1).unwrap(), [""; 0]);
        Self { directory, database }
    }

    fn board(&self) -> Board {
        Board::read(&self.database).unwrap()
    }

    fn status(&self, name: &str) -> String {
        self.board().row(&key(name)).unwrap().status.clone()
    }

    fn sql(&self, sql: &str) {
        Connection::open(&self.database).unwrap().execute_batch(sql).unwrap();
    }

    fn update(&self, previous: Task, task: Task) -> Op {
        let key = key(&previous.title);
        let seen = self.board().row(&key).unwrap().task.clone();
        Op::Update { key, previous: Some(previous), seen, task }
    }

    fn files(&self) -> Vec<(PathBuf, Vec<u8>, std::time::SystemTime)> {
        let paths = fs::read_dir(&self.directory).unwrap().map(|entry| entry.unwrap().path());
        let modified = |path: &PathBuf| path.metadata().unwrap().modified().unwrap();
        paths.map(|path| (path.clone(), fs::read(&path).unwrap(), modified(&path))).collect()
    }
}

fn key(name: &str) -> String {
    idempotency_key(name, None)
}

fn task(name: &str, parents: &[&str]) -> Task {
    Task {
        title: name.into(),
        parents: parents.iter().map(|p| key(p)).collect(),
        ..Task::default()
    }
}

fn create(name: &str, parents: &[&str]) -> Op {
    Op::Create { key: key(name), task: task(name, parents) }
}

#[test]
fn keys_name_their_task_until_it_is_retired() {
    assert_eq!(task_key(&idempotency_key("api", Some("a@b#retired"))), Some("api"));
    assert_eq!(task_key("hermesctl:api#retired"), None);
    assert_eq!(task_key("api"), None);
}

#[test]
fn durations_and_workspaces_are_spelled_as_in_hermes() {
    for (text, seconds) in [("90", 90), ("1.5H", 5400), (" 2 d ", 172_800)] {
        assert_eq!(parse_duration(text).unwrap(), seconds);
    }
    for text in ["", "0", "-5m", "infs", "nanh", "1e30d", "1h30m"] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
    assert_eq!(Workspace::parse("worktree: /a:b").unwrap().to_string(), "worktree:/a:b");
    for text in ["", "dir:", "scratch:/tmp", "tree"] {
        assert!(Workspace::parse(text).is_err(), "{text}");
    }
}

#[test]
fn reading_changes_no_file_in_any_state_of_the_log() {
    let fixture = Fixture::with(&[create("a", &[])]);
    let read_quietly = |name| {
        let before = fixture.files();
        assert_eq!(fixture.status(name), "ready");
        assert!(fixture.files() == before);
    };
    read_quietly("a");
    // As Hermes does when it first opens a board.
    fixture.sql("PRAGMA journal_mode = WAL");
    read_quietly("a");
    commit(&fixture.database, &[create("only-in-the-log", &[])], 2).unwrap();
    read_quietly("only-in-the-log");
    fs::remove_file(fixture.directory.path().join("kanban.db-shm")).unwrap();
    read_quietly("only-in-the-log");
}

#[test]
fn a_task_that_started_or_changed_since_the_plan_is_skipped() {
    let fixture = Fixture::with(&[create("a", &[]), create("b", &[]), create("c", &[])]);
    let urgent = |name| fixture.update(task(name, &[]), Task { priority: 9, ..task(name, &[]) });
    let ops = [urgent("a"), urgent("b"), Op::Retire { key: key("c") }];
    fixture.sql("UPDATE tasks SET started_at = 1 WHERE title IN ('a', 'c')");
    fixture.sql("UPDATE tasks SET body = 'mine' WHERE title = 'b'");

    assert_eq!(commit(&fixture.database, &ops, 2).unwrap(), ["a", "b", "c"].map(key));
    assert!(fixture.board().ours().all(|(_, row)| row.task.priority == 0 && row.status == "ready"));
}

#[test]
fn a_skipped_update_keeps_the_parents_that_hold_its_task_back() {
    let fixture = Fixture::with(&[create("a", &[]), create("b", &["a"]), create("c", &["b"])]);
    let ops = [
        create("d", &[]),
        fixture.update(task("c", &["b"]), task("c", &["d"])),
        Op::Retire { key: key("a") },
        Op::Retire { key: key("b") },
    ];
    fixture.sql("UPDATE tasks SET body = 'mine' WHERE title = 'c'");

    assert_eq!(commit(&fixture.database, &ops, 2).unwrap(), ["c", "b", "a"].map(key));
    assert_eq!(["a", "b", "c"].map(|name| fixture.status(name)), ["ready", "todo", "todo"]);
}

#[test]
fn a_deleted_parent_is_no_difference_but_a_new_one_is() {
    let fixture = Fixture::with(&[create("a", &[]), create("b", &["a"])]);
    fixture.sql("DELETE FROM tasks WHERE title = 'a'; DELETE FROM task_links");
    let board = fixture.board();
    let row = board.row(&key("b")).unwrap();
    let (applied, extended) = (task("b", &["a"]), task("b", &["a", "new"]));

    assert_eq!(row.as_declared(&[&applied, &applied]), applied);
    assert_eq!(row.as_declared(&[&extended, &applied]), applied);
}

#[test]
fn the_forecast_is_what_the_commit_does() {
    let held = Task { hold: true, ..task("held", &[]) };
    let hold = Op::Create { key: key("held"), task: held.clone() };
    let fixture =
        Fixture::with(&[create("a", &[]), create("b", &["a"]), create("c", &["b"]), hold]);
    let ops = [
        fixture.update(task("b", &["a"]), task("b", &[])),
        fixture.update(held, task("held", &[])),
        Op::Retire { key: key("a") },
    ];
    let forecast = fixture.board().forecast(&ops).unwrap();
    commit(&fixture.database, &ops, 2).unwrap();

    assert_eq!(forecast.released[&key("a")], ["b"]);
    assert_eq!(forecast.released[&key("held")], ["held"]);
    for (name, status) in [("b", "ready"), ("c", "todo"), ("held", "ready")] {
        assert_eq!([&forecast.status[&key(name)], &fixture.status(name)], [status; 2]);
    }
    assert!(fixture.board().row(&key("a")).is_none());
}

#[test]
fn a_long_chain_needs_no_recursion_even_to_find_its_cycle() {
    let link = |n: usize| create(&n.to_string(), &[&n.wrapping_sub(1).to_string()]);
    let fixture = Fixture::with(&(0..10_000).map(link).collect::<Vec<_>>());
    assert_eq!([fixture.status("0"), fixture.status("9999")], ["ready", "todo"]);

    let ops = [fixture.update(task("0", &[]), task("0", &["9999"]))];
    let error = fixture.board().forecast(&ops).unwrap_err();
    assert!(error.to_string().contains("wait for each other: 0, 1, 10,"));
}
