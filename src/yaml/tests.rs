mod edits;
mod properties;

use std::path::Path;

use serde_json::{Value, json};

use super::*;

#[test]
fn plain_scalars_are_typed_as_pyyaml_types_them() {
    let typed = "[off, Yes, ~, 010, 0x1F, 0b11, 1_000, -12:30, 1:30.5, 1.0e+3, .5, 1.10]";
    let values = json!([false, true, null, 8, 31, 3, 1000, -750, 90.5, 1000.0, 0.5, 1.1]);
    assert_eq!(load(typed), Ok(values));
    for text in ["y", "oFF", "0o10", "089", "09:30", "1e3", "1.0e3", "-.5", "1.2.3", "2026-1-2"] {
        assert_eq!(load(text), Ok(json!(text)));
    }
    assert_eq!(load("['off', !!str 1, !!float 1, ! 2]"), Ok(json!(["off", "1", 1.0, 2])));
}

#[test]
fn what_json_cannot_hold_is_no_string_and_is_dumped_as_it_came() {
    let text = "day: 2026-01-02\nfar: .inf\nhuge: 99999999999999999999\ntrue: 1\n1.5: 2\n";
    let value = load(text).unwrap();
    assert_eq!(opaque_text(&value["day"]), Some("2026-01-02"));
    assert!(["day", "far", "huge"].iter().all(|key| !value[key].is_string()));
    assert_eq!((value.get("true"), value.get("1.5")), (None, None));
    assert_eq!(dump(&value), text);
    assert_eq!(load("0x10: a"), Ok(json!({"16": "a"})));
}

#[test]
fn files_as_people_save_them() {
    for text in ["a: 1", "\u{feff}a: 1\n", "---\r\na: 1\r\n...\r\n", "{\"a\": 1}", "# c\na: 1 # c"]
    {
        assert_eq!(load(text), Ok(json!({"a": 1})), "{text:?}");
    }
    for text in ["", "\u{feff}", "# c", "---\n", "\n\n"] {
        assert_eq!(load(text), Ok(Value::Null), "{text:?}");
    }
    assert_eq!(load("a: |\n  x"), Ok(json!({"a": "x"})));
    assert_eq!(load("a: |\n  x\n "), Ok(json!({"a": "x\n"})));
    assert_eq!(load("a: [wow!, x]"), Ok(json!({"a": ["wow!", "x"]})));
}

#[test]
fn merges_prefer_own_keys_and_then_earlier_maps() {
    let text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 3\n  <<: [*a, *b]\n";
    assert_eq!(load(text).unwrap()["c"], json!({"x": 3, "y": 1, "z": 2}));
}

#[test]
fn errors_name_the_line_and_quote_nothing() {
    let faults = [
        "hush: 2",
        "b: 2026-13-45",
        "b: =",
        "b: <<",
        "b: 0x_",
        "b: !hush x",
        "b: [!hush, x]",
        "b: *hush",
        "b: &x [*x]",
        "b: hush: x",
        "b: \"hush\\",
        "b: 'hush\n\n\n",
        "b: \u{1}",
        "[hush]: 1",
        "<<: hush",
        "---\nb: 1",
    ];
    for fault in faults {
        let error = load(&format!("hush: 1\n{fault}")).unwrap_err().in_file(Path::new("c.yaml"));
        let message = error.to_string();
        assert!(
            message.starts_with("c.yaml:2: ") && !message.contains("hush"),
            "{fault}: {message}"
        );
    }
    assert_eq!(load_last_wins("a: 1\na: 2"), Ok(json!({"a": 2})));
}

#[test]
fn documents_past_a_limit_are_refused() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(load(&nested(64)).is_ok());
    let aliases = |seed: &str, levels: usize, width: usize| {
        let level = |n| format!("k{n}: &k{n} [{}]\n", format!("*k{},", n - 1).repeat(width));
        format!("k0: &k0 {seed}\n{}", (1..=levels).map(level).collect::<String>())
    };
    for (text, limit) in [
        (nested(65), "nesting"),
        ("[".repeat(100_000), "nesting"),
        ("- ".repeat(100_000), "nesting"),
        (aliases("x", 70, 1), "nesting"),
        (aliases("x", 9, 9), "values"),
        (aliases(&"x".repeat(10_000), 4, 9), "MiB"),
        ("#".repeat(17 << 20), "MiB"),
    ] {
        assert!(load(&text).unwrap_err().message.contains(limit), "{limit}");
    }
}

#[test]
fn spans_are_bytes_and_scalars_keep_their_text() {
    let text = "\u{feff}é: 1.10\r\non: 2026-13-45\r\nl: [a, 'b']\r\nm:\r\n  - x # c\r\n\r\ne:\r\n";
    let Kind::Map(entries) = load_spanned(text).unwrap().kind else { panic!("not a map") };
    let seen: Vec<_> = (entries.iter())
        .map(|(name, key, value)| (name.as_str(), &text[key.clone()], &text[value.span.clone()]))
        .collect();
    let expected = [
        ("é", "é", "1.10"),
        ("on", "on", "2026-13-45"),
        ("l", "l", "[a, 'b']"),
        ("m", "m", "- x"),
        ("e", "e", ""),
    ];
    assert_eq!(seen, expected);
    assert_eq!(entries[0].2.kind, Kind::Scalar { value: json!(1.1), text: "1.10".into() });
    assert!(matches!(&entries[1].2.kind, Kind::Scalar { value, .. } if value == "2026-13-45"));
}

#[test]
fn dump_quotes_what_either_reader_would_retype() {
    for text in
        ["off", "y", "1:30", "010", "1e3", "0o7", "2026-01-02", "#fff", "=", "a: b", "", " a"]
    {
        assert_eq!(dump(&json!(text)), format!("'{text}'\n"));
    }
    let value = json!({"gpt-4.1": {"l": ["${K}", {"a": 1e30, "b": []}, ["x\ny"]]}, "n": null});
    let text =
        "gpt-4.1:\n  l:\n    - ${K}\n    - a: 1.0e+30\n      b: []\n    - - \"x\\ny\"\n'n': null\n";
    assert_eq!(dump(&value), text);
    let long = json!({"k".repeat(2000): {"a": 1}});
    assert_eq!(load(&dump(&long)), Ok(long));
}
