//! The real Hermes reads what an apply wrote as its own, and its own writes are no drift.

use serde_json::json;

use crate::support::{Sandbox, checkout, skill_text};

#[test]
fn hermes_loads_the_demo_and_its_own_work_is_no_drift() {
    let sandbox = Sandbox::example("demo");
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.run("apply --yes --offline").code(0);

    let view = hermes.view("default");
    let names = ["bisect-regression", "hermesctl", "task-handoff"];
    assert_eq!(
        view["skills"],
        names.map(|name| (name, "hub")).into_iter().collect::<serde_json::Value>()
    );
    for name in names {
        assert_eq!(view["skill_texts"][name], checkout().read(&format!("skills/{name}/SKILL.md")));
    }
    assert_eq!(view["taps"], json!({ "anthropics/skills": "skills/" }));
    assert_eq!(view["bundles"], json!({ "fix-regression": ["bisect-regression", "task-handoff"] }));
    assert_eq!([&view["plugins"]["hermesctl"], &view["plugins"]["disk-cleanup"]], [true, true]);
    assert_eq!(view["skin"], "slate");
    assert_eq!(view["config"]["skills"]["write_approval"], true);
    assert_eq!(
        view["config"]["skills"]["trusted_project_dirs"],
        json!([sandbox.root.join("project")])
    );
    // `bundled` has Hermes's seeding.
    assert!(sandbox.home.exists(".no-bundled-skills"));
    hermes.run("skills list").code(0).says("3 hub-installed");

    let tasks = hermes.run("kanban list --json").code(0).json();
    let tasks = tasks.as_array().unwrap();
    let ready: Vec<_> = tasks.iter().filter(|task| task["status"] == "ready").collect();
    assert_eq!((tasks.len(), ready.len()), (4, 1));
    assert_eq!(ready[0]["title"], "Find the commit that broke the export");

    let written_by_us = sandbox.home.read("config.yaml");
    let after = hermes.kanban(
        r#"
        from hermes_cli import config
        from tools import skills_hub
        settings = config.load_config()
        settings["display"]["compact"] = True
        config.save_config(settings)
        assert skills_hub.TapsManager().add("someone/else")
        assert kb.complete_task(db, id("find"), result="found")
        report(sorted(task.title for task in kb.list_tasks(db, status="ready")))
        "#,
    );
    assert_eq!(after, json!(["Fix the export", "Write a regression test"]));
    assert_ne!(sandbox.home.read("config.yaml"), written_by_us);

    let home = sandbox.home.snapshot();
    sandbox.assert_no_drift();
    sandbox.apply();
    home.assert_unchanged();
}

#[test]
fn hermes_hashes_a_pinned_skill_as_we_do_and_cannot_move_its_pin() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    let repo = sandbox.repo("acme/skills");
    // Hermes's two sort orders differ on these paths.
    repo.skill("pdf", "pdf")
        .write("pdf/references/api.md", "1")
        .write("pdf/references/api/x.md", "2");
    repo.commit();
    sandbox.manifest("skills.pdf = 'acme/skills/pdf'").apply();

    let seen = hermes.python(
        r#"
        from tools import skill_usage
        skills_hub = Joined("tools.skills_hub")
        entry = skills_hub.HubLockFile().get_installed("pdf")
        root = skills_hub.SKILLS_DIR / entry["install_path"]
        files = {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}
        bundle = skills_hub.SkillBundle("pdf", files, "url", "pdf", "community")
        # The second is its name in 0.15.
        is_curated = getattr(skill_usage, "is_curation_eligible", skill_usage.is_agent_created)
        report({
            "same_hash": entry["content_hash"] == skills_hub.bundle_content_hash(bundle),
            "updates": [check["status"] for check in skills_hub.check_for_skill_updates()],
            "curated": is_curated("pdf"),
        })
        "#,
    );
    assert_eq!(seen, json!({ "same_hash": true, "updates": ["unavailable"], "curated": false }));
}

#[test]
fn an_edit_by_the_agent_is_a_conflict_and_survives_the_apply() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.project.skill("notes", "notes");
    sandbox.manifest("skills.notes = './notes'").apply();

    hermes.python(
        r##"
        from tools.skill_manager_tool import skill_manage
        result = skill_manage("patch", "notes", old_string="# notes", new_string="# Learned")
        assert json.loads(result)["success"], result
        "##,
    );
    sandbox.assert_plan(&[("skill.notes", "conflict")]);
    sandbox.run("apply --yes").code(2);
    assert!(sandbox.home.read("skills/notes/SKILL.md").contains("# Learned"));
}

#[test]
fn hermes_honours_external_directories_and_disabled_skills() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.user.skill("shared/wanted", "wanted").skill("shared/unwanted", "unwanted");
    sandbox.manifest("external_dirs = ['~/shared']\ndisabled_skills = ['unwanted']").apply();

    assert_eq!(hermes.view("default")["skill_texts"], json!({ "wanted": skill_text("wanted") }));
}
