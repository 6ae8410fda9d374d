//! Git and local sources.

use std::fs;

use crate::support::{Outcome, Repo, Sandbox, skill_text};

/// `acme/skills`, with the skill `skills/notes`, declared with `more` keys.
fn notes<'a>(sandbox: &'a Sandbox, more: &str) -> Repo<'a> {
    declare(sandbox, more);
    let repo = sandbox.repo("acme/skills");
    repo.skill("skills/notes", "notes");
    repo
}

fn declare(sandbox: &Sandbox, more: &str) {
    sandbox.manifest(&format!("[skills.notes]\nsource = 'acme/skills/skills/notes'\n{more}"));
}

fn commit_edition(repo: &Repo, edition: &str) -> String {
    repo.write("skills/notes/edition", edition);
    repo.commit()
}

fn edition(sandbox: &Sandbox) -> String {
    sandbox.home.read("skills/notes/edition")
}

/// Leaves the manifest and the lock, as a clone on another machine has them.
fn move_to_new_machine(sandbox: &Sandbox) {
    sandbox.root.remove("cache").remove("user/.hermes");
}

#[track_caller]
fn refused(sandbox: &Sandbox) -> Outcome {
    let outcome = sandbox.run("apply --yes").code(1);
    assert!(!sandbox.home.exists("skills/notes") && !sandbox.project.exists("hermes.lock"));
    outcome
}

#[test]
fn a_skill_installs_from_any_depth_and_by_any_spelling() {
    let sandbox = Sandbox::new();
    let (root, tap) = (sandbox.repo("acme/solo"), sandbox.repo("acme/skills"));
    root.skill("", "solo");
    root.commit();
    tap.skill("a/b/c", "deep").skill("skills/.curated/pdf", "pdf").skill("team/ops/page", "page");
    tap.skill("skills/react", "acme-react").skill("x y/é", "spaced");
    tap.commit();
    sandbox.manifest(&format!(
        "taps = [{{ repo = 'acme/skills', path = 'team/' }}]
         [skills]
         solo = 'acme/solo'
         deep = {{ source = '{}', path = 'a/b/c/' }}
         pdf = 'acme/skills/pdf'
         page = 'acme/skills/page'
         acme-react = 'skills-sh/acme/skills/acme-react'
         spaced = {{ source = 'https://github.com/acme/skills.git', path = 'x y/é' }}",
        tap.url()
    ));
    sandbox.apply();
    for name in ["solo", "deep", "pdf", "page", "acme-react", "spaced"] {
        let skill = sandbox.home.dir("skills").dir(name);
        assert_eq!(skill.files(), ["SKILL.md"]);
        assert_eq!(skill.read("SKILL.md"), skill_text(name));
    }
    move_to_new_machine(&sandbox);
    sandbox.run("apply --yes --locked").code(0);
    sandbox.assert_no_drift();
}

#[test]
fn a_missing_or_ambiguous_skill_is_named() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("skills/a/notes", "one").skill("skills/b/notes", "two").skill("skills/deploy", "d");
    repo.commit();
    sandbox.manifest("skills.notes = 'acme/skills/notes'");
    refused(&sandbox).says("skills/a/notes").says("skills/b/notes");
    sandbox.manifest("skills.notes = 'acme/skills/deplyo'");
    refused(&sandbox).says("did you mean `skills/deploy`?");
    sandbox.manifest("skills.notes = { source = 'acme/skills/deploy', ref = 'mian' }");
    refused(&sandbox).says("did you mean `main`?");
    sandbox.manifest("plugins.notes = { source = 'acme/skills' }");
    refused(&sandbox).says("has no plugin.yaml");
    sandbox.manifest("skills.notes = 'notes'");
    refused(&sandbox).says("./notes");
}

#[test]
fn a_collection_is_the_outermost_skills_below_its_directory() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("all/a", "a").skill("all/a/inner", "inner").skill("all/group/b", "b");
    repo.skill("all/node_modules/c", "c").skill("outside", "outside").write("docs/x.md", "");
    repo.commit();
    for source in ["acme/skills/all".to_owned(), repo.join("all").display().to_string()] {
        sandbox.manifest(&format!("collections.all.source = '{source}'"));
        sandbox.assert_plan(&[("skill.a", "create"), ("skill.b", "create")]);

        repo.skill("all/other/b", "b2");
        repo.commit();
        sandbox.run("plan").code(1).says("group/b").says("other/b");
        repo.remove("all/other");
        repo.commit();
    }
    sandbox.manifest("collections.all.source = 'acme/skills/docs'");
    sandbox.run("plan").code(1).says("no skill below");
}

