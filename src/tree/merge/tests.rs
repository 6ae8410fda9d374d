use proptest::prelude::*;

use super::{File, Prefer, Strategy, Tree, merge_with_help};
use crate::base::testing::seeded;
use crate::tree::samples::{any_tree, tree};

fn merge(base: &Tree, ours: &Tree, theirs: &Tree) -> Result<Tree, Vec<String>> {
    super::merge(base, ours, theirs, Strategy::STRICT)
}

fn merged_text(strategy: Strategy, sides: [&str; 3]) -> Option<String> {
    let [base, ours, theirs] = sides.map(|text| tree(&[("a.md", text)]));
    Some(super::merge(&base, &ours, &theirs, strategy).ok()?.get("a.md")?.text()?.to_owned())
}

#[test]
fn learning_keeps_what_both_sides_add_at_one_place_each_once() {
    let cases = [
        (["x\n", "x\na\n", "x\nb\n"], Some("x\nb\na\n")),
        (["x", "x\na", "x\nb"], Some("x\nb\na")),
        (["x\n", "x\na\nc\n", "x\nb\na\n"], Some("x\nb\na\nc\n")),
        (["x\n", "x\n\n# P\n\n- a\n", "x\n\n# P\n\n- b\n"], Some("x\n\n# P\n\n- b\n- a\n")),
        (
            ["x\n", "x\n```\nc\na\n```\n", "x\n```\nc\nb\n```\n"],
            Some("x\n```\nc\nb\n```\n```\nc\na\n```\n"),
        ),
        (["x\ny\n", "x\nY\n", "x\ny\nb\n"], Some("x\nY\nb\n")),
        (["x\ny\n", "x\na\n", "x\nb\n"], None),
        (["x\ny\n", "x\n", "x\nb\n"], None),
        (["---\nn: 1\n---\n", "---\nn: 1\nv: 1\n---\n", "---\nn: 1\nv: 2\n---\n"], None),
    ];
    for (sides, expected) in cases {
        assert_eq!(merged_text(Strategy::LEARNING, sides).as_deref(), expected, "{sides:?}");
    }
    assert_eq!(merged_text(Strategy::STRICT, cases[0].0), None);
}

#[test]
fn a_preference_settles_only_the_overlap() {
    let sides = ["1\n-\n2\n-\n3\n", "o\n-\na\n-\n3\n", "1\n-\nb\n-\nt\n"];
    for (prefer, middle) in [(Prefer::Ours, "a"), (Prefer::Theirs, "b"), (Prefer::Union, "b\na")] {
        let merged = merged_text(Strategy { prefer: Some(prefer), ..Strategy::STRICT }, sides);
        assert_eq!(merged.unwrap(), format!("o\n-\n{middle}\n-\nt\n"));
    }
}

#[test]
fn a_helper_is_given_the_text_with_markers() {
    let [base, ours, theirs] = ["1\n", "a\n", "b\n"].map(|text| tree(&[("f", text)]));
    let merged = merge_with_help(&base, &ours, &theirs, Strategy::STRICT, &|conflict| {
        assert!(super::has_markers(conflict.marked.as_deref().unwrap()));
        Some(b"settled".into())
    });
    assert_eq!(merged, Ok(tree(&[("f", "settled")])));
}

#[test]
fn takes_the_changes_of_both_sides() {
    let base = tree(&[("f", "1\r\n2\r\n3"), ("gone", "x")]);
    let ours = tree(&[("f", "one\r\n2\r\n3"), ("gone", "x"), ("mine", "m")]);
    let theirs =
        Tree::new([("f".into(), File { bytes: b"1\r\n2\r\nthree".into(), executable: true })]);
    let merged = merge(&base, &ours, &theirs.unwrap()).unwrap();
    assert_eq!(merged.iter().map(|(path, _)| path).collect::<Vec<_>>(), ["f", "mine"]);
    assert_eq!(
        merged.get("f"),
        Some(&File { bytes: b"one\r\n2\r\nthree".into(), executable: true })
    );
}

#[test]
fn names_every_conflict() {
    let base = tree(&[("binary", "\0\n1\n2\n3\n"), ("deleted", "1\n"), ("line", "1\n")]);
    let ours =
        tree(&[("added", "a"), ("binary", "\0\na\n2\n3\n"), ("deleted", "a\n"), ("line", "a\n")]);
    let theirs = tree(&[("added", "b"), ("binary", "\0\n1\n2\nb\n"), ("line", "b\n")]);
    assert_eq!(merge(&base, &ours, &theirs).unwrap_err(), ["added", "binary", "deleted", "line"]);
    let clash = merge(&tree(&[]), &tree(&[("x", "")]), &tree(&[("x/y", "")]));
    assert_eq!(clash.unwrap_err(), ["x", "x/y"]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn one_change_wins_and_two_leave_no_markers(base in any_tree(), a in any_tree(), b in any_tree()) {
        for (ours, theirs) in [(&a, &base), (&base, &a), (&a, &a)] {
            prop_assert_eq!(merge(&base, ours, theirs), Ok(a.clone()));
        }
        match merge(&base, &a, &b) {
            Ok(merged) => {
                prop_assert!(merged.iter().filter_map(|(_, file)| file.text()).all(|text| !text.contains("<<<<<<<")));
            }
            Err(paths) => prop_assert!(!paths.is_empty() && paths.iter().all(|path| a.get(path) != b.get(path))),
        }
    }
}
