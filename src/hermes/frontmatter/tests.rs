use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::base::testing::{seeded, soup};

fn parse(text: &str) -> Frontmatter {
    Frontmatter::parse(text.as_bytes())
}

const FULL: &str = "---
name: pdf
description: >
  Reads
  PDFs
platforms: [Linux, macos]
environments: docker
required_environment_variables: [A, {name: B, optional: yes}, {env_var: C}, no-name]
setup: {collect_secrets: {env_var: D}}
prerequisites: {env_vars: [B, E, A]}
metadata:
  hermes:
    requires_toolsets: [web]
    fallback_for_tools: [search]
    config: [{key: a, description: d, default: 1}, {key: b}, {key: a, description: d}]
---

# Title
";

#[test]
fn reads_every_field() {
    let skill = parse(FULL);
    assert_eq!((skill.name.as_deref(), skill.description.as_str()), (Some("pdf"), "Reads PDFs\n"));
    assert_eq!(skill.platforms, ["linux", "macos"]);
    assert_eq!(skill.environments, ["docker"]);
    assert_eq!(skill.required_env, ["A", "C", "D", "E"]);
    assert_eq!(parse("---\nprerequisites: {env_vars: {A: why}}\n---\n").required_env, ["A"]);
    assert_eq!(skill.requires_toolsets, ["web"]);
    assert_eq!(skill.fallback_for_tools, ["search"]);
    assert_eq!(skill.config, [ConfigKey { key: "a".into(), default: Some(json!(1)) }]);
    assert_eq!((skill.body.as_str(), skill.quirks), ("# Title\n", vec![]));
}

#[test]
fn a_bom_and_crlf_change_nothing_but_are_noted() {
    let windows = parse(&format!("\u{feff}{}", FULL.replace('\n', "\r\n")));
    assert_eq!(windows, Frontmatter { quirks: vec![Quirk::Bom, Quirk::Crlf], ..parse(FULL) });
}

#[test]
fn invalid_yaml_is_read_line_by_line() {
    let skill = parse("---\nname: 'x'\ndescription: a: b\nplatforms: [linux]\n---\n");
    assert_eq!((skill.name.as_deref(), skill.description.as_str()), (Some("'x'"), "a: b"));
    assert_eq!(skill.platforms, ["[linux]"]);
    assert!(matches!(&skill.quirks[..], [Quirk::InvalidYaml(error)] if error.line == Some(3)));
}

#[test]
fn of_duplicate_keys_the_last_counts() {
    let skill = parse("---\nname: a\nname: 'b'\n---\n");
    assert_eq!(skill.name.as_deref(), Some("b"));
    assert!(matches!(&skill.quirks[..], [Quirk::DuplicateKey(_)]));
}

#[test]
fn notes_what_hermes_ignores_or_drops() {
    let long = format!("---\nname: 1\nx: {}\n---\n", "é".repeat(4000));
    for (text, quirk) in [
        ("---\nname: a\n---", Quirk::NoBlock),
        ("\n---\nname: a\n---\n", Quirk::NoBlock),
        ("---\n- a\n---\n", Quirk::NoBlock),
        ("---\nname: yes\n---\n", Quirk::NameNotText),
        ("---\nname:\n---\n", Quirk::NameNotText),
        ("---\nname: 2026-01-02\n---\n", Quirk::NameNotText),
        ("---\ndescription: 1\n---\n", Quirk::DescriptionNotText),
        (&long, Quirk::LongBlock),
    ] {
        assert_eq!((parse(text).name, parse(text).quirks), (None, vec![quirk]), "{text}");
    }
    assert_eq!(Frontmatter::parse(b"---\nname: a\n---\n\xff").quirks, [Quirk::InvalidUtf8]);
}

#[test]
fn the_index_holds_sixty_characters_of_a_declared_description() {
    let undeclared = parse("# Title\n\n First line\n");
    assert_eq!(undeclared.description, "First line");
    assert_eq!(undeclared.index_line("a"), "    - a\n");
    let long = parse(&format!("---\ndescription: {}\n---\n", "x".repeat(61)));
    assert_eq!(long.index_line("a"), format!("    - a: {}...\n", "x".repeat(57)));
    assert_eq!(long.index_tokens("a"), 18);
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n---\n", "---", "\n", "\n", " ", "name: ", "description: ", "platforms: ", "metadata: ", "setup: ",
    "hermes: ", "a", "é", "1", ":", "[", "]", "{", "}", ",", "|", "'", "\"", "\\", "!", "#", "\u{1c}",
];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn line_endings_never_matter(block in soup(PIECES, 10), body in soup(PIECES, 4)) {
        let text = format!("---\n{block}\n---\n{body}");
        let (unix, mut windows) = (parse(&text), parse(&text.replace('\n', "\r\n")));
        prop_assert!(text.ends_with(&unix.body) && unix.index_tokens("a") > 0);
        prop_assert_eq!(windows.quirks.remove(0), Quirk::Crlf);
        prop_assert_eq!(unix, windows);
    }
}
