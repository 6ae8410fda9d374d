//! `merge`, of what a `git pull` left.

use super::patches::{INSTALLED, upstream};
use crate::support::team::{Machine, Team};

const PULLS: [&str; 2] = ["pull --no-rebase", "pull --rebase"];

fn team_with_pdf() -> Team {
    let team = Team::new();
    upstream(&team.hub);
    team.change(|hub| _ = hub.run("add acme/skills/pdf").code(0));
    team
}

fn adopt_edit(machine: &Machine, old: &str, new: &str) {
    machine.home.edit(INSTALLED, old, new);
    machine.run("adopt pdf").code(0);
    machine.commit();
}

/// Pulls, which must conflict, and does as `merge` says.
#[track_caller]
fn pull_and_merge(machine: &Machine, pull: &str, flags: &str) {
    machine.try_git(pull).code(1);
    let report = machine.run(&format!("merge --format json {flags}")).code(0).json();
    machine.git(report["next"].as_str().unwrap().strip_prefix("git ").unwrap());
    machine.assert_checkout_is_clean();
    machine.run("apply --yes --locked").code(0);
}

#[test]
fn two_adopted_edits_of_one_remote_skill_both_arrive_after_one_merge() {
    for (pull, is_patched_already) in
        PULLS.into_iter().flat_map(|pull| [(pull, false), (pull, true)])
    {
        let team = team_with_pdf();
        let laptop = team.machine("laptop");
        if is_patched_already {
            adopt_edit(&laptop, "line 150.", "earlier.");
            laptop.git("push --quiet");
        }
        let server = team.machine("server");
        adopt_edit(&laptop, "line 3.", "laptop.\nand more.");
        laptop.git("push --quiet");
        adopt_edit(&server, "line 303.", "server.");
        pull_and_merge(&server, pull, "");
        let text = server.home.read(INSTALLED);
        assert!(
            text.contains("laptop.")
                && text.contains("server.")
                && text.contains("earlier.") == is_patched_already
        );
        assert_eq!(server.project.dir("patches").files(), [".gitattributes", "pdf.patch"]);
    }
}

#[test]
fn ours_is_this_machines_side_in_a_rebase_too() {
    for pull in PULLS {
        let team = team_with_pdf();
        let (laptop, server) = (team.machine("laptop"), team.machine("server"));
        adopt_edit(&laptop, "line 3.", "laptop.");
        laptop.git("push --quiet");
        adopt_edit(&server, "line 3.", "server.");
        server.try_git(pull).code(1);
        server.run("merge").code(2).says("pdf.patch: both sides change the same lines of SKILL.md");
        server.run("merge --ours").code(0);
        server.run("apply --yes --locked").code(0);
        assert!(server.home.read(INSTALLED).contains("line 2.\nserver.\nline 4."));
    }
}

#[test]
fn an_edit_survives_an_upgrade_that_dropped_the_patch() {
    let team = Team::new();
    let repo = upstream(&team.hub);
    team.change(|hub| _ = hub.run("add acme/skills/pdf").code(0));
    let server = team.machine("server");
    adopt_edit(&server, "line 3.", "taken.");
    server.git("push --quiet");
    repo.edit("pdf/SKILL.md", "line 3.", "taken.").edit("pdf/SKILL.md", "line 9.", "upstream.");
    repo.commit();
    team.change(|hub| _ = hub.run("lock --upgrade").code(0).says("dropped"));
    adopt_edit(&server, "line 303.", "server.");
    pull_and_merge(&server, PULLS[0], "");
    let text = server.home.read(INSTALLED);
    assert!(["taken.", "upstream.", "server."].iter().all(|line| text.contains(line)));
}

#[test]
fn additions_to_the_manifest_its_lock_a_skill_and_a_memory_are_all_kept() {
    let team = Team::new();
    let repo = upstream(&team.hub);
    repo.skill("third", "third");
    repo.commit();
    team.change(|hub| {
        hub.project
            .write(
                "hermes.toml",
                format!("include = ['jobs.toml']\n{}", hub.project.read("hermes.toml")),
            )
            .write("jobs.toml", "# Jobs\n");
    });
    let server = team.machine("server");
    let add = |machine: &Machine, name: &str| {
        machine.run(&format!("add acme/skills/{name}")).code(0);
        let job = format!(
            "\n# For {name}\n[cron.{name}]\nschedule = 'every 2h'\nprompt = 'Run {name}.'\n"
        );
        machine
            .project
            .append("jobs.toml", &job)
            .append("memories/USER.md", &format!("§\nUses {name}.\n"));
        machine
            .project
            .append("skills/runbook/SKILL.md", &format!("- Try {name}.\n"))
            .write("README.md", name);
    };
    team.change(|hub| add(hub, "other"));
    add(&server, "third");
    server.commit();
    server.try_git(PULLS[0]).code(1);
    server.run("merge").code(2).says("README.md: the manifest does not name it").never_says("Next");
    assert_eq!(server.git("diff --name-only --diff-filter=U"), "README.md");

    server.run("apply --yes --locked").code(0);
    assert_eq!(server.home.json("cron/jobs.json")["jobs"].as_array().unwrap().len(), 2);
    assert!(
        server.project.read("jobs.toml").contains("# For other")
            && server.project.read("jobs.toml").contains("# For third")
    );
    assert_eq!(server.memories("USER.md"), ["Likes tea.", "Uses other.", "Uses third."]);
    assert!(server.runbook().ends_with("- Try other.\n- Try third.\n"));
    assert!(server.home.exists("skills/other") && server.home.exists("skills/third"));
}

#[test]
fn one_key_with_two_values_needs_a_side_or_a_hand() {
    for by_hand in [false, true] {
        let team = Team::new();
        let server = team.machine("server");
        team.change(|hub| _ = hub.project.append("hermes.toml", "min_uses = 1\n"));
        let mine = server.project.append("hermes.toml", "min_uses = 2\n").read("hermes.toml");
        server.commit();
        server.try_git(PULLS[0]).code(1);
        server.run("merge").code(2);
        server.run("merge --union").code(2).says("the merged text is no manifest");
        if by_hand {
            server
                .manifest(&mine)
                .run("merge --theirs")
                .code(0)
                .says("taken as you have settled it");
        } else {
            server.run("merge --ours").code(0);
        }
        assert_eq!(server.git("show :hermes.toml"), mine.trim());
    }
}

#[test]
fn a_pin_that_both_sides_moved_needs_a_side() {
    let team = Team::new();
    let repo = upstream(&team.hub);
    team.change(|hub| _ = hub.run("add acme/skills/pdf").code(0));
    let server = team.machine("server");
    repo.append("pdf/SKILL.md", "older.\n");
    repo.commit();
    server.run("lock --upgrade").code(0);
    server.commit();
    repo.append("pdf/SKILL.md", "newer.\n");
    repo.commit();
    team.change(|hub| _ = hub.run("lock --upgrade").code(0));
    server.try_git(PULLS[0]).code(1);
    server.run("merge").code(2).says("`pdf` is pinned at");
    server.run("merge --theirs").code(0);
    server.run("apply --yes --locked").code(0);
    assert!(server.home.read(INSTALLED).ends_with("newer.\n"));
}
