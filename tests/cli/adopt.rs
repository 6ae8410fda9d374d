//! `adopt`: from the home into the repository, so that the next plan is clean.

use crate::support::{Dir, Sandbox, skill_text};

const LINES: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n";

/// A skill with something to change, to delete and to make executable.
fn source(dir: &Dir, name: &str) {
    dir.skill("", name).write("a.md", LINES).write("gone.md", "gone").write("run.sh", "true");
}

fn edit_in_every_way(dir: &Dir) {
    dir.edit("a.md", "one", "mine").remove("gone.md").chmod("run.sh", 0o755);
    dir.write("new/text.md", "no final newline").write("new/image.png", [0, 159, 146, 150]);
}

fn assert_edited(dir: &Dir) {
    assert_eq!(dir.files(), ["SKILL.md", "a.md", "new/image.png", "new/text.md", "run.sh"]);
    assert!(dir.read("a.md").starts_with("mine\n") && dir.mode("run.sh") & 0o100 != 0);
    assert_eq!(dir.bytes("new/image.png"), [0, 159, 146, 150]);
}

#[test]
fn an_edit_to_a_local_skill_goes_back_to_its_source() {
    for declaration in ["skills.notes = './all/notes'", "collections.all = './all'"] {
        let sandbox = Sandbox::new();
        source(&sandbox.project.dir("all/notes"), "notes");
        sandbox.manifest(declaration).apply();
        edit_in_every_way(&sandbox.home.dir("skills/notes"));
        sandbox.run("adopt skill.notes").code(0).says("into all/notes");
        assert_edited(&sandbox.project.dir("all/notes"));
        sandbox.assert_plan(&[]);
        sandbox.run("adopt skill.notes").code(0).says("Nothing to adopt");
    }
}

#[test]
fn an_edit_to_a_remote_skill_becomes_a_patch_that_reaches_a_second_machine_and_an_upgrade() {
    for (file, text) in [
        ("hermes.toml", "[skills]\n# Ours.\nnotes = 'acme/skills/notes' # why\n"),
        ("hermes.yaml", "skills:\n  # Ours.\n  notes: acme/skills/notes # why\n"),
        ("hermes.toml", "[collections.acme] # why\n# Ours.\nsource = 'acme/skills'\n"),
    ] {
        let sandbox = Sandbox::new();
        let repo = sandbox.repo("acme/skills");
        source(&repo.dir("notes"), "notes");
        repo.commit();
        sandbox.project.write(file, text);
        sandbox.apply();
        edit_in_every_way(&sandbox.home.dir("skills/notes"));
        sandbox.run("adopt skill.notes").code(0).says("patches/notes.patch");
        sandbox.assert_plan(&[]);
        assert!(sandbox.project.read("patches/notes.patch").contains("-one\n+mine\n"));
        let manifest = sandbox.project.read(file);
        assert!(manifest.contains("# Ours.") && manifest.contains("# why"), "{manifest}");

        sandbox.run("apply --yes --locked --home second").code(0);
        assert_edited(&sandbox.project.dir("second/skills/notes"));

        repo.edit("notes/a.md", "nine", "9");
        repo.commit();
        sandbox.run("lock --upgrade").code(0);
        sandbox.apply();
        assert_edited(&sandbox.home.dir("skills/notes"));
        assert!(sandbox.home.read("skills/notes/a.md").ends_with("9\n"));

        sandbox.home.edit("skills/notes/a.md", "five", "5");
        sandbox.run("adopt skill.notes").code(0).says("patches/notes.patch");
        sandbox.assert_plan(&[]);

        repo.edit("notes/a.md", "one", "theirs");
        repo.commit();
        let project = sandbox.project.snapshot();
        sandbox.run("lock --upgrade").code(2).says("same lines of a.md").says("merge skill.notes");
        project.assert_unchanged();
    }
}

#[test]
fn an_edit_is_merged_with_a_source_that_has_moved_on() {
    let sandbox = Sandbox::new();
    source(&sandbox.project.dir("notes"), "notes");
    sandbox.manifest("skills.notes = './notes'").apply();
    sandbox.home.edit("skills/notes/a.md", "one", "mine");
    sandbox.project.edit("notes/a.md", "one", "theirs");
    let project = sandbox.project.snapshot();
    sandbox.run("adopt skill.notes").code(1).says("same lines of a.md");
    project.assert_unchanged();

    sandbox.project.write("notes/a.md", LINES.replace("nine", "9"));
    sandbox.run("adopt skill.notes").code(0);
    sandbox.assert_plan(&[("skill.notes", "update")]);
    sandbox.apply();
    assert_eq!(
        sandbox.home.read("skills/notes/a.md"),
        LINES.replace("nine", "9").replace("one", "mine")
    );
}

