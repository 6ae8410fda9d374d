//! A `config.yaml` that is a link, a mount, or somebody else's.

use std::os::unix::fs::{MetadataExt, chown};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::CONFIG;
use crate::support::{Dir, HERMESCTL, Sandbox, is_root, skip};

const MANIFEST: &str = "config.display.skin = 'slate'";
const BEFORE: &str = "# mine\ndisplay:\n  skin: daylight\n";
const AFTER: &str = "# mine\ndisplay:\n  skin: slate\n";

fn assert_edited_through_a_link(sandbox: &Sandbox, dotfiles: &Dir) {
    dotfiles.write("hermes.yaml", BEFORE).chmod("hermes.yaml", 0o644);
    sandbox.home.symlink(CONFIG, dotfiles.join("hermes.yaml"));
    sandbox.manifest(MANIFEST).apply();

    assert!(sandbox.home.join(CONFIG).is_symlink());
    assert_eq!(dotfiles.read("hermes.yaml"), AFTER);
    assert_eq!(dotfiles.mode("hermes.yaml"), 0o644);
    assert_eq!(dotfiles.files(), ["hermes.yaml"]);
    sandbox.assert_no_drift();
}

#[test]
fn a_link_into_a_dotfiles_repository_stays_and_its_target_changes() {
    let sandbox = Sandbox::new();
    assert_edited_through_a_link(&sandbox, &sandbox.user.dir("dotfiles"));
}

#[test]
fn so_does_a_link_to_another_file_system() {
    let sandbox = Sandbox::new();
    let device = |dir: &std::path::Path| dir.metadata().unwrap().dev();
    match TempDir::new_in("/dev/shm").ok().filter(|it| device(it.path()) != device(&sandbox.root)) {
        Some(other) => assert_edited_through_a_link(&sandbox, &Dir(other.path().to_owned())),
        None => skip("/dev/shm is not a second file system"),
    }
}

#[test]
fn a_file_that_is_a_mount_of_its_own_is_edited_in_place() {
    let sandbox = Sandbox::new();
    sandbox.root.write("mounted.yaml", BEFORE);
    sandbox.home.write(CONFIG, "");
    sandbox.manifest(MANIFEST);
    // The mount ends with its namespace.
    let mounted = |line: &str| {
        let script =
            format!("mount --bind ../mounted.yaml \"$HERMES_HOME/{CONFIG}\" && \"$0\" {line}");
        let mut unshare = sandbox.tool("env");
        unshare.args(["unshare", "--map-root-user", "--mount", "sh", "-c", &script, HERMESCTL]);
        sandbox.finish(&mut unshare)
    };
    let probe = mounted("--version");
    if probe.status != Some(0) {
        return skip(&format!("no bind mount can be made here: {}", probe.stderr.trim()));
    }

    mounted("apply --yes").code(0);
    assert_eq!([sandbox.root.read("mounted.yaml"), sandbox.home.read(CONFIG)], [AFTER, ""]);
    mounted("plan --check").code(0);
}

#[test]
fn a_link_to_a_read_only_file_stays_and_the_plan_says_what_to_set_there() {
    let sandbox = Sandbox::new();
    let store = sandbox.root.dir("store");
    store.write(CONFIG, BEFORE).chmod(CONFIG, 0o444);
    sandbox.home.symlink(CONFIG, store.join(CONFIG));
    sandbox.project.skill("notes", "notes");
    sandbox.manifest(&format!(
        "{MANIFEST}\ndisabled_skills = ['gif']\nplugins.disk-cleanup = true\nskills.notes = './notes'"
    ));
    sandbox.run("plan").code(0).golden("config-read-only");

    let before = store.snapshot();
    sandbox.run("apply --yes --force").code(2);
    before.assert_unchanged();
    assert!(sandbox.home.join(CONFIG).is_symlink() && sandbox.home.exists("skills/notes"));

    let as_told =
        format!("{AFTER}skills: {{disabled: [gif]}}\nplugins: {{enabled: [disk-cleanup]}}");
    store.remove(CONFIG).write(CONFIG, as_told).chmod(CONFIG, 0o444);
    sandbox.assert_no_drift();
    sandbox.apply();
}

#[test]
fn what_root_writes_in_a_service_users_home_follows_that_home() {
    const SERVICE: (u32, u32) = (4321, 8765);
    if !is_root() {
        return skip("only root can give a home to another user");
    }
    let sandbox = Sandbox::example("demo");
    sandbox.project.append(
        "hermes.toml",
        "[profiles.work]
         inherit = true
         env.KEY = 'value'
         cron.digest = { schedule = 'every 2h', prompt = 'Sum up.' }",
    );
    sandbox.home.write(CONFIG, BEFORE);
    for (path, mode) in [("", 0o2770), (CONFIG, 0o660)] {
        chown(sandbox.home.join(path), Some(SERVICE.0), Some(SERVICE.1)).unwrap();
        sandbox.home.chmod(path, mode);
    }
    // The second time, the board and each shared file are already there.
    sandbox.apply();
    sandbox.project.edit("hermes.toml", "the export", "the import").edit(
        "hermes.toml",
        "slate",
        "ares",
    );
    sandbox.apply();
    sandbox.run("plan --check").code(0);

    for entry in WalkDir::new(&sandbox.home).into_iter().map(Result::unwrap) {
        let status = entry.path().metadata().unwrap();
        assert_eq!((status.uid(), status.gid()), SERVICE, "{}", entry.path().display());
        assert_eq!(status.mode() & 0o007, 0, "{}", entry.path().display());
    }
    for file in [CONFIG, "kanban.db", "skills/task-handoff/SKILL.md", "skills/.hub/lock.json"] {
        assert_eq!(sandbox.home.mode(file), 0o660, "{file}");
    }
    for dir in ["skills/task-handoff", "profiles/work", "profiles/work/cron"] {
        assert_eq!(sandbox.home.mode(dir), 0o2770, "{dir}");
    }
}
