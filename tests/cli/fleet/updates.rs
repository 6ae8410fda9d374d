//! Ranges of versions, newer tags, `min_age`, and an update's pull request.

use crate::support::{Repo, Sandbox};

/// Commits a line that names the release, so many days ago, and tags it if it looks like a version.
fn release(sandbox: &Sandbox, repo: &Repo, name: &str, days_ago: i64) {
    repo.skill("pdf", "pdf").append("pdf/SKILL.md", &format!("Release {name}.\n"));
    repo.git("add --all");
    let date = format!("{} +0000", jiff::Timestamp::now().as_second() - days_ago * 86_400);
    sandbox
        .finish(
            sandbox
                .tool("git")
                .current_dir(&repo.0)
                .args(["commit", "-qm", name])
                .env("GIT_COMMITTER_DATE", date),
        )
        .code(0);
    if name.contains('.') {
        repo.git(&format!("tag --annotate --message {name} {name}"));
    }
}

#[track_caller]
fn assert_upgrades_to(sandbox: &Sandbox, name: &str) {
    sandbox.run("lock --upgrade").code(0);
    sandbox.run("outdated --check").code(0);
    sandbox.run("apply --yes --locked").code(0);
    let text = sandbox.home.read("skills/pdf/SKILL.md");
    assert!(text.ends_with(&format!("Release {name}.\n")), "{text}");
}

#[test]
fn a_range_takes_its_highest_tag_and_outdated_names_those_beyond_it() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    for name in ["v1.2.0", "v1.10", "v1.9.0", "v1.11.0-rc.1", "v2.0.0"] {
        release(&sandbox, &repo, name, 1);
    }
    sandbox
        .manifest("skills.pdf = { source = 'acme/skills/pdf', version = '^1.2' }")
        .run("lock")
        .code(0)
        .says("pinned at v1.10");
    sandbox.root.remove("cache");
    sandbox.run("apply --yes --locked").code(0);
    sandbox.run("outdated --check").code(0).says("stays at v1.10; the source also has v2.0.0");

    release(&sandbox, &repo, "v1.12.0", 0);
    sandbox.run("outdated --check").code(2).says("v1.10 → v1.12.0");
    let body =
        sandbox.run("lock --upgrade --format markdown").code(0).says("### Updates for Hermes");
    body.says("skill.pdf: v1.10 → v1.12.0").says("+Release v1.12.0.");
    assert_upgrades_to(&sandbox, "v1.12.0");

    sandbox
        .manifest("skills.pdf = { source = 'acme/skills/pdf', ref = 'v1.9.0' }")
        .run("lock")
        .code(0);
    sandbox.run("outdated").code(0).says("v2.0.0, v1.12.0, v1.10");
    for (fields, cause) in [
        ("version = '^3'", "no tag in the range"),
        ("version = 'new'", "not a range"),
        ("version = '1', ref = 'main'", "both"),
    ] {
        sandbox
            .manifest(&format!("skills.pdf = {{ source = 'acme/skills/pdf', {fields} }}"))
            .run("lock")
            .code(1)
            .says(cause);
    }
}

#[test]
fn an_upgrade_takes_the_newest_revision_that_is_old_enough_and_never_goes_back() {
    for (field, names) in [
        ("", ["first", "second", "third", "fourth"]),
        (", version = '1'", ["1.0", "1.1", "1.2", "1.3"]),
    ] {
        let sandbox = Sandbox::new();
        let repo = sandbox.repo("acme/skills");
        let manifest = |age| {
            format!(
                "skills.pdf = {{ source = 'acme/skills/pdf'{field} }}\npolicy.min_age = '{age}'"
            )
        };
        release(&sandbox, &repo, names[0], 30);
        sandbox.manifest(&manifest("7d")).run("lock").code(0);
        for (name, days_ago) in names[1..].iter().zip([20, 8, 1]) {
            release(&sandbox, &repo, name, days_ago);
        }
        assert_upgrades_to(&sandbox, names[2]);
        assert_upgrades_to(sandbox.manifest(&manifest("15d")), names[2]);
        assert_upgrades_to(sandbox.manifest(&manifest("12h")), names[3]);
    }
}

#[test]
fn one_machines_vendor_directory_has_only_its_own_sources() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("web", "web").skill("data", "data");
    repo.commit();
    sandbox.manifest(
        "hosts.web.skills.web = 'acme/skills/web'\nhosts.data.skills.data = 'acme/skills/data'",
    );
    sandbox.run("vendor --this-machine --host web").code(0);
    assert!(sandbox.project.dir("vendor").files_with("name: data").is_empty());
    sandbox.root.remove("github").remove("cache");
    sandbox.run("apply --yes --locked --offline --host web").code(0).says("+ skill.web");
}
