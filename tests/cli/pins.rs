//! `hermes.lock`: what it holds, and when its pins move.

use crate::support::{Repo, Sandbox};

/// `acme/skills`, with the skills `a`, `b` and `c`, and the plugin `a`.
fn acme(sandbox: &Sandbox) -> Repo<'_> {
    let repo = sandbox.repo("acme/skills");
    repo.skill("skills/a", "a").skill("skills/b", "b").skill("skills/c", "c");
    repo.write("plugin/plugin.yaml", "name: a\n");
    repo
}

/// Each pin as `kind.name`, with its commit.
fn pins(sandbox: &Sandbox) -> Vec<(String, String)> {
    let lock: toml::Table = sandbox.project.read("hermes.lock").parse().unwrap();
    let tables = ["skill", "collection", "plugin"].into_iter().flat_map(|kind| {
        let pins = lock.get(kind).and_then(toml::Value::as_array).into_iter().flatten();
        pins.map(move |pin| (kind, pin))
    });
    let text = |value: &toml::Value| value.as_str().unwrap().to_owned();
    tables
        .map(|(kind, pin)| (format!("{kind}.{}", text(&pin["name"])), text(&pin["commit"])))
        .collect()
}

fn pinned_at(sandbox: &Sandbox, commit: &str) -> Vec<String> {
    pins(sandbox).into_iter().filter(|(_, at)| at == commit).map(|(name, _)| name).collect()
}

#[test]
fn only_an_upgrade_moves_a_pin_and_only_those_that_it_names() {
    let sandbox = Sandbox::new();
    let repo = acme(&sandbox);
    let old = repo.commit();
    sandbox.manifest(
        "skills.a = 'acme/skills/a'
         plugins.a = 'acme/skills/plugin'
         collections.rest = { source = 'acme/skills/skills', except = ['a'] }",
    );
    sandbox.run("lock").code(0);
    let new = repo.commit();
    let before = sandbox.project.snapshot();
    sandbox.run("lock").code(0).says("up to date");
    sandbox.apply();
    sandbox.run("lock --upgrade rets").code(1).says("did you mean `rest`?");
    sandbox.run("lock --upgrade --locked").code(1).says("--locked");
    sandbox.run("lock --upgrade --offline").code(1).says("--offline");
    before.assert_unchanged();

    sandbox.run("lock --upgrade plugin.a").code(0).says(&format!("{} → {}", &old[..7], &new[..7]));
    assert_eq!(pinned_at(&sandbox, &new), ["plugin.a"]);
    sandbox.run("lock --upgrade b").code(0);
    assert_eq!(pinned_at(&sandbox, &old), ["skill.a"]);
    sandbox.run("lock --upgrade").code(0);
    assert_eq!(pinned_at(&sandbox, &new).len(), 3);
}

#[test]
fn a_collection_gains_a_skill_by_upgrade_and_not_by_a_new_filter() {
    let sandbox = Sandbox::new();
    let repo = acme(&sandbox);
    repo.commit();
    let declare = |filter: &str| {
        sandbox.manifest(&format!("[collections.all]\nsource = 'acme/skills/skills'\n{filter}"))
    };
    declare("only = ['[ab]']").apply();
    repo.skill("skills/d", "d").remove("skills/a");
    repo.commit();
    declare("except = ['b']").assert_plan(&[("skill.b", "delete"), ("skill.c", "create")]);
    sandbox.apply();
    sandbox.run("lock --upgrade all").code(0);
    sandbox.assert_plan(&[("skill.a", "delete"), ("skill.d", "create")]);
    declare("only = ['x']").run("lock").code(1).says("filtered out");
}

#[test]
fn one_lock_serves_every_machine() {
    let sandbox = Sandbox::new();
    let repo = acme(&sandbox);
    let old = repo.commit();
    repo.git("tag v1");
    let new = repo.commit();
    sandbox.manifest("skills.a = 'acme/skills/a'").run("lock").code(0);
    sandbox.project.append(
        "hermes.toml",
        "
        os.macos.skills.b = 'acme/skills/b'
        os.linux.skills.c = 'acme/skills/c'
        hosts.'gpu-*'.skills.a.ref = 'v1'
        hosts.desk.profiles.work.plugins.a = 'acme/skills/plugin'",
    );
    sandbox.run("lock --host laptop").code(0).says("skill.a: pinned at").never_says("→");
    assert_eq!(pinned_at(&sandbox, &old), ["skill.a"]);
    assert_eq!(pinned_at(&sandbox, &new), ["skill.a", "skill.b", "skill.c", "plugin.a"]);
    let lock = sandbox.project.read("hermes.lock");
    for host in ["gpu-1", "desk"] {
        sandbox.run(&format!("apply --yes --locked --offline --host {host}")).code(0);
        sandbox.project.remove("hermes.lock");
        sandbox.run(&format!("lock --host {host}")).code(0);
        assert_eq!(sandbox.project.read("hermes.lock"), lock);
    }
    assert!(!lock.contains(sandbox.root.to_str().unwrap()));
}

