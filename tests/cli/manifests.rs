//! Manifests as people write and save them: right, wrong, untidy and too large.

use serde_json::Value;

use crate::support::{Sandbox, checkout};

const TOML: &str =
    "taps = ['a/b']\n[skills]\n'mes notes é' = './my skills/笔记'\n[config]\na.b = 'x'\n";
const YAML: &str =
    "taps: [a/b]\nskills:\n  mes notes é: ./my skills/笔记\nconfig:\n  a:\n    b: x\n";

fn plan_of(file: &str, text: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.project.skill("my skills/笔记", "notes").write(file, text);
    sandbox.run("plan").code(0).stdout
}

#[test]
fn untidy_files_give_the_same_plan_as_clean_ones() {
    let clean = plan_of("hermes.toml", TOML);
    assert!(clean.contains("3 to create"), "{clean}");
    for (file, text) in [("hermes.toml", TOML), ("hermes.yaml", YAML), ("hermes.yml", YAML)] {
        let crlf = text.replace('\n', "\r\n");
        for text in [
            format!("\u{feff}{crlf}"),
            text.replace("笔记", "笔记/").replace("a/b", "a/b/"),
            text.trim().into(),
        ] {
            assert_eq!(plan_of(file, &text), clean, "{text}");
        }
    }
    assert_eq!(
        plan_of("hermes.yaml", &format!("---\n{YAML}bundles:\nplugins:\nexternal_dirs:\n")),
        clean
    );
    assert_eq!(
        plan_of("hermes.toml", &format!("{TOML}[bundles]\n[policy]\non_edit = 'Stop'")),
        clean
    );
}

#[test]
fn a_numeric_ref_in_yaml_keeps_its_spelling() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    for tag in ["1.1", "1.10", "1234567"] {
        repo.skill("", "notes").write("tag", tag);
        repo.commit();
        repo.git(&format!("tag {tag}"));
    }
    for tag in ["1.10", "1234567"] {
        sandbox
            .project
            .write("hermes.yaml", format!("skills:\n  notes: {{source: acme/skills, ref: {tag}}}"));
        sandbox.apply();
        assert_eq!(sandbox.home.read("skills/notes/tag"), tag);
    }
}

#[test]
fn several_mistakes_are_reported_at_once_each_at_its_place() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "taps = 'acme/skills'\nbundled_skills = 'never'\n\n[skils]\n\n[skills]\n\
         pdf = { source = 'acme/skills/pdf', categroy = 'office' }\nnotes = 'notes'\n",
    );
    sandbox.run("apply --yes").code(1).golden("manifest-mistakes");
    sandbox.project.remove("hermes.toml").write("hermes.yaml", "skills:\n  notes: ./nowhere\n");
    sandbox.run("apply --yes").code(1).golden("manifest-missing-source");
    sandbox.project.write("hermes.yaml", "skills:\n  notes: [\n");
    sandbox.run("apply --yes").code(1).golden("manifest-syntax");
    assert!(!sandbox.home.exists(""));
}

#[test]
fn the_manifest_is_found_by_option_variable_directory_or_history() {
    let mut sandbox = Sandbox::new();
    sandbox.run("plan").code(1).says("hermesctl init");
    sandbox.manifest("config.above = 1");
    sandbox
        .root
        .write("variable.toml", "config.variable = 1")
        .write("option.yaml", "config: {option: 1}");
    sandbox
        .finish(sandbox.command("apply --yes").current_dir(sandbox.project.mkdir("a/b")))
        .code(0);
    sandbox.finish(sandbox.command("plan --check").current_dir(&sandbox.user)).code(0);

    sandbox.project.write("hermes.yaml", "");
    sandbox.run("plan").code(1).says("two manifests");
    sandbox.env("HERMESCTL_MANIFEST", "../variable.toml").run("plan").says("+ config.variable");
    sandbox.run("plan -f ../option.yaml").says("+ config.option");
}

