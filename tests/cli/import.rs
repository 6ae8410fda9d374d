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
    let actions = sandbox.run("apply --yes --list").code(0).never_says("Rescued");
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

#[test]
fn the_manifest_is_grouped_commented_and_portable() {
    for file in ["hermes.toml", "hermes.yaml"] {
        let sandbox = Sandbox::new();
        let shared = sandbox.user.mkdir("shared");
        let config = format!(
            "model: {{default: gpt, provider: openai}}\nterminal: {{cwd: {0}}}\n\
             skills: {{external_dirs: [{0}, ~nobody/skills]}}\n\
             mcp_servers: {{s: {{command: run, env: {{MODE: fast}}}}}}\n\
             onboarding: {{seen: {{tip: true}}}}\n_left_core_installed: [spotify]\n",
            shared.display()
        );
        let home = &sandbox.home;
        home.write("config.yaml", &config).skill("skills/notes", "notes");
        home.write(".env", "VISION_MODEL=gpt\nDEBUG=true\nPIN=4711\nA_API_KEY=SECRET-1-long\n");
        home.write("profiles/work/.env", "B_TOKEN=SECRET-2-long\n");
        home.write("memories/USER.md", "Likes tea.");

        let outcome = sandbox.run(&format!("init --from-home -f {file}")).code(0);
        outcome
            .says("`~nobody`")
            .says("memory.user")
            .says("terminal.cwd holds a path of this machine");
        let manifest = sandbox.project.read(file).replace(sandbox.root.to_str().unwrap(), "");
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path(checkout().join("golden"));
        settings.set_prepend_module_to_snapshot(false);
        settings.bind(|| insta::assert_snapshot!(format!("imported-{file}"), manifest));
        sandbox.apply();
        assert_eq!(home.read("config.yaml"), config);
        sandbox.assert_no_drift();
    }
}

#[test]
fn files_that_skills_or_plugins_share_are_carried() {
    let sandbox = Sandbox::new();
    let shared =
        ["skills/office/_shared/a.py", "skills/office/DESCRIPTION.md", "plugins/common.py"];
    sandbox.home.skill("skills/office/pdf", "pdf").write("skills/office/pdf/_own.py", "");
    for name in shared {
        sandbox.home.write(name, name);
    }
    sandbox.run("init --from-home").code(0).never_says("Not imported");
    sandbox.run("apply --yes --home second").code(0);
    sandbox.run("plan --check --home second").code(0);
    for name in shared {
        assert_eq!(sandbox.project.dir("second").read(name), name);
    }
    let inside = "[files]\n'skills/office/pdf/_x' = './files/plugins/common.py'\n";
    sandbox.project.edit("hermes.toml", "[files]\n", inside);
    sandbox.run("plan").code(1).says("inside skill.pdf");
}

#[test]
fn a_skill_that_profiles_have_alike_is_copied_once() {
    let sandbox = Sandbox::new();
    for dir in ["skills", "profiles/work/skills"] {
        sandbox.home.dir(dir).skill("same", "same").skill("edited", "edited");
    }
    sandbox.home.append("profiles/work/skills/edited/SKILL.md", "more\n");
    sandbox.run("init --from-home").code(0);
    assert_eq!(sandbox.project.dir("profiles/work/skills").files(), ["edited/SKILL.md"]);
    assert_eq!(sandbox.actions()["work:skill.same"], "claim");
}
