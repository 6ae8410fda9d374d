//! `sync` when all goes well.

use serde_json::json;

use crate::support::eventually;
use crate::support::team::{LEARNING, Machine, Team};

#[test]
fn a_lesson_reaches_the_other_machine_and_the_commit_says_what_and_where() {
    let team = Team::new();
    let (laptop, server) = (team.machine("laptop"), team.machine("server"));
    laptop.add_pitfall("Drain the node first.");
    laptop.create_skill("deploys", 4);
    laptop.edit_memories("USER.md", |entries| entries.push("Lives in Oslo.".into()));
    laptop.sync().code(0).says("Pushed 1 commit to origin/main");
    let message = team.git("log -1 --format=%B");
    for text in [
        "Learned on laptop: ",
        "edited skill.runbook: SKILL.md +1",
        "> - Drain the node first.",
        "created skill.deploys",
        "used 4 times",
    ] {
        assert!(message.contains(text), "{text}\n{message}");
    }
    assert_eq!(
        team.git("log -1 --format=%an|%(trailers:key=Learned-On,valueonly)"),
        "Tester|laptop"
    );

    server.sync().code(0).says("Pulled 1 commit from origin/main");
    assert_eq!(server.runbook(), laptop.runbook());
    assert_eq!(server.memories("USER.md"), ["Likes tea.", "Lives in Oslo."]);
    assert_eq!(server.home.json("skills/.usage.json")["deploys"]["created_by"], "agent");
    for machine in [&laptop, &server] {
        machine.assert_checkout_is_clean();
        assert_eq!(machine.git("rev-parse HEAD"), team.git("rev-parse main"));
        machine.assert_plan(&[]);
        machine.run("review").code(0).says("Nothing to review");
        let home = machine.home.snapshot();
        let report = machine.run("sync --format json").code(0).json();
        assert_eq!(
            (&report["pulled"], &report["commit"], &report["apply"]["changed"]),
            (&json!(0), &json!(null), &json!(false))
        );
        home.assert_unchanged();
    }
}

#[test]
fn two_lines_under_one_heading_end_on_both_machines_each_once() {
    let team = Team::new();
    let (laptop, server) = (team.machine("laptop"), team.machine("server"));
    for (machine, lesson) in [(&laptop, "Drain first."), (&server, "Warm the cache.")] {
        machine.add_pitfall(lesson);
        machine.add_pitfall("Mind the gap.");
    }
    for machine in [&laptop, &server, &laptop] {
        machine.sync().code(0).never_says("Rescued");
    }
    assert!(
        laptop.runbook().contains("- Drain first.\n- Mind the gap.\n- Warm the cache.\n"),
        "{}",
        laptop.runbook()
    );
    assert_eq!(laptop.runbook(), server.runbook());
    assert_eq!(team.git("rev-list --count --merges main"), "0");
}

#[test]
fn a_new_skill_waits_for_its_uses_even_where_undeclared_skills_are_removed() {
    let team = Team::new();
    team.change(|hub| {
        _ = hub.project.append("hermes.toml", "min_uses = 3\n\n[policy]\nunmanaged = 'remove'\n")
    });
    let laptop = team.machine("laptop");
    laptop.create_skill("lucky", 2);
    let report = laptop.run("sync --yes --format json").code(0).json();
    assert_eq!(
        (&report["commit"], &report["deferred"][0]["reason_code"]),
        (&json!(null), &json!("min-uses"))
    );
    assert!(laptop.home.exists("skills/lucky/SKILL.md"));

    laptop.create_skill("lucky", 3);
    laptop.sync().code(0).says("created skill.lucky");
    assert!(team.machine("server").home.exists("skills/lucky/SKILL.md"));
}

#[test]
fn by_default_nothing_is_carried() {
    let team = Team::new();
    team.change(|hub| _ = hub.manifest(LEARNING.split("[sync]").next().unwrap()));
    let (laptop, before) = (team.machine("laptop"), team.git("rev-parse main"));
    laptop.add_pitfall("Mine.");
    laptop.create_skill("own", 9);
    laptop.sync().code(0).says("`hermesctl review` lists 2 things");
    assert_eq!(team.git("rev-parse main"), before);
    assert!(laptop.runbook().contains("Mine."));
}

#[test]
fn a_deletion_spreads_unless_another_machine_has_improved_the_skill() {
    let team = Team::new();
    let (laptop, server) = (team.machine("laptop"), team.machine("server"));
    laptop.create_skill("stale", 1);
    laptop.sync().code(0);
    server.sync().code(0);
    server.add_pitfall("Still needed.");
    laptop.delete_skill("stale");
    laptop.delete_skill("runbook");
    laptop.sync().code(0).says("removed skill.stale").says("removed skill.runbook");
    server.sync().code(0);
    laptop.sync().code(0);
    assert!(!server.home.exists("skills/stale") && !laptop.project.exists("skills/stale"));
    assert!(laptop.runbook().contains("Still needed."));
}

