//! Other writers of the repository: an editor, `git pull`, and a second hermesctl.

use std::io::Write;
use std::os::unix::fs::{MetadataExt, lchown};
use std::process::{Child, Stdio};
use std::sync::Mutex;

use rustix::process::{Pid, Signal, kill_process};
use walkdir::WalkDir;

use crate::support::server::{Reply, Server};
use crate::support::{Dir, Outcome, Sandbox, await_line, is_root, skill_text, skip};

const LINES: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n";

/// A command that has stopped just before a step, such as `swap:hermes.toml`.
fn paused(sandbox: &Sandbox, line: &str, step: &str) -> Child {
    let mut command = sandbox.command(line);
    command.env("HERMESCTL_FAULT", format!("pause:{step}")).stdin(Stdio::piped());
    let mut child = command.spawn().unwrap();
    assert_eq!(await_line(&mut child, "paused"), "paused");
    child
}

fn resume(sandbox: &Sandbox, mut child: Child) -> Outcome {
    child.stdin.take().unwrap().write_all(b"\n").unwrap();
    sandbox.wait(child)
}

fn run_at_once(sandbox: &Sandbox, lines: impl Iterator<Item = String>) {
    let children: Vec<_> = lines.map(|line| sandbox.command(&line).spawn().unwrap()).collect();
    for child in children {
        sandbox.wait(child).code(0);
    }
    assert!(!sandbox.project.exists(".hermesctl-pending"));
}

/// Serves the skill `slow`, and does something during the first request for it.
fn serve_slow(meanwhile: impl FnOnce() + Send + 'static) -> Server {
    let (server, meanwhile) = (Server::new(), Mutex::new(Some(meanwhile)));
    server.on("/slow/SKILL.md", move |_| {
        if let Some(action) = meanwhile.lock().unwrap().take() {
            action();
        }
        Reply::ok(skill_text("slow"))
    });
    server
}

#[test]
fn a_manifest_that_is_saved_while_add_fetches_keeps_both_changes() {
    let sandbox = Sandbox::new();
    sandbox.manifest("version = 1\n");
    let project = sandbox.project.dir("");
    let server = serve_slow(move || {
        project.append("hermes.toml", "config.display.skin = 'mine'\n");
    });
    sandbox.run(&format!("add {}/slow/SKILL.md --name slow", server.url)).code(0);
    sandbox.assert_plan(&[("config.display.skin", "create"), ("skill.slow", "create")]);
    sandbox.run("lock --locked").code(0);
}

#[test]
fn a_manifest_that_is_saved_just_before_it_is_replaced_keeps_both_changes() {
    let sandbox = Sandbox::new();
    sandbox.manifest("version = 1\n").project.skill("notes", "notes");
    let add = paused(&sandbox, "add ./notes", "swap:hermes.toml");
    sandbox.project.append("hermes.toml", "config.display.skin = 'mine'\n");
    resume(&sandbox, add).code(0);
    sandbox.assert_plan(&[("config.display.skin", "create"), ("skill.notes", "create")]);
}

#[test]
fn five_adds_and_then_four_adopts_at_once_keep_every_change() {
    let sandbox = Sandbox::new();
    let (names, repo) = (["a", "b", "c", "d", "e"], sandbox.repo("acme/skills"));
    for name in names {
        repo.skill(name, name);
    }
    repo.commit();
    sandbox.manifest("");
    run_at_once(&sandbox, names.iter().map(|name| format!("add acme/skills/{name}")));
    sandbox.run("apply --yes --locked").code(0);

    for name in &names[..4] {
        sandbox.home.append(&format!("skills/{name}/SKILL.md"), "edited\n");
    }
    run_at_once(&sandbox, names[..4].iter().map(|name| format!("adopt skill.{name}")));
    sandbox.assert_plan(&[]);
    sandbox.run("apply --yes --locked --home second").code(0);
    let second = sandbox.project.dir("second/skills");
    assert_eq!(second.files_with("edited").len(), 4);
    assert!(second.exists("e/SKILL.md"));
}

/// A lock that pins `notes` at its first commit, and the text of one that pins its second.
fn lock_and_a_newer_one(sandbox: &Sandbox) -> (String, String) {
    let repo = sandbox.repo("acme/skills");
    repo.skill("notes", "notes").skill("other", "other");
    repo.commit();
    sandbox.manifest("skills.notes = 'acme/skills/notes'\n").run("lock").code(0);
    let older = sandbox.project.read("hermes.lock");
    repo.append("notes/SKILL.md", "newer\n");
    let commit = repo.commit();
    sandbox.run("lock --upgrade").code(0);
    let newer = sandbox.project.read("hermes.lock");
    sandbox.project.write("hermes.lock", older);
    (newer, commit)
}