#[test]
fn every_kind_of_ref_resolves_on_every_kind_of_server() {
    // Protocol 0 takes no request by id unless the server allows it.
    for (protocol, filters) in [(2, true), (2, false), (0, true), (0, false)] {
        let sandbox = Sandbox::new();
        sandbox.user.append(".gitconfig", &format!("[protocol]\nversion = {protocol}\n"));
        let repo = notes(&sandbox, "");
        repo.git("config uploadpack.allowAnySHA1InWant false");
        repo.git(&format!("config uploadpack.allowFilter {filters}"));
        let tagged = commit_edition(&repo, "tag");
        repo.git("tag --annotate v1 --message one");
        let inner = commit_edition(&repo, "inner");
        let branch = commit_edition(&repo, "branch");
        repo.git("branch feature/x");
        commit_edition(&repo, "head");

        for (name, commit, expected) in [
            ("v1", &tagged, "tag"),
            ("feature/x", &branch, "branch"),
            (&inner, &inner, "inner"),
            (&inner[..9], &inner, "inner"),
        ] {
            declare(&sandbox, &format!("ref = '{name}'"));
            sandbox.apply();
            assert_eq!(edition(&sandbox), expected);
            assert!(sandbox.project.read("hermes.lock").contains(commit));
            move_to_new_machine(&sandbox);
        }
    }
}

#[test]
fn a_moved_tag_moves_no_pin_and_a_lost_commit_is_reported() {
    let sandbox = Sandbox::new();
    let repo = notes(&sandbox, "ref = 'v1'");
    let old = commit_edition(&repo, "old");
    repo.git("tag v1");
    sandbox.apply();
    let new = commit_edition(&repo, "new");
    repo.git("tag --force v1");
    move_to_new_machine(&sandbox);
    sandbox.apply();
    assert_eq!(edition(&sandbox), "old");

    move_to_new_machine(&sandbox);
    repo.git("checkout --quiet --orphan rewritten");
    let rewritten = repo.commit();
    for line in
        ["branch -D main", "tag --force v1", "reflog expire --expire=now --all", "gc --prune=now"]
    {
        repo.git(line);
    }
    sandbox.run("apply --yes").code(1).says(&old).says("is gone").never_says(&new[..7]);
    sandbox.run("lock --upgrade").code(0).says(&old[..7]).says(&rewritten[..7]);
    sandbox.apply();
    assert_eq!(edition(&sandbox), "new");
}

#[test]
fn a_changed_source_and_ref_make_the_lock_stale() {
    let sandbox = Sandbox::new();
    notes(&sandbox, "").commit();
    sandbox.apply();
    let fork = sandbox.repo("fork/skills");
    fork.skill("skills/notes", "notes");
    fork.commit();
    fork.git("tag v2");
    sandbox.manifest("skills.notes = { source = 'fork/skills/skills/notes', ref = 'v2' }");
    let before = sandbox.project.snapshot();
    sandbox.run("plan --check").code(2);
    sandbox.run("apply --yes --locked").code(1).says("notes");
    before.assert_unchanged();
}

#[test]
fn an_unreachable_source_has_no_substitute() {
    let sandbox = Sandbox::new();
    commit_edition(&notes(&sandbox, ""), "ours");
    let other = sandbox.repo("other/skills");
    other.skill("skills/notes", "notes");
    commit_edition(&other, "theirs");
    let manifest = sandbox.project.read("hermes.toml");
    sandbox.manifest(&format!("taps = ['other/skills']\n{manifest}"));
    sandbox.apply();
    sandbox.root.remove("github/acme").remove("cache");
    let before = sandbox.project.snapshot();
    sandbox.run("lock --upgrade").code(1).says("cannot fetch");
    before.assert_unchanged();
    assert_eq!(edition(&sandbox), "ours");
    sandbox.user.remove(".hermes");
    sandbox.run("apply --yes").code(1).says("cannot fetch");
    assert!(!sandbox.home.exists("skills/notes"));
}

