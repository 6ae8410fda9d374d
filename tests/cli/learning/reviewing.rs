//! `review`, and what is done about its items: `adopt`, `discard` and `policy.ignore`.

use crate::support::Sandbox;

fn listed(sandbox: &Sandbox, selectors: &str) -> Vec<String> {
    let report = sandbox.run(&format!("review --format json {selectors}")).code(0).json();
    let items = report["items"].as_array().unwrap().iter();
    items.map(|item| item["address"].as_str().unwrap().to_owned()).collect()
}

/// A home in which five skills, `a` to `e`, are not declared.
fn with_new_skills() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.manifest("# Mine.\n").apply();
    for name in ["a", "b", "c", "d", "e"] {
        sandbox.home.skill(&format!("skills/{name}"), name);
    }
    sandbox
}

#[test]
fn what_hermes_adds_in_any_profile_is_listed_and_its_own_defaults_are_not() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.manifest("bundled_skills = 'opt-out'").apply();
    hermes.python("from hermes_cli import config; config.save_config(config.load_config())");
    assert_eq!(listed(&sandbox, ""), [""; 0]);
    for line in [
        "config set agent.max_turns 7",
        "skills tap add acme/skills",
        "cron create --name digest 0_9_*_*_* Summarise",
        "profile create side --no-skills --no-alias",
        "-p side config set agent.max_turns 8",
    ] {
        let words = line
            .split(' ')
            .map(|word| if word.contains('*') { word.replace('_', " ") } else { word.into() });
        sandbox.finish(hermes.command("").args(words)).code(0);
    }
    sandbox.home.append("config.yaml", "mcp_servers:\n  docs:\n    command: docs-server\n");
    let items = listed(&sandbox, "");
    for address in [
        "config.agent.max_turns",
        "tap.acme/skills",
        "cron.digest",
        "mcp.docs",
        "profile.side",
        "side:config.agent.max_turns",
    ] {
        assert!(items.contains(&address.to_owned()), "{address}: {items:?}");
    }
    sandbox.run("adopt --all").code(0);
    assert_eq!(listed(&sandbox, ""), [""; 0]);
    sandbox.assert_no_drift();
}

#[test]
fn many_items_get_a_line_each_and_diffs_come_on_request() {
    let sandbox = with_new_skills();
    sandbox.run("review").code(0).says("+# a");
    for number in 10..40 {
        sandbox.home.skill(&format!("skills/many-{number}"), &format!("many-{number}"));
    }
    sandbox.home.write("config.yaml", "display:\n  compact: true\n");
    sandbox.run("review").code(0).golden("review-overview");
    sandbox.run("review --diff").code(0).says("+# many-39");
    sandbox.run("review many-39").code(0).says("+# many-39").never_says("many-38");
    assert_eq!(listed(&sandbox, "skill.many-1* config.display").len(), 11);
    sandbox.run("review many-40").code(1).says("did you mean");
}

#[test]
fn each_answer_of_an_interactive_review_is_carried_out() {
    let sandbox = with_new_skills();
    sandbox.run("review -i").code(1).says("no terminal");
    let mut session = sandbox.on_terminal("review -i --host laptop");
    for answer in ["what?", "k", "H", "discard", "i", ""] {
        session = session.wait_for("[q]uit?").type_line(answer);
    }
    session
        .finish()
        .code(0)
        .says("+# e")
        .says("under [skills]")
        .says("under [hosts.laptop.skills]")
        .says("Rescued");
    let manifest: toml::Table = sandbox.project.read("hermes.toml").parse().unwrap();
    assert!(
        manifest["skills"].get("a").is_some()
            && manifest["hosts"]["laptop"]["skills"].get("b").is_some()
    );
    assert_eq!(manifest["policy"]["ignore"], vec!["default:skill.d"].into());
    assert!(!sandbox.home.exists("skills/c") && sandbox.home.exists("skills/d"));
    assert_eq!(listed(&sandbox, "--host laptop"), ["skill.e"]);
    sandbox
        .on_terminal("review -i --host laptop")
        .wait_for("[q]uit?")
        .type_line("q")
        .finish()
        .code(0);
}

