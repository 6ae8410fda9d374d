use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::base::testing::{seeded, soup};
use crate::yaml::{Edit, apply_to, dump, edit, load, load_spanned};
use serde_json::Value;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "b", "é", "a: ", "b:", "\n", "\n", "\r\n", "\n  ", "  ", " ", "\t", "- ", "-", ": ", ":", "? ",
    "[", "]", "{", "}", ",", " # c", "#", "'", "\"", "\\", "|", ">", "|+", "&a ", "*a", "<<: ", "!",
    "!!str ", "---", "...", "%", "0", "1", "9", ".", "_", "e", "x", "+", "on", "y", "~", "=",
    "2026-01-02", "\u{85}", "\u{2028}", "\u{feff}", "\0",
];

fn key() -> impl Strategy<Value = String> {
    prop_oneof![6 => select(&["a", "b", "c"][..]).prop_map(str::to_owned), 1 => soup(PIECES, 3)]
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        key().prop_map(Value::from),
        soup(PIECES, 5).prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 20, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            vec((key(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn change() -> impl Strategy<Value = Edit> {
    (0..4, vec(key(), 1..3), value()).prop_map(|(kind, path, value)| match kind {
        0 => Edit::Set { path, value },
        1 => Edit::Remove { path },
        2 => Edit::Push { path, value },
        _ => Edit::Pull { path, value },
    })
}

/// The value in one of several layouts, with a comment line after every line.
fn commented(value: &Value, layout: u8) -> String {
    let text = match layout {
        0 => dump(value),
        1 => dump::inline(value, dump::Context::Flow),
        // YAML takes these as line breaks, even in JSON.
        _ => format!("{value:#}").replace('\u{85}', "\\N").replace('\u{2028}', "\\L"),
    };
    text.lines().flat_map(|line| [line, "\n#§\n"]).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_dumped_loads_again(value in value()) {
        prop_assert_eq!(load(&dump(&value)), Ok(value));
    }

    #[test]
    fn edits_that_fit_the_value_succeed_on_the_text(
        entries in vec((key(), value()), 0..4),
        layout in 0..3_u8,
        changes in vec(change(), 1..4),
    ) {
        let text = commented(&Value::from_iter(entries), layout);
        let mut value = load(&text).unwrap();
        match edit(&text, &changes) {
            Ok(edited) => {
                changes.iter().for_each(|change| apply_to(&mut value, change));
                prop_assert_eq!(load(&edited), Ok(value));
                prop_assert!(edited.ends_with("#§\n"));
            }
            Err(error) => prop_assert!(error.message.contains("must be a"), "{error} in {text}"),
        }
    }

    #[test]
    fn any_text_is_read_or_refused_with_a_line(text in soup(PIECES, 12), change in change()) {
        match load(&text) {
            Ok(mut value) => {
                apply_to(&mut value, &change);
                if let Ok(edited) = edit(&text, &[change]) {
                    prop_assert_eq!(load(&edited), Ok(value));
                }
            }
            Err(error) => prop_assert!(error.line.is_some()),
        }
        if let Ok(root) = load_spanned(&text) {
            prop_assert!(text.get(root.span).is_some());
        }
    }
}
