//! `lint`: the manifest, the rules of agentskills.io, and Hermes's advice.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Sandbox, checkout, skill_text};

/// Each skill's problems, as `level rule`.
fn problems(report: &Value) -> BTreeMap<String, String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let skills = report["skills"].as_array().unwrap().iter().map(|skill| {
        let problems = skill["problems"].as_array().unwrap().iter();
        let problems = problems.map(|it| format!("{} {}", text(&it["level"]), text(&it["rule"])));
        (text(&skill["name"]), problems.collect::<Vec<_>>().join(", "))
    });
    skills.collect()
}

#[test]
fn each_rule_holds_from_its_limit_on() {
    let with = |fields: &str| format!("---\nname: NAME\n{fields}\n---\n");
    let described = |length| with(&format!("description: {}", "é".repeat(length)));
    let plain = with("description: Fine.");
    let long_name = "a".repeat(65);
    let cases = [
        ("at-60", described(60), ""),
        ("at-61", described(61), "warning long-description"),
        ("at-1024", described(1024), "warning long-description"),
        ("at-1025", described(1025), "error description"),
        ("undescribed", with("description:"), "error description"),
        ("Capital", plain.clone(), "error name"),
        ("two--hyphens", plain.clone(), "error name"),
        (&long_name, plain.clone(), "error name"),
        ("moved", plain.replace("NAME", "other"), "error name"),
        ("nameless", "---\ndescription: Fine.\n---\n".into(), "error name"),
        ("numbered", plain.replace("NAME", "123"), "error frontmatter"),
        ("bare", "# Title\n".into(), "error frontmatter"),
        ("bom", format!("\u{feff}{plain}"), "warning frontmatter"),
        ("crlf", plain.replace('\n', "\r\n"), "warning frontmatter"),
        ("colon", with("description: a: b"), "warning frontmatter"),
        ("listed", with("description: Fine.\nmetadata: [a]"), "error metadata"),
        (
            "wide",
            with(&format!("description: Fine.\ncompatibility: {}", "x".repeat(501))),
            "error compatibility",
        ),
        ("full", plain.clone() + &"x".repeat(24_000), ""),
        ("overfull", plain.clone() + &"x".repeat(24_001), "warning long-body"),
        (
            "log",
            plain.clone() + "PR #1201 broke it, #1207 too; see issue 1310, #1388.",
            "warning incident-log",
        ),
        ("colours", plain.clone() + "```css\n#111 #222 #333 #444\n```\n", ""),
        ("sixty", plain.clone(), ""),
        ("sixty-one", plain.clone(), "warning many-references"),
    ];
    let sandbox = Sandbox::new();
    for (name, text, _) in &cases {
        sandbox.project.dir(name).write("SKILL.md", text.replace("NAME", name));
    }
    for (name, files) in [("sixty", 60), ("sixty-one", 61)] {
        (0..files)
            .for_each(|it| _ = sandbox.project.write(&format!("{name}/references/{it}.md"), ""));
    }
    let expected = cases.iter().map(|(name, _, rules)| (name.to_string(), rules.to_string()));
    assert_eq!(problems(&sandbox.run("lint . --format json").code(2).json()), expected.collect());
}

#[test]
fn advice_fails_only_a_strict_run() {
    let sandbox = Sandbox::new();
    sandbox.project.write("a/SKILL.md", skill_text("a").replace('\n', "\r\n")).skill("b", "b");
    sandbox.run("lint a").code(0).says("CRLF").says("0 errors, 1 warning");
    sandbox.run("lint a --strict").code(2);
    sandbox.run("lint b b/SKILL.md --strict").code(0).says("Checked 1 skill");
    sandbox
        .finish(sandbox.command("lint . --strict").current_dir(sandbox.project.join("b")))
        .code(0);
}

#[test]
fn without_a_path_it_checks_the_manifest_and_its_local_skills_offline() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "Notes").skill("undeclared", "Worse");
    sandbox.manifest("skills.notes = './notes'\nskills.far = 'acme/unreachable/far'");
    let before = sandbox.root.snapshot();
    sandbox.run("lint").code(2).golden("lint");
    sandbox
        .run("lint hermes.toml notes")
        .code(2)
        .says("1 manifest and 1 skill: 1 error, 1 warning");
    before.assert_unchanged();

    sandbox.manifest("skils.notes = './notes'");
    sandbox.run("lint").code(1).says("hermes.toml:1").says("`skills`");
}

#[test]
fn a_path_that_holds_no_skill_does_not_pass() {
    let sandbox = Sandbox::new();
    sandbox.project.write("a/skill.txt", skill_text("a"));
    sandbox.run("lint a").code(2).says("no `SKILL.md`");
    sandbox.run("lint a/skill.txt").code(1).says("is in no skill");
    sandbox.run("lint absent").code(1).says("cannot read absent");
}

#[test]
fn the_projects_own_skills_are_clean() {
    let sandbox = Sandbox::new();
    for command in ["lint --strict", "audit"] {
        sandbox.finish(sandbox.command(command).arg(checkout().join("skills"))).code(0);
    }
}

#[test]
fn strict_fails_on_what_a_plan_warns_of_and_needs_no_secret() {
    let sandbox = Sandbox::new();
    sandbox.manifest("bundles.daily.skills = ['nowhere']");
    let plan = sandbox.run("plan --format json").code(0).json();
    let warning = &plan["warning_details"][0];

    sandbox.project.append("hermes.toml", "\nenv.API_KEY = { from_env = 'NOT_SET' }");
    sandbox.run("lint").code(0);
    let lint = sandbox.run("lint --strict --format json").code(2).json();
    let problems = lint["manifests"][0]["problems"].as_array().unwrap();
    assert_eq!(problems.len(), 1, "{problems:?}");
    assert_eq!(problems[0]["rule"], warning["code"]);
    assert_eq!(problems[0]["message"], warning["message"]);
    assert!(!sandbox.home.exists(""));
}
