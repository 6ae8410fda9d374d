use proptest::prelude::*;

use super::*;
use crate::base::testing::{seeded, soup};

fn after(text: &str, change: impl Fn(&mut DotEnv)) -> String {
    let mut file = DotEnv::parse(text);
    change(&mut file);
    file.render()
}

#[test]
fn reads_as_the_loader_does_and_knows_where_the_parsers_differ() {
    for (text, value, portable) in [
        ("A=1\n export A = two \r\n", "two", true),
        (r#"A="a\\b \"q\" #z""#, r#"a\b "q" #z"#, true),
        ("A='x y'", "x y", true),
        ("A=", "", true),
        ("A=two # note", "two", false),
        ("A='x${B}y'", "x${B}y", false),
        (r#"A="l1\nl2""#, "l1\nl2", false),
        ("A=\"l1\r\n  l2\"", "l1\nl2", false),
        ("A=\"open", "\"open", false),
        ("A=xOPENAI_API_KEY=y", "xOPENAI_API_KEY=y", false),
        ("\u{feff}A=1", "1", false),
    ] {
        assert_eq!(
            DotEnv::parse(text).get("A"),
            Some(Variable { value: value.into(), portable }),
            "{text}"
        );
    }
    for text in ["# A=1", "A", "AA=1", "B=\"x\nA=1\n\""] {
        assert_eq!(DotEnv::parse(text).get("A"), None, "{text}");
    }
}

#[test]
fn set_leaves_one_line_and_the_rest_alone() {
    for (before, expected) in [
        ("", "A=\"x y\"\n"),
        ("# c\r\nB = 1", "# c\r\nB = 1\r\nA=\"x y\"\r\n"),
        ("A=1\nB=2\nexport A='l1\nl2'\n# c\n", "B=2\nexport A=\"x y\"\n# c\n"),
        ("\u{feff}A=1\nB=2\n", "\u{feff}\nA=\"x y\"\nB=2\n"),
        ("B=\"open\n", "A=\"x y\"\nB=\"open\n"),
    ] {
        assert_eq!(after(before, |file| file.set("A", "x y")), expected);
    }
    assert_eq!(after("", |file| file.set("A", "xB_KEY=y")), "export A=xB_KEY=y\n");
}

#[test]
fn only_lines_that_could_close_an_open_quote_go_above_it() {
    let set_all = |file: &mut DotEnv| {
        for (name, value) in [("A", "a a"), ("C", "c"), ("D", "d d"), ("E", "e e"), ("A", "b b")] {
            file.set(name, value);
        }
    };
    let expected = "E=\"e e\"\nD=\"d d\"\nA=\"b b\"\nB=\"open\nC=c\n";
    assert_eq!(after("B=\"open\nA=1\n", set_all), expected);
    assert_eq!(after("\u{feff}\nB=\"open\nA=1\n", set_all), format!("\u{feff}\n{expected}"));
}

#[test]
fn remove_and_comment_out_take_every_line_of_an_entry() {
    let text = "A=1\r\nB=2\r\nA=\"x\r\ny\"\r\n";
    assert_eq!(after(text, |file| file.remove("A")), "B=2\r\n");
    assert_eq!(after(text, |file| file.comment_out("A")), "# A=1\r\nB=2\r\n# A=\"x\r\n# y\"\r\n");
    assert_eq!(after("\u{feff}A=1\nB=2\n", |file| file.remove("A")), "\u{feff}\nB=2\n");
    assert_eq!(after("A=1\n\u{feff}A=2\n", |file| file.remove("A")), "\n\u{feff}A=2\n");
}

#[test]
fn refusals_never_show_the_value() {
    for value in ["hush\n", "hush\0", "${hush}", "hush hush\\", "hush\u{2019}"] {
        assert!(!check_entry("A_KEY", value).unwrap_err().to_string().contains("hush"));
    }
    assert!(check_entry("A", "$é\\").is_ok());
    for name in ["", "1A", "A-B", "É", "PATH", "HERMES_HOME"] {
        assert!(check_name(name).is_err(), "{name}");
    }
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "A=", "\nA=", "\nB=", "\nC_KEY=", "export ", "A", "x", "é", "=", "\n", "\r\n", "\r", " ", "\t", "\"",
    "'", "\\", "n", "#", "${", "}", "\0", "\u{feff}", "\u{1c}", "D_KEY=",
];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn edits_keep_the_reading_that_the_text_gives(
        text in soup(PIECES, 12),
        edits in prop::collection::vec((0..3, prop::sample::select(&["A", "B", "C_KEY"][..])), 1..8),
    ) {
        let mut file = DotEnv::parse(&text);
        for (edit, name) in edits {
            match edit {
                0 => file.set(name, "x \"y"),
                1 => file.remove(name),
                _ => file.comment_out(name),
            }
            prop_assert_eq!(&file.reading.entries, &DotEnv::parse(&file.render()).reading.entries);
        }
    }

    #[test]
    fn what_is_set_is_read_by_both_parsers(text in soup(PIECES, 12), value in soup(PIECES, 4)) {
        let mut file = DotEnv::parse(&text);
        prop_assert_eq!(&file.render(), &text);
        let swallowed = text.contains(['"', '\'']);
        let other = file.get("B");
        if check_value(&value).is_ok() {
            file.set("A", &value);
            let entry = DotEnv::parse(&file.render()).get("A");
            prop_assert!(swallowed || file.get("B") == other);
            prop_assert!(entry.is_some_and(|entry| entry.value == value && (entry.portable || swallowed)));
        }
        file.remove("A");
        prop_assert_eq!(DotEnv::parse(&file.render()).get("A"), None);
    }
}
