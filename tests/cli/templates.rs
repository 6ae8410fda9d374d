//! `version = 2`: text is a template.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn config(sandbox: &Sandbox) -> Value {
    serde_yaml::from_str(&sandbox.home.read("config.yaml")).unwrap()
}

#[test]
fn templates_see_the_variables_the_machine_and_the_profile() {
    let sandbox = Sandbox::new();
    sandbox
        .project
        .write("soul.j2", "{% include 'parts/head.j2' %}In {{ city }}.\n")
        .write("parts/head.j2", "I am {{ profile }}.\n");
    sandbox.manifest(
        "version = 2
         soul = { template = 'soul.j2' }
         vars = { place = '{{ city }}, Norway', city = 'Oslo', turns = 7 }
         config.agent = { system_prompt = '{{ host }} {{ labels | join }} in {{ place }}', max_turns = '{{ turns }}' }
         labels.work.vars.city = 'Bergen'
         profiles.side = { inherit = true, vars.city = 'Bodø' }",
    );
    sandbox.run("apply --yes --host box --label work").code(0);
    assert_eq!(
        config(&sandbox)["agent"],
        json!({ "system_prompt": "box work in Bergen, Norway", "max_turns": 7 })
    );
    assert_eq!(sandbox.home.read("SOUL.md"), "I am default.\nIn Bergen.\n");
    assert_eq!(sandbox.home.read("profiles/side/SOUL.md"), "I am side.\nIn Bodø.\n");
    sandbox.run("plan --check --host box --label work").code(0);
    sandbox.run("plan --check --host box").code(2);
}

#[test]
fn an_error_points_at_its_place_and_lists_the_names() {
    let sandbox = Sandbox::new();
    sandbox.manifest("version = 2\nvars.city = 'Oslo'\nconfig.a = 'in {{ ctiy }}'");
    sandbox
        .run("plan")
        .code(1)
        .says("hermes.toml:3")
        .says("did you mean `city`?")
        .says("city, host, labels, os, profile");
    sandbox.manifest("version = 2\n[hosts.other]\nconfig.a = '{% if %}'");
    sandbox.run("plan").code(1).says("hermes.toml:3").says("invalid template");
    sandbox.project.write("a.j2", "{% include 'b.j2' %}").write("b.j2", "fine\n{{ nope }}");
    sandbox
        .manifest("version = 2\nsoul.template = 'a.j2'")
        .run("plan")
        .code(1)
        .says("b.j2")
        .says("`nope`");
}

#[test]
fn a_template_reads_nothing_outside_the_repository() {
    let sandbox = Sandbox::new();
    sandbox.user.write("private", "hidden words");
    sandbox.project.symlink("link", sandbox.user.join("private"));
    sandbox.manifest("version = 2\nsoul.template = 'a.j2'");
    for name in ["../user/private", "link", sandbox.user.join("private").to_str().unwrap()] {
        sandbox.project.write("a.j2", format!("{{% include '{name}' %}}"));
        sandbox
            .run("plan --diff")
            .code(1)
            .says("outside the repository")
            .never_says("hidden words");
    }
    sandbox
        .manifest("version = 2\nsoul.template = 'link'")
        .run("plan --diff")
        .code(1)
        .says("outside the repository");
}

#[test]
fn a_templates_steps_output_and_memory_are_bounded() {
    let sandbox = Sandbox::new();
    for template in [
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{% for a in range(9999) %}{{ 'x' * 9999 }}{% endfor %}",
        "{% set n = namespace(s='xx') %}{% for a in range(40) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
    ] {
        // A plain name needs no watching, which must not spread to what follows it.
        for template in [template.to_owned(), format!("{{{{ host }}}}{template}")] {
            sandbox.manifest(&format!("version = 2\nconfig.a = \"{template}\""));
            sandbox.run("plan").code(1).says("passes a limit").says("hermes.toml:2");
            sandbox.project.write("soul.j2", template);
            sandbox.manifest("version = 2\nsoul = { template = 'soul.j2' }");
            sandbox.run("plan").code(1).says("passes a limit");
        }
    }
}

#[test]
fn skills_sources_and_version_1_files_are_never_templates() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("{{ x }}", "notes").append("{{ x }}/SKILL.md", "{{ host }}\n");
    sandbox
        .project
        .write("old.toml", "version = 1\nconfig.old = '{{ host }}'")
        .write("bare.toml", "config.bare = '{% x'");
    sandbox.manifest("version = 2\ninclude = ['old.toml', 'bare.toml']\nskills.notes = './{{ x }}'\nconfig.new = '{{ host }}'").apply();
    let config = config(&sandbox);
    assert_eq!(
        [&config["old"], &config["bare"], &config["new"]],
        ["{{ host }}", "{% x", "sandbox"]
    );
    assert!(sandbox.home.read("skills/notes/SKILL.md").ends_with("{{ host }}\n"));
}