#[test]
fn what_the_agent_made_is_copied_and_declared() {
    let sandbox = Sandbox::new();
    sandbox.manifest("# Mine.\nversion = 1\n\n[profiles.work]\n").apply();
    let home = &sandbox.home;
    home.skill("skills/ops/triage", "triage").skill("profiles/work/skills/triage", "sort");
    home.write("plugins/ping/plugin.yaml", "name: ping\n").write("SOUL.md", "Be brief.\n");
    home.write("skill-bundles/daily.yaml", "name: Daily\nskills: [triage]\n");
    home.write("skills/.hub/taps.json", r#"{"taps": [{"repo": "acme/docs", "path": "x"}]}"#);
    home.write(
        "config.yaml",
        "display: {skin: mono, compact: yes}\nplugins: {enabled: [ping]}\nother: 1\n",
    );

    let all =
        "skill.triage work:skill.triage plugin.ping soul bundle.daily tap.acme/docs config.display";
    sandbox.run(&format!("adopt {all}")).code(0);
    sandbox.assert_plan(&[]);
    sandbox.finish(sandbox.tool("cat").arg("hermes.toml")).golden("adopt-manifest");
    assert_eq!(sandbox.project.read("skills/triage/SKILL.md"), skill_text("triage"));
}

#[test]
fn edited_values_replace_their_declarations() {
    let sandbox = Sandbox::new();
    sandbox.project.write("soul.md", "old").write("skins/a.yaml", "name: a\n");
    sandbox.manifest(
        "taps = ['acme/skills']\nsoul = 'soul.md'\nfiles.skins = 'skins'\n\
         [config]\ndisplay.skin = 'mono' # calm\n\
         [bundles.daily]\nskills = ['a'] # short\ndescription = 'Old'\n",
    );
    sandbox.apply();
    let home = &sandbox.home;
    home.write("SOUL.md", "new").append("skins/a.yaml", "x: 1\n").edit(
        "config.yaml",
        "mono",
        "slate",
    );
    home.write("skill-bundles/daily.yaml", "skills: [a, b]").edit(
        "skills/.hub/taps.json",
        "skills/\"",
        "x/\"",
    );

    sandbox.run("adopt soul file.skins config.display.skin bundle.daily tap.acme/skills").code(0);
    sandbox.assert_plan(&[]);
    assert_eq!(sandbox.project.read("soul.md"), "new");
    sandbox.finish(sandbox.tool("cat").arg("hermes.toml")).golden("adopt-values");
}

#[test]
fn a_refused_adoption_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("skills/taken", "other");
    sandbox.manifest("");
    let home = &sandbox.home;
    home.write(".env", "API_TOKEN=hunter2hunter2\n").write("config.yaml", "api_key: abc\n");
    home.skill("skills/fine", "fine").skill("skills/taken", "taken").skill("skills/leaky", "leaky");
    home.write("skills/leaky/run.sh", "curl -u hunter2hunter2").skill("skills/linked", "linked");
    home.symlink("skills/linked/data", "/nowhere");

    let project = sandbox.project.snapshot();
    for (address, cause) in [
        ("skill.absent", "the home has no skill.absent"),
        ("skill.taken", "holds something else"),
        ("skill.leaky", "run.sh holds the value of API_TOKEN"),
        ("skill.linked", "is a link"),
        ("config.api_key", "looks secret"),
        ("env.API_TOKEN", "cannot be adopted"),
        ("work:skill.fine", "the home has no work:skill.fine"),
    ] {
        sandbox
            .run(&format!("adopt skill.fine {address}"))
            .code(1)
            .says(cause)
            .never_says("hunter2");
        project.assert_unchanged();
    }
}

#[test]
fn source_files_that_no_generation_holds_are_rescued_before_they_are_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes").write("notes/a.md", "only here");
    sandbox.project.write("notes/b.md", "also only here").write("soul.md", "my soul");
    sandbox.manifest("skills.notes = './notes'").apply();
    sandbox.manifest("skills.notes = './notes'\nsoul = 'soul.md'\nconfig.display.skin = 'mono'");
    sandbox.home.remove(".hermesctl").remove("skills/notes/b.md");
    sandbox.home.write("skills/notes/a.md", "theirs");
    sandbox.home.write("SOUL.md", "theirs").write("config.yaml", "display: {skin: slate}\n");

    let report = sandbox.run("adopt skill.notes soul config.display --format json").code(0).json();
    let rescued: Vec<_> = report["rescued"].as_array().unwrap().iter().collect();
    let [notes, soul, skin] = rescued[..] else { panic!("{report}") };
    let read = |path: &serde_json::Value| std::fs::read_to_string(path.as_str().unwrap()).unwrap();
    let notes = Dir(notes.as_str().unwrap().into());
    assert_eq!([notes.read("a.md"), notes.read("b.md")], ["only here", "also only here"]);
    assert_eq!([read(soul), read(skin)], ["my soul", "\"mono\"\n"]);
    assert_eq!(sandbox.project.dir("notes").files(), ["SKILL.md", "a.md"]);
    sandbox.assert_plan(&[]);

    sandbox.home.write("skills/notes/a.md", "edited");
    sandbox.run("adopt skill.notes").code(0).says("Adopted").never_says("Rescued");
}

