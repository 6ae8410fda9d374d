//! A read that fails is never taken for something that is not there.

use std::collections::BTreeMap;

use crate::support::Sandbox;

const BEFORE: &str = "
soul = './soul.md'
config.display.skin = 'slate'
plugins.theirs = true
skills.edited = { source = './edited', on_edit = 'overwrite' }
skills.merged = { source = './merged', on_edit = 'merge' }
";

/// Two generations, edits in the home, and sources that have moved on.
fn scene() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.env("RAYON_NUM_THREADS", "1");
    let release = |version: &str| {
        for name in ["edited", "merged"] {
            sandbox.project.skill(name, name).write(&format!("{name}/v.md"), version);
        }
        sandbox.project.write("soul.md", version);
    };
    sandbox.home.write("config.yaml", "mine: 1\n").write(".env", "MINE=1\n");
    sandbox.home.write("plugins/theirs/plugin.yaml", "name: other-name\n");
    release("first");
    sandbox.manifest(BEFORE).apply();
    release("second");
    sandbox.manifest(&BEFORE.replace("slate", "ares")).apply();
    release("third");
    sandbox.manifest(&format!("env.KEY = 'value'\n{}", BEFORE.replace("= true", "= false")));
    sandbox
        .home
        .write("skills/edited/mine.md", "is rescued")
        .write("skills/merged/mine.md", "stays");
    sandbox
}

/// The home's files, less the state and the records that hold times.
fn visible(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let mut files = sandbox.home.files();
    files.retain(|file| !file.starts_with(".hermesctl/") && !file.contains(".hub/"));
    files.into_iter().map(|file| (file.clone(), sandbox.home.read(&file))).collect()
}

fn fail_every_read(command: &str) {
    let sandbox = scene();
    let shell = |script: &str| sandbox.finish(sandbox.tool("sh").args(["-c", script])).code(0);
    let run_with = |fault: &str| {
        shell("cd .. && rm -rf user cache && cp -pR saved user");
        sandbox.run_with_fault(command, fault)
    };
    shell("cd .. && cp -pR user saved");
    let reads = run_with("trace-reads").code(0).stderr.matches("read:").count();
    assert!(reads > 30, "only {reads} reads");
    let undisturbed = visible(&sandbox);

    for read in 1..=reads {
        let stopped = run_with(&format!("read-error:{read}"));
        if stopped.status != Some(0) {
            stopped.clone().code(1).says("injected fault");
            sandbox.run(command).code(0);
        }
        assert_eq!(visible(&sandbox), undisturbed, "read {read}\n{stopped}");
        let rescued = sandbox.home.dir(".hermesctl/rescued").files_with("is rescued");
        assert_eq!(rescued.len(), 1, "read {read}\n{stopped}");
    }
}

#[test]
fn apply_survives_an_error_at_any_read() {
    fail_every_read("apply --yes");
}

#[test]
fn rollback_survives_an_error_at_any_read() {
    fail_every_read("rollback 1 --yes");
}

#[test]
fn what_cannot_be_read_does_not_pass_for_a_clean_home() {
    let sandbox = Sandbox::new();
    sandbox
        .home
        .skill("skills/office/stray", "stray")
        .write("plugins/odd/plugin.yaml", "name: odd");
    sandbox.manifest("policy.unmanaged = 'remove'");
    for path in ["skills/office", "stray/SKILL.md", "odd/plugin.yaml", ".env"] {
        let mut check = sandbox.command("plan --check");
        check.env("HERMESCTL_FAULT", format!("read-error-at:{path}"));
        sandbox.finish(&mut check).code(1).says("injected fault");
    }
}
