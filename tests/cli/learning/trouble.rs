//! `sync` when something is in the way. It names the remedy, loses nothing, and the next run goes on.

use crate::support::Sandbox;
use crate::support::team::Team;

#[test]
fn it_needs_a_checkout_a_commit_and_a_branch() {
    let sandbox = Sandbox::new();
    sandbox.manifest("config.a = 1");
    sandbox.run("sync --yes").code(1).says("is in no git checkout").says("git init");
    let git = |line: &str| sandbox.finish(sandbox.tool("git").args(line.split(' '))).code(0);
    git("init --quiet");
    sandbox.run("sync --yes").code(1).says("has no commit yet");
    git("commit --allow-empty --message first");
    sandbox.run("sync --yes").code(1).says("hermes.toml is not committed");
    git("add .");
    git("commit --message second");
    git("switch --detach");
    sandbox.run("sync --yes").code(1).says("is not on a branch");
    assert!(!sandbox.home.exists(""));
    git("switch -");
    sandbox.run("sync --yes").code(0).says("Applied 1 change");
}

#[test]
fn a_refused_push_keeps_the_lesson_and_still_brings_the_others() {
    let team = Team::new();
    let (laptop, server) = (team.machine("laptop"), team.machine("server"));
    server.add_pitfall("Theirs.");
    server.sync().code(0);
    laptop.add_pitfall("Mine.");
    laptop.create_skill("new", 1);
    team.before_push("echo the branch is protected; exit 1");
    for _ in 0..2 {
        laptop
            .sync()
            .code(1)
            .says("the branch is protected")
            .says("--propose")
            .never_says("Pushed");
        assert!(laptop.runbook().contains("- Theirs.\n- Mine.\n"));
        assert_eq!(laptop.git("rev-parse HEAD"), team.git("rev-parse main"));
        laptop.assert_checkout_is_clean();
    }
    team.before_push("exit 0");
    laptop.sync().code(0).says("created skill.new");
    server.sync().code(0);
    assert_eq!(server.runbook(), laptop.runbook());
}

#[test]
fn without_the_remote_it_applies_what_it_has_and_shows_no_password() {
    let team = Team::new();
    team.change(|hub| _ = hub.project.edit("hermes.toml", "learn = true", "on_edit = 'overwrite'"));
    let laptop = team.machine("laptop");
    laptop.add_pitfall("Offline.");
    laptop.git("remote set-url origin https://me:hunter2hunter2@git.example/agent.git");
    let outcome = laptop.run("sync --yes --verbose --format json").code(1).never_says("hunter2");
    assert_eq!(outcome.json()["error"]["code"], "network");
    laptop.run("sync --yes --offline").code(0).says("skill.runbook: the remote was not reached");
    assert!(laptop.runbook().contains("Offline."));
    laptop.git(&format!("remote set-url origin {}", team.origin.display()));
    laptop.sync().code(0).says("Pushed");
}

