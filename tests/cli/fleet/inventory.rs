//! `list` as an inventory, `history N` and `inspect ADDRESS`.

use serde_json::{Value, json};

use crate::support::{Sandbox, checkout};

#[test]
fn licences_are_spdx_where_they_can_be() {
    let sandbox = Sandbox::new();
    let mit = checkout().read("LICENSE");
    let cases = [
        ("license: Apache 2.0", None, json!("Apache-2.0")),
        ("license: MIT License", None, json!("MIT")),
        ("license: MIT OR Apache-2.0", None, json!("MIT OR Apache-2.0")),
        ("license: Complete terms in LICENSE.txt", Some(mit.replace('\n', "\r\n")), json!("MIT")),
        ("license: Proprietary", Some("All rights reserved.".into()), json!("Proprietary")),
        ("license: BSD", None, json!("BSD")),
        ("", Some("Ask us first.".into()), json!("see LICENSE.txt")),
        ("", None, Value::Null),
    ];
    for (number, (line, file, _)) in cases.iter().enumerate() {
        let dir = sandbox.home.dir(&format!("skills/s{number}"));
        dir.write(
            "SKILL.md",
            format!("---\nname: s{number}\ndescription: A skill.\n{line}\n---\nText.\n"),
        );
        file.iter().for_each(|text| _ = dir.write("LICENSE.txt", text));
    }
    let listed = sandbox.run("list --format json").code(0).json();
    for (skill, (line, _, expected)) in listed["skills"].as_array().unwrap().iter().zip(&cases) {
        assert_eq!(&skill["license"], expected, "{line}");
    }
}

#[test]
fn csv_and_cyclonedx_have_each_source_and_no_formula() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.write(
        "pdf/SKILL.md",
        "---\nname: pdf\ndescription: '=1+1, \"x\";@SUM(A1)'\nlicense: MIT\n---\nText.\n",
    );
    let commit = repo.commit();
    sandbox.manifest("skills.pdf = 'acme/skills/pdf'\nplugins.hermesctl = 'builtin'").apply();
    sandbox.home.write("skills/.usage.json", r#"{"pdf": {"use_count": 14}}"#);

    let text = sandbox.run("list --format csv").code(0).stdout;
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect();
    let cells = ["source", "revision", "license", "uses", "edited", "description"]
        .map(|name| rows[0][name].as_str());
    assert_eq!(cells, ["acme/skills/pdf", &commit, "MIT", "14", "false", "'=1+1, \"x\";'@SUM(A1)"]);
    assert!(sandbox.project.read("hermes.lock").contains(&rows[0]["digest"]));

    sandbox.home.append("skills/pdf/SKILL.md", "An edit.\n");
    let bill = sandbox
        .run("list --format cyclonedx")
        .code(0)
        .says("\"name\": \"hermesctl:edited\", \"value\": \"true\"")
        .json();
    let [skill, plugin] = [0, 1].map(|index| &bill["components"][index]);
    assert_eq!(
        json!([skill["version"], skill["licenses"], plugin["bom-ref"]]),
        json!([commit, [{ "expression": "MIT" }], "plugin:hermesctl"])
    );
}

#[test]
fn one_generation_shows_its_changes_from_and_to() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes");
    sandbox.manifest("skills.notes = './notes'\nconfig = { a = 'old', b = 1 }\nenv.KEY = 'first-hidden-value'").apply();
    sandbox.project.append("notes/SKILL.md", "More.\n");
    sandbox
        .manifest("skills.notes = './notes'\nconfig.a = 'new'\nenv.KEY = 'second-hidden-value'")
        .apply();
    sandbox.project.remove("notes");
    let shown = sandbox.run("history 2").code(0).never_says("hidden-value").says("~ env.KEY");
    shown.says("config.a old → new").says("- config.b").says("+More.");
    sandbox.run("history 1").code(0).says("+ skill.notes");
    sandbox.run("history 9").code(1).says("9");
}

#[test]
fn an_address_shows_its_layers_and_what_needs_it() {
    let sandbox = Sandbox::new();
    sandbox
        .project
        .skill("notes", "notes")
        .write("base.toml", "skills.notes = './notes'\nbundles.daily.skills = ['notes']\n");
    sandbox.manifest("include = ['base.toml']\n[hosts.other]\nskills.notes = false\n[labels.work]\nskills.notes.category = 'desk'\ntaps = ['acme/tap']\n");
    let found = sandbox.run("inspect skill.notes --label work --format json").code(0).json();
    let layer = |position, overlay: Value, applies: bool| json!({ "position": position, "overlay": overlay, "applies": applies, "drops": !applies });
    let expected = [
        layer("base.toml:1", Value::Null, true),
        layer("hermes.toml:5", json!("labels.work"), true),
        layer("hermes.toml:3", json!("hosts.other"), false),
    ];
    assert_eq!(
        (&found["layers"], &found["needed_by"]),
        (&json!(expected), &json!(["bundle.daily"]))
    );
    sandbox.run("inspect tap.acme/tap --label work").code(0).says("hermes.toml:6 labels.work");
    sandbox
        .run("inspect skill.notes --host other")
        .code(0)
        .says("not declared for this machine")
        .says("drops it");
    sandbox.run("inspect skill.ntoes").code(1).says("did you mean skill.notes?");
}