#[test]
fn a_check_needs_the_lock_alone_and_any_difference_makes_it_stale() {
    let sandbox = Sandbox::new();
    acme(&sandbox).commit();
    let declared = "skills.a = 'acme/skills/a'\nskills.b = 'acme/skills/b'\n";
    sandbox.manifest(declared).run("lock --locked").code(1).says("skill.a: not pinned");
    sandbox.apply();
    sandbox.root.remove("github").remove("cache").remove("user/.hermes/.hermesctl");
    sandbox.assert_no_drift();
    for (old, new, change) in [
        ("skills.b", "# ", "skill.b: no longer declared"),
        (
            "'acme/skills/b'",
            "{ source = 'acme/skills/b', ref = 'main' }",
            "skill.b: declared differently",
        ),
    ] {
        sandbox.manifest(&declared.replace(old, new));
        sandbox.run("plan --check").code(2).says(change);
        sandbox.run("lock --locked").code(1).says(change);
    }
}

#[test]
fn a_damaged_lock_is_named_and_kept() {
    let sandbox = Sandbox::new();
    let commit = acme(&sandbox).commit();
    sandbox.manifest("collections.all.source = 'acme/skills/skills'").run("lock").code(0);
    let lock = sandbox.project.read("hermes.lock");
    for (damaged, cause) in [
        (lock.replace("version = 1", "version = 3"), "upgrade hermesctl"),
        (lock.replace("name = ", "<<<<<<< HEAD\nname = "), "merge conflict"),
        (lock.replace("key = \"a\"", "key = \"../a\""), "../a"),
        (lock.replace("skills/a", "../a"), "../a"),
        (lock.replace(&commit, "main"), "whole commit id"),
        (
            lock[..lock.find("[[collection.tree]]").unwrap()].to_owned() + "tree = []",
            "needs one tree",
        ),
        (lock[..lock.len() - 5].to_owned(), "invalid lock"),
    ] {
        sandbox.project.write("hermes.lock", &damaged);
        sandbox.run("apply --yes").code(1).says("hermes.lock").says(cause);
        assert_eq!(sandbox.project.read("hermes.lock"), damaged);
    }
    sandbox.project.write("hermes.lock", format!("\u{feff}{}", lock.replace('\n', "\r\n")));
    sandbox.run("apply --yes --locked").code(0);
}

#[test]
fn one_lock_serves_a_host_that_several_overlays_match() {
    for (first, second, host) in [
        ("gpu-*", "*-eu", "gpu-1-eu"),
        ("gpu-[12]", "gpu-?", "gpu-2"),
        ("laptop", "*.corp.example", "laptop.corp.example"),
    ] {
        let sandbox = Sandbox::new();
        let repo = acme(&sandbox);
        repo.commit();
        repo.git("tag old");
        repo.write("skills/b/new.md", "new");
        repo.commit();
        sandbox.manifest(&format!(
            "collections.all = 'acme/skills/skills'
             hosts.'{first}'.collections.all.ref = 'old'
             hosts.'{second}'.collections.all.only = ['b']"
        ));
        sandbox.run("lock --host other").code(0);
        sandbox.run(&format!("apply --yes --locked --host {host}")).code(0);
        assert!(sandbox.home.exists("skills/b") && !sandbox.home.exists("skills/b/new.md"));
        assert!(!sandbox.home.exists("skills/a"));
        for host in [host, "other"] {
            sandbox.run(&format!("lock --host {host}")).code(0).says("up to date");
        }
    }
}

#[test]
fn overlays_that_no_host_matches_together_are_not_mixed() {
    let sandbox = Sandbox::new();
    acme(&sandbox).commit();
    sandbox.manifest(
        "hosts.'*-eu'.skills.a = { source = 'acme/skills', path = 'skills/a' }
         hosts.'*-us'.skills.a = { source = 'acme/skills/skills/b' }
         hosts.'gpu-*'.skills.c = { source = 'acme/skills/skills/c', ref = 'main' }
         hosts.'*-dev'.skills.c = { source = './c' }",
    );
    sandbox.run("lock --host other").code(0);
    assert_eq!(pins(&sandbox).len(), 3);
    sandbox.run("lock --host gpu-dev").code(1).says("takes no `ref`");

    let patterns = ('a'..='z').map(|c| format!("hosts.'*{c}*'.skills.a = 'acme/skills/a'\n"));
    sandbox.manifest(&patterns.collect::<String>()).run("lock").code(1).says("too many ways");
}
