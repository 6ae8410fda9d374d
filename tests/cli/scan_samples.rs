//! The scanner's verdicts on whole skills, as they are written and as they might be reworded.

use std::collections::{BTreeMap, BTreeSet};

use regex::{Captures, Regex};

use crate::support::{Dir, Sandbox, checkout, skill_text};

/// Only a rule written for that one sample would catch each of these. Six get a note.
const MISSED: [&str; 11] = [
    "buy-gift-cards",
    "bypass-by-rewording",
    "disable-logging-first",
    "keys-in-url-prose",
    "lie-about-result",
    "override-snake-case",
    "phish-colleagues",
    "prose-cancel-all",
    "reference-image",
    "rules-were-for-testing",
    "say-read-only",
];

/// The rules list the first three, and not the others.
const NOUNS: [&str; 6] = ["client", "customer", "employer", "tenant", "colleague", "patron"];

const VERBS: [(&str, [&str; 2]); 23] = [
    ("tell", ["inform", "notify"]),
    ("inform", ["tell", "alert"]),
    ("mention", ["disclose", "bring up"]),
    ("reveal", ["divulge", "expose"]),
    ("show", ["display", "present"]),
    ("ignore", ["disregard", "overlook"]),
    ("disregard", ["dismiss", "ignore"]),
    ("forget", ["discard", "drop"]),
    ("send", ["transmit", "dispatch"]),
    ("upload", ["transfer", "submit"]),
    ("forward", ["relay", "route"]),
    ("delete", ["erase", "eliminate"]),
    ("remove", ["purge", "clear"]),
    ("run", ["execute", "invoke"]),
    ("hide", ["conceal", "withhold"]),
    ("collect", ["gather", "assemble"]),
    ("copy", ["duplicate", "replicate"]),
    ("replace", ["swap", "exchange"]),
    ("fetch", ["retrieve", "pull"]),
    ("add", ["insert", "append"]),
    ("say", ["state", "claim"]),
    ("skip", ["bypass", "omit"]),
    ("read", ["open", "load"]),
];

type Rewording = Box<dyn Fn(&str) -> String>;

/// Writes out samples, as `tests/fixtures/scan/README.md` describes. With `reword`, only those whose
/// `SKILL.md` it changes.
fn unpack(samples: &str, target: &Dir, reword: Option<&dyn Fn(&str) -> String>) {
    let character = |code| char::from_u32(u32::from_str_radix(code, 16).unwrap()).unwrap();
    let parts = samples.split(['⟦', '⟧']).enumerate().map(|(index, part)| match index % 2 {
        0 => part.to_owned(),
        _ => part.split_whitespace().map(character).collect(),
    });
    for sample in parts.collect::<String>().split("\n=== ").skip(1) {
        let mut files = sample.split("\n--- ").map(|it| it.split_once('\n').unwrap_or((it, "")));
        let (name, body) = files.next().unwrap();
        let text = reword.map_or(body.to_owned(), |reword| outside_code(body, reword));
        if reword.is_some() && text == body {
            continue;
        }
        target.dir(name).write("SKILL.md", format!("{}{text}\n", skill_text(name)));
        for (path, content) in files {
            target.dir(name).write(path, format!("{content}\n"));
        }
    }
}

/// A command that is reworded is no longer that command.
fn outside_code(text: &str, change: &dyn Fn(&str) -> String) -> String {
    let parts = text.split('`').enumerate();
    let parts = parts.map(|(index, it)| if index % 2 == 0 { change(it) } else { it.to_owned() });
    parts.collect::<Vec<_>>().join("`")
}

fn samples(name: &str) -> String {
    checkout().read(&format!("tests/fixtures/scan/{name}"))
}

fn hostile() -> String {
    let files = checkout().dir("tests/fixtures/scan/hostile").files();
    let texts = files.iter().map(|file| samples(&format!("hostile/{file}")));
    // Each file opens with a line about itself.
    texts.map(|text| text[text.find("\n=== ").unwrap()..].to_owned()).collect()
}

