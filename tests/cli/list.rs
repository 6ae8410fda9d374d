//! `list`: the skills as Hermes will see them.

use serde_json::{Value, json};

use crate::support::{Dir, Sandbox};

fn skill(root: &Dir, dir: &str, name: &str, fields: &str) {
    let text = format!("---\nname: {name}\ndescription: From {dir}.\n{fields}\n---\n\nBody.\n");
    root.dir(dir).write("SKILL.md", text);
}

fn list(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    let report = sandbox.run(&format!("list --format json {arguments}")).code(0).json();
    report["skills"].as_array().unwrap().clone()
}

fn statuses(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let line =
        |it: &Value| ["name", "tier", "status"].map(|key| it[key].as_str().unwrap()).join(" ");
    list(sandbox, arguments).iter().map(line).collect()
}

fn crowded_home() -> Sandbox {
    let sandbox = Sandbox::new();
    let (local, external) = (sandbox.home.dir("skills"), sandbox.user.dir("shared"));
    let config = "\
skills:
  external_dirs: [~/shared, /absent]
  disabled: [off-duty, by-dir]
  platform_disabled: {telegram: [plain]}
  config: {wiki: {path: /srv}}
";
    sandbox.home.write("config.yaml", config).write(".env", "GIVEN=1\nEMPTY=\n");
    skill(&local, "plain", "plain", "platforms: [linux, macos]");
    skill(&local, "a/twin", "twin", "");
    skill(&local, "b/twin", "twin", "");
    skill(&local, "both", "both", "");
    skill(&external, "outer", "both", "");
    skill(&local, "ported", "ported", "platforms: windows");
    skill(&external, "port", "ported", "");
    skill(&local, "off", "off-duty", "");
    skill(&local, "by-dir", "unindexed", "");
    skill(&local, "worker", "worker", "environments: [kanban]");
    skill(&local, "number", "123", "");
    skill(&local, "plain/references/inner", "inner", "");
    skill(&local, ".archive/old", "old", "");
    skill(&local, "paged", "paged", "");
    local.write("plain/paged.md", "").write("plain/references/both.md", "");
    let needs = "\
required_environment_variables: [GIVEN, EMPTY, ABSENT]
metadata:
  hermes:
    requires_toolsets: [web]
    config:
      - {key: wiki.path, description: Set.}
      - {key: wiki.user, description: Not set.}
      - {key: wiki.port, description: Has a default., default: 80}";
    skill(&external, "needy", "needy", needs);
    sandbox
}

#[test]
fn it_says_why_each_skill_is_hidden_or_will_not_work() {
    let sandbox = crowded_home();
    let before = sandbox.root.snapshot();
    sandbox.run("list").code(0).golden("list");
    before.assert_unchanged();
    assert!(statuses(&sandbox, "--platform telegram").contains(&"plain local disabled".into()));
}

