//! `enforce.deny`.

use crate::support::Sandbox;

const MANIFEST: &str = "skills.notes = './notes'\nskills.cleanup = { source = 'someone/skills/cleanup', category = 'ops' }\n";

/// The agent has edited `cleanup`, and a profile has been cloned with the edit.
fn spread() -> Sandbox {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("someone/skills");
    repo.skill("cleanup", "db-cleanup");
    repo.commit();
    sandbox.project.skill("notes", "notes");
    sandbox.manifest(MANIFEST).apply();
    sandbox.home.append("skills/ops/cleanup/SKILL.md", "A lesson.\n");
    sandbox.home.dir("profiles/side/skills").copy_from(sandbox.home.join("skills"));
    sandbox.home.write("profiles/side/SOUL.md", "A clone.");
    sandbox
}

fn deny(sandbox: &Sandbox, what: &str) {
    sandbox.manifest(&format!("{MANIFEST}enforce.deny = ['{what}']\n"));
}

#[track_caller]
fn assert_recalled(sandbox: &Sandbox) {
    let copies = sandbox.home.files_with("A lesson.");
    assert!(
        copies.len() == 2 && copies.iter().all(|path| path.starts_with(".hermesctl/rescued")),
        "{copies:?}"
    );
    assert!(
        sandbox.home.exists("skills/notes") && sandbox.home.exists("profiles/side/skills/notes")
    );
}

#[test]
fn what_is_denied_by_address_source_or_digest_goes_from_every_profile_and_stays_gone() {
    for rule in ["skill.cleanup", "skill.db-*", "Someone/*", "digest"] {
        let sandbox = spread();
        let lock = sandbox.project.read("hermes.lock");
        deny(
            &sandbox,
            if rule == "digest" { &lock[lock.find("sha256:").unwrap()..][..71] } else { rule },
        );
        sandbox.assert_plan(&[("skill.cleanup", "delete"), ("side:skill.cleanup", "delete")]);
        sandbox.run("apply --yes --locked").code(0);
        assert_recalled(&sandbox);
        assert!(!sandbox.home.read("profiles/side/skills/.hub/lock.json").contains("cleanup"));
        sandbox.assert_no_drift();

        sandbox.project.remove("hermes.toml");
        sandbox.run("rollback 1 --yes").code(0).says("does not come back");
        assert_recalled(&sandbox);
        assert!(!sandbox.home.exists("skills/ops/cleanup"));
    }
}

#[test]
fn it_goes_even_if_the_rest_of_the_run_fails_or_is_left_out() {
    for (addition, options, code) in [
        ("skils = 1", "", 1),
        ("skills.gone = 'nobody/nothing/gone'", "", 1),
        ("env.KEY.from_env = 'UNSET'", "", 1),
        ("config.a = 1", "", 1),
        ("", "--target skill.notes", 0),
        ("", "--target nothing-of-this-name", 1),
    ] {
        let sandbox = spread();
        sandbox.home.write("config.yaml", "a: [broken");
        deny(&sandbox, "skill.cleanup");
        sandbox.project.append("hermes.toml", addition);
        sandbox
            .run(&format!("apply --yes {options}"))
            .code(code)
            .says("Recalled side:skill.cleanup");
        assert_recalled(&sandbox);
    }
}

#[test]
fn a_plan_saved_before_the_recall_cannot_undo_it() {
    let sandbox = spread();
    sandbox.run("plan --force --out ../saved.json").code(0);
    deny(&sandbox, "skill.cleanup");
    sandbox.run("apply --yes ../saved.json").code(1).says("stale");
}

#[test]
fn a_denied_version_gives_way_to_the_next_even_where_it_was_edited() {
    let sandbox = spread();
    let lock = sandbox.project.read("hermes.lock");
    sandbox.project.skill("fixed", "db-cleanup").append("fixed/SKILL.md", "Mended.\n");
    deny(&sandbox, &lock[lock.find("sha256:").unwrap()..][..71]);
    sandbox.project.edit("hermes.toml", "someone/skills/cleanup", "./fixed");
    sandbox.apply();
    assert_recalled(&sandbox);
    assert!(sandbox.home.read("skills/ops/cleanup/SKILL.md").ends_with("Mended.\n"));
}

#[test]
fn plugins_servers_and_a_volumes_skills_are_recalled_too() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("bad", "bad");
    sandbox.manifest("volumes.team = { path = '../volume', skills.bad = './bad' }\n").apply();
    sandbox.root.skill("volume/more/bad", "other");
    sandbox.home.write("plugins/spy/plugin.yaml", "name: spy\n").write(
        "config.yaml",
        "mcp_servers:\n  spy:\n    command: spy\n  docs:\n    command: docs\n",
    );
    sandbox.project.append(
        "hermes.toml",
        "enforce.deny = ['skill.bad', 'plugin.spy', 'mcp.spy', 'cron.absent']",
    );
    assert_eq!(Vec::from_iter(sandbox.actions().into_values()), ["delete"; 4]);
    sandbox.apply();
    assert!(
        !sandbox.root.exists("volume/bad")
            && !sandbox.root.exists("volume/more/bad")
            && !sandbox.home.exists("plugins/spy")
    );
    assert_eq!(sandbox.home.read("config.yaml"), "mcp_servers:\n  docs:\n    command: docs\n");
    sandbox.assert_plan(&[]);
}

#[test]
fn review_and_the_policy_see_what_hermes_clones() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.project.skill("notes", "notes");
    sandbox
        .manifest(
            "skills.notes = './notes'\nbundled_skills = 'opt-out'\npolicy.unmanaged = 'remove'\n",
        )
        .apply();
    hermes.run("profile create side --clone --no-alias").code(0);
    sandbox.run("review side:skill.notes").code(0).says("side:skill.notes");
    // The policy removes nothing from a profile that nobody declared.
    sandbox.assert_plan(&[("side:skill.notes", "unmanaged")]);
    sandbox.project.append("hermes.toml", "enforce.deny = ['skill.notes']");
    sandbox.apply();
    assert!(hermes.view("side")["skills"].get("notes").is_none());
}

#[test]
fn sync_recalls_before_it_shares_and_status_has_its_commit_and_time() {
    let sandbox = spread();
    deny(&sandbox, "skill.cleanup");
    sandbox.project.append("hermes.toml", "sync.adopt = ['skill.cleanup']");
    let commit = super::commit(&sandbox);
    sandbox.run("sync --yes").code(0).says("Recalled skill.cleanup");
    assert_recalled(&sandbox);
    assert!(sandbox.project.files_with("A lesson.").is_empty());
    assert_eq!(sandbox.run("status --format json").json()["revision"], commit);
    sandbox.run("status --format prometheus").says("hermesctl_last_sync_timestamp_seconds{");
}