#[test]
fn a_url_sets_a_machine_up_and_later_runs_need_no_argument() {
    let team = Team::new();
    team.change(|hub| {
        hub.project.mkdir("agent");
        hub.git("mv hermes.toml skills memories agent");
    });
    let fresh = team.bare_machine("fresh");
    // A new machine's git knows of no user.
    fresh.user.write(".gitconfig", "[user]\nuseConfigOnly = true\n");
    let line = format!("sync --yes {}", team.origin.display());
    fresh.run(&line).code(0).says("Cloned into ~/.local/share/hermesctl/origin");
    fresh.run(&line).code(0).never_says("Cloned");
    fresh.add_pitfall("From a new machine.");
    fresh.sync().code(0).says("Pushed");
    assert_eq!(team.git("log -1 --format=%ae"), "hermesctl@fresh");
    fresh.assert_no_drift();
    fresh.run("sync --yes /elsewhere/origin.git").code(1).says("is no clone of");
    fresh.run("sync --yes /no/such.git").code(1).says("check that `git clone` works");
    assert!(!fresh.user.exists(".local/share/hermesctl/such"));
}

#[test]
fn only_committed_content_is_applied_and_only_its_own_changes_are_committed() {
    let team = Team::new();
    let laptop = team.machine("laptop");
    laptop
        .project
        .append("hermes.toml", "\n[config]\nhalf = 'done'\n")
        .write("notes.txt", "private");
    laptop.git("add notes.txt");
    laptop.add_pitfall("Committed.");
    laptop.sync().code(0);
    assert_eq!(team.git("show --format= --name-only main"), "skills/runbook/SKILL.md");
    assert_eq!(laptop.git("status --porcelain"), "M hermes.toml\nA  notes.txt");
    assert!(!laptop.home.exists("config.yaml"));

    // What a person has applied from the checkout is not undone.
    laptop.apply();
    laptop.sync().code(2).says("config.half: it was applied from changes that are not committed");
    assert!(laptop.home.read("config.yaml").contains("half: done"));
    laptop.commit();
    laptop.sync().code(0).says("Pushed 1 commit");
}

#[test]
fn a_submodule_is_applied_at_its_committed_revision_and_is_never_committed_to() {
    let team = Team::new();
    let library = team.hub.repo("acme/library");
    library.skill("shared", "shared");
    library.commit();
    let allow = "[protocol \"file\"]\nallow = always\n";
    team.hub.user.append(".gitconfig", allow);
    let laptop = team.machine("laptop");
    laptop.user.append(".gitconfig", allow);
    team.change(|hub| {
        hub.git(&format!("submodule --quiet add {} library", library.url()));
        hub.project.edit(
            "hermes.toml",
            "[skills]\n",
            "[skills]\nshared = { source = './library/shared', learn = true }\n",
        );
    });
    library.append("shared/SKILL.md", "Later.\n");
    library.commit();
    laptop.sync().code(0);
    assert!(!laptop.home.read("skills/shared/SKILL.md").contains("Later."));
    laptop.assert_no_drift();

    team.change(|hub| _ = hub.git("submodule update --quiet --remote"));
    laptop.sync().code(0);
    assert!(laptop.home.read("skills/shared/SKILL.md").contains("Later."));
    laptop.assert_checkout_is_clean();
    laptop.home.append("skills/shared/SKILL.md", "Mine.\n");
    laptop.sync().code(2).says("its source is in a submodule");
}

#[test]
fn a_secret_file_that_git_ignores_is_read_from_the_checkout() {
    let team = Team::new();
    let laptop = team.machine("laptop");
    team.change(|hub| {
        _ = hub
            .project
            .append("hermes.toml", "\n[env]\nWORD = { file = 'word.txt' }\n")
            .write(".gitignore", "word.txt\n")
    });
    laptop.project.write("word.txt", "sesame\n");
    laptop.sync().code(0);
    assert!(laptop.home.read(".env").contains("sesame"));
    laptop.assert_plan(&[]);
}

#[test]
fn without_yes_it_asks_before_it_pushes() {
    let team = Team::new();
    let (laptop, before) = (team.machine("laptop"), team.git("rev-parse main"));
    laptop.add_pitfall("Asked for.");
    laptop.run("sync").code(1).says("pass `--yes`");
    let answer =
        |word| laptop.on_terminal("sync").wait_for("Push 1 commit to origin/main?").type_line(word);
    answer("n").finish().code(0).says("edited skill.runbook");
    assert_eq!(team.git("rev-parse main"), before);
    answer("y").wait_for("Make these changes?").type_line("y").finish().code(0).says("Pushed");
}