fn assert_newer_pin_stands(sandbox: &Sandbox, commit: &str) {
    let lock: toml::Table = sandbox.project.read("hermes.lock").parse().unwrap();
    assert_eq!(lock["skill"][0]["commit"].as_str(), Some(commit));
    assert!(sandbox.home.read("skills/notes/SKILL.md").ends_with("newer\n"));
    sandbox.assert_no_drift();
}

#[test]
fn a_pin_that_is_pulled_while_apply_fetches_stands() {
    let sandbox = Sandbox::new();
    let ((newer, commit), project) = (lock_and_a_newer_one(&sandbox), sandbox.project.dir(""));
    let server = serve_slow(move || {
        project.write("hermes.lock", newer);
    });
    let slow = format!("skills.slow = '{}/slow/SKILL.md'\n", server.url);
    sandbox.project.append("hermes.toml", &slow);
    sandbox.apply();
    assert_newer_pin_stands(&sandbox, &commit);
}

#[test]
fn a_pin_that_is_pulled_after_the_plan_was_shown_stands() {
    let sandbox = Sandbox::new();
    let (newer, commit) = lock_and_a_newer_one(&sandbox);
    sandbox.project.append("hermes.toml", "skills.other = 'acme/skills/other'\n");
    let apply = paused(&sandbox, "apply --yes", "write:SKILL.md");
    sandbox.project.write("hermes.lock", newer);
    resume(&sandbox, apply).code(0);
    assert_newer_pin_stands(&sandbox, &commit);
}

#[test]
fn edits_that_reach_one_file_through_links_are_merged_or_refused() {
    let sandbox = Sandbox::new();
    let (all, skills) = (sandbox.project.dir("all"), sandbox.home.dir("skills"));
    all.write("shared.md", LINES);
    for name in ["a", "b"] {
        all.skill(name, name).symlink(&format!("{name}/shared.md"), "../shared.md");
    }
    sandbox.manifest("collections.all = './all'").apply();

    skills.edit("a/shared.md", "one", "first").edit("b/shared.md", "one", "other");
    let project = sandbox.project.snapshot();
    sandbox.run("adopt skill.a skill.b").code(1).says("same lines").says("shared.md");
    project.assert_unchanged();

    skills.write("b/shared.md", LINES.replace("nine", "last"));
    sandbox.run("adopt skill.a skill.b").code(0);
    let both = LINES.replace("one", "first").replace("nine", "last");
    assert_eq!(all.read("shared.md"), both);
    assert!(all.join("a/shared.md").is_symlink());
    sandbox.apply();
    assert_eq!([skills.read("a/shared.md"), skills.read("b/shared.md")], [&*both, &*both]);
}

#[test]
fn a_pulled_skill_is_not_replaced_by_another_of_its_name() {
    let sandbox = Sandbox::new();
    sandbox.manifest("config.display.skin = 'mono'\n").apply();
    sandbox.home.skill("skills/notes", "notes").write("skills/notes/here.md", "made here");
    sandbox.project.skill("skills/notes", "notes").write("skills/notes/there.md", "made there");
    sandbox.project.append("hermes.toml", "skills.notes = './skills/notes'\n");

    let (project, remedy) = (sandbox.project.snapshot(), "merge skill.notes");
    sandbox.run("adopt skill.notes").code(1).says("conflicts").says(remedy);
    project.assert_unchanged();
    sandbox.run(remedy).code(0);
    assert_eq!(sandbox.project.dir("skills/notes").files(), ["SKILL.md", "here.md", "there.md"]);
    sandbox.assert_plan(&[]);
}

#[test]
fn ctrl_c_undoes_an_adoption_or_an_import_at_once() {
    for line in ["init --from-home", "adopt skill.made"] {
        let sandbox = Sandbox::new();
        sandbox.home.skill("skills/made", "made");
        if line.starts_with("adopt") {
            sandbox.manifest("");
        }
        let files = sandbox.project.files();
        let child = paused(&sandbox, line, "write:SKILL.md");
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        resume(&sandbox, child).says("nothing was changed");
        assert_eq!(sandbox.project.files(), files);
        assert!(!sandbox.project.exists("skills"));
        sandbox.run(line).code(0);
    }
}

