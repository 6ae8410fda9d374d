//! `init`: a starter, or a manifest made from a home or a snapshot.

use std::collections::BTreeSet;

use crate::support::{Sandbox, checkout};

#[test]
fn the_starter_applies_and_is_never_overwritten() {
    for line in ["init", "init -f hermes.yaml"] {
        let sandbox = Sandbox::new();
        sandbox.run(line).code(0);
        sandbox.assert_plan(&[("plugin.hermesctl", "create"), ("skill.hermesctl", "create")]);
        assert_eq!(sandbox.project.json("hermes.schema.json"), sandbox.run("schema").json());
        let project = sandbox.project.snapshot();
        sandbox.run("init --from-home").code(1).says("exists already");
        project.assert_unchanged();
    }
}

#[test]
fn every_kind_in_every_profile_is_imported_as_it_is() {
    for (example, file) in [("demo", "hermes.toml"), ("team", "hermes.yaml")] {
        let sandbox = Sandbox::new();
        let manifest = checkout().join("manifests").join(example);
        sandbox.finish(sandbox.command("apply --yes -f").arg(&manifest)).code(0);
        let applied =
            sandbox.home.json(".hermesctl/generations/1.json")["ledger"]["resources"].clone();
        sandbox.home.remove(".hermesctl");

        sandbox.run(&format!("init --from-home -f {file}")).code(0).never_says("Not imported");
        let actions = sandbox.actions();
        assert_eq!(
            actions.keys().collect::<BTreeSet<_>>(),
            applied.as_object().unwrap().keys().collect()
        );
        assert!(actions.values().all(|action| action == "claim"), "{actions:?}");
    }
}

#[test]
fn an_untidy_home_is_imported_as_far_as_it_can_be_and_without_its_secrets() {
    let sandbox = Sandbox::new();
    let home = &sandbox.home;
    home.skill("skills/a/b/deep", "deep").skill("skills/a/b/deep/inner", "inner");
    home.skill("skills/x/twin", "twin").skill("skills/y/twin", "twin2").skill("skills/z", "deep");
    home.write("skills/odd name é/SKILL.md", "\u{feff}---\r\ndescription: a: b\r\n---\r\nText");
    home.write("skills/bare/SKILL.md", [0xff, 0xfe]).skill("skills/.archive/old", "old");
    home.skill("skills/with:colon", "colon")
        .skill("skills/cloned", "cloned")
        .write("skills/cloned/.git/HEAD", "");
    sandbox.root.skill("outside", "outside");
    home.symlink("skills/link", sandbox.root.join("outside")).write("cron/jobs.json", "{");
    home.skill("skills/leaky", "leaky").write("skills/leaky/.env", "SECRET-0");
    home.write(".env", "OPENAI_API_KEY=SECRET-1-long\n")
        .write("scripts/job.sh", "echo SECRET-1-long");
    home.write("plugins/p/plugin.yaml", "name: p")
        .write("plugins/p/keys.example", "")
        .write("plugins/p/keys", "SECRET-2");
    home.write(
        "config.yaml",
        "model: gpt\nproviders: {a: {api_key: SECRET-3, other_key: '${K}'}}\nwhen: 2026-01-02\nholes: [1, null]\n\
         mcp_servers:\n  s: {command: run, args: [--token, SECRET-4], env: {X: SECRET-5}, url: 'https://h/?key=SECRET-6'}\n",
    );

    let skills = home.dir("skills/a").snapshot();
    sandbox.run("init --from-home").code(0).never_says("SECRET").golden("import-untidy");
    assert_eq!(sandbox.project.files_with("SECRET"), [""; 0]);
    let actions = sandbox.apply().never_says("Rescued");
    actions
        .says("= skill.deep")
        .says("= skill.odd name é")
        .says("= skill.bare")
        .says("= config.model.default");
    skills.assert_unchanged();
    sandbox.assert_no_drift();
}

