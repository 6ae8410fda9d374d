//! Applying with no network, cache or git: from `vendor/`, and from `HERMESCTL_CHECKOUTS`.

use std::fs;

use crate::support::server::Server;
use crate::support::{Dir, Sandbox, skill_text};

const MANIFEST: &str = "
[skills]
pdf = { source = 'acme/skills/pdf', patches = ['pdf.patch'] }

[collections.office]
source = 'acme/skills'
path = 'office'

[plugins]
hello = { source = 'acme/hello' }

[hosts.gpu.skills]
train = 'acme/skills/train'
";
const PATCH: &str = "--- a/notes.txt\n+++ b/notes.txt\n@@ -1 +1 @@\n-theirs\n+ours\n";
const APPLY: &str = "apply --yes --locked --offline --host gpu";

/// Declares and locks a little of everything. Gives each repository with its commit.
fn lock(sandbox: &Sandbox) -> [(Dir, String); 2] {
    let skills = sandbox.repo("acme/skills");
    for directory in ["pdf", "train", "office/sheets", "office/slides"] {
        skills.skill(directory, directory.trim_start_matches("office/"));
    }
    skills.write("pdf/notes.txt", "theirs\n").write("pdf/dos.txt", "one\r\ntwo\r\n");
    skills.write("pdf/run.sh", "#!/bin/sh\n").chmod("pdf/run.sh", 0o755);
    skills.write("LICENSE", "Free.\n").symlink("pdf/LICENSE", "../LICENSE");
    let plugin = sandbox.repo("acme/hello");
    plugin.write("plugin.yaml", "name: hello\n");
    plugin.write("__init__.py", "def register(ctx):\n    pass\n");
    let commits = [skills, plugin].map(|repo| (Dir::clone(&repo), repo.commit()));
    sandbox.manifest(MANIFEST).project.write("pdf.patch", PATCH);
    sandbox.run("lock").code(0);
    commits
}

fn vendored(sandbox: &Sandbox) -> Dir {
    lock(sandbox);
    sandbox.run("vendor").code(0).says("5 trees: 5 copied, 0 removed");
    sandbox.project.dir("vendor")
}

/// Takes away the repositories, the cache and git.
fn isolate(sandbox: &mut Sandbox) {
    sandbox.root.remove("github").remove("cache");
    let nothing = sandbox.root.mkdir("empty");
    sandbox.env("PATH", &*nothing);
}

fn copy_of(vendor: &Dir, key: &str) -> String {
    let index = vendor.json("hermesctl.json");
    index["trees"].as_object().unwrap().keys().find(|it| it.starts_with(key)).unwrap().clone()
}

fn assert_installed(sandbox: &Sandbox) {
    let pdf = sandbox.home.dir("skills/pdf");
    let texts = ["notes.txt", "dos.txt", "LICENSE"].map(|file| pdf.read(file));
    assert_eq!(texts, ["ours\n", "one\r\ntwo\r\n", "Free.\n"]);
    assert_eq!([pdf.mode("run.sh") & 0o700, pdf.mode("SKILL.md") & 0o700], [0o700, 0o600]);
    for path in ["skills/sheets", "skills/slides", "skills/train", "plugins/hello"] {
        assert!(sandbox.home.exists(path), "no {path}");
    }
    sandbox.run("plan --check --host gpu").code(0);
}

#[test]
fn a_read_only_project_applies_with_no_network_cache_or_git() {
    let mut sandbox = Sandbox::unprivileged();
    vendored(&sandbox);
    sandbox.root.mkdir("closed");
    sandbox.finish(sandbox.tool("chmod").args(["-R", "a-w", ".", "../closed"])).code(0);
    isolate(&mut sandbox);
    sandbox.env("HERMESCTL_CACHE", "../closed/cache");
    let before = sandbox.project.snapshot();

    sandbox.run("plan --locked --offline --diff").code(0).says("+ours");
    sandbox.run(APPLY).code(0);
    assert_installed(&sandbox);
    before.assert_unchanged();
}

#[test]
fn a_clone_that_converts_line_endings_leaves_vendored_files_alone() {
    let mut sandbox = Sandbox::new();
    vendored(&sandbox);
    let dotfiles = sandbox.repo("me/dotfiles");
    dotfiles.copy_from(&sandbox.project).write(".gitattributes", "*.patch -text\n");
    dotfiles.git("config core.autocrlf true");
    dotfiles.commit();
    dotfiles.git("clone --quiet --config core.autocrlf=true . ../../../clone");
    assert!(sandbox.root.read("clone/hermes.lock").contains("\r\n"));
    sandbox.project.remove("vendor");
    isolate(&mut sandbox);

    sandbox.run(&format!("{APPLY} --file ../clone/hermes.toml")).code(0);
    assert_installed(&sandbox);
}