#[test]
fn a_branch_that_follows_none_gets_a_local_commit() {
    let team = Team::new();
    let laptop = team.machine("laptop");
    laptop.git("branch --unset-upstream");
    laptop.add_pitfall("Local.");
    laptop.sync().code(0).says("git push --set-upstream");
    assert!(laptop.git("show HEAD").contains("+- Local."));
    laptop.assert_checkout_is_clean();
    laptop.assert_plan(&[]);
}

#[test]
fn edits_of_a_remote_skill_and_of_a_volume_travel_too() {
    let team = Team::new();
    let skills = team.hub.repo("acme/skills");
    skills.skill("pdf", "pdf");
    skills.commit();
    team.change(|hub| {
        hub.project.edit(
            "hermes.toml",
            "[skills]\n",
            "[skills]\npdf = { source = 'acme/skills/pdf', learn = true }\n",
        );
        hub.project.edit("hermes.toml", "'memory.*'", "'volume.*'").skill("team", "team");
        hub.project.append(
            "hermes.toml",
            "\n[volumes.shared]\npath = '~/volume'\nskills.team = './team'\n",
        );
        hub.run("lock").code(0);
    });
    let (laptop, server) = (team.machine("laptop"), team.machine("server"));
    laptop.user.edit("volume/team/SKILL.md", "# team\n", "# team\n\nFirst.\n");
    server.user.edit("volume/team/SKILL.md", "The team skill.", "Ours.");
    for (machine, lesson) in [(&laptop, "One.\n"), (&server, "Two.\n")] {
        machine.home.append("skills/pdf/SKILL.md", lesson);
        machine.sync().code(0);
    }
    laptop.sync().code(0);
    assert!(laptop.home.read("skills/pdf/SKILL.md").ends_with("One.\nTwo.\n"));
    assert_eq!(laptop.user.read("volume/team/SKILL.md"), server.user.read("volume/team/SKILL.md"));
    assert_eq!(laptop.project.dir("patches").files(), [".gitattributes", "pdf.patch"]);
    laptop.run("plan --check --locked").code(0);
}

#[test]
fn a_run_with_nothing_to_do_needs_no_worktree_and_still_installs_only_what_is_committed() {
    let team = Team::new();
    let laptop = team.machine("laptop");
    laptop.run("sync --yes --verbose").code(0).never_says("git reset");

    laptop.project.write(".git/info/exclude", "private.md\n");
    laptop.project.write("skills/runbook/private.md", "Not for the agent.");
    laptop.run("sync --yes --verbose").code(0).says("git reset");
    assert!(!laptop.home.exists("skills/runbook/private.md"));
}

/// Returns the files and directories that a `sync` with nothing to do reads, once the cache is warm.
fn reads_when_idle(machine: &Machine) -> String {
    let mut reads = String::new();
    eventually("the sync read no skill", || {
        let sync = format!("sync --yes --host {}", machine.host);
        reads = machine.run_with_fault(&sync, "trace-reads").code(0).stderr;
        !reads.contains(".hermes/skills/runbook")
    });
    reads
}

#[test]
fn a_run_with_nothing_to_do_reads_no_installed_skill_and_looks_at_the_home_once() {
    let team = Team::new();
    let laptop = team.machine("laptop");
    let reads = reads_when_idle(&laptop);
    assert_eq!(reads.matches("/status/").count(), 1, "{reads}");
}

#[test]
fn an_edit_made_during_the_fetch_is_kept_whether_or_not_anything_is_pulled() {
    let team = Team::new();
    let laptop = team.machine("laptop");
    let (skill, hook) = (laptop.home.join("skills/runbook/SKILL.md"), laptop.root.join("serve"));
    let edit_during_fetch = |line: &str| {
        reads_when_idle(&laptop);
        let script = format!(
            "#!/bin/sh\necho '{line}' >> {}\ngit config --file {} --unset remote.origin.uploadpack\n\
             exec git upload-pack \"$@\"\n",
            skill.display(),
            laptop.project.join(".git/config").display()
        );
        laptop.root.write("serve", script).chmod("serve", 0o755);
        laptop.git(&format!("config remote.origin.uploadpack {}", hook.display()));
    };
    let shared = || team.git("show main:skills/runbook/SKILL.md");

    edit_during_fetch("2. Think.");
    laptop.sync().code(0);
    assert!(laptop.runbook().ends_with("2. Think.\n"));
    laptop.sync().code(0);
    assert!(shared().ends_with("2. Think."));

    edit_during_fetch("3. Act.");
    team.change(|hub| _ = hub.project.edit("skills/runbook/SKILL.md", "the date", "the time"));
    laptop.sync().code(0);
    for text in [laptop.runbook(), shared()] {
        assert!(text.contains("the time") && text.contains("3. Act."), "{text}");
    }
}