#[test]
fn the_whole_directory_arrives_byte_for_byte() {
    let sandbox = Sandbox::new();
    let repo = notes(&sandbox, "");
    let (skill, binary) = (repo.dir("skills/notes"), [0, 159, 146, 150, 13, 10]);
    skill.write("bin/run", "#!/bin/sh\n").chmod("bin/run", 0o755).write("logo.png", binary);
    skill
        .write(".hidden", "a\nb\n")
        .write("__pycache__/x.pyc", "")
        .symlink("LICENSE", "../../via/L");
    repo.write("legal/L", "terms")
        .symlink("via", "legal")
        .write(".gitattributes", "* export-ignore");
    repo.commit();
    sandbox.user.append(".gitconfig", "[core]\nautocrlf = true\n");
    sandbox.apply();
    let installed = sandbox.home.dir("skills/notes");
    assert_eq!(installed.files(), [".hidden", "LICENSE", "SKILL.md", "bin/run", "logo.png"]);
    assert_eq!(
        (installed.read(".hidden"), installed.read("LICENSE")),
        ("a\nb\n".into(), "terms".into())
    );
    assert_eq!(installed.bytes("logo.png"), binary);
    assert_eq!([installed.mode("bin/run") & 0o100, installed.mode("logo.png") & 0o100], [0o100, 0]);
}

#[test]
fn any_other_link_is_refused_by_name() {
    let sandbox = Sandbox::new();
    let repo = notes(&sandbox, "");
    sandbox.root.write("github/acme/secret", "private");
    let absolute = sandbox.root.join("github/acme/secret");
    for target in ["../../../secret", absolute.to_str().unwrap(), "nowhere", "odd-link", "."] {
        repo.symlink("skills/notes/odd-link", target);
        repo.commit();
        declare(&sandbox, "");
        refused(&sandbox).says("odd-link");
        sandbox.manifest(&format!("skills.notes = '{}/skills/notes'", repo.display()));
        refused(&sandbox).says("odd-link");
        repo.remove("skills/notes/odd-link");
    }
}

#[test]
fn submodules_and_lfs_pointers_matter_only_inside_the_skill() {
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{:064}\nsize 9\n", 1);
    let sandbox = Sandbox::new();
    let repo = notes(&sandbox, "");
    let add_submodule = |path: &str| {
        let commit = repo.commit();
        repo.git(&format!("update-index --add --cacheinfo 160000,{commit},{path}"));
        repo.git("commit --message submodule");
    };
    add_submodule("skills/notes/vendor");
    refused(&sandbox).says("skills/notes/vendor").says("submodule");
    repo.write("skills/notes/model.png", &pointer);
    repo.commit();
    refused(&sandbox).says("model.png").says("LFS");
    repo.remove("skills/notes/model.png").write("model.png", &pointer);
    add_submodule("vendor");
    sandbox.apply();
}

#[test]
fn paths_that_some_system_would_misread_are_refused() {
    let sandbox = Sandbox::new();
    let repo = notes(&sandbox, "");
    repo.commit();
    let blob = repo.git("rev-parse HEAD:skills/notes/SKILL.md");
    // No working tree could hold these, so the trees are made by hand.
    let tree = |entries: &str| {
        let listing = sandbox.root.write("listing", entries).join("listing");
        let mut git = sandbox.tool("git");
        git.arg("mktree").current_dir(&**repo).stdin(fs::File::open(listing).unwrap());
        sandbox.finish(&mut git).code(0).stdout.trim().to_owned()
    };
    let file = |name: &str| format!("100644 blob {blob}\t{name}\n");
    let dir = |name: &str| format!("040000 tree {}\t{name}\n", tree(&file("x")));
    sandbox.manifest("skills.notes = 'acme/skills'");
    for (entries, named) in [
        (file("A.md") + &file("a.md"), "`A.md` and `a.md`"),
        (file("\u{e9}") + &file("e\u{301}"), "`e\u{301}` and `\u{e9}`"),
        (dir(".."), "../x"),
        (dir(".GIT"), ".GIT/x"),
    ] {
        let root = tree(&(file("SKILL.md") + &entries));
        let commit = repo.git(&format!("commit-tree -m odd {root}"));
        repo.git(&format!("update-ref refs/heads/main {commit}"));
        refused(&sandbox).says(named);
    }

    let mut bomb = tree(&file("x"));
    for _ in 0..9 {
        bomb = tree(&(0..10).map(|n| format!("040000 tree {bomb}\t{n}\n")).collect::<String>());
    }
    let root = tree(&format!("{}040000 tree {bomb}\tdata\n", file("SKILL.md")));
    repo.git(&format!(
        "update-ref refs/heads/main {}",
        repo.git(&format!("commit-tree -m big {root}"))
    ));
    refused(&sandbox).says("more than 20000 files");
}

