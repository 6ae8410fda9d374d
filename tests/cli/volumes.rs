//! Shared volumes. A host here is a home of its own, with no state in common but the volume's.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;

use serde_json::json;
use walkdir::WalkDir;

use crate::support::{Dir, HERMESCTL, Outcome, Sandbox, is_root, skill_text};

const MANIFEST: &str = "
external_dirs = ['../volume']

[volumes.team]
path = '../volume'
skills.notes = './notes'
";
const FILES: [&str; 3] = ["SKILL.md", "references/a.md", "references/b.md"];

/// Declares version 1 of `notes`, and gives the volume, which does not exist yet.
fn declare(sandbox: &Sandbox) -> Dir {
    sandbox.manifest(MANIFEST);
    release(sandbox, 1);
    sandbox.root.dir("volume")
}

fn content(version: u32) -> String {
    skill_text("notes") + &format!("Version {version}\n").repeat(2_000)
}

fn release(sandbox: &Sandbox, version: u32) {
    for file in FILES {
        sandbox.project.dir("notes").write(file, content(version));
    }
}

/// The version that a file belongs to. It must be whole.
fn version_of(text: &str) -> u32 {
    let version = text.split_whitespace().last().unwrap().parse().unwrap();
    assert!(text == content(version), "a file of version {version} is torn");
    version
}

fn installed(volume: &Dir) -> [u32; 3] {
    FILES.map(|file| version_of(&volume.dir("notes").read(file)))
}

fn command_on(sandbox: &Sandbox, host: &str, line: &str) -> Command {
    sandbox.command(&format!("{line} --host {host} --home ../{host}"))
}

fn run_on(sandbox: &Sandbox, host: &str, line: &str) -> Outcome {
    sandbox.finish(&mut command_on(sandbox, host, line))
}

/// Starts the command, and returns once it has said `words`.
fn spawn_until(command: &mut Command, words: &str) -> Child {
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains(words)), "it never said `{words}`");
    child
}

#[test]
fn hermes_in_two_homes_lists_and_loads_the_volume_and_none_of_its_state() {
    let sandbox = Sandbox::new();
    let volume = declare(&sandbox);
    sandbox.project.append("hermes.toml", "skills.retired = './retired'\n");
    sandbox.project.skill("retired", "retired");
    run_on(&sandbox, "one", "apply --yes").code(0);

    // A rescued skill and a staged one both hold a SKILL.md.
    volume.append("retired/SKILL.md", "An edit.\n");
    run_on(&sandbox, "two", "apply --yes --force").code(0).says("Rescued");
    sandbox.manifest(MANIFEST);
    run_on(&sandbox, "two", "apply --yes").code(0);
    release(&sandbox, 2);
    let mut upgrade = command_on(&sandbox, "one", "apply --yes");
    let upgrade = spawn_until(upgrade.env("HERMESCTL_FAULT", "pause:swap:notes"), "paused");
    assert_eq!(volume.files().iter().filter(|it| it.ends_with("SKILL.md")).count(), 3);

    let hermes = sandbox.hermes();
    let assert_loads = |host: &str, version: u32| {
        let Some(hermes) = &hermes else { return };
        let mut script = hermes.script(
            "
            from hermes_cli.config import ensure_hermes_home
            from tools.skills_tool import skill_view, skills_list
            ensure_hermes_home()
            names = [skill['name'] for skill in json.loads(skills_list())['skills']]
            views = [skill_view('notes'), skill_view('notes', 'references/a.md')]
            report([names, [json.loads(view)['content'].splitlines()[-1] for view in views]])
            ",
        );
        let seen = sandbox.finish(script.env("HERMES_HOME", sandbox.root.join(host))).code(0);
        let line = format!("Version {version}");
        assert_eq!(seen.json(), json!([["notes"], [line, line]]), "on {host}");
    };
    assert_loads("two", 1);
    sandbox.wait(upgrade).code(0);
    for host in ["one", "two"] {
        assert_loads(host, 2);
        run_on(&sandbox, host, "plan --check").code(0);
    }
}

/// Reads `notes` as Hermes would, by path. `None` if it was absent or replaced meanwhile.
fn read_skill(volume: &Dir, may_be_absent: bool) -> Option<u32> {
    let dir = volume.join("notes");
    // While it is open, no other directory can take its inode.
    let opened = File::open(&dir);
    assert!(may_be_absent || opened.is_ok(), "the skill was absent");
    let opened = opened.ok()?;
    let versions = FILES.map(|file| Some(version_of(&fs::read_to_string(dir.join(file)).ok()?)));
    let stayed = dir.metadata().is_ok_and(|now| now.ino() == opened.metadata().unwrap().ino());
    let is_whole = versions[0].is_some() && versions == [versions[0]; 3];
    assert!(!stayed || is_whole, "a partial skill: {versions:?}");
    versions[0].filter(|_| stayed)
}

