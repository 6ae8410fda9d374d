//! Other writers: Hermes, a second apply, and a person who presses Ctrl-C.

use std::io::Write;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Outcome, Sandbox, await_line};

/// An apply that has stopped just before a step, such as `swap:skills/notes`.
fn paused(sandbox: &Sandbox, step: &str) -> Child {
    paused_in(sandbox, "apply --yes", step)
}

fn paused_in(sandbox: &Sandbox, line: &str, step: &str) -> Child {
    let mut command = sandbox.command(line);
    command.env("HERMESCTL_FAULT", format!("pause:{step}")).stdin(Stdio::piped());
    let mut child = command.spawn().unwrap();
    await_line(&mut child, "paused");
    child
}

fn resume(sandbox: &Sandbox, mut child: Child) -> Outcome {
    child.stdin.take().unwrap().write_all(b"\n").unwrap();
    sandbox.wait(child)
}

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

/// `notes` is installed, and its source has changed since.
fn upgrade() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes");
    sandbox.manifest("skills.notes = './notes'\n").apply();
    sandbox.project.append("notes/SKILL.md", "upgraded\n");
    sandbox
}

#[test]
fn an_edit_between_the_check_and_the_swap_is_kept_and_reported() {
    for (step, no_exchange) in [("swap:skills/notes", false), ("rename to:0.old", true)] {
        let mut sandbox = upgrade();
        if no_exchange {
            sandbox.env("HERMESCTL_NO_EXCHANGE", "1");
        }
        let apply = paused(&sandbox, step);
        sandbox.home.append("skills/notes/SKILL.md", "just in time\n");
        resume(&sandbox, apply).code(0).says("Rescued ~/.hermes/.hermesctl/rescued/2-");
        assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with("just in time").len(), 1);
        sandbox.assert_no_drift();
    }
}

#[test]
fn what_appears_before_a_create_or_changes_before_a_delete_is_kept() {
    let sandbox = upgrade();
    sandbox.project.skill("new", "new");
    sandbox.manifest("skills.new = './new'");
    let apply = paused(&sandbox, "place:skills/new");
    sandbox.home.write("skills/new/SKILL.md", "theirs").write("skills/notes/late.md", "theirs");
    resume(&sandbox, apply).code(0).says("Rescued");
    assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with("theirs").len(), 2);
}

#[test]
fn a_write_to_a_shared_file_just_before_our_swap_survives_in_place() {
    let sandbox = Sandbox::new();
    sandbox.home.write("config.yaml", "a: 1\n");
    sandbox.manifest("config.ours = true");
    let apply = paused(&sandbox, "swap:config.yaml");
    sandbox.home.write("config.yaml", "a: 1\ntheirs: 2\n");
    resume(&sandbox, apply).code(0);
    assert_eq!(sandbox.home.read("config.yaml"), "a: 1\ntheirs: 2\nours: true\n");
}

#[test]
fn a_second_apply_waits_and_says_for_whom() {
    let sandbox = upgrade();
    let first = paused(&sandbox, "swap:skills/notes");
    let mut second = sandbox.command("apply --yes").spawn().unwrap();
    assert!(await_line(&mut second, "Waiting").contains(&format!("process {} on ", first.id())));
    sandbox.run("plan").code(0).says("is running or was cut short");
    resume(&sandbox, first).code(0).says("Applied 1 change");
    sandbox.wait(second).code(0).says("No changes");
}

#[test]
fn a_killed_apply_leaves_no_stale_lock() {
    let sandbox = upgrade();
    let first = paused(&sandbox, "swap:skills/notes");
    signal(&first, Signal::KILL);
    assert_eq!(sandbox.wait(first).status, None);
    sandbox.apply().never_says("Waiting");
    sandbox.assert_no_drift();
}

#[test]
fn ctrl_c_before_the_first_swap_changes_nothing() {
    let sandbox = upgrade();
    let skills = sandbox.home.dir("skills").snapshot();
    let apply = paused(&sandbox, "write:0/SKILL.md");
    signal(&apply, Signal::INT);
    resume(&sandbox, apply).code(1).says("interrupted; nothing was changed");
    skills.assert_unchanged();
    assert!(!sandbox.home.exists(".hermesctl/staging"));
}

#[test]
fn ctrl_c_during_the_swaps_lets_them_finish() {
    let sandbox = upgrade();
    let apply = paused(&sandbox, "swap:skills/notes");
    signal(&apply, Signal::INT);
    resume(&sandbox, apply).code(0).says("generation 2");
    sandbox.assert_no_drift();
}

#[test]
fn twelve_applies_beside_hermes_adding_taps_tear_no_file() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    for n in 0..12 {
        sandbox.project.skill(&format!("s{n}"), &format!("s{n}"));
        let manifest = format!("taps = ['ours/r{n}']\nskills.s{n} = './s{n}'\nconfig.n = {n}");
        sandbox.project.write(&format!("{n}.toml"), manifest);
    }
    // The function behind `hermes skills tap add`, so that it loops faster than Python starts.
    // The pause waits for nothing: it sets the pace of the other writer.
    let mut looping = hermes.script(
        "
        import itertools, os, time
        from hermes_cli.skills_hub import do_tap
        for n in itertools.takewhile(lambda _: not os.path.exists('stop'), range(100_000)):
            do_tap('add', f'theirs/r{n}')
            print('looping' if n == 0 else '', end='\\n' if n == 0 else '', flush=True)
            time.sleep(0.01)
        ",
    );
    let mut looping = looping.spawn().unwrap();
    await_line(&mut looping, "looping");
    let draining = std::thread::spawn(|| looping.wait_with_output().unwrap());

    let applies: Vec<_> = (0..12)
        .map(|n| sandbox.command(&format!("apply --yes -f {n}.toml")).spawn().unwrap())
        .collect();
    let outcomes: Vec<_> = applies.into_iter().map(|apply| sandbox.wait(apply)).collect();
    sandbox.project.write("stop", "");
    assert!(draining.join().unwrap().status.success());
    outcomes.into_iter().for_each(|outcome| _ = outcome.code(0));

    let taps = sandbox.home.json("skills/.hub/taps.json");
    assert!(taps["taps"].as_array().unwrap().iter().any(|tap| tap["repo"] == "theirs/r0"));
    let installed = sandbox.home.json("skills/.hub/lock.json")["installed"].clone();
    assert_eq!(installed.as_object().unwrap().len(), 1);
    let history = sandbox.run("history --format json").json();
    assert_eq!(history["generations"].as_array().unwrap().len(), 12);
}

#[test]
fn adopt_does_not_take_half_of_a_rollback_for_an_edit() {
    for is_killed in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.project.skill("a", "a").skill("b", "b");
        sandbox.manifest("skills.a = './a'\nskills.b = './b'\n").apply();
        sandbox.project.append("a/SKILL.md", "newer\n").append("b/SKILL.md", "newer\n");
        sandbox.apply();

        let rollback = paused_in(&sandbox, "rollback --yes", "swap:skills/b");
        assert!(!sandbox.home.read("skills/a/SKILL.md").contains("newer"));
        if is_killed {
            signal(&rollback, Signal::KILL);
            sandbox.wait(rollback);
            sandbox.run("adopt skill.a").code(0);
        } else {
            let mut adopt = sandbox.command("adopt skill.a").spawn().unwrap();
            await_line(&mut adopt, "Waiting for");
            resume(&sandbox, rollback).code(0);
            sandbox.wait(adopt).code(0);
        }
        assert!(sandbox.project.read("a/SKILL.md").contains("newer"));
    }
}
