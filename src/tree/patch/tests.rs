use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::Index;

use super::*;
use crate::base::testing::seeded;
use crate::tree::samples::{any_tree, tree};

const PATCH: &str = "diff --git a/s/f b/s/f
--- a/s/f
+++ b/s/f
@@ -1,3 +1,3 @@
 1
-2
+two
 3
";

fn failure(files: &[(&str, &str)], patch: &str) -> String {
    apply(&tree(files), patch.as_bytes(), "s/").unwrap_err().to_string()
}

#[test]
fn a_patch_reads_like_one_of_git() {
    assert_eq!(create(&tree(&[("f", "1\n2\n3\n")]), &tree(&[("f", "1\ntwo\n3\n")]), "s/"), PATCH);
    assert_eq!(paths(PATCH.as_bytes()).unwrap(), ["s/f"]);
}

#[test]
fn applies_under_its_prefix_wherever_the_hunk_has_moved() {
    let old = tree(&[("f", "0\n0\n1\n2\n3\n4\n")]);
    let windows = format!("\u{feff}{}", PATCH.replace('\n', "\r\n"));
    let plain = "--- s/f.orig\t2026-01-02\n+++ s/f\t2026-01-02\n@@ -2 +2 @@\n-2\n+two\n";
    for patch in [PATCH, &windows, plain] {
        assert_eq!(
            apply(&old, patch.as_bytes(), "s/").unwrap(),
            tree(&[("f", "0\n0\n1\ntwo\n3\n4\n")])
        );
        assert_eq!(apply(&old, patch.as_bytes(), "other/").unwrap(), old);
    }
}

#[test]
fn takes_renames_and_the_missing_files_of_a_recursive_diff() {
    let renamed = "diff --git a/f b/g\nsimilarity index 100%\nrename from f\nrename to g\n";
    let recursive = "diff -ruN old/f new/f\n--- old/f\t2026-01-02\n+++ new/f\t1970-01-01\n@@ -1 +0,0 @@\n-x\n\
                     diff -ruN old/g new/g\n--- old/g\t1970-01-01\n+++ new/g\t2026-01-02\n@@ -0,0 +1 @@\n+x\n";
    for patch in [renamed, recursive] {
        assert_eq!(
            apply(&tree(&[("f", "x\n")]), patch.as_bytes(), "").unwrap(),
            tree(&[("g", "x\n")])
        );
    }
}

#[test]
fn a_stale_patch_names_the_file_and_the_hunk() {
    let two_hunks = format!("{PATCH}@@ -9 +9 @@\n-9\n+nine\n");
    assert_eq!(
        failure(&[("f", "1\n2\n3\n")], &two_hunks),
        "s/f: hunk 2 (@@ -9 +9 @@) of the patch does not apply"
    );
    for (old, new, found, cause) in [
        (Some("a\n"), Some("b\n"), None, "not there"),
        (None, Some("b\n"), Some("c\n"), "already there"),
        (Some("a\n"), None, Some("a\nc\n"), "has changed"),
        (Some("a\n"), Some("a\nb"), Some("a\nc\n"), "hunk 1"),
        (Some("\0a"), Some("\0b"), Some("\0c"), "binary"),
    ] {
        let [old, new, found] =
            [old, new, found].map(|text| Vec::from_iter(text.map(|text| ("f", text))));
        let message = failure(&found, &create(&tree(&old), &tree(&new), "s/"));
        assert!(message.starts_with("s/f: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn what_is_no_whole_patch_is_refused() {
    for (patch, cause) in [
        ("", "changes no file"),
        ("prose\n", "changes no file"),
        ("diff --git a/s/f b/s/f\n", "changes no file"),
        ("diff --git a/s/f b/s/f\nBinary files a/s/f and b/s/f differ\n", "lacks its content"),
        (&format!("{PATCH}+extra\n@@ -9 +9 @@\n-9\n+nine\n"), "too long"),
        (&PATCH.replace("s/f", "s/../f"), "not allowed"),
    ] {
        assert!(failure(&[("f", "1\n2\n3\n")], patch).contains(cause), "{patch}");
    }
}

fn write(root: &Path, tree: &Tree) {
    for (path, file) in tree.iter() {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &file.bytes).unwrap();
        let mode = if file.executable { 0o755 } else { 0o644 };
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }
}

fn git(directory: &Path, arguments: &[&str]) -> Vec<u8> {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    let output = git.current_dir(directory).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_patch_turns_the_old_tree_into_the_new(old in any_tree(), new in any_tree()) {
        prop_assume!(old != new);
        prop_assert_eq!(apply(&old, create(&old, &new, "s/").as_bytes(), "s/").unwrap(), new);
    }

    #[test]
    fn a_damaged_patch_is_applied_or_refused_with_a_remedy(
        (old, new) in (any_tree(), any_tree()),
        (at, length, filler) in (any::<Index>(), 0..80_usize, "[-+@ 019\n]{0,3}"),
    ) {
        let mut patch = create(&old, &new, "").into_bytes();
        let start = at.index(patch.len() + 1);
        patch.splice(start..patch.len().min(start + length), filler.bytes());
        if let Err(error) = apply(&old, &patch, "") {
            prop_assert!(miette::Diagnostic::help(&error).is_some());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, ..seeded() })]

    #[test]
    fn git_takes_our_patches_and_we_take_those_of_git(old in any_tree(), new in any_tree()) {
        prop_assume!(old != new);
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path();
        write(root, &old);
        git(root, &["init", "--quiet", "--template="]);
        git(root, &["add", "."]);
        let before = String::from_utf8(git(root, &["write-tree"])).unwrap();
        fs::write(root.join(".git/ours"), create(&old, &new, "")).unwrap();
        git(root, &["apply", "--cached", ".git/ours"]);
        let theirs = git(root, &["diff", "--cached", "--binary", before.trim()]);
        prop_assert_eq!(apply(&old, &theirs, "").unwrap(), new);
    }
}
