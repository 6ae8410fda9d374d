//! Trees for tests.

use proptest::prelude::*;
use proptest::sample::select;

use super::{File, Tree};
use crate::base::testing::soup;

pub fn tree(files: &[(&str, &str)]) -> Tree {
    Tree::new(files.iter().map(|(path, text)| (path.to_string(), File::plain(*text)))).unwrap()
}

#[rustfmt::skip]
const PATHS: &[&str] = &[
    "SKILL.md", "SKILL.md", "a/b", "b/a b.txt", "é \"q\"\\", "tab\tline\n", "x b/y", "end ", "-- x",
];

#[rustfmt::skip]
const LINES: &[&str] = &[
    "a\n", "b\n", "c\n", "1\n2\n3\n4\n5\n6\n7\n", "\n", "a\r\n", "\r", "é", "-- a\n", "++ b\n",
    "@@ -1 +1 @@\n", "diff --git a/a b/a\n", "\\ No newline at end of file\n",
];

/// Few names and few lines, so that two of these have much in common.
pub fn any_tree() -> impl Strategy<Value = Tree> {
    let bytes = prop_oneof![
        5 => soup(LINES, 8).prop_map(String::into_bytes),
        1 => prop::collection::vec(any::<u8>(), 0..80),
        1 => any::<u8>().prop_map(|last| (0..=255).chain([last]).collect()),
    ];
    let file = (bytes, any::<bool>()).prop_map(|(bytes, executable)| File { bytes, executable });
    prop::collection::vec((select(PATHS).prop_map(str::to_owned), file), 0..7)
        .prop_map(|files| Tree::new(files).unwrap())
}
