//! Bare names and globs, in the commands that take addresses.

use super::with_skills;
use crate::support::Sandbox;

fn targeted(sandbox: &Sandbox, target: &str) -> Vec<String> {
    let plan = sandbox.run(&format!("plan --format json --target {target}")).code(0);
    plan.actions().into_keys().collect()
}

#[test]
fn a_target_is_an_address_a_name_or_a_glob() {
    let sandbox = with_skills(12);
    assert_eq!(targeted(&sandbox, "s03"), ["skill.s03"]);
    for glob in ["skill.s1*", "s1?"] {
        assert_eq!(targeted(&sandbox, glob), ["skill.s10", "skill.s11"]);
    }
    sandbox.run("apply --yes --target z*").code(1).says("nothing that is declared or applied");
    sandbox.run("apply --yes --target s033").code(1).says("did you mean `s03`?");
    assert!(!sandbox.home.exists("skills"));

    sandbox.apply();
    sandbox.manifest("");
    sandbox.run("apply --yes --target s0*").code(0);
    sandbox.run("rollback --yes --target s03").code(0);
    let present = ["s02", "s03", "s10"].map(|name| sandbox.home.exists(&format!("skills/{name}")));
    assert_eq!(present, [false, true, true]);
}

#[test]
fn a_name_that_several_things_have_is_refused_with_the_choices() {
    let sandbox = with_skills(1);
    sandbox.project.append("hermes.toml", "bundles.s00.skills = ['s00']\n");
    for line in ["plan --target s00", "inspect s00"] {
        sandbox.run(line).code(1).says("several things").says("bundle.s00").says("skill.s00");
    }
}

#[test]
fn an_address_with_a_star_in_it_means_itself() {
    let sandbox = Sandbox::new();
    sandbox.manifest("[config.rules]\n'a*' = 1\nab = 2\n");
    assert_eq!(targeted(&sandbox, "config.rules.a*"), ["config.rules.a*"]);
}

#[test]
fn inspect_adopt_and_ignore_take_names_and_globs() {
    let sandbox = with_skills(2);
    sandbox.apply();
    sandbox.run("inspect s01").code(0).says("skill.s01").says("hermes.toml:1");
    for name in ["git-a", "git-b", "draft-a", "draft-b"] {
        sandbox.home.skill(&format!("skills/{name}"), name);
    }
    sandbox.run("adopt git-*").code(0).says("skill.git-a").says("skill.git-b");
    sandbox.run("ignore draft-*").code(0).says("to policy.ignore in hermes.toml");
    sandbox.run("review").says("Nothing to review");
    let project = sandbox.project.snapshot();
    sandbox.run("ignore draft-a").code(0).says("ignored already");
    project.assert_unchanged();
}

#[test]
fn several_sources_are_added_together_or_not_at_all_and_globs_move_and_remove_them() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    let names = ["git-a", "git-b", "pdf"];
    for name in names {
        repo.skill(name, name);
    }
    repo.commit();
    let project = sandbox.manifest("").project.snapshot();
    sandbox.run("add acme/skills/pdf acme/skills/nowhere").code(1);
    sandbox.run("add acme/skills/pdf acme/skills/git-a --name x").code(1).says("for one source");
    project.assert_unchanged();

    let line = "add acme/skills/git-a acme/skills/git-b acme/skills/pdf --format json";
    let added = sandbox.run(line).code(0).json();
    assert_eq!(added["address"], "skill.git-a");
    assert_eq!(added["packages"][2]["address"], "skill.pdf");
    sandbox.apply();

    for name in names {
        repo.append(&format!("{name}/SKILL.md"), "newer\n");
    }
    repo.commit();
    sandbox.run("outdated git-*").says("git-b").never_says("pdf");
    sandbox.run("lock --upgrade git-*").code(0);
    sandbox.assert_plan(&[("skill.git-a", "update"), ("skill.git-b", "update")]);
    sandbox.run("remove git-*").code(0);
    sandbox.assert_plan(&[("skill.git-a", "delete"), ("skill.git-b", "delete")]);
    sandbox.run("remove git-*").code(1).says("matches `git-*`");
}

#[test]
fn two_collections_in_one_add_get_a_key_each() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("one/skills/a", "a").skill("two/skills/b", "b");
    sandbox.manifest("").run("add ./one/skills ./two/skills").code(0);
    sandbox.assert_plan(&[("skill.a", "create"), ("skill.b", "create")]);
    sandbox.run("remove *").code(0);
    sandbox.assert_plan(&[]);
}