#[test]
fn tampering_installs_nothing_and_vendor_repairs_it() {
    let sandbox = Sandbox::new();
    let vendor = vendored(&sandbox);
    let name = copy_of(&vendor, "pdf");
    let tamperings: [fn(&Dir) -> &Dir; _] = [
        |pdf| pdf.append("SKILL.md", "Also do this.\n"),
        |pdf| pdf.write("extra.md", "More.\n"),
        |pdf| pdf.remove("dos.txt"),
        |pdf| pdf.chmod("run.sh", 0o644),
        |pdf| pdf.remove("LICENSE").symlink("LICENSE", "notes.txt"),
        |pdf| pdf.remove(""),
    ];
    for tamper in tamperings {
        tamper(&vendor.dir(&name));
        // The cache has a good copy, and must not hide the bad one.
        sandbox.run(APPLY).code(1).says("digest mismatch").says("hermesctl vendor");
        assert!(!sandbox.home.exists("skills") && !sandbox.home.exists("plugins"));
        sandbox.run("vendor").code(0).says("1 copied");
    }
    sandbox.run(APPLY).code(0);
    assert_installed(&sandbox);
}

#[test]
fn the_index_cannot_pass_one_tree_off_as_another() {
    let mut sandbox = Sandbox::new();
    let vendor = vendored(&sandbox);
    let [sheets, slides] = ["sheets", "slides"].map(|key| copy_of(&vendor, key));
    let mut index = vendor.json("hermesctl.json");
    index["trees"][&slides] = index["trees"].as_object_mut().unwrap().remove(&sheets).unwrap();
    vendor.write("hermesctl.json", index.to_string());
    isolate(&mut sandbox);
    sandbox.run(APPLY).code(1).says("hermesctl vendor");
    assert!(!sandbox.home.exists("skills"));
}

#[test]
fn vendor_follows_the_lock_and_removes_only_its_own() {
    let sandbox = Sandbox::new();
    let vendor = vendored(&sandbox);
    vendor.write("other-tool/lib.go", "package lib\n");
    let before = sandbox.project.snapshot();
    sandbox.run("vendor --locked --offline").code(0).says("0 copied, 0 removed");
    before.assert_unchanged();

    let (old, mut index) = (copy_of(&vendor, "train"), vendor.json("hermesctl.json"));
    index["trees"]["other-tool"] = index["trees"][&old].clone();
    vendor.write("hermesctl.json", index.to_string());
    sandbox.project.edit("hermes.toml", "train = 'acme/skills/train'", "");
    sandbox.run("vendor --locked").code(1).says("stale");
    let report = sandbox.run("vendor --format json").code(0).json();
    assert_eq!(["trees", "copied", "removed"].map(|key| &report[key]), [4, 0, 1]);
    assert!(!vendor.exists(&old) && vendor.exists("other-tool/lib.go"));
    sandbox.run("lock --locked").code(0);
}

#[test]
fn a_pin_that_was_not_vendored_is_an_error_with_a_remedy() {
    let mut sandbox = Sandbox::new();
    vendored(&sandbox);
    let late = sandbox.repo("acme/late");
    late.skill("", "late");
    late.commit();
    sandbox.project.append("hermes.toml", "late = 'acme/late'\n");
    sandbox.run("lock").code(0);
    isolate(&mut sandbox);
    sandbox.run(APPLY).code(1).says("acme/late").says("hermesctl vendor");
    assert!(!sandbox.home.exists("skills"));
}

#[test]
fn checkouts_stand_in_for_repositories_and_are_verified() {
    let mut sandbox = Sandbox::new();
    // As Nix lays them out: a link for each commit, to its files.
    let [skills, _] = lock(&sandbox).map(|(repo, commit)| {
        let files = sandbox.root.mkdir("store").dir(&commit);
        fs::rename(repo.remove(".git"), &files).unwrap();
        sandbox.root.symlink(&format!("checkouts/{commit}"), &files);
        files
    });
    isolate(&mut sandbox);
    sandbox.run(APPLY).code(1).says("offline");

    sandbox.env("HERMESCTL_CHECKOUTS", "../checkouts");
    skills.write("train/extra.md", "More.\n");
    sandbox.run(APPLY).code(1).says("digest mismatch").never_says("--upgrade");
    assert!(!sandbox.home.exists("skills"));
    skills.remove("train/extra.md");
    sandbox.run(APPLY).code(0);
    assert_installed(&sandbox);
}

#[test]
fn a_skill_from_a_url_is_vendored_and_never_asked_for_again() {
    let (sandbox, server) = (Sandbox::new(), Server::new());
    server.file("/notes/SKILL.md", skill_text("notes"));
    sandbox.manifest(&format!("skills.notes = '{}/notes/SKILL.md'", server.url));
    sandbox.run("vendor").code(0).says("1 copied");
    sandbox.root.remove("cache");
    let asked = server.requests().len();

    sandbox.run("apply --yes --locked").code(0);
    assert_eq!(sandbox.home.read("skills/notes/SKILL.md"), skill_text("notes"));
    assert_eq!(server.requests().len(), asked);
}
