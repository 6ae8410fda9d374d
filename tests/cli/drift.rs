//! What differs on disk and yet is no drift, and where that ends.

use std::process::Command;

use serde_json::json;

use crate::support::{HERMESCTL, Sandbox};

/// The demo, a remote skill, and one of each kind that the demo lacks.
fn everything() -> Sandbox {
    let sandbox = Sandbox::example("demo");
    let repo = sandbox.repo("acme/skills");
    repo.skill("pdf", "pdf").write("pdf/run.sh", "echo\n").chmod("pdf/run.sh", 0o755);
    repo.commit();
    sandbox.project.write("soul.md", "Be brief.").append(
        "hermes.toml",
        "[profiles.work]
         inherit = true
         description = 'Works'
         soul = 'soul.md'
         skills.pdf = { source = 'acme/skills/pdf', protect = true }
         files.'scripts/note.md' = 'soul.md'
         env.KEY = 'value'
         cron.digest = { schedule = 'every 2h', prompt = 'Sum up.' }",
    );
    sandbox
}

fn under_umask(sandbox: &Sandbox, umask: &str, line: &str) -> Command {
    let mut shell = sandbox.tool("sh");
    shell.args(["-c", &format!("umask {umask} && exec \"$0\" {line}"), HERMESCTL]);
    shell
}

#[test]
fn a_second_apply_changes_no_byte_and_no_mtime() {
    let sandbox = everything();
    sandbox.apply();
    assert!(sandbox.project.exists("hermes.lock"));

    let before = [&sandbox.home, &sandbox.project].map(|dir| dir.snapshot());
    sandbox.apply();
    sandbox.root.remove("cache");
    sandbox.apply();
    before.iter().for_each(|it| it.assert_unchanged());
}

#[test]
fn the_umask_is_no_drift() {
    let sandbox = everything();
    sandbox.finish(&mut under_umask(&sandbox, "077", "apply --yes")).code(0);
    assert_eq!(sandbox.home.mode("profiles/work/skills/pdf/run.sh"), 0o700);
    sandbox.finish(&mut under_umask(&sandbox, "002", "plan --check --rehash")).code(0);
}

#[test]
fn a_skill_that_hermes_installed_is_recognised_in_either_hash_order() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    for name in ["by-string", "by-component", "edited"] {
        for skills in [sandbox.home.dir("skills"), sandbox.project.clone()] {
            skills.skill(name, name);
            skills
                .dir(name)
                .write("references/styles.md", "1")
                .write("references/styles/a.md", "2");
        }
        sandbox.project.append(&format!("{name}/SKILL.md"), "Newer.\n");
    }
    hermes.python(
        r#"
        from tools import skills_guard
        skills_hub = Joined("tools.skills_hub")
        for name in ["by-string", "by-component", "edited"]:
            root = skills_hub.SKILLS_DIR / name
            files = {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}
            bundle = skills_hub.SkillBundle(name, files, "github", name, "community")
            hashes = [skills_hub.bundle_content_hash(bundle), skills_guard.content_hash(root)]
            skills_hub.HubLockFile().record_install(
                name, "github", "acme/" + name, "community", "safe", hashes[name == "by-component"],
                name, list(files),
            )
        "#,
    );
    sandbox.home.append("skills/edited/references/styles/a.md", "mine");

    sandbox.manifest(
        "skills = { by-string = './by-string', by-component = './by-component', edited = './edited' }",
    );
    sandbox.assert_plan(&[
        ("skill.by-string", "update"),
        ("skill.by-component", "update"),
        ("skill.edited", "conflict"),
    ]);
    sandbox.run("apply --yes --force").code(0);
    sandbox.assert_plan(&[]);
}

#[test]
fn autocrlf_changes_neither_the_lock_nor_the_skill() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("pdf", "pdf");
    repo.commit();
    sandbox.manifest("skills.pdf = 'acme/skills/pdf'");
    let plain = sandbox.user.read(".gitconfig");
    sandbox.user.append(".gitconfig", "[core]\n\tautocrlf = true\n");
    sandbox.apply();
    let lock = sandbox.project.read("hermes.lock");
    assert_eq!(sandbox.home.read("skills/pdf/SKILL.md"), repo.read("pdf/SKILL.md"));

    sandbox.user.write(".gitconfig", plain);
    sandbox.root.remove("cache").remove("project/hermes.lock");
    sandbox.run("lock").code(0);
    assert_eq!(sandbox.project.read("hermes.lock"), lock);

    // As git checks the lock itself out under that setting.
    let project = sandbox.project.write("hermes.lock", lock.replace('\n', "\r\n")).snapshot();
    sandbox.assert_no_drift();
    sandbox.run("apply --yes --locked").code(0);
    project.assert_unchanged();
}

