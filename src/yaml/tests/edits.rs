use serde_json::json;

use crate::yaml::{Edit, edit, load};
use serde_json::Value;

fn keys(path: &str) -> Vec<String> {
    path.split('/').map(str::to_owned).collect()
}

fn set(path: &str, value: Value) -> Edit {
    Edit::Set { path: keys(path), value }
}

fn remove(path: &str) -> Edit {
    Edit::Remove { path: keys(path) }
}

fn push(path: &str, value: &str) -> Edit {
    Edit::Push { path: keys(path), value: value.into() }
}

fn pull(path: &str, value: &str) -> Edit {
    Edit::Pull { path: keys(path), value: value.into() }
}

/// Checks each case as it is, and again with a byte order mark and CRLF.
#[track_caller]
fn check(edits: &[Edit], cases: &[(&str, &str)]) {
    for (before, after) in cases {
        assert_eq!(edit(before, edits).as_deref(), Ok(*after), "{before:?}");
        if before.contains('\n') {
            let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
            assert_eq!(edit(&windows(before), edits), Ok(windows(after)));
        }
    }
}

#[test]
fn push_follows_the_style_of_the_list() {
    check(
        &[push("p/on_", "z")],
        &[
            (
                "p:\n  on_:\n    - a # c\n\n# d\nq: 1\n",
                "p:\n  on_:\n    - a # c\n    - z\n\n# d\nq: 1\n",
            ),
            ("p:\n    on_:\n        - a\n", "p:\n    on_:\n        - a\n        - z\n"),
            ("p:\n  on_:\n  - a\n  x: 1", "p:\n  on_:\n  - a\n  - z\n  x: 1"),
            ("p:\n  on_: [a] # c\n", "p:\n  on_: [a, z] # c\n"),
            ("p:\n  on_: [ a, ]\n", "p:\n  on_: [ a, z, ]\n"),
            ("p:\n  on_: [\n    a # c\n  ]\n", "p:\n  on_: [\n    a, # c\n    z\n  ]\n"),
            ("p:\n  on_: []\n", "p:\n  on_: [z]\n"),
            ("p:\n  on_: null # c\n", "p:\n  on_: # c\n    - z\n"),
            ("p:\n  on_:\n  x: 1\n", "p:\n  on_:\n    - z\n  x: 1\n"),
            ("p:\n  x: 1", "p:\n  x: 1\n  on_:\n    - z\n"),
            ("p:\n", "p:\n  on_:\n    - z\n"),
            ("p: {}\n", "p:\n  on_:\n    - z\n"),
            ("p: {x: 1}\n", "p: {x: 1, on_: [z]}\n"),
        ],
    );
}

#[test]
fn pull_takes_every_equal_member() {
    check(
        &[pull("l", "z")],
        &[
            ("l:\n- z\n# c\n- a\n- 'z'\n", "l:\n# c\n- a\n"),
            ("l: # c\n  - z\n  # d\nm: 1\n", "l: [] # c\n  # d\nm: 1\n"),
            ("l: [z, a, z, b, z]\n", "l: [a, b]\n"),
            ("l: [z]\n", "l: []\n"),
            ("l: [\n  a, # c\n  z\n]\n", "l: [\n  a # c\n]\n"),
            ("l:\n", "l:\n"),
        ],
    );
}

#[test]
fn set_changes_only_the_value() {
    check(
        &[set("a/gpt-4.1", json!("off"))],
        &[
            ("a:\n  gpt-4.1:   x  # c\nk: ${K}\n", "a:\n  gpt-4.1:   'off'  # c\nk: ${K}\n"),
            ("a:\n  gpt-4.1: |\n    x\n\nb: 1\n", "a:\n  gpt-4.1: 'off'\n\nb: 1\n"),
            ("a:\n  gpt-4.1:\n    - x\n", "a:\n  gpt-4.1: 'off'\n"),
            ("a:\n  gpt-4.1: \"off\"\n", "a:\n  gpt-4.1: \"off\"\n"),
            ("a: {gpt-4.1}\n", "a: {gpt-4.1: 'off'}\n"),
            ("", "a:\n  gpt-4.1: 'off'\n"),
            ("# c", "# c\na:\n  gpt-4.1: 'off'\n"),
            ("---\n# c\n", "---\n# c\na:\n  gpt-4.1: 'off'\n"),
            ("{}\n", "a:\n  gpt-4.1: 'off'\n"),
        ],
    );
    check(&[set("a", json!(false))], &[("a: off\n", "a: off\n")]);
}

#[test]
fn remove_leaves_a_valid_file() {
    check(
        &[remove("a/b"), remove("c")],
        &[
            ("a:\n  b: 1\n  # d\n  e: 2\n", "a:\n  # d\n  e: 2\n"),
            ("a:\n  b:\n    - 1\n", "a: {}\n"),
            ("# d\nc: 1\n", "# d\n{}\n"),
            ("a: {b: 1, e: 2}\n", "a: {e: 2}\n"),
            ("a: 1\n", "a: 1\n"),
        ],
    );
}

#[test]
fn unsafe_edits_are_refused_with_the_line() {
    let shared = "z: 0\na: &a\n  {x: [1], w: 1}\nb: *a\nc:\n  <<: *a\n";
    for (text, change, line) in [
        (shared, set("a/x", json!(2)), 2),
        (shared, remove("a"), 2),
        (shared, set("b/x", json!(2)), 4),
        (shared, remove("c/x"), 6),
        (shared, push("c/x", "y"), 6),
        ("z: 0\na: text\n", set("a/b", json!(1)), 2),
        ("z: 0\na: 2026-01-02\n", set("a/b", json!(1)), 2),
        ("z: 0\na: text\n", push("a", "b"), 2),
        ("a: 0\na: 1\n", set("b", json!(1)), 2),
    ] {
        assert_eq!(
            edit(text, std::slice::from_ref(&change)).unwrap_err().line,
            Some(line),
            "{change:?}"
        );
    }
    check(&[set("c/x", json!(2))], &[(shared, &format!("{shared}  x: 2\n"))]);
}

#[test]
fn ten_thousand_edits_are_one_pass() {
    let edits: Vec<_> = (0..10_000).map(|n| set(&format!("a/k{n}"), json!(n))).collect();
    let text = edit("a:\n  k5: x\n", &edits).unwrap();
    assert_eq!(load(&text).unwrap()["a"].as_object().unwrap().len(), 10_000);
}
