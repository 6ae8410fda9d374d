//! `gc` deletes nothing that is needed, wherever it is stopped and whatever it cannot read.

use crate::support::{HERMESCTL, Outcome, Sandbox, steps};

const STATES: [&str; 2] = ["user/.hermes/.hermesctl", "volume/.hub/hermesctl"];

/// Three generations of a skill in the home and one in a volume, and one rescued edit.
fn three_generations(sandbox: Sandbox) -> Sandbox {
    sandbox.project.skill("notes", "notes").skill("shared", "shared");
    sandbox.manifest(
        "skills.notes = { source = './notes', on_edit = 'overwrite' }
         volumes.team = { path = '../volume', skills.shared = './shared' }",
    );
    for version in ["first", "second", "third"] {
        sandbox.project.write("notes/v.md", version).write("shared/v.md", version);
        if version == "third" {
            sandbox.home.write("skills/notes/mine.md", "my edit");
        }
        sandbox.apply();
    }
    sandbox
}

fn state_files(sandbox: &Sandbox) -> Vec<String> {
    let files_of = |state| {
        sandbox.root.dir(state).files().into_iter().map(move |file| format!("{state}/{file}"))
    };
    STATES.into_iter().flat_map(files_of).collect()
}

/// Runs `gc` on a fresh copy of one scene with each step's fault, until a run meets none.
fn sweep(fault: &str, check: impl Fn(&Sandbox, &Outcome, &[String])) {
    let sandbox = three_generations(Sandbox::new());
    let before = state_files(&sandbox);
    let shell = |script: &str| sandbox.finish(sandbox.tool("sh").args(["-c", script])).code(0);
    shell("cd .. && mkdir saved && cp -pR user volume saved");
    for step in steps() {
        shell("cd .. && rm -rf user volume && cp -pR saved/user saved/volume .");
        let mut gc = sandbox.command("gc --keep 2");
        let stopped = sandbox.finish(gc.env("HERMESCTL_FAULT", format!("{fault}:{step}")));
        if stopped.status == Some(0) && !stopped.stderr.contains("injected") {
            stopped.says("Dropped 2 generations");
            return assert!(step > 12, "only {step} steps");
        }
        check(&sandbox, &stopped, &before);

        let is_first_listed = sandbox.home.exists(".hermesctl/generations/1.json");
        for state in STATES {
            let has_first = !sandbox.root.dir(state).dir("trees").files_with("first").is_empty();
            assert!(has_first || !is_first_listed, "step {step}\n{stopped}");
        }
        sandbox.run("gc --keep 2").code(0);
        for state in STATES {
            assert_eq!(sandbox.root.dir(state).dir("trees").files().len(), 1, "step {step}");
        }
        assert_eq!(sandbox.home.files_with("my edit").len(), 1, "step {step}");
        sandbox.run("rollback 2 --yes").code(0);
        assert_eq!(sandbox.home.read("skills/notes/v.md"), "second");
        assert_eq!(sandbox.root.read("volume/shared/v.md"), "second");
    }
}

fn assert_nothing_deleted(sandbox: &Sandbox, before: &[String]) {
    for file in before {
        assert!(sandbox.root.exists(file), "{file} is gone");
    }
}

#[test]
fn a_crash_at_any_step() {
    sweep("crash", |_, stopped, _| assert_eq!(stopped.status, None, "{stopped}"));
}

#[test]
fn a_write_error_at_any_step() {
    sweep("error", |_, stopped, _| assert_eq!(stopped.status, Some(1), "{stopped}"));
}

#[test]
fn a_read_error_at_any_step_deletes_nothing() {
    sweep("read-error", |sandbox, stopped, before| {
        // Only looking for old trash may fail without stopping the run.
        if !stopped.stderr.contains("nothing there is needed") {
            assert_eq!(stopped.status, Some(1), "{stopped}");
            assert_nothing_deleted(sandbox, before);
        }
    });
}

#[test]
fn running_out_of_file_descriptors_deletes_nothing() {
    let sandbox = three_generations(Sandbox::new());
    let before = state_files(&sandbox);
    let script = "ulimit -n 5 && exec \"$0\" gc --keep 2";
    let outcome = sandbox.finish(sandbox.tool("sh").args(["-c", script, HERMESCTL]));
    outcome.code(1).says("Too many open files");
    assert_nothing_deleted(&sandbox, &before);
}

#[test]
fn a_home_with_no_lock_file_is_collected() {
    let sandbox = three_generations(Sandbox::new());
    sandbox.home.remove(".hermesctl/lock");
    let report = sandbox.run("gc --rescued --format json").code(0).json();
    assert_eq!([&report["rescues_dropped"], &report["rescues_kept"]], [1, 0]);
    assert!(sandbox.home.files_with("my edit").is_empty());
}

#[test]
fn a_read_only_home_is_an_error_and_a_read_only_volume_a_warning() {
    let sandbox = three_generations(Sandbox::unprivileged());
    let make_read_only =
        |dir| sandbox.finish(sandbox.tool("chmod").args(["-R", "a-w", dir])).code(0);
    make_read_only("../volume");
    sandbox.run("gc --keep 2").code(0).says("left as it is").says("Dropped 1 generation");
    make_read_only("../user/.hermes");
    sandbox.run("gc --rescued").code(1).says("Permission denied");
    assert_eq!(sandbox.home.files_with("my edit").len(), 1);
}