fn upgrade_under_a_reader(sandbox: &Sandbox, may_be_absent: bool) {
    let volume = declare(sandbox);
    sandbox.apply();
    for version in 2..=12 {
        release(sandbox, version);
        thread::scope(|scope| {
            let upgrade = scope.spawn(|| sandbox.apply());
            while !upgrade.is_finished() {
                let seen = read_skill(&volume, may_be_absent);
                assert!(seen.is_none_or(|seen| seen == version || seen == version - 1));
                let names = fs::read_dir(&volume).unwrap().map(|it| it.unwrap().file_name());
                names.for_each(|name| assert!(name == "notes" || name == ".hub", "{name:?}"));
            }
        });
        assert_eq!(read_skill(&volume, false), Some(version));
    }
}

#[test]
fn a_reader_always_finds_a_whole_skill_during_upgrades() {
    upgrade_under_a_reader(&Sandbox::new(), false);
}

#[test]
fn without_exchange_a_reader_finds_a_whole_skill_or_none() {
    upgrade_under_a_reader(Sandbox::new().env("HERMESCTL_NO_EXCHANGE", "1"), true);
}

#[test]
fn another_host_finishes_for_one_that_died_between_two_renames() {
    let mut sandbox = Sandbox::new();
    let volume = declare(sandbox.env("HERMESCTL_NO_EXCHANGE", "1"));
    run_on(&sandbox, "one", "apply --yes").code(0);
    release(&sandbox, 2);
    let mut apply = command_on(&sandbox, "one", "apply --yes");
    let mut apply = spawn_until(apply.env("HERMESCTL_FAULT", "pause:rename to:notes"), "paused");
    apply.kill().unwrap();
    apply.wait().unwrap();
    assert!(!volume.exists("notes"));

    run_on(&sandbox, "two", "plan --check").code(2).says("cut short");
    run_on(&sandbox, "two", "apply --yes").code(0).never_says("Rescued");
    assert_eq!(installed(&volume), [2; 3]);
    run_on(&sandbox, "one", "apply --yes").code(0).never_says("Rescued");
    run_on(&sandbox, "one", "plan --check").code(0).never_says("cut short");
}

#[test]
fn a_second_host_waits_for_the_first_and_then_plans_afresh() {
    let sandbox = Sandbox::new();
    let volume = declare(&sandbox);
    run_on(&sandbox, "one", "apply --yes").code(0);
    release(&sandbox, 2);

    let mut first = command_on(&sandbox, "one", "apply --yes");
    let first = spawn_until(first.env("HERMESCTL_FAULT", "pause:swap:notes"), "paused");
    let holder = format!("Waiting for process {}", first.id());
    let second = spawn_until(&mut command_on(&sandbox, "two", "apply --yes"), &holder);
    assert_eq!(installed(&volume), [1; 3]);

    sandbox.wait(first).code(0).says("volume.team/notes");
    sandbox.wait(second).code(0).never_says("volume.team/notes");
    assert_eq!(installed(&volume), [2; 3]);
}

#[test]
fn of_hosts_that_race_for_a_new_volume_one_fills_it() {
    let sandbox = Sandbox::new();
    let volume = declare(&sandbox);
    let start = |host| command_on(&sandbox, host, "apply --yes --format json").spawn().unwrap();
    let plans = ["a", "b", "c", "d"].map(start).map(|it| sandbox.wait(it).code(0).actions());
    assert_eq!(plans.iter().filter(|plan| plan.contains_key("volume.team/notes")).count(), 1);
    assert_eq!(installed(&volume), [1; 3]);
}

#[test]
fn a_host_takes_over_under_another_name_and_mount_point() {
    let sandbox = Sandbox::new();
    let volume = declare(&sandbox);
    sandbox.project.skill("old", "old").append("hermes.toml", "skills.old = './old'\n");
    run_on(&sandbox, "one", "apply --yes").code(0);
    let mount = sandbox.root.dir("mount");
    fs::rename(&volume, &mount).unwrap();
    sandbox.root.remove("one");

    mount.skill("foreign", "foreign");
    sandbox.manifest("volumes.shared = { path = '../mount', skills.notes = './notes' }");
    release(&sandbox, 2);
    sandbox.assert_plan(&[("volume.shared/notes", "update"), ("volume.shared/old", "delete")]);
    sandbox.apply().never_says("Rescued");
    assert_eq!(installed(&mount), [2; 3]);
    assert!(!mount.exists("old") && mount.exists("foreign/SKILL.md"));
    sandbox.assert_no_drift();
}