#[test]
fn what_holds_no_edit_does_not_replace_a_declaration() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.manifest("config.display.skin = 'mono'").apply();
    hermes.python("from hermes_cli.config import ensure_hermes_home\nensure_hermes_home()");
    assert!(sandbox.home.exists("SOUL.md"));
    sandbox.project.write("soul.md", "my soul");
    sandbox.manifest("soul = 'soul.md'\nconfig.display.skin = 'slate'");

    let project = sandbox.project.snapshot();
    sandbox.run("adopt soul config.display.skin").code(0).says("Nothing to adopt");
    project.assert_unchanged();
}

#[test]
fn an_edit_whose_base_is_gone_is_refused_with_a_remedy_that_works() {
    let sandbox = Sandbox::new();
    source(&sandbox.project.dir("notes"), "notes");
    sandbox.manifest("skills.notes = './notes'").apply();
    sandbox.home.edit("skills/notes/a.md", "one", "mine").remove(".hermesctl");
    sandbox.project.edit("notes/a.md", "nine", "9");

    let (project, remedy) = (sandbox.project.snapshot(), "merge skill.notes");
    sandbox.run("adopt skill.notes").code(1).says("that was edited is gone").says(remedy);
    project.assert_unchanged();
    sandbox.run(&format!("{remedy} --theirs")).code(0).says("Rescued");
    assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with("mine").len(), 1);
}

#[test]
fn a_patch_survives_a_checkout_that_converts_line_endings() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.repo("acme/skills");
    upstream.skill("", "notes").write("dos.md", "one\r\ntwo\r\n").write("unix.md", "one\n");
    upstream.commit();
    let dotfiles = sandbox.repo("me/dotfiles");
    dotfiles.write("hermes.toml", "skills.notes = 'acme/skills'\n");
    dotfiles.write("patches/.gitattributes", "*.png binary");
    dotfiles.git("config core.autocrlf true");
    let run = |line| sandbox.finish(sandbox.command(line).current_dir(&*dotfiles)).code(0);
    run("apply --yes");
    for file in ["dos.md", "unix.md"] {
        sandbox.home.dir("skills/notes").edit(file, "one", "mine");
        run("adopt skill.notes");
    }
    assert_eq!(dotfiles.read("patches/.gitattributes"), "*.png binary\n*.patch -text\n");

    dotfiles.commit();
    dotfiles.git("clone --quiet --config core.autocrlf=true . ../clone");
    run("apply --yes --locked --file ../clone --home second");
    let notes = dotfiles.dir("second/skills/notes");
    assert_eq!([notes.read("dos.md"), notes.read("unix.md")], ["mine\r\ntwo\r\n", "mine\n"]);
}

#[test]
fn a_new_skill_joins_a_collection_that_would_install_it_where_it_is() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("skills/notes", "notes");
    let manifest = "collections.mine = './skills'\n";
    sandbox.manifest(manifest).apply();
    sandbox.home.skill("skills/idea", "idea").skill("skills/ops/triage", "triage");

    sandbox.run("adopt skill.idea").code(0).says("into skills/idea");
    assert_eq!(sandbox.project.read("hermes.toml"), manifest);
    sandbox.run("adopt skill.triage").code(0).says("into sources/skills/triage");
    sandbox.assert_plan(&[]);
    assert!(sandbox.home.exists("skills/ops/triage") && !sandbox.home.exists("skills/triage"));
}

#[test]
fn what_a_source_cannot_hold_is_named_with_its_own_remedy() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("edited", "edited");
    sandbox.manifest("skills.edited = './edited'").apply();
    let skills = sandbox.home.dir("skills");
    skills.write("edited/.git/HEAD", "").skill("tool", "tool").skill("linked", "linked");
    skills.symlink("tool/venv/bin/python", "/nowhere").symlink("linked/data", "/nowhere");

    for (name, obstacle, cause) in [
        ("edited", "edited/.git", "is a git repository"),
        ("tool", "tool/venv", "holds installed packages"),
        ("linked", "linked/data", "is a link"),
    ] {
        let line = format!("adopt skill.{name}");
        sandbox.run(&line).code(1).says(&format!("{obstacle} {cause}")).never_says("UTF-8");
        skills.remove(obstacle);
        sandbox.run(&line).code(0);
    }
}
