//! Each command that changes the repository is stopped at each of its steps and reads in turn.

use std::collections::BTreeMap;

use walkdir::WalkDir;

use crate::support::{Dir, Outcome, Sandbox};

const PLACES: [&str; 2] = ["project", "user"];

/// A home with a remote skill and a local one. All that the commands need is in the cache.
fn scene() -> Sandbox {
    let mut sandbox = Sandbox::new();
    // With one thread, step N is the same step in every run.
    sandbox.env("RAYON_NUM_THREADS", "1");
    let repo = sandbox.repo("acme/skills");
    repo.skill("remote", "remote").skill("other", "other");
    repo.commit();
    sandbox.project.skill("local", "local").write("local/was-a-file", "old");
    sandbox.manifest("[skills]\nlocal = './local'\nremote = 'acme/skills/remote'\n").apply();
    sandbox
}

fn adoption() -> Sandbox {
    let sandbox = scene();
    let skills = sandbox.home.dir("skills");
    skills.skill("made", "made").append("remote/SKILL.md", "edited\n");
    skills.append("local/SKILL.md", "edited\n").remove("local/was-a-file");
    skills.write("local/was-a-file/new.md", "new");
    sandbox
}

fn copy(sandbox: &Sandbox, from: &Dir, to: &Dir) {
    for place in PLACES {
        if to.exists(place) {
            to.remove(place);
        }
    }
    let mut cp = sandbox.tool("cp");
    cp.current_dir(&**from).arg("-pR").args(PLACES).arg(&**to);
    sandbox.finish(&mut cp).code(0);
}

/// Every file and directory, with its mode and its text.
fn contents(dir: &Dir) -> BTreeMap<String, String> {
    let mut contents = BTreeMap::new();
    for entry in WalkDir::new(dir).min_depth(1) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(dir).unwrap().to_str().unwrap();
        let text = if path.is_dir() { String::new() } else { dir.read(name) };
        contents.insert(name.to_owned(), format!("{:o} {text}", dir.mode(name)));
    }
    contents
}

/// After each fault, the next command to read the repository finds it as it was or as it was meant
/// to be. In the first case the command can be run again.
fn sweep(sandbox: &Sandbox, line: &str, faults: &[&str]) {
    let saved = sandbox.root.mkdir("saved");
    copy(sandbox, &sandbox.root, &saved);
    let run = |fault: &str| -> Outcome {
        copy(sandbox, &saved, &sandbox.root);
        sandbox.run_with_fault(line, fault)
    };
    let before = contents(&sandbox.project);
    run("none").code(0);
    let after = contents(&sandbox.project);
    assert_ne!(before, after);

    for &fault in faults {
        let (trace, mark) =
            if fault == "read-error" { ("trace-reads", "read:") } else { ("trace", "step:") };
        let traced = run(trace).code(0);
        let steps: Vec<_> = traced.stderr.lines().filter(|line| line.starts_with(mark)).collect();
        assert!(steps.len() > 3, "only {steps:?}");
        for (step, what) in (1..).zip(steps) {
            // A kill before a flush leaves the same as one before the next step.
            if fault == "crash" && what.starts_with("step:flush:") {
                continue;
            }
            let stopped = run(&format!("{fault}:{step}"));
            let context = format!("{fault} at step {step}\n{stopped}");
            // An import leaves out what it cannot read, and says so.
            if fault == "read-error" && stopped.stdout.contains("Not imported") {
                stopped.code(0).says("injected fault");
                continue;
            }
            if fault != "crash" {
                assert!(matches!(stopped.status, Some(0 | 1)), "{context}");
                let mut now = contents(&sandbox.project);
                now.retain(|name, _| !name.starts_with(".hermesctl-pending"));
                if stopped.status == Some(0) && sandbox.project.exists(".hermesctl-pending") {
                    stopped.clone().says("the next command tries again");
                }
                let is_undone = stopped.status == Some(1) && now == before;
                assert!(is_undone || now == after, "{context}\n{now:#?}");
            }
            // Until `init` has made a manifest, only `init` itself looks at the directory.
            if sandbox.project.exists("hermes.toml") {
                let check = sandbox.run("plan --check");
                assert!(matches!(check.status, Some(0 | 2)), "{context}\n{check}");
                let now = contents(&sandbox.project);
                if now == after {
                    continue;
                }
                assert_eq!(now, before, "{context}");
            }
            let again = sandbox.run(line);
            assert_eq!(again.status, Some(0), "{context}\n{again}");
            assert_eq!(contents(&sandbox.project), after, "{context}");
        }
    }
}

const ADOPT: &str = "adopt skill.made skill.local skill.remote";
const EVERY_FAULT: &[&str] = &["crash", "error", "read-error"];

#[test]
fn adopt() {
    sweep(&adoption(), ADOPT, EVERY_FAULT);
}

#[test]
fn adopt_without_exchange() {
    let mut sandbox = adoption();
    sandbox.env("HERMESCTL_NO_EXCHANGE", "1");
    sweep(&sandbox, ADOPT, &["crash", "error"]);
}

#[test]
fn add() {
    sweep(&scene(), "add acme/skills/other", EVERY_FAULT);
}

#[test]
fn remove() {
    sweep(&scene(), "remove remote", EVERY_FAULT);
}

#[test]
fn init_from_home() {
    let mut sandbox = Sandbox::new();
    sandbox.env("RAYON_NUM_THREADS", "1");
    sandbox.home.skill("skills/made", "made").write("SOUL.md", "Be brief.\n");
    sweep(&sandbox, "init --from-home", EVERY_FAULT);
}

#[test]
fn vendor() {
    let sandbox = scene();
    sandbox.run("vendor").code(0);
    sandbox.manifest("skills.other = 'acme/skills/other'\n");
    sweep(&sandbox, "vendor", EVERY_FAULT);
}