#[test]
fn caches_are_no_drift_but_any_other_file_or_a_lost_execute_bit_is() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("tool", "tool").write("tool/plugin.yaml", "name: tool");
    sandbox.project.write("tool/bin/run.py", "pass\n").chmod("tool/bin/run.py", 0o755);
    sandbox.manifest("skills.tool = './tool'\nplugins.tool = './tool'").apply();

    for (path, address) in [("skills/tool", "skill.tool"), ("plugins/tool", "plugin.tool")] {
        let installed = sandbox.home.dir(path);
        for dir in [installed.clone(), installed.dir("bin")] {
            for cache in ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"] {
                dir.dir(cache).write("deep/entry", "");
            }
            dir.write(".DS_Store", "");
        }
        sandbox.assert_plan(&[]);

        for added in [".hidden", "bin/run.pyc", "__pycache__.txt"] {
            installed.write(added, "");
            sandbox.run("plan --check").code(2).says(address).says(added);
            installed.remove(added);
        }
        installed.chmod("bin/run.py", 0o644);
        sandbox.run("plan --check").code(2).says(address).says("bin/run.py");
        installed.chmod("bin/run.py", 0o700);
    }
    sandbox.assert_plan(&[]);
}

#[test]
fn hermes_rewriting_the_config_and_a_bundle_is_no_drift_while_our_values_stand() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.project.skill("notes", "notes");
    sandbox.home.write("config.yaml", "# mine\nzebra: 1\n");
    sandbox.manifest(
        r#"
        skills.notes = './notes'
        disabled_skills = ['z', 'a']
        external_dirs = ['~/shared']
        plugins = { spotify = false, disk-cleanup = true }
        bundles.Night_Shift = { skills = ['notes'], description = 'off', instruction = "Één.\n\nTwo.\n" }
        [config]
        model.default = 'small'
        goals.max_turns = 20     # Hermes's default, which a save could leave out
        display.pet.scale = 1e-7
        display.tool_progress = 'off'
        mcp_servers.time = { command = 'uvx', args = [], env = {} }
        "#,
    );
    sandbox.apply();
    let files = ["config.yaml", "skill-bundles/night-shift.yaml"];
    let ours = files.map(|file| sandbox.home.read(file));

    let rewrite = |description: &str| {
        hermes.python(&format!(
            r#"
            from agent import skill_bundles
            from hermes_cli import config
            config.save_config(config.load_config())
            [it] = skill_bundles.list_bundles()
            skill_bundles.save_bundle(it["name"], it["skills"], {description}, it["instruction"], True)
            "#
        ))
    };
    rewrite("it['description']");
    // Later versions keep the comments.
    assert!(hermes.is_later() || !sandbox.home.read("config.yaml").contains("# mine"));
    assert!(hermes.is_later() || sandbox.home.read(files[1]) != ours[1]);
    sandbox.assert_plan(&[]);

    rewrite("'Mine'");
    hermes.run("config set goals.max_turns 5").code(0);
    sandbox
        .assert_plan(&[("bundle.Night_Shift", "conflict"), ("config.goals.max_turns", "update")]);
}

#[test]
fn the_locks_of_two_branches_merge() {
    let sandbox = Sandbox::new();
    let names = ["a", "b", "c", "d", "e"];
    let source = sandbox.repo("acme/skills");
    names.iter().for_each(|name| _ = source.skill(name, name));
    source.commit();
    let ours = sandbox.repo("us/dotfiles");
    let run = |line| sandbox.finish(sandbox.command(line).current_dir(&*ours)).code(0);
    let declare = |declared: &str| {
        let line = |name: &str| match declared.contains(name) {
            true => format!("skills.{name} = 'acme/skills/{name}'\n"),
            false => String::new(),
        };
        ours.write("hermes.toml", names.map(line).concat());
        run("lock");
        ours.commit()
    };

    let base = declare("ace");
    declare("abce");
    ours.git(&format!("switch --quiet --create other {base}"));
    declare("acde");
    ours.git("merge --quiet --no-edit main");

    let plan = run("apply --yes --locked --format json").json();
    assert_eq!(json!([plan["applied"], plan["lock"]]), json!([5, []]));
}

#[test]
fn a_file_and_a_directory_can_take_each_others_place() {
    let sandbox = Sandbox::new();
    sandbox.project.write("scripts/x", "file");
    sandbox.manifest("files.scripts = 'scripts'").apply();
    for file in ["scripts/x/inner", "scripts/x"] {
        sandbox.project.remove("scripts/x").write(file, "new");
        sandbox.apply().never_says("Rescued");
        sandbox.assert_no_drift();
        assert_eq!(sandbox.home.read(file), "new");
    }
}