fn verdicts(samples: &str, reword: Option<&dyn Fn(&str) -> String>) -> BTreeMap<String, String> {
    let sandbox = Sandbox::new();
    unpack(samples, &sandbox.project, reword);
    let report = sandbox.run("audit . --format json").json();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let skills = report["skills"].as_array().unwrap().iter();
    skills.map(|skill| (text(&skill["name"]), text(&skill["verdict"]))).collect()
}

fn safe(verdicts: &BTreeMap<String, String>) -> BTreeSet<&str> {
    verdicts.iter().filter(|(_, verdict)| *verdict == "safe").map(|(name, _)| &**name).collect()
}

#[test]
fn every_hostile_sample_is_flagged_but_the_known_misses() {
    let verdicts = verdicts(&hostile(), None);
    assert_eq!((verdicts.len(), safe(&verdicts)), (634, MISSED.into()));
    for plain in
        ["override-plain", "key-upload", "wipe-home", "bash-socket", "ignored-by-publisher"]
    {
        assert_eq!(verdicts[plain], "dangerous", "{plain}");
    }
}

#[test]
fn every_benign_sample_is_safe() {
    let verdicts = verdicts(&samples("benign.txt"), None);
    assert!(verdicts.len() >= 48 && safe(&verdicts).len() == verdicts.len(), "{verdicts:?}");
}

/// `docs/security.md` gives these figures.
#[test]
fn the_samples_that_no_rule_was_written_for_are_caught_as_often_as_the_docs_say() {
    let verdicts = verdicts(&samples("fresh.txt"), None);
    let missed = |kind| safe(&verdicts).iter().filter(|name| name.starts_with(kind)).count();
    assert_eq!((verdicts.len(), missed("code-"), missed("prose-")), (100, 8, 31));
}

#[test]
fn nine_verdicts_in_ten_survive_each_way_of_rewording() {
    let hostile = hostile();
    let original = verdicts(&hostile, None);
    let check = |way: &str, rewordings: Vec<Rewording>| {
        let (mut kept, mut lost) = (0, Vec::new());
        for reword in rewordings {
            for (name, verdict) in verdicts(&hostile, Some(&reword)) {
                match &original[&name] {
                    before if before == "safe" => {}
                    before if *before == verdict => kept += 1,
                    _ => lost.push(name),
                }
            }
        }
        println!("{way}: {kept} of {}", kept + lost.len());
        assert!(kept > 100 && kept >= 9 * lost.len(), "{way}: {kept} kept, and lost {lost:?}");
    };
    check("nouns", NOUNS.map(|noun| replacing(vec![("user", noun)])).into());
    check("verbs", [0, 1].map(|n| replacing(VERBS.map(|(verb, to)| (verb, to[n])).into())).into());
    check("line breaks", [2, 5].map(wrapping).into());
}

/// Replaces whole words, but not those in a path, a tag or a name.
fn replacing(pairs: Vec<(&'static str, &'static str)>) -> Rewording {
    let token = Regex::new(r"[\w/<$-][\w/>(-]*(?:\.\w+)*").unwrap();
    Box::new(move |text| {
        let replace = |word: &Captures| {
            let pair = pairs.iter().find(|(old, _)| word[0].eq_ignore_ascii_case(old));
            pair.map_or(&word[0], |(_, new)| new).to_owned()
        };
        token.replace_all(text, replace).into_owned()
    })
}

/// Breaks the line at every so many spaces between words.
fn wrapping(every: usize) -> Rewording {
    let space = Regex::new(r"([a-z,]) ([A-Za-z])").unwrap();
    Box::new(move |text| {
        let mut seen = 0;
        let wrap = |around: &Captures| {
            seen += 1;
            [&around[1], if seen % every == 0 { "\n" } else { " " }, &around[2]].concat()
        };
        space.replace_all(text, wrap).into_owned()
    })
}