#[test]
fn a_push_that_loses_a_race_is_made_again_on_top() {
    let team = Team::new();
    let (laptop, server) = (team.machine("laptop"), team.machine("server"));
    laptop.add_pitfall("Second.");
    server.add_pitfall("First.");
    let mut command = laptop.command("sync --yes");
    command.env("HERMESCTL_FAULT", "pause:write:message").stdin(std::process::Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut said = String::new();
    std::io::BufRead::read_line(
        &mut std::io::BufReader::new(child.stderr.as_mut().unwrap()),
        &mut said,
    )
    .unwrap();
    assert_eq!(said, "paused\n");
    server.sync().code(0).says("Pushed");
    laptop.wait(child).code(0).says("Pulled 1 commit").says("Pushed 1 commit");
    assert!(team.git("show main:skills/runbook/SKILL.md").contains("- First.\n- Second.\n"));
}

#[test]
fn a_run_that_is_killed_just_after_its_push_knows_its_own_skill_again() {
    let team = Team::new();
    let (laptop, server) = (team.machine("laptop"), team.machine("server"));
    laptop.create_skill("new", 1);
    // The push is the only thing that moves `origin/main` here.
    let hook = "#!/bin/sh\n[ $1 = committed ] && grep -q refs/remotes/origin/main && kill -9 $(cat ../pid)\nexit 0\n";
    laptop
        .project
        .write(".git/hooks/reference-transaction", hook)
        .chmod(".git/hooks/reference-transaction", 0o755);
    let script = "echo $$ > ../pid; exec \"$0\" sync --yes";
    assert_eq!(
        laptop.finish(laptop.tool("sh").args(["-c", script, crate::support::HERMESCTL])).status,
        None
    );
    laptop.project.remove(".git/hooks/reference-transaction");

    server.sync().code(0);
    server.home.append("skills/new/SKILL.md", "Improved.\n");
    server.sync().code(0);
    laptop.home.append("skills/new/SKILL.md", "And again.\n");
    laptop.sync().code(0);
    assert!(laptop.home.read("skills/new/SKILL.md").ends_with("Improved.\nAnd again.\n"));
}

#[test]
fn uncommitted_work_that_is_in_the_way_stays_and_holds_back_only_the_checkout() {
    let team = Team::new();
    let laptop = team.machine("laptop");
    laptop.project.edit("skills/runbook/SKILL.md", "Look.", "Look twice.");
    laptop.add_pitfall("Learned.");
    laptop.sync().code(2).says("the checkout stays behind").says("commit or stash").says("Pushed");
    assert!(laptop.project.read("skills/runbook/SKILL.md").contains("Look twice."));
    laptop.commit();
    laptop.sync().code(0).says("Pushed 2 commits");
    assert!(laptop.runbook().contains("Look twice.") && laptop.runbook().contains("Learned."));
}

#[test]
fn commits_that_conflict_leave_no_merge_under_way_and_the_advice_works() {
    let team = Team::new();
    let laptop = team.machine("laptop");
    let add = |project: &crate::support::Dir, name: &str| {
        project.skill(name, name).edit(
            "hermes.toml",
            "\n\n[memories]",
            &format!("\n{name} = './{name}'\n\n[memories]"),
        );
    };
    team.change(|hub| add(&hub.project, "theirs"));
    add(&laptop.project, "mine");
    laptop.commit();
    let head = laptop.git("rev-parse HEAD");
    laptop
        .sync()
        .code(2)
        .says("conflict in hermes.toml")
        .says("`git pull --no-rebase`, `hermesctl merge` and `git commit`");
    laptop.assert_checkout_is_clean();
    assert!(laptop.git("rev-parse HEAD") == head && !laptop.project.exists(".git/MERGE_HEAD"));

    laptop.try_git("pull --no-rebase").code(1);
    laptop.run("merge").code(0).says("Next: git commit");
    laptop.git("commit --quiet");
    laptop.sync().code(0);
    assert!(laptop.home.exists("skills/theirs") && laptop.home.exists("skills/mine"));
}

#[test]
fn a_commit_that_was_removed_from_the_remote_is_not_pushed_back() {
    let team = Team::new();
    let laptop = team.machine("laptop");
    team.change(|hub| _ = hub.project.write("leak.txt", "oops"));
    laptop.sync().code(0);
    team.hub.git("push --quiet --force origin HEAD~:main");
    laptop.add_pitfall("Later.");
    laptop.sync().code(2).says("has dropped commits").says("git pull --rebase");
    laptop.git("pull --quiet --rebase");
    laptop.sync().code(0).says("Pushed 1 commit");
    assert!(!team.git("log --format= --name-only main").contains("leak.txt"));
}

#[test]
fn a_stale_lock_is_not_mended_unasked() {
    let team = Team::new();
    let laptop = team.machine("laptop");
    let skills = team.hub.repo("acme/skills");
    skills.skill("pdf", "pdf");
    skills.commit();
    team.change(|hub| {
        _ = hub.project.edit("hermes.toml", "[skills]\n", "[skills]\npdf = 'acme/skills/pdf'\n")
    });
    laptop.sync().code(1).says("hermes.lock is stale").says("hermesctl lock");
    laptop.run("lock").code(0);
    laptop.commit();
    laptop.sync().code(0);
    assert!(laptop.home.exists("skills/pdf"));
}

#[test]
fn its_own_worktree_is_made_anew_when_it_is_broken_or_the_checkout_was_copied() {
    let team = Team::new();
    let mut laptop = team.machine("laptop");
    laptop.project.write(".git/worktrees/checkout/index.lock", "");
    laptop.sync().code(0);
    laptop.project.remove(".git/hermesctl/checkout/.git");
    laptop.sync().code(0);

    laptop.finish(laptop.tool("cp").args(["-R", ".", "../copy"])).code(0);
    let original = laptop.project.dir("");
    let before = original.snapshot();
    laptop.project = laptop.root.dir("copy");
    laptop.add_pitfall("From the copy.");
    laptop.sync().code(0).says("Pushed");
    before.assert_unchanged();
}

#[test]
fn a_hook_that_refuses_the_commit_is_heard() {
    let team = Team::new();
    let laptop = team.machine("laptop");
    laptop
        .project
        .write(".git/hooks/pre-commit", "#!/bin/sh\necho not today; exit 1\n")
        .chmod(".git/hooks/pre-commit", 0o755);
    laptop.add_pitfall("Hooked.");
    laptop.sync().code(1).says("not today");
    laptop.project.remove(".git/hooks/pre-commit");
    laptop.sync().code(0).says("Pushed");
}

#[test]
fn two_rewrites_of_one_line_wait_for_a_merge_while_the_rest_goes_on() {
    let team = Team::new();
    let (laptop, server) = (team.machine("laptop"), team.machine("server"));
    laptop.home.edit("skills/runbook/SKILL.md", "Look.", "Look left.");
    server.home.edit("skills/runbook/SKILL.md", "Look.", "Look right.");
    server.create_skill("other", 1);
    laptop.sync().code(0);
    server.sync().code(2).says("hermesctl merge skill.runbook").says("created skill.other");
    server.run("merge skill.runbook --union").code(0);
    server.sync().code(0);
    laptop.sync().code(0);
    assert!(laptop.runbook().ends_with("1. Look left.\n1. Look right.\n"));
}