#[test]
fn a_read_only_local_source_gives_a_copy_that_can_change() {
    let sandbox = Sandbox::unprivileged();
    for edition in ["one", "two"] {
        let store = sandbox.root.mkdir("store").dir(edition);
        store.skill("", "notes").write("deep/edition", edition);
        for (path, mode) in
            [("SKILL.md", 0o444), ("deep/edition", 0o444), ("deep", 0o555), ("", 0o555)]
        {
            fs::File::open(store.join(path)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
            store.chmod(path, mode);
        }
        sandbox.manifest(&format!("skills.notes = '{}'", store.display()));
        sandbox.apply();
        let copy = sandbox.home.dir("skills/notes");
        assert_eq!(copy.read("deep/edition"), edition);
        assert!(["", "deep", "SKILL.md"].iter().all(|path| copy.mode(path) & 0o200 != 0));
    }
    sandbox.manifest("").apply();
    assert!(!sandbox.home.exists("skills/notes"));
}

#[test]
fn many_skills_take_two_fetches_and_only_their_own_files() {
    let mut sandbox = Sandbox::new();
    let trace = sandbox.root.join("trace");
    let repo = sandbox.repo("acme/skills");
    let mut manifest = String::new();
    for number in 0..30 {
        repo.skill(&format!("skills/s{number}"), &format!("s{number}"));
        manifest += &format!("skills.s{number} = 'acme/skills/s{number}'\n");
    }
    let mut noise = fastrand::Rng::with_seed(1);
    repo.write("film", Vec::from_iter((0..500_000).map(|_| noise.u8(..))));
    repo.commit();
    sandbox.env("GIT_TRACE", trace).manifest(&manifest).apply();
    assert_eq!(sandbox.root.read("trace").matches("built-in: git fetch").count(), 2);
    let cached = sandbox.cache.dir("git");
    assert!(cached.files().iter().map(|file| cached.bytes(file).len()).sum::<usize>() < 100_000);
}

#[test]
fn more_files_than_one_fetch_asks_for_all_arrive() {
    let mut sandbox = Sandbox::new();
    let trace = sandbox.root.join("trace");
    let repo = notes(&sandbox, "");
    for number in 0..8192 {
        repo.write(&format!("skills/notes/{number}.md"), number.to_string());
    }
    repo.commit();
    sandbox.env("GIT_TRACE", trace).apply();
    assert_eq!(sandbox.root.read("trace").matches("built-in: git fetch").count(), 3);
    assert_eq!(sandbox.home.dir("skills/notes").files().len(), 8193);
}

#[test]
fn offline_uses_the_cache_and_nothing_else() {
    let sandbox = Sandbox::new();
    let repo = notes(&sandbox, "");
    commit_edition(&repo, "cached");
    sandbox.run("apply --yes --offline").code(1).says("not in the cache");
    sandbox.run("plan").code(0);
    commit_edition(&repo, "newer");
    sandbox.run("apply --yes --offline").code(0);
    assert_eq!(edition(&sandbox), "cached");
}

#[test]
fn a_damaged_or_shared_cache_is_only_slower() {
    let sandbox = Sandbox::new();
    let repo = notes(&sandbox, "");
    commit_edition(&repo, "first");
    let plans: Vec<_> = (0..4).map(|_| sandbox.command("plan").spawn().unwrap()).collect();
    for plan in plans {
        sandbox.wait(plan).code(0);
    }
    let cached = sandbox.cache.dir("git");
    // The first is what a killed git leaves behind.
    for (ending, suffix) in
        [("shallow", ".lock"), (".pack", ""), (".idx", ""), ("config", ""), ("HEAD", "")]
    {
        for file in cached.files().iter().filter(|file| file.ends_with(ending)) {
            cached.chmod(file, 0o644).write(&format!("{file}{suffix}"), "[junk");
        }
        commit_edition(&repo, ending);
        sandbox.run("lock --upgrade").code(0);
        sandbox.apply();
        assert_eq!(edition(&sandbox), ending);
    }
}

#[test]
fn the_environment_of_a_git_hook_does_not_redirect_a_fetch() {
    let mut sandbox = Sandbox::new();
    notes(&sandbox, "").commit();
    let own = sandbox.repo("me/dotfiles").dir(".git");
    sandbox.env("GIT_DIR", &own.0).env("GIT_OBJECT_DIRECTORY", own.join("objects"));
    let before = own.snapshot();
    sandbox.apply();
    before.assert_unchanged();
}

#[test]
fn fetching_without_git_says_so() {
    let mut sandbox = Sandbox::new();
    declare(&sandbox, "");
    let empty = sandbox.root.mkdir("empty");
    refused(sandbox.env("PATH", empty.0)).says("install git");
}
