use proptest::prelude::*;

use super::*;
use crate::base::testing::seeded;
use crate::tree::samples::{any_tree, tree};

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
