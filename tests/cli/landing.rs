//! Skills work where they land, or a warning says why they will not.

use crate::support::Sandbox;

#[test]
fn a_link_out_of_a_skill_is_reported_until_its_file_is_declared() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/kit");
    repo.skill("skills/ads", "ads").skill("skills/seo", "seo").write("tools/LIST.md", "Tools.\n");
    repo.append("skills/ads/SKILL.md", "See [seo](../seo/SKILL.md) and `[no](../../code.md)`.\n");
    repo.write(
        "skills/ads/references/more.md",
        "[up](../SKILL.md), [all](../../../tools/LIST.md#a)",
    );
    repo.commit();
    sandbox.manifest("version = 1\n");

    let line = r#""tools/LIST.md" = "./tools/LIST.md""#;
    for command in ["add acme/kit/skills --collection", "plan", "lint"] {
        let outcome = sandbox.run(command).code(0).says("`../../tools/LIST.md`").says(line);
        outcome.never_says("seo/SKILL.md").never_says("code.md");
    }
    sandbox.run(&format!("lint {}/skills/ads", repo.display())).says("outside-link");

    sandbox.project.write("tools/LIST.md", "Tools.\n");
    sandbox.project.append("hermes.toml", &format!("\n[files]\n{line}\n"));
    sandbox.apply().never_says("links to");
    assert_eq!(sandbox.home.read("skills/ads/references/../../../tools/LIST.md"), "Tools.\n");
    sandbox.run("lint --strict").code(0);
}

#[test]
fn a_link_that_files_cannot_provide_for_is_mended_by_adopt() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/kit");
    repo.skill("ads", "ads").append("ads/SKILL.md", "[all](../common/LIST.md)\n");
    repo.commit();
    sandbox.manifest("skills.ads = 'acme/kit/ads'\n");
    sandbox.apply().says("`hermesctl adopt skill.ads`");

    sandbox.home.write("skills/ads/LIST.md", "Tools.\n");
    sandbox.home.edit("skills/ads/SKILL.md", "../common/", "");
    sandbox.run("adopt skill.ads").code(0);
    sandbox.run("plan --check").code(0).never_says("links to");
}

#[test]
fn collections_in_directories_called_skills_get_usable_names() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/kit");
    let dirs = [".skills", "sales/skills", "legal/skills", "skills", "eu/sales/skills"];
    for (index, dir) in dirs.iter().enumerate() {
        repo.skill(&format!("{dir}/remote-{index}"), &format!("remote-{index}"));
        sandbox.project.skill(&format!("own/{dir}/own-{index}"), &format!("own-{index}"));
    }
    repo.commit();
    let added = |source: String| {
        let report =
            sandbox.run(&format!("add {source} --collection --format json")).code(0).json();
        report["address"].as_str().unwrap().replace("collection.", "")
    };

    sandbox.manifest("version = 1\n");
    for _again in 0..2 {
        let names = dirs.map(|dir| added(format!("acme/kit/{dir}")));
        assert_eq!(names, ["kit", "sales", "legal", "kit-skills", "kit-eu-sales-skills"]);
    }
    sandbox.manifest("version = 1\n");
    for _again in 0..2 {
        let names = dirs.map(|dir| added(format!("./own/{dir}")));
        assert_eq!(names, ["skills", "sales", "legal", "own", "sales-skills"]);
    }
}

#[test]
fn vendor_warns_until_git_has_every_file() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/kit");
    repo.skill("ads", "ads").write("ads/sample.log", "line\n");
    repo.commit();
    sandbox.manifest("skills.ads = 'acme/kit/ads'\n");
    sandbox.run("vendor").code(0).never_says("git ignores");

    let git = |line: &str| sandbox.finish(sandbox.tool("git").args(line.split(' '))).code(0);
    git("init --quiet");
    sandbox.project.write(".gitignore", "*.log\n").write("vendor/other/build.log", "");
    let advice = "git add -f vendor";
    sandbox.run("vendor").code(0).says("1 vendored file").says("sample.log").says(advice);
    git(advice.trim_start_matches("git "));
    sandbox.run("vendor").code(0).never_says("git ignores");
}

#[test]
fn a_skill_that_hides_one_in_a_volume_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.root.skill("shared/deploy", "deploy").skill("shared/wiki", "wiki");
    sandbox.manifest("external_dirs = ['../shared']\n");
    sandbox.apply().never_says("hidden by");

    sandbox.home.skill("skills/ops/deploy", "deploy");
    let plan = sandbox.run("plan --check").code(0);
    plan.says("its skill `deploy` is hidden by").says("skills/ops/deploy").never_says("wiki");
}

#[test]
fn hermes_lists_a_volumes_skills_at_its_first_call() {
    let sandbox = Sandbox::new();
    sandbox.root.skill("shared/deploy", "deploy");
    sandbox.manifest("external_dirs = ['../shared']\n");
    sandbox.apply();
    assert!(sandbox.home.join("skills").is_dir());

    let Some(hermes) = sandbox.hermes() else { return };
    let listed = hermes.python(
        "
        from tools.skills_tool import skills_list
        report([skill['name'] for skill in json.loads(skills_list())['skills']])",
    );
    assert_eq!(listed, serde_json::json!(["deploy"]));
}
