//! Files that a skill or plugin makes at run time: no drift, never adopted, and never lost.

use std::os::unix::fs::MetadataExt;

use crate::support::{Sandbox, steps};

/// A plugin that is installed, and has since written a database and installed packages.
fn running_plugin() -> Sandbox {
    let sandbox = Sandbox::new();
    let source = sandbox.project.dir("live");
    source.write("plugin.yaml", "name: live\n").write("__init__.py", "# one\n");
    source.write(".gitignore", "\u{feff}*.db\r\n.env\r\n").write(".env.example", "A=\n");
    sandbox.manifest("plugins.live = './live'").apply();
    let installed = sandbox.home.dir("plugins/live");
    installed.write("live.db", "rows").write("data/deep/more.db", "more rows");
    installed.write("node_modules/left-pad/index.js", "pad").symlink(".venv/bin/python", "/none");
    sandbox
}

#[test]
fn kept_files_are_no_drift_and_are_moved_unread_through_an_upgrade_and_a_rollback() {
    let sandbox = running_plugin();
    let inode = || sandbox.home.join("plugins/live/live.db").metadata().unwrap().ino();
    let first = inode();
    sandbox.run_with_fault("plan --check", "trace-reads").code(0).never_says("node_modules");

    sandbox.project.write("live/__init__.py", "# two\n");
    let upgrade = sandbox.run_with_fault("apply --yes", "trace-reads").code(0);
    upgrade.never_says("node_modules").never_says("live.db");
    assert_eq!(sandbox.home.read("plugins/live/__init__.py"), "# two\n");
    sandbox.assert_no_drift();

    sandbox.run("rollback --yes").code(0);
    assert_eq!(sandbox.home.read("plugins/live/__init__.py"), "# one\n");
    assert_eq!(inode(), first);
    assert_eq!(sandbox.home.read("plugins/live/data/deep/more.db"), "more rows");
    assert_eq!(sandbox.home.read("plugins/live/node_modules/left-pad/index.js"), "pad");
    assert!(sandbox.home.join("plugins/live/.venv/bin/python").is_symlink());
    assert!(!sandbox.home.exists(".hermesctl/rescued"));
}

#[test]
fn a_removal_rescues_kept_files_without_reading_them() {
    let sandbox = running_plugin();
    sandbox.manifest("").assert_plan(&[("plugin.live", "delete")]);
    sandbox.run_with_fault("apply --yes", "trace-reads").code(0).never_says("left-pad");
    assert!(!sandbox.home.exists("plugins/live"));
    assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with("rows").len(), 2);
}

#[test]
fn kept_files_are_in_place_after_a_crash_or_failure_at_any_step() {
    for (fault, can_exchange) in [("crash", true), ("crash", false), ("error", true)] {
        for step in steps() {
            let mut sandbox = running_plugin();
            if !can_exchange {
                sandbox.env("HERMESCTL_NO_EXCHANGE", "1");
            }
            sandbox.project.write("live/__init__.py", "# two\n").write("live/seed.db", "seed");
            let mut command = sandbox.command("apply --yes");
            let output = command.env("HERMESCTL_FAULT", format!("{fault}:{step}")).output();
            sandbox.apply();

            let installed = sandbox.home.dir("plugins/live");
            assert_eq!(installed.read("__init__.py"), "# two\n");
            assert_eq!(installed.files_with("rows").len(), 2, "{fault} at {step}");
            assert!(installed.exists("node_modules/left-pad/index.js"), "{fault} at {step}");
            sandbox.assert_no_drift();
            if output.unwrap().status.success() {
                assert!(step > 10);
                break;
            }
        }
    }
}

