//! The state that rollback needs: packs that are damaged or newer, and generations that stay put.

use crate::support::{Sandbox, steps};

fn apply_version(sandbox: &Sandbox, version: &str) {
    sandbox.project.skill("notes", "notes").write("notes/v.md", version);
    sandbox.manifest("skills.notes = './notes'").apply();
}

/// Replaces bytes in the pack that holds the version `first`.
fn alter_pack(sandbox: &Sandbox, old: &str, new: &str) -> String {
    let trees = sandbox.home.dir(".hermesctl/trees");
    let pack = trees.files_with("first").remove(0);
    let mut bytes = trees.bytes(&pack);
    let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
    bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
    trees.write(&pack, bytes);
    format!(".hermesctl/trees/{pack}")
}

#[test]
fn an_apply_that_declares_a_damaged_tree_stores_it_again() {
    let sandbox = Sandbox::new();
    apply_version(&sandbox, "first");
    apply_version(&sandbox, "second");
    alter_pack(&sandbox, "first", "fir5t");
    sandbox.run("rollback --yes").code(1).says("gone or damaged");
    apply_version(&sandbox, "first");
    apply_version(&sandbox, "second");
    sandbox.run("rollback 1 --yes").code(0);
    assert_eq!(sandbox.home.read("skills/notes/v.md"), "first");
}

#[test]
fn the_installed_copy_mends_the_store_whether_or_not_it_is_upgraded() {
    for version in ["first", "second"] {
        let sandbox = Sandbox::new();
        apply_version(&sandbox, "first");
        alter_pack(&sandbox, "first", "fir5t");
        apply_version(&sandbox, version);
        sandbox.run("gc").code(0).never_says("damaged");
        let trees = sandbox.home.dir(".hermesctl/trees");
        assert_eq!([trees.files_with("first").len(), trees.files_with("fir5t").len()], [1, 0]);
    }
}

#[test]
fn an_apply_reads_no_pack_that_it_has_checked_and_that_has_not_changed() {
    let mut sandbox = Sandbox::new();
    apply_version(&sandbox, "first");
    sandbox.env("HERMESCTL_FAULT", "trace-reads").apply().never_says(".pack");
    sandbox.cache.remove("packs");
    sandbox.apply().says(".pack");
}

#[test]
fn gc_keeps_what_is_left_of_a_damaged_tree() {
    let sandbox = Sandbox::new();
    for version in ["oldest", "first", "second"] {
        apply_version(&sandbox, version);
    }
    let pack = alter_pack(&sandbox, "first", "fir5t");
    sandbox.run("gc --keep 2").code(0).says("is damaged, and is kept");
    assert!(sandbox.home.exists(&pack));
}

#[test]
fn a_newer_pack_is_called_newer() {
    let sandbox = Sandbox::new();
    apply_version(&sandbox, "first");
    apply_version(&sandbox, "second");
    alter_pack(&sandbox, "hermesctl pack 1", "hermesctl pack 2");
    let trees = sandbox.home.dir(".hermesctl/trees").snapshot();
    for command in ["rollback --yes", "gc --keep 1"] {
        sandbox.run(command).code(1).says("format version 2").says("upgrade hermesctl");
    }
    trees.assert_unchanged();
}

#[test]
fn a_new_on_edit_is_recorded_and_rewrites_no_generation() {
    let sandbox = Sandbox::new();
    apply_version(&sandbox, "first");
    let generations = sandbox.home.dir(".hermesctl/generations").snapshot();
    sandbox.manifest("skills.notes = { source = './notes', on_edit = 'overwrite' }").apply();
    generations.assert_unchanged();

    // The next generation carries it over, though that apply does not look at the skill.
    sandbox.project.append("hermes.toml", "\nconfig.a = 1");
    sandbox.run("apply --yes --target config.a").code(0);
    assert_eq!(sandbox.home.files_with("overwrite"), [".hermesctl/generations/2.json"]);
}

#[test]
fn an_edit_in_staging_is_rescued_even_if_the_intent_is_lost() {
    for command in ["apply --yes", "gc --rescued"] {
        let sandbox = Sandbox::new();
        apply_version(&sandbox, "first");
        sandbox.home.write("skills/notes/v.md", "my edit");
        // A crash at the first step after the swap leaves the edit in staging.
        let staging = sandbox.home.dir(".hermesctl/staging");
        for step in steps() {
            let mut apply = sandbox.command("apply --yes --force");
            let stopped = sandbox.finish(apply.env("HERMESCTL_FAULT", format!("crash:{step}")));
            assert_eq!(stopped.status, None, "{stopped}");
            if !staging.files_with("my edit").is_empty() {
                break;
            }
        }
        sandbox.home.write(".hermesctl/intent.json", "{ damaged");
        sandbox.run(command).code(1).says("move it aside");
        sandbox.home.remove(".hermesctl/intent.json");
        sandbox.run(command).code(0).says("Rescued");
        assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with("my edit").len(), 1);
    }
}