/// An adoption that was killed with its copy in place, and the manifest not yet edited.
fn killed_adoption() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.manifest("").home.skill("skills/made", "made");
    let mut adopt = paused(&sandbox, "adopt skill.made", "swap:hermes.toml");
    adopt.kill().unwrap();
    adopt.wait().unwrap();
    assert!(sandbox.project.exists("skills/made"));
    sandbox
}

#[test]
fn undoing_a_killed_command_spares_what_was_written_since() {
    let sandbox = killed_adoption();
    sandbox.manifest("# mine\n").project.append("skills/made/SKILL.md", "mine\n");
    sandbox.assert_plan(&[]);
    assert_eq!(sandbox.project.files_with("mine"), ["hermes.toml", "skills/made/SKILL.md"]);
    assert!(!sandbox.project.exists(".hermesctl-pending"));
}

#[test]
fn a_journal_is_followed_only_where_it_was_written_and_only_in_a_known_version() {
    let sandbox = killed_adoption();
    sandbox.root.dir("copy").copy_from(&*sandbox.project);
    sandbox.run("plan --file ../copy").code(1).says("copied from another place");
    let journal = ".hermesctl-pending/journal.json";
    sandbox.project.edit(journal, "\"version\":1", "\"version\":2");
    sandbox.run("plan").code(1).says("format version 2");
    assert!(sandbox.project.exists("skills/made"));
}

#[test]
fn a_read_only_manifest_still_lets_an_edit_go_to_a_source_elsewhere() {
    let sandbox = Sandbox::unprivileged();
    sandbox.root.skill("notes", "notes");
    sandbox.manifest("skills.notes = '../notes'").apply();
    sandbox.root.chmod("project", 0o555);
    sandbox.home.append("skills/notes/SKILL.md", "edited\n");
    sandbox.run("adopt skill.notes").code(0);
    assert!(sandbox.root.read("notes/SKILL.md").ends_with("edited\n"));
}

#[test]
fn a_source_on_another_mount_is_adopted_into() {
    let Ok(other) = tempfile::tempdir_in("/dev/shm") else {
        return skip("there is no /dev/shm");
    };
    let (sandbox, notes) = (Sandbox::new(), Dir(other.path().into()));
    notes.skill("", "notes");
    sandbox.manifest(&format!("skills.notes = '{}'", notes.display())).apply();
    sandbox.home.append("skills/notes/SKILL.md", "edited\n").write("skills/notes/new.md", "edited");
    sandbox.run("adopt skill.notes").code(0);
    assert_eq!(notes.files(), ["SKILL.md", "new.md"]);
    sandbox.assert_plan(&[]);
}

#[test]
fn what_root_writes_into_a_users_repository_is_the_users() {
    const USER: u32 = 4321;
    if !is_root() {
        return skip("it takes root");
    }
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("remote", "remote");
    repo.commit();
    sandbox.project.skill("local", "local");
    sandbox.manifest("skills = { local = './local', remote = 'acme/skills/remote' }");
    let paths =
        || WalkDir::new(&sandbox.project).into_iter().map(|entry| entry.unwrap().into_path());
    for path in paths() {
        lchown(path, Some(USER), Some(USER)).unwrap();
    }
    sandbox.apply();
    let skills = sandbox.home.dir("skills");
    skills.skill("made", "made").append("remote/SKILL.md", "edited\n");
    skills.append("local/SKILL.md", "edited\n").write("local/new/file.md", "new");
    sandbox.run("adopt skill.made skill.local skill.remote").code(0);
    sandbox.run("vendor").code(0);

    assert!(sandbox.project.exists("patches/remote.patch") && sandbox.project.exists("local/new"));
    for path in paths() {
        let metadata = path.metadata().unwrap();
        assert_eq!((metadata.uid(), metadata.gid()), (USER, USER), "{}", path.display());
    }
}

#[test]
fn staged_files_are_no_part_of_a_skill_that_holds_the_manifest() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("", "notes");
    sandbox.manifest("skills.notes = './'").apply();
    sandbox.home.append("skills/notes/SKILL.md", "edited\n");
    sandbox.run("adopt skill.notes").code(0);
    sandbox.assert_plan(&[]);
    assert_eq!(sandbox.project.files(), ["SKILL.md", "hermes.toml"]);
}