#[test]
fn what_the_source_ships_is_ours_whatever_names_it() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("tool", "tool").write("tool/node_modules/own/index.js", "one");
    repo.write("tool/data/seed.csv", "seed").write("tool/data/old.csv", "old");
    repo.commit();
    sandbox.manifest("skills.tool = { source = 'acme/skills/tool', keep = ['data/'] }").apply();
    let installed = sandbox.home.dir("skills/tool");
    installed.write("data/made.csv", "made").write("node_modules/other/index.js", "other");
    sandbox.assert_no_drift();

    installed.write("data/seed.csv", "edited");
    sandbox.assert_plan(&[("skill.tool", "conflict")]);
    installed.write("data/seed.csv", "seed");
    repo.write("tool/node_modules/own/index.js", "two").remove("tool/data/old.csv");
    repo.commit();
    sandbox.run("lock --upgrade").code(0);
    sandbox.apply().never_says("rescued");
    assert_eq!(installed.read("node_modules/own/index.js"), "two");
    assert_eq!(installed.read("node_modules/other/index.js"), "other");
    assert_eq!(installed.dir("data").files(), ["made.csv", "seed.csv"]);
    sandbox.assert_no_drift();
}

#[test]
fn a_kept_file_is_rescued_if_the_next_version_ships_it_or_no_longer_keeps_it() {
    let sandbox = running_plugin();
    sandbox.project.write("live/live.db", "shipped").write("live/.gitignore", "/live.db\n");
    sandbox.apply().says("rescued");
    assert_eq!(sandbox.home.read("plugins/live/live.db"), "shipped");
    assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with("rows").len(), 2);
    sandbox.assert_no_drift();
}

#[test]
fn keep_counts_at_once_and_kept_files_are_neither_adopted_nor_merged() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("tool", "tool").write("tool/a.md", "a\n");
    sandbox.manifest("skills.tool = './tool'").apply();
    let installed = sandbox.home.dir("skills/tool");
    installed.write("run.log", "ran");
    sandbox.assert_plan(&[("skill.tool", "conflict")]);
    let keep = "keep = ['*.log', '!notes.log'], on_edit = 'merge'";
    sandbox.manifest(&format!("skills.tool = {{ source = './tool', {keep} }}")).assert_no_drift();

    installed.write("notes.log", "notes");
    sandbox.project.write("tool/a.md", "b\n");
    sandbox.apply();
    assert_eq!([installed.read("a.md"), installed.read("run.log")], ["b\n", "ran"]);
    sandbox.run("adopt skill.tool").code(0).never_says("run.log");
    assert_eq!(sandbox.project.dir("tool").files(), ["SKILL.md", "a.md", "notes.log"]);
}

#[test]
fn import_leaves_kept_files_out_and_a_gitignore_hides_no_package_or_edit() {
    let sandbox = Sandbox::new();
    let skills = sandbox.home.dir("skills");
    skills.skill("tool", "tool").write("tool/sub/.gitignore", "/out\n").write("tool/out", "mine");
    skills.write("tool/sub/out/x", "made").symlink("tool/node_modules/.bin/x", "/none");
    skills.skill("hidden", "hidden").write("hidden/.gitignore", "*\n").write("hidden/a.md", "a");
    sandbox.run("init --from-home").code(0);
    assert_eq!(sandbox.project.dir("skills/tool").files(), ["SKILL.md", "out", "sub/.gitignore"]);
    assert_eq!(sandbox.project.dir("skills/hidden").files(), [".gitignore", "SKILL.md", "a.md"]);
    sandbox.apply();
    sandbox.assert_no_drift();

    skills.write("tool/.gitignore", ".gitignore\nnew.sh\n").write("tool/new.sh", "");
    sandbox.assert_plan(&[("skill.tool", "conflict")]);
}

#[test]
fn a_glob_that_can_match_nothing_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("tool", "tool");
    for glob in ["../x", "./x", "[a", ""] {
        sandbox.manifest(&format!("skills.tool = {{ source = './tool', keep = ['{glob}'] }}"));
        sandbox.run("plan").code(1).says("hermes.toml").says("line of a .gitignore");
    }
}
