//! What a home can hold besides plain files: caches, pipes, huge files, locks, and places in use.

use std::fs::File;
use std::os::unix::fs::chown;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{HERMESCTL, Sandbox, await_line, is_root, skip};

/// `notes` is installed, and its source has changed since.
fn upgrade(sandbox: Sandbox) -> Sandbox {
    sandbox.project.skill("notes", "notes");
    sandbox.manifest("skills.notes = './notes'\n").apply();
    sandbox.project.append("notes/SKILL.md", "upgraded\n");
    sandbox
}

#[test]
fn an_upgrade_drops_only_real_cache_files() {
    let sandbox = upgrade(Sandbox::new());
    let notes = sandbox.home.dir("skills/notes");
    for cache in [
        "__pycache__/run.cpython-311.pyc",
        ".pytest_cache/v/cache/nodeids",
        ".mypy_cache/3.11/os/path.data.json",
        ".ruff_cache/0.6.1/1234567890",
        ".DS_Store",
    ] {
        notes.write(cache, "");
    }
    sandbox.apply().never_says("Rescued");

    for saved in ["__pycache__/notes.md", "bin/.mypy_cache/3.11/todo.txt", ".DS_Store/a"] {
        notes.write(saved, saved);
        sandbox.project.append("notes/SKILL.md", "again\n");
        sandbox.apply().says("Rescued");
        assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with(saved).len(), 1);
    }
}

#[test]
fn a_cache_that_root_owns_is_a_warning_and_stops_no_later_run() {
    if !is_root() {
        return skip("only root can leave files that the user cannot remove");
    }
    let sandbox = upgrade(Sandbox::unprivileged());
    sandbox.home.write("skills/notes/__pycache__/run.pyc", "");
    // Making a command gives the whole sandbox to the user, so all are made first.
    let commands = ["apply --yes", "rollback --yes", "gc"].map(|line| sandbox.command(line));
    chown(sandbox.home.join("skills/notes/__pycache__"), Some(0), Some(0)).unwrap();
    for mut command in commands {
        sandbox.finish(&mut command).code(0).says("staging.trash").says("remove it when you can");
    }
    assert!(!sandbox.home.read("skills/notes/SKILL.md").contains("upgraded"));
    sandbox.apply().never_says("remove it when you can");
    assert!(!sandbox.home.exists(".hermesctl/staging.trash"));
}

#[test]
fn a_named_pipe_is_a_clear_error() {
    for file in [".env", "config.yaml", "cron/jobs.json", "skills/.hub/lock.json"] {
        let sandbox = Sandbox::new();
        sandbox.project.skill("notes", "notes");
        sandbox.manifest(
            "env.KEY = 'value'\nconfig.a = 1\nskills.notes = './notes'
             cron.digest = { schedule = '0 9 * * *', prompt = 'Sum up' }",
        );
        sandbox.home.mkdir("cron");
        sandbox.home.mkdir("skills/.hub");
        sandbox.finish(sandbox.tool("mkfifo").arg(sandbox.home.join(file))).code(0);
        sandbox.run("apply --yes").code(1).says("it is a named pipe");
    }
}

#[test]
fn a_huge_file_in_an_installed_skill_is_never_read() {
    for name in ["data.bin", "SKILL.md"] {
        let sandbox = upgrade(Sandbox::new());
        let huge = File::create(sandbox.home.join("skills/notes").join(name)).unwrap();
        huge.set_len(100 << 30).unwrap();
        let limited = |line: &str| {
            // macOS has no limit on address space.
            let script = format!("ulimit -v 1000000; ulimit -t 20; exec \"$0\" {line}");
            let mut shell = sandbox.tool("sh");
            sandbox.finish(shell.env("RAYON_NUM_THREADS", "2").args(["-c", &script, HERMESCTL]))
        };
        let refused = limited("apply --yes");
        if name == "SKILL.md" {
            refused.code(1).says("larger than 256 MiB");
        } else {
            refused.code(2).says("skill.notes");
            limited("adopt skill.notes").code(1).says("more than 256 MiB");
            limited("apply --yes --force").code(0).says("Rescued");
        }
    }
}

#[test]
fn sigterm_ends_the_wait_for_the_cron_lock() {
    let sandbox = Sandbox::new();
    sandbox.manifest("cron.digest = { schedule = '0 9 * * *', prompt = 'Sum up' }");
    let lock = File::create(sandbox.home.mkdir("cron").join(".jobs.lock")).unwrap();
    lock.lock().unwrap();
    let mut apply = sandbox.command("apply --yes").spawn().unwrap();
    await_line(&mut apply, "Waiting");
    kill_process(Pid::from_child(&apply), Signal::TERM).unwrap();
    sandbox.wait(apply).code(1).says("interrupted while waiting");

    lock.unlock().unwrap();
    sandbox.apply();
    sandbox.assert_no_drift();
}

#[test]
fn a_skill_and_a_category_take_each_others_place_in_one_run() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("pdf", "pdf").skill("office", "office");
    let in_category = "skills.pdf = { source = './pdf', category = 'office' }";
    let alone = "skills.office = './office'";
    let both = "skills = { office = './office', pdf = './pdf' }";
    for (manifest, expected) in [
        (in_category, vec!["office/pdf/SKILL.md"]),
        (alone, vec!["office/SKILL.md"]),
        (in_category, vec!["office/pdf/SKILL.md"]),
        (both, vec!["office/SKILL.md", "pdf/SKILL.md"]),
        (in_category, vec!["office/pdf/SKILL.md"]),
    ] {
        sandbox.manifest(manifest).apply().never_says("Rescued");
        sandbox.assert_no_drift();
        let mut files = sandbox.home.dir("skills").files();
        files.retain(|file| !file.starts_with('.'));
        assert_eq!(files, expected);
    }

    sandbox.home.skill("skills/office/mine", "mine");
    sandbox.manifest(alone).run("apply --yes").code(2).says("holds more than skill.pdf");
    assert!(sandbox.home.exists("skills/office/mine/SKILL.md"));
}