#[test]
fn an_edit_is_a_conflict_on_every_host_and_is_rescued_in_the_volume() {
    let sandbox = Sandbox::new();
    let volume = declare(&sandbox);
    run_on(&sandbox, "one", "apply --yes").code(0);
    volume.append("notes/SKILL.md", "Learnt today.\n");
    release(&sandbox, 2);

    run_on(&sandbox, "two", "apply --yes --diff").code(2).says("+Learnt today.");
    assert_eq!(volume.files_with("Learnt today."), ["notes/SKILL.md"]);
    run_on(&sandbox, "two", "apply --yes --force").code(0);
    assert_eq!(installed(&volume), [2; 3]);
    assert_eq!(volume.dir(".hub/hermesctl/rescued").files_with("Learnt today.").len(), 1);
}

#[test]
fn a_volume_that_leaves_one_manifest_stays_for_the_other_hosts() {
    let sandbox = Sandbox::new();
    let volume = declare(&sandbox);
    sandbox.apply();
    let before = volume.snapshot();
    sandbox.manifest("").apply();
    before.assert_unchanged();
}

#[test]
fn a_host_that_cannot_write_checks_the_volume_and_converges_its_own_home() {
    let sandbox = Sandbox::unprivileged();
    let volume = declare(&sandbox);
    run_on(&sandbox, "writer", "apply --yes").code(0);
    sandbox.finish(sandbox.tool("chmod").args(["-R", "a-w", "../volume"])).code(0);
    let before = volume.snapshot();

    sandbox.run("plan --check --target volume.team").code(0);
    sandbox.apply();
    assert!(sandbox.home.read("config.yaml").contains("volume"));
    sandbox.assert_no_drift();

    release(&sandbox, 2);
    sandbox.run("plan --check --diff").code(2).says("volume.team/notes").says("+Version 2");
    sandbox.run("apply --yes").code(1).says("volume").says("Permission denied");
    before.assert_unchanged();
}

#[test]
fn a_closed_lost_and_found_is_no_obstacle() {
    let sandbox = Sandbox::unprivileged();
    let volume = declare(&sandbox);
    sandbox.project.append("hermes.toml", "[policy]\nunmanaged = 'remove'\n");
    volume.mkdir("lost+found").chmod("", 0o000);
    sandbox.apply();
    sandbox.assert_no_drift();
    assert!(volume.exists("lost+found"));
}

/// Runs hermesctl under a umask that would shut everyone else out.
fn secretive(sandbox: &Sandbox, program: &Path, line: &str) -> Command {
    let mut shell = sandbox.tool("sh");
    shell.args(["-c", &format!("umask 077 && exec \"$0\" {line}")]).arg(program);
    shell
}

/// Every directory has `mode`, and every file has it less the execute bits.
fn assert_modes(volume: &Dir, mode: u32) {
    let group = volume.metadata().unwrap().gid();
    for entry in WalkDir::new(volume).into_iter().map(Result::unwrap) {
        let status = entry.path().metadata().unwrap();
        let expected = match status.is_dir() {
            true => mode,
            false if entry.file_name() == "run.sh" => mode & 0o777,
            false => mode & 0o666,
        };
        assert_eq!((status.mode() & 0o7777, status.gid()), (expected, group), "{entry:?}");
    }
}

#[test]
fn modes_follow_the_volume_and_not_the_writers_umask() {
    for mode in [None, Some(0o750), Some(0o2750), Some(0o2770)] {
        let sandbox = Sandbox::new();
        let volume = declare(&sandbox);
        sandbox.project.write("notes/run.sh", "#!/bin/sh\n").chmod("notes/run.sh", 0o700);
        if let Some(mode) = mode {
            volume.mkdir("");
            chown(&volume, None, is_root().then_some(4000)).unwrap();
            volume.chmod("", mode);
        }
        sandbox.finish(&mut secretive(&sandbox, HERMESCTL.as_ref(), "apply --yes")).code(0);
        assert_modes(&volume, mode.unwrap_or(0o755));
    }
}

#[test]
fn members_of_the_volumes_group_take_turns_writing_and_others_check() {
    let sandbox = Sandbox::unprivileged();
    let volume = declare(&sandbox);
    sandbox.root.chmod("", 0o777).mkdir("volume");
    chown(&volume, None, is_root().then_some(4000)).unwrap();
    volume.chmod("", 0o2775);
    // Only root can be several users. Anyone else plays all three.
    let run_as = |user: u32, group: u32, line: &str| {
        let program = if is_root() { sandbox.root.join("hermesctl") } else { HERMESCTL.into() };
        let mut command = secretive(&sandbox, &program, &format!("{line} --home ../home{user}"));
        if is_root() {
            command.uid(user).gid(group);
        }
        sandbox.finish(command.env("HERMESCTL_CACHE", format!("../cache{user}")))
    };
    for (version, user) in [(1, 4001), (2, 4002), (3, 4001)] {
        release(&sandbox, version);
        run_as(4003, 4003, "plan --check --target volume.team").code(2);
        run_as(user, 4000, "apply --yes").code(0);
        run_as(4003, 4003, "plan --check --target volume.team").code(0);
        assert_eq!(installed(&volume), [version; 3]);
    }
    assert_modes(&volume, 0o2775);
}