#[test]
fn it_agrees_with_hermes() {
    let sandbox = crowded_home();
    let local = sandbox.home.dir("skills");
    skill(&local, "contained", "contained", "environments: docker");
    skill(&local, "long-name", &"n".repeat(70), "");
    skill(&local, "long-block", "unread", &format!("platforms: windows\nx: {}", "y".repeat(4000)));
    skill(&local, "not-yaml", "not-yaml", "platforms: [linux, macos]\nbad: a: b");
    skill(&local, ".staging/dotted", "dotted", "");
    skill(&sandbox.user, "elsewhere", "linked", "");
    local.symlink("linked", sandbox.user.join("elsewhere"));
    let Some(hermes) = sandbox.hermes() else { return };
    let theirs = hermes.python(
        r#"
        import re
        from agent.prompt_builder import build_skills_system_prompt
        from tools.skills_tool import skill_view, skills_list
        skills = sorted(json.loads(skills_list())["skills"], key=lambda it: it["name"])
        views = {it["name"]: json.loads(skill_view(it["name"])) for it in skills}
        report({
            "listed": [it["name"] for it in skills],
            "descriptions": {it["name"]: it["description"] for it in skills},
            "ambiguous": [name for name, it in views.items() if "Ambiguous" in it.get("error", "")],
            "missing": views["needy"]["missing_required_environment_variables"],
            "indexed": re.findall(r"^    - ([^:\n]+)", build_skills_system_prompt(), re.M),
        })
        "#,
    );
    let mut ours = list(&sandbox, "");
    if hermes.config_version() >= 50 {
        // The main branch lists both of two namesakes, by their paths. It also lets a skill for
        // another platform hide an external one of its name, which `list` does not follow.
        ours.retain(|it| it["name"] != "ported");
        ours.retain(|it| it["status"] == "visible" || it["listed_as"].is_string());
        let name =
            |it: &Value| it["listed_as"].as_str().or(it["name"].as_str()).unwrap().to_owned();
        let mut names = Vec::from_iter(ours.iter().map(name));
        names.sort();
        return assert_eq!(json!(names), theirs["listed"]);
    }
    ours.retain(|it| it["status"] == "visible");
    let names = |keep: fn(&&Value) -> bool| {
        Value::from_iter(ours.iter().filter(keep).map(|it| it["name"].clone()))
    };
    assert_eq!(names(|_| true), theirs["listed"]);
    let mut ambiguous = names(|it| it["ambiguous_with"] != json!([]));
    if hermes.is_later() {
        // A page inside another skill is no namesake there.
        ambiguous.as_array_mut().unwrap().retain(|name| name != "paged");
    }
    assert_eq!(ambiguous, theirs["ambiguous"]);
    for name in ["twin", "both", "ported", "unindexed", "needy"] {
        let entry = ours.iter().find(|it| it["name"] == name).unwrap();
        assert_eq!(entry["description"], theirs["descriptions"][name]);
        let is_indexed = theirs["indexed"].as_array().unwrap().contains(&entry["name"]);
        assert_eq!(entry["index_tokens"] != 0, is_indexed, "{name}");
    }
    assert_eq!(
        ours.iter().find(|it| it["name"] == "needy").unwrap()["missing_env"],
        theirs["missing"]
    );
}

#[test]
fn a_project_comes_first_once_its_exact_root_is_trusted() {
    let sandbox = Sandbox::new();
    sandbox.project.mkdir(".git");
    sandbox.project.mkdir("src");
    sandbox.project.skill(".agents/skills/a", "a");
    sandbox
        .home
        .skill("skills/a", "a")
        .skill("made/a", "a")
        .skill("made/b", "b")
        .skill("ext/b", "b");
    let configure = |rest: String| {
        sandbox.home.write(
            "config.yaml",
            format!("skills: {{create_dir: made, external_dirs: ext, {rest}}}"),
        );
    };
    configure(format!("trusted_project_dirs: ['{}']", sandbox.root.display()));
    let lower =
        ["a local visible", "a create_dir shadowed", "b create_dir visible", "b external shadowed"];
    assert_eq!(statuses(&sandbox, ""), lower);
    assert_eq!(
        statuses(&sandbox, "--project src")[..2],
        ["a project untrusted", "a local visible"]
    );

    let trusted = format!("trusted_project_dirs: ['{}']", sandbox.project.display());
    configure(trusted.clone());
    assert_eq!(statuses(&sandbox, "--project src")[..2], ["a project visible", "a local shadowed"]);
    sandbox.run("list --project src").never_says("ambiguous");
    configure(trusted + ", project_discovery: false");
    sandbox.run("list --project .").code(0).says("`skills.project_discovery` is false");
    sandbox.run("list --project absent").code(1).says("cannot find absent");
}

#[test]
fn each_profile_has_its_own_list_and_the_plans_estimate() {
    let sandbox = Sandbox::new();
    sandbox.run("list").code(0).says("0 skills visible");
    assert!(!sandbox.home.exists(""));
    sandbox.project.skill("notes", "notes");
    sandbox.manifest("profiles.work.skills.notes = './notes'");
    let plan = sandbox.run("plan").code(0);
    sandbox.apply();
    assert!(list(&sandbox, "").is_empty());
    plan.says(&format!("{} tokens", list(&sandbox, "-p work")[0]["index_tokens"]));
    sandbox.run("list -p wokr").code(1).says("did you mean `work`?");
    sandbox.home.write("config.yaml", "skills: [");
    sandbox.run("list").code(1).says("config.yaml");
}
