//! `run`, `wait` and `apply --retry`, with the real dispatcher at work.

use serde_json::{Value, json};

use super::graphs::RELEASE;
use super::live::Running;
use super::{edit, execute, query, statuses};
use crate::support::Sandbox;

/// Its workers finish a tick after they start, and cannot start on the model `typo`.
const DISPATCHER: &str = r#"
import select
# See `the_dispatcher_runs_each_task_once_and_in_order_while_applies_go_on`.
kb._check_file_length_invariant = lambda connection: None
log, working = [], []
def spawn(task, workspace):
    log.append(task.title)
    if task.model_override == "typo":
        raise RuntimeError("there is no model `typo`")
    working.append(task)
report("polling")
input()
while not select.select([sys.stdin], [], [], 0.05)[0]:
    while working:
        assert kb.complete_task(db, working.pop().id, result="ok")
    kb.dispatch_once(db, spawn_fn=spawn)
report(log)
"#;

fn start(sandbox: &Sandbox, tag: &str) -> Value {
    let line =
        format!("run release --board default --run {tag} --set tag={tag} --yes --format json");
    sandbox.run(&line).code(0).json()
}

#[test]
fn two_runs_overlap_and_a_third_is_retried_without_its_finished_tasks() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.manifest(RELEASE);
    assert_eq!(
        ["1", "2", "1"].map(|tag| start(&sandbox, tag)["created"].clone()),
        [true, true, false]
    );
    let mut dispatcher = Running::start(hermes.kanban_script(DISPATCHER));
    dispatcher.hear();
    dispatcher.nudge();
    sandbox.run("wait default --run 1 --timeout 2m").code(0).says("3 of 3 done");
    sandbox.run("wait default --timeout 2m").code(0).says("6 of 6 done");
    sandbox.assert_no_drift();

    edit(&sandbox, "parents =", "model = 'typo', parents =");
    start(&sandbox, "3");
    let stuck =
        sandbox.run("wait default --run 3 --timeout 2m").code(2).says("2 of 3 done, 1 failed");
    stuck
        .says("failed: there is no model `typo`")
        .says("hermesctl apply --retry task.default/ship@3");

    edit(&sandbox, "\", model = 'typo'", " again\"");
    sandbox.run("apply --retry task.default/ship@3").code(1).says("--yes");
    sandbox.run("apply --yes --retry ship@3").code(0).says("Unblocked");
    sandbox.run("wait default --run 3 --timeout 2m").code(0);
    sandbox.run("apply --yes --retry task.default/ship@3").code(1).says("it is done");

    dispatcher.nudge();
    let log: Vec<String> = serde_json::from_value(dispatcher.hear()).unwrap();
    assert!(
        log[..4].iter().all(|title| title.starts_with("build")),
        "the runs did not overlap: {log:?}"
    );
    assert_eq!((log.len(), &log[8..]), (10, &["ship 3".to_owned(), "ship 3 again".to_owned()][..]));
}

#[test]
fn a_declared_task_is_retried_with_its_correction_and_the_profile_that_it_needs() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.manifest("[boards.default.tasks]\na = { title = 'a', assignee = 'default', model = 'typo', max_retries = 1 }\n").apply();
    let mut dispatcher = Running::start(hermes.kanban_script(DISPATCHER));
    dispatcher.hear();
    dispatcher.nudge();
    let report = sandbox.run("wait default --timeout 2m --format json").code(2).json();
    assert_eq!(
        (&report["ending"], &report["board"]["tasks"][0]["stop"]["kind"]),
        (&json!("stuck"), &json!("failed"))
    );

    edit(&sandbox, "'default', model = 'typo'", "'fixer', model = 'right'");
    sandbox.project.append("hermes.toml", "[profiles.fixer]");
    sandbox.run("plan").says("apply --retry task.default/a");
    sandbox.run("apply --yes --retry task.default/a").code(0).never_says("warning");
    sandbox.run("wait default --timeout 2m").code(0);
    assert_eq!(
        query(&sandbox, "SELECT assignee || ' ' || model_override FROM tasks"),
        ["fixer right"]
    );
    assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with("typo").len(), 1);
    sandbox.run("plan --check").code(0).never_says("warning");
}

#[test]
fn wait_ends_at_once_where_only_a_person_can_help_and_otherwise_at_the_time_out() {
    let sandbox = Sandbox::new();
    sandbox.run("wait default").code(1).says("no task");
    sandbox.manifest(
        "[boards.default.tasks]
         gate = { title = 'gate', hold = true }
         open = { title = 'open' }
         lost = { title = 'lost', assignee = 'ghost' }
         next = { title = 'next', assignee = 'default', parents = ['gate'] }",
    );
    sandbox.apply();
    let home = sandbox.home.snapshot();
    let stuck = sandbox.run("wait default").code(2).says("without a person").says("on hold until");
    stuck
        .says("it has no assignee")
        .says("`ghost` is no profile")
        .says("hermes kanban --board default unblock");
    sandbox.run("wait default --run typo").code(1).says("no run `typo`");
    sandbox.run("apply --yes --retry task.default/gate").code(1).says("has never run");
    home.assert_unchanged();

    execute(&sandbox, "UPDATE tasks SET status = 'done' WHERE title = 'gate'");
    sandbox.run("wait default --timeout 1").code(2).says("The time is up");
}

#[test]
fn a_run_needs_a_yes_and_its_values_and_no_plan_or_import_takes_it() {
    let sandbox = Sandbox::new();
    sandbox.manifest(RELEASE);
    sandbox
        .run("run release --board default --run 1 --set tag=1")
        .code(1)
        .says("starts at once")
        .says("--yes");
    sandbox.run("run release --board default --run 1 --yes").code(1).says("needs a value for tag");
    sandbox.run("run release --board ../x --run 1 --set tag=1 --yes").code(1).says("slug");
    assert!(!sandbox.home.exists(""));

    let line = "run release --board default --run 1 --set tag={{host}} --yes";
    for run in [(); 3].map(|()| sandbox.command(line).spawn().unwrap()) {
        sandbox.wait(run).code(0);
    }
    sandbox
        .run("run release --board default --run 1 --set tag=2 --yes")
        .code(1)
        .says("other values");
    sandbox.manifest("[boards.default]\nrun = '1'\ntasks.ship.title = 'mine'").apply();
    sandbox.manifest("").apply();
    assert_eq!(
        statuses(&sandbox),
        [
            "build {{host}} linux/arm ready",
            "build {{host}} x86 ready",
            "mine archived",
            "ship {{host}} todo"
        ]
    );
    sandbox.project.remove("hermes.toml");
    sandbox.run("init --from-home").code(0);
    assert!(!sandbox.project.read("hermes.toml").contains("build"));
}