#[test]
fn a_lock_as_git_may_leave_it_is_read_or_explained() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("", "notes");
    repo.commit();
    sandbox.manifest("skills.notes = 'acme/skills'").apply();
    let lock = sandbox.project.read("hermes.lock");
    sandbox.project.write("hermes.lock", format!("\u{feff}{}", lock.replace('\n', "\r\n")));
    sandbox.assert_no_drift();
    sandbox.project.write("hermes.lock", format!("<<<<<<< HEAD\n{lock}=======\n>>>>>>> theirs\n"));
    sandbox.run("plan").code(1).golden("lock-conflict-markers");
}

#[test]
fn input_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    let aliases =
        (1..12).map(|n| format!("  k{n}: &k{n} [{}]\n", format!("*k{}, ", n - 1).repeat(9)));
    sandbox.project.write("b.toml", "include = ['hermes.toml']");
    for (file, text, cause) in [
        ("hermes.toml", "#".repeat(17 << 20), "16 MiB"),
        ("hermes.toml", format!("config.a = {}", "[".repeat(100_000)), "hermes.toml"),
        ("hermes.toml", format!("config{} = 1", ".a".repeat(70)), "64 deep"),
        ("hermes.toml", "include = ['b.toml']".into(), "cycle"),
        ("hermes.toml", "version = 3".into(), "upgrade hermesctl"),
        ("a.yaml", format!("config: {}", "[".repeat(100_000)), "64"),
        ("a.yaml", format!("config:\n  k0: &k0 x\n{}", aliases.collect::<String>()), "aliases"),
    ] {
        sandbox.project.write(file, text);
        sandbox.run(&format!("plan -f {file}")).code(1).says(cause);
    }
}

/// The keys that the reader lists when it meets an unknown one at `path`.
fn known_keys(sandbox: &Sandbox, path: &str) -> Vec<String> {
    let outcome = sandbox.manifest(&format!("{path}zzzz = 1")).run("plan").code(1);
    let (_, keys) = outcome.stderr.split_once("the keys here are ").expect(path);
    let mut keys: Vec<_> = keys.lines().next().unwrap().split(", ").map(str::to_owned).collect();
    keys.sort();
    keys
}

#[test]
fn the_schema_has_exactly_the_keys_that_are_read() {
    let sandbox = Sandbox::new();
    let schema = sandbox.run("schema").code(0).json();
    let entry = |name: &str, rest: &str| format!("/$defs/{name}/additionalProperties{rest}");
    for (path, pointer) in [
        ("", String::new()),
        ("policy.", "/$defs/policy".into()),
        ("registries.", "/$defs/registries".into()),
        ("skills.x.", entry("skills", "/anyOf/1")),
        ("collections.x.", entry("collections", "/anyOf/1")),
        ("plugins.x.", entry("plugins", "/anyOf/2")),
        ("bundles.x.", entry("bundles", "/anyOf/0")),
        ("env.X.", entry("env", "/anyOf/1")),
        ("cron.x.", entry("cron", "/anyOf/0")),
        ("webhooks.x.", entry("webhooks", "/anyOf/0")),
        ("webhooks.x.secret.", entry("webhooks", "/anyOf/0/properties/secret/anyOf/1")),
        ("profiles.x.", entry("profiles", "/anyOf/0")),
        ("volumes.x.", entry("volumes", "/anyOf/0")),
        ("boards.x.", entry("boards", "/anyOf/0")),
        ("graphs.x.", entry("graphs", "/anyOf/0")),
        (
            "boards.x.tasks.x.",
            entry("boards", "/anyOf/0/properties/tasks/additionalProperties/anyOf/0"),
        ),
    ] {
        let properties =
            schema.pointer(&format!("{pointer}/properties")).and_then(Value::as_object);
        let mut keys: Vec<_> = properties.expect(&pointer).keys().cloned().collect();
        keys.sort();
        assert_eq!(keys, known_keys(&sandbox, path), "{path}");
    }
}

