//! The cache of file statuses makes a check fast, and never wrong.

use std::fs::File;

use crate::support::{Sandbox, eventually};

/// The installed skill is in the cache.
fn cached() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes").write("notes/sub/a.md", "aaaa");
    sandbox.manifest("skills.notes = './notes'").apply();
    // Files are remembered only once they are older than a tick of the clock.
    eventually("the skill was cached", || {
        sandbox.assert_no_drift();
        !sandbox.cache.dir("status").files_with("skills/notes").is_empty()
    });
    sandbox
}

#[test]
fn an_edit_that_keeps_size_and_mtime_is_drift() {
    for file in ["user/.hermes/skills/notes/sub/a.md", "project/notes/sub/a.md"] {
        let sandbox = cached();
        let path = sandbox.root.join(file);
        let modified = path.metadata().unwrap().modified().unwrap();
        sandbox.root.write(file, "bbbb");
        File::open(&path).unwrap().set_modified(modified).unwrap();
        sandbox.run("plan --check").code(2);
    }
}

#[test]
fn a_file_that_is_added_removed_or_made_executable_is_drift() {
    for dir in ["user/.hermes/skills/notes/sub", "project/notes/sub"] {
        let edits: [fn(&crate::support::Dir); 3] = [
            |dir| _ = dir.write("b.md", ""),
            |dir| _ = dir.remove("a.md"),
            |dir| _ = dir.chmod("a.md", 0o755),
        ];
        for edit in edits {
            let sandbox = cached();
            edit(&sandbox.root.dir(dir));
            sandbox.run("plan --check").code(2);
        }
    }
}

#[test]
fn an_edit_straight_after_a_check_is_drift() {
    let sandbox = cached();
    for _ in 0..20 {
        sandbox.home.write("skills/notes/sub/a.md", "aaaa");
        sandbox.assert_no_drift();
        sandbox.home.write("skills/notes/sub/a.md", "bbbb");
        sandbox.run("plan --check").code(2);
    }
}

#[test]
fn a_damaged_cache_is_only_slower() {
    let sandbox = cached();
    let mut random = fastrand::Rng::with_seed(1);
    let sound: Vec<_> =
        sandbox.cache.files().into_iter().map(|it| (sandbox.cache.bytes(&it), it)).collect();
    for round in 0..40 {
        for (bytes, file) in &sound {
            let mut damaged = bytes.clone();
            match round % 4 {
                0 => damaged.truncate(random.usize(..bytes.len())),
                _ => damaged[random.usize(..bytes.len())] ^= 1 << random.u8(..8),
            }
            sandbox.cache.write(file, damaged);
        }
        sandbox.assert_no_drift();
    }
    sandbox.root.remove("cache").write("cache", "not a directory");
    sandbox.assert_no_drift();
}

#[test]
fn rehash_neither_reads_nor_writes_the_cache() {
    let sandbox = cached();
    sandbox.root.remove("cache");
    sandbox.run("plan --check --rehash").code(0);
    assert!(!sandbox.cache.exists(""));
}

#[test]
fn an_edit_anywhere_in_a_large_skill_is_drift() {
    let sandbox = cached();
    for n in 0..300 {
        sandbox.project.write(&format!("notes/many/{n}.md"), "aaaa");
    }
    sandbox.apply();
    for n in [0, 150, 299] {
        eventually("the check read no file of the skill", || {
            let check = sandbox.run_with_fault("plan --check", "trace-reads").code(0);
            !check.stderr.contains("skills/notes")
        });
        let path = format!("skills/notes/many/{n}.md");
        sandbox.home.write(&path, "bbbb");
        sandbox.run("plan --check").code(2);
        sandbox.home.write(&path, "aaaa");
    }
}

#[test]
fn a_skill_that_is_gone_leaves_the_cache() {
    let sandbox = cached();
    sandbox.manifest("").apply();
    sandbox.assert_no_drift();
    assert_eq!(sandbox.cache.dir("status").files_with("skills/notes"), [""; 0]);
}

#[test]
fn a_bundled_skill_is_read_once_and_any_change_to_it_still_shows() {
    let mut sandbox = Sandbox::new();
    sandbox.root.skill("shipped/maps", "maps").write("shipped/maps/references/a.md", "aaaa");
    sandbox.env("HERMES_BUNDLED_SKILLS", sandbox.root.join("shipped"));
    let Some(hermes) = sandbox.hermes() else { return };
    hermes.python("from tools import skills_sync; report(skills_sync.sync_skills(True))");
    sandbox.manifest("policy.unmanaged = 'report'").apply();
    let is_not_read = |line: &str| {
        let run = sandbox.run_with_fault(line, "trace-reads");
        !run.code(0).never_says("skill.maps").stderr.contains("a.md")
    };

    let recorded = sandbox.home.read("skills/.bundled_manifest");
    for (path, changed, original) in [
        ("maps/references/a.md", "bbbb", Some("aaaa")),
        ("maps/references/b.md", "new", None),
        // No digest of ours covers this one.
        ("maps/node_modules", "kept", None),
        (".bundled_manifest", "maps:0123456789abcdef0123456789abcdef\n", Some(&recorded)),
    ] {
        eventually("the skill was not read", || is_not_read("plan") && is_not_read("review"));
        let path = format!("skills/{path}");
        sandbox.home.write(&path, changed);
        sandbox.run("plan").says("skill.maps");
        sandbox.run("review").says("skill.maps");
        match original {
            Some(text) => sandbox.home.write(&path, text),
            None => sandbox.home.remove(&path),
        };
    }
}