#[test]
fn adopt_carries_an_edit_into_a_template_and_never_replaces_one() {
    let sandbox = Sandbox::new();
    sandbox.project.write("soul.j2", "On {{ host }}.\n\nBe brief.\n");
    sandbox.manifest("version = 2\nsoul.template = 'soul.j2'\nconfig.agent.system_prompt = 'on {{ host }}'\n").apply();
    sandbox.home.append("SOUL.md", "Quote {{ this }}.\n");
    sandbox.run("adopt soul").code(0);
    assert!(sandbox.project.read("soul.j2").starts_with("On {{ host }}.\n\nBe brief.\nQuote "));
    sandbox.assert_no_drift();

    let project = sandbox.project.snapshot();
    sandbox.home.edit("SOUL.md", "On sandbox", "At sandbox").edit(
        "config.yaml",
        "on sandbox",
        "elsewhere",
    );
    sandbox.run("adopt soul").code(1).says("soul.j2");
    sandbox.run("adopt config.agent.system_prompt").code(1).says("is a template");
    project.assert_unchanged();
}

fn awkward_text(random: &mut fastrand::Rng) -> String {
    const PIECES: &[&str] = &[
        "{{",
        "}}",
        "{%",
        "%}",
        "{#",
        "#}",
        "{",
        "}",
        "-",
        "'",
        "\"",
        "\\",
        " ",
        "\n",
        "\r\n",
        "\t",
        "host",
        "raw",
        "endraw",
        "é",
        "1",
        "{{ 1 }}",
        "{{ '{{' }}",
    ];
    (0..random.usize(1..9)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

/// Forty awkward settings, some in lists, as JSON, which is YAML too.
fn awkward_config(seed: u64) -> Value {
    let mut random = fastrand::Rng::with_seed(seed);
    let setting = |number| {
        let text = awkward_text(&mut random);
        (
            format!("key{number}"),
            if number % 4 == 0 { json!([text, { "inner": text }]) } else { json!(text) },
        )
    };
    (0..40).map(setting).collect()
}

#[test]
fn whatever_init_add_and_adopt_write_reads_back_the_same() {
    for seed in 0..4 {
        let file = if seed % 2 == 0 { "hermes.toml" } else { "hermes.yaml" };
        let (sandbox, settings) = (Sandbox::new(), awkward_config(seed));
        sandbox.home.write("config.yaml", json!({ "imported": settings }).to_string());
        sandbox.run(&format!("init --from-home --file {file}")).code(0);
        let imported = sandbox.project.read(file);
        sandbox.run("apply --yes --home ../imported").code(0);
        let copy: Value = serde_yaml::from_str(&sandbox.root.read("imported/config.yaml")).unwrap();
        assert_eq!(copy["imported"], settings, "seed {seed}\n{imported}");

        sandbox.project.write(file, if seed % 2 == 0 { "version = 2\n" } else { "version: 2\n" });
        sandbox.project.skill("{{ dir }}", "notes");
        sandbox.finish(sandbox.command("add").args(["./{{ dir }}"])).code(0);
        let mut adopt = sandbox.command("adopt");
        sandbox
            .finish(adopt.args((0..40).map(|number| format!("config.imported.key{number}"))))
            .code(0);
        sandbox.user.remove(".hermes");
        sandbox.apply();
        assert_eq!(
            config(&sandbox)["imported"],
            settings,
            "seed {seed}\n{}",
            sandbox.project.read(file)
        );
        assert!(sandbox.home.exists("skills/{{ dir }}/SKILL.md"));
    }
}

#[test]
fn in_a_released_manifest_any_text_means_what_it_says() {
    for (seed, version) in [(10, json!(1)), (11, Value::Null)] {
        let (sandbox, settings) = (Sandbox::new(), awkward_config(seed));
        let body = settings["key1"].as_str().unwrap();
        let manifest = json!({
            "version": version,
            "config": { "mine": settings },
            "boards": { "default": { "tasks": { "a": { "title": "{{ a }}", "body": body } } } },
            "hosts": { "sandbox": { "env": { "FLAG": false } } },
            "env": { "FLAG": true },
        });
        sandbox.project.write("hermes.yaml", manifest.to_string());
        sandbox.apply().says("{{ a }}");
        assert_eq!(config(&sandbox)["mine"], settings);
        assert!(sandbox.home.read(".env").contains("FLAG=false"));
    }
}