#[test]
fn every_manifest_in_the_docs_is_valid() {
    let pages = checkout().dir("docs").files().into_iter().map(|page| format!("docs/{page}"));
    let blocks = regex::Regex::new(r"(?ms)^ *```(toml|yaml)\n(.*?)^ *```").unwrap();
    let mut checked = 0;
    for page in pages.filter(|page| page.ends_with(".md")).chain(["README.md".to_owned()]) {
        for block in blocks.captures_iter(&checkout().read(&page)) {
            let sandbox = Sandbox::new();
            if block[2].starts_with("# hermesctl.toml") {
                sandbox.manifest("").home.write("hermesctl.toml", &block[2]);
            } else {
                sandbox.project.write(&format!("hermes.{}", &block[1]), &block[2]);
            }
            // A newer lock is refused straight after the manifest has been read, and before any
            // of the files that it names are looked for.
            sandbox.project.write("hermes.lock", "version = 999");
            let outcome = sandbox.run("plan").code(1);
            assert!(outcome.stderr.contains("version 999"), "{page}:\n{}\n{outcome}", &block[2]);
            checked += 1;
        }
    }
    assert!(checked > 10, "only {checked} manifests were found");
}

#[test]
fn a_tap_is_listed_once_and_a_later_layer_replaces_it() {
    let sandbox = Sandbox::new();
    for second in ["{ repo = 'acme/skills', path = 'x' }", "'Acme/Skills'"] {
        sandbox.manifest(&format!("taps = ['acme/skills', {second}]"));
        sandbox.run("plan").code(1).says("`acme/skills` is in this list already");
    }
    sandbox
        .manifest("taps = ['a/b', 'c/d', 'c/d']\nhosts.'*'.taps = [{ repo = 'A/b', path = 'x' }]");
    sandbox.assert_plan(&[("tap.A/b", "create"), ("tap.c/d", "create")]);
}

#[test]
fn a_setting_that_is_spelt_as_empty_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.project.write("hermes.yaml", "config:\n  a: null\n  b: {}\n  heading:\n  c: []\n");
    let plan = sandbox.run("plan").code(0).says("hermes.yaml:2: config.a is empty");
    plan.says("hermes.yaml:3: config.b is empty").says("+ config.c").never_says("heading");
    sandbox.project.remove("hermes.yaml");
    sandbox.manifest("[config]\nb = {}\n[config.heading]\n");
    sandbox.apply().says("config.b is empty").never_says("heading");
}

#[test]
fn files_cannot_write_where_hermes_keeps_credentials() {
    let sandbox = Sandbox::new();
    sandbox.project.write("a", "a");
    for path in [
        ".anthropic_oauth.json",
        "mcp-tokens/a.json",
        "pairing",
        "platforms",
        "Auth.json",
        ".op.env",
        "vault/vault.key",
        "slack_tokens.json",
    ] {
        sandbox.manifest(&format!("files.'{path}' = 'a'"));
        sandbox.run("plan").code(1).says("it holds credentials");
    }
    sandbox.manifest("files.'scripts/pairing' = 'a'");
    sandbox.assert_plan(&[("file.scripts/pairing", "create")]);
}

#[test]
fn a_volume_shares_no_directory_with_a_homes_skills_or_its_own_source() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("skills/notes", "notes").symlink("link", "skills");
    for (path, cause) in [
        ("~/.hermes/skills", "overlaps the home's"),
        ("~/.hermes/profiles/work/skills/team", "overlaps the home's"),
        ("~", "overlaps the home's"),
        ("skills", "overlaps the volume"),
        ("link", "overlaps the volume"),
        ("skills/notes/out", "overlaps the volume"),
    ] {
        sandbox.manifest(&format!(
            "[profiles.work]\n[volumes.team]\npath = '{path}'\nskills.notes = './skills/notes'"
        ));
        sandbox.run("apply --yes").code(1).says(cause);
    }
    assert!(!sandbox.home.exists(""));
}

#[test]
fn a_link_to_a_manifest_stands_for_its_project_unless_it_has_a_lock_of_its_own() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("", "remote");
    repo.commit();
    let dotfiles = sandbox.root.dir("dotfiles");
    dotfiles.write("hermes.toml", "skills.notes = './notes'\nskills.remote = 'acme/skills'");
    dotfiles.skill("notes", "notes");
    sandbox.project.symlink("hermes.toml", "../dotfiles/hermes.toml");
    sandbox.apply();
    assert!(dotfiles.exists("hermes.lock") && !sandbox.project.exists("hermes.lock"));

    sandbox.project.write("hermes.lock", dotfiles.read("hermes.lock")).skill("notes", "other");
    sandbox.assert_plan(&[("skill.notes", "update")]);
}
