use proptest::prelude::*;

use super::*;
use crate::source::Spelling;
use crate::source::Trust::{self, Builtin, Community, Trusted};

fn remote(spelling: &str, path: Option<&str>, git_ref: Option<&str>) -> Remote {
    match Source::parse(spelling, path, git_ref) {
        Ok(Source::Remote(remote)) => remote,
        other => panic!("{spelling}: {other:?}"),
    }
}

#[test]
fn each_spelling_has_an_identifier_a_name_and_a_trust() {
    let site = "well-known:https://x.example/.well-known/skills/pdf";
    let cases: [(&str, &str, &str, Trust); _] = [
        ("anthropics/skills/skills/pdf/", "anthropics/skills/skills/pdf", "pdf", Trusted),
        ("anthropics/skills-2/pdf/SKILL.md", "anthropics/skills-2/pdf", "pdf", Community),
        ("git@github.com:openai/skills.git", "openai/skills", "skills", Trusted),
        ("ssh://git@GitHub.com:22/acme/x", "acme/x", "x", Community),
        ("https://me:T@github.com/acme/x/", "acme/x", "x", Community),
        ("https://github.com/official/x.git", "https://github.com/official/x.git", "x", Community),
        ("git+https://github.com.example/a/b", "https://github.com.example/a/b", "b", Community),
        ("file:///srv/my skills/.git", "file:///srv/my skills/.git", "my skills", Community),
        ("skills.sh/openai/skills/pdf", "openai/skills/pdf", "pdf", Trusted),
        ("official/security/1password", "official/security/1password", "1password", Builtin),
        ("bundled/gifs", "bundled/gifs", "gifs", Builtin),
        ("@ann/notes", "clawhub/@ann/notes", "notes", Community),
        ("lobehub/poet", "lobehub/poet", "poet", Community),
        ("browse-sh/x.example/book-1", "browse-sh/x.example/book-1", "book-1", Community),
        ("https://x.example/a/SKILL.md?token=T", "https://x.example/a/SKILL.md", "a", Community),
        (site, site, "pdf", Community),
        ("https://x.example/.well-known/skills/pdf/SKILL.md", site, "pdf", Community),
        ("https://x.example/.well-known/skills/index.json#pdf", site, "pdf", Community),
    ];
    for (spelling, identifier, name, trust) in cases {
        let remote = remote(spelling, None, None);
        assert_eq!(
            (remote.identifier(), remote.default_name(), remote.trust()),
            (identifier.to_owned(), Some(name.to_owned()), trust)
        );
    }
    for spelling in [".", "..", "./a", "../a", "/a", "~", "~/a", "${A}/b"] {
        assert_eq!(Source::parse(spelling, None, None).unwrap(), Source::Local(spelling.into()));
    }
}

#[test]
fn a_pull_request_does_not_inherit_trust() {
    assert_eq!(remote("official/a", None, Some("v1")).trust(), Builtin);
    assert_eq!(remote("official/a", None, Some("refs/pull/1/head")).trust(), Community);
}

#[test]
fn hostile_and_senseless_declarations_are_refused() {
    for spelling in [
        "",
        "pdf",
        "-x/y",
        "ext::sh -c id",
        "ext::a://b/c.git",
        "a@b::c",
        "ssh://-oProxyCommand=x/y",
        "git+https://../x",
        "https://evil.example#@github.com/openai/skills.git",
        "ssh://evil.example%2f@github.com/openai/skills",
        "me@-host:x",
        "me@host:-x",
        "acme/x/../y",
        "acme/x/.git/y",
        "https://h/acme/%2e%2e/evil/x.git",
        "https://h/a/../b.md",
        "https://h/page",
        "https://github.com/a/b/blob/main/SKILL.md",
        "clawhub/a?b",
        "well-known:https://h",
    ] {
        assert!(Source::parse(spelling, None, None).is_err(), "{spelling}");
    }
    for git_ref in ["", "-x", "+a", "a:b", "a..b", "a b", "a\nb", "*", "a^", "a/"] {
        assert!(Source::parse("a/b", None, Some(git_ref)).is_err(), "{git_ref}");
    }
    for spelling in ["./a", "builtin", "lobehub/a", "https://h/a.md"] {
        assert!(Source::parse(spelling, Some("a"), None).is_err(), "{spelling}");
        assert!(Source::parse(spelling, None, Some("a")).is_err(), "{spelling}");
    }
}

const PIECES: &str = "(https://|git\\+https://|ssh://|file://|well-known:|github\\.com|official|\
    clawhub|skills-sh|browse-sh|/\\.well-known/skills/|index\\.json|SKILL\\.md|\\.git|\\.\\.|%2e|\
    [/:@#?.-]|/|[a-c]{1,2}|\\PC){0,9}";

proptest! {
    #![proptest_config(crate::base::testing::seeded())]

    #[test]
    fn an_identifier_never_climbs(spelling in PIECES, path in proptest::option::of(PIECES)) {
        if let Ok(Source::Remote(remote)) = Source::parse(&spelling, path.as_deref(), None) {
            let identifier = remote.identifier();
            let address = identifier.split('?').next().unwrap();
            prop_assert!(!address.split('/').any(|part| matches!(part, "." | "..")), "{identifier}");
            prop_assert!(!identifier.starts_with('-') && !remote.label().is_empty());
            prop_assert_ne!(remote.default_name(), Some("..".to_owned()));
        }
    }

    #[test]
    fn a_link_never_becomes_something_on_this_machine(
        start in "https://github\\.com/a/b/tree/|https://skills\\.sh/|hermes://skill/install\\?identifier=",
        rest in PIECES,
    ) {
        let link = Spelling { source: start + &rest, path: None, git_ref: None };
        match link.without_link().and_then(|spelling| spelling.parse()) {
            Ok(Source::Remote(remote)) => prop_assert!(!remote.identifier().starts_with("file:")),
            other => prop_assert!(other.is_err(), "{other:?}"),
        }
    }

    #[test]
    fn a_password_is_never_shown(start in "(well-known:|git\\+)?https://", rest in PIECES) {
        let shown = match Source::parse(&format!("{start}me:SECRET@host/{rest}"), None, None) {
            Ok(Source::Remote(remote)) => remote.identifier() + &remote.label(),
            other => format!("{other:?}"),
        };
        prop_assert!(!shown.contains("SECRET"), "{shown}");
    }
}