#[test]
fn a_home_that_hermes_seeded_imports_only_what_was_added_to_it() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.root.skill("bundled/tools/stock", "stock").skill("bundled/tools/tweaked", "tweaked");
    let mut seed = hermes.script(
        "
        from hermes_cli.config import load_config, save_config
        from tools.skills_sync import sync_skills
        save_config(load_config()), sync_skills(quiet=True)",
    );
    sandbox.finish(seed.env("HERMES_BUNDLED_SKILLS", sandbox.root.join("bundled"))).code(0);
    sandbox.home.append("skills/tools/tweaked/SKILL.md", "mine\n");

    sandbox.run("init --from-home").code(0);
    let mut actions = sandbox.actions();
    assert!(actions.values().all(|action| action == "claim"), "{actions:?}");
    actions.retain(|address, _| !address.starts_with("config."));
    assert_eq!(actions.keys().collect::<Vec<_>>(), ["skill.tweaked"]);
}

#[test]
fn hub_installs_are_declared_by_their_source_from_a_home_or_a_snapshot() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    let repo = sandbox.repo("acme/skills");
    repo.skill("skills/pdf", "pdf");
    repo.commit();
    sandbox.home.skill("skills/office/pdf", "pdf");
    hermes.python(
        "
        from tools.skills_guard import content_hash
        from tools.skills_hub import HubLockFile, SKILLS_DIR, TapsManager
        HubLockFile().record_install('pdf', 'github', 'acme/skills/skills/pdf', 'community', 'safe',
            content_hash(SKILLS_DIR / 'office/pdf'), 'office/pdf', ['SKILL.md'])
        TapsManager().add('acme/skills')",
    );
    hermes.run("skills snapshot export snapshot.json").code(0);

    for (dir, option) in [("a", "--from-home"), ("b", "--from-snapshot snapshot.json")] {
        sandbox.run(&format!("init {option} -f {dir}/hermes.toml")).code(0);
        let manifest = sandbox.project.read(&format!("{dir}/hermes.toml"));
        assert!(
            manifest
                .contains(r#"pdf = { source = "acme/skills/skills/pdf", category = "office" }"#),
            "{manifest}"
        );
        let actions = sandbox.run(&format!("plan --format json -f {dir}")).code(0).actions();
        assert_eq!([&actions["skill.pdf"], &actions["tap.acme/skills"]], ["claim", "claim"]);
    }
    sandbox.run("init --from-snapshot a/hermes.toml").code(1).says("snapshot export");
}

#[test]
fn no_env_file_token_or_other_profiles_key_is_copied() {
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "q7Zk2Lm9Xw4Rt8Bn3Vc6Hj1Pd5Gs0FyAeUiO");
    let home = &sandbox.home;
    home.write(".env", "TOP_TOKEN=SECRET-of-the-top\n");
    home.skill("skills/local", "local").write("skills/local/.env.local", "A=SECRET-local");
    home.skill("skills/token", "token")
        .write("skills/token/run.sh", format!("gh --auth {token}\n"));
    home.skill("skills/fine", "fine").write("skills/fine/.env.example", "A=");
    home.dir("profiles/work/skills")
        .skill("pasted", "pasted")
        .write("pasted/a", "SECRET-of-the-top");

    let outcome = sandbox.run("init --from-home").code(0).never_says("SECRET").never_says(&token);
    outcome
        .says("skill.local: .env.local is for secrets")
        .says("skill.token: run.sh")
        .says("work:skill.pasted: a holds the value of TOP_TOKEN");
    assert_eq!(sandbox.project.dir("skills").files(), ["fine/.env.example", "fine/SKILL.md"]);
    assert_eq!(sandbox.project.files_with("SECRET"), [""; 0]);
}

#[test]
fn the_board_that_every_home_has_is_not_counted() {
    let sandbox = Sandbox::new();
    sandbox.home.skill("skills/notes", "notes");
    if let Some(hermes) = sandbox.hermes() {
        hermes.run("kanban init").code(0);
    }
    let report = sandbox.run("init --from-home --format json").code(0).json();
    assert_eq!(report["declared"], serde_json::json!(["skill.notes"]));
    sandbox.assert_plan(&[("skill.notes", "claim")]);
}