#[test]
fn adopt_all_takes_what_it_can_and_passes_over_what_is_ignored() {
    let sandbox = with_new_skills();
    sandbox.manifest("policy.ignore = ['skill.[ab]']\n");
    let token = format!("ghp_{}", "q7Zk2Lm9Xw4Rt8Bn3Vc6Hj1Pd5Gs0FyAeUiO");
    sandbox.home.append("skills/c/SKILL.md", &token);
    sandbox.run("adopt --all").code(2).says("Not adopted: skill.c").never_says(&token);
    assert_eq!(sandbox.project.dir("skills").files(), ["d/SKILL.md", "e/SKILL.md"]);
    sandbox.run("adopt skill.a").code(0).says("Adopted skill.a");
    sandbox
        .manifest("policy.ignore = ['skils.*']")
        .run("plan")
        .code(1)
        .says("no address can match `skils.*`");
}

#[test]
fn a_deletion_can_be_adopted_for_every_host_or_for_one() {
    let sandbox = Sandbox::new();
    sandbox
        .project
        .skill("one", "one")
        .skill("two", "two")
        .skill("all/kept", "kept")
        .skill("all/gone", "gone");
    sandbox.manifest("collections.all = './all'\ntaps = ['acme/skills']\n[skills]\none = './one'\ntwo = './two'\n").apply();
    sandbox
        .home
        .remove("skills/one")
        .remove("skills/two")
        .remove("skills/gone")
        .write("skills/.hub/taps.json", "{\"taps\": []}");
    sandbox.run("adopt one gone tap.acme/skills").code(0).says("Dropped skill.one");
    sandbox
        .run("adopt two --for-host lap* --host laptop")
        .code(0)
        .says("under [hosts.\"lap*\".skills]");
    assert!(
        !sandbox.project.exists("one")
            && !sandbox.project.exists("all/gone")
            && sandbox.project.exists("two")
    );
    sandbox.run("plan --check --host laptop").code(0);
    assert_eq!(sandbox.run("plan --format json --host server").actions()["skill.two"], "create");
}

#[test]
fn an_edit_for_one_host_leaves_the_others_as_they_are() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes").write("soul.md", "Shared.\n");
    sandbox
        .manifest("soul = 'soul.md'\nconfig.agent.max_turns = 5\nskills.notes = './notes'\n")
        .apply();
    sandbox.home.append("skills/notes/SKILL.md", "Mine.\n").write("SOUL.md", "Mine.\n").edit(
        "config.yaml",
        "max_turns: 5",
        "max_turns: 6",
    );
    sandbox
        .run("adopt --all --for-host server --host laptop")
        .code(1)
        .says("does not match this host");
    sandbox.run("adopt --all --for-host laptop --host laptop").code(0);
    sandbox.run("plan --check --host laptop").code(0);
    sandbox.run("apply --yes --host server --home ../server").code(0);
    assert_eq!(sandbox.root.dir("server").files_with("Mine."), [""; 0]);
    assert!(sandbox.root.read("server/config.yaml").contains("max_turns: 5"));

    let repo = sandbox.repo("acme/skills");
    repo.skill("pdf", "pdf");
    repo.commit();
    sandbox
        .run("add acme/skills/pdf --for-host web-*")
        .code(0)
        .says("hermes.toml")
        .says("[hosts.\"web-*\".skills]");
}

#[test]
fn adopting_a_jobs_schedule_keeps_the_tilde_in_its_directory() {
    let sandbox = Sandbox::new();
    sandbox.user.mkdir("src/app");
    sandbox
        .manifest(
            "[cron.digest]\nschedule = '0 9 * * *'\nprompt = 'Sum up.'\nworkdir = '~/src/app'\n",
        )
        .apply();
    sandbox
        .home
        .write("cron/jobs.json", sandbox.home.read("cron/jobs.json").replace("0 9 *", "0 7 *"));
    sandbox.run("adopt digest").code(0);
    let manifest = sandbox.project.read("hermes.toml");
    assert!(
        manifest.contains("0 7 * * *") && manifest.contains("workdir = '~/src/app'"),
        "{manifest}"
    );
    sandbox.assert_plan(&[]);
}
