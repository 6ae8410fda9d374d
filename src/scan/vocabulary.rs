//! The words and phrases of `rules/vocabulary.toml`, which patterns and cues refer to as `{name}`.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Vocabulary {
    words: HashMap<String, Vec<String>>,
    terms: HashMap<String, Vec<String>>,
}

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    toml::from_str(include_str!("rules/vocabulary.toml")).expect("the vocabulary is valid")
});

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([a-z][a-z-]*)\}").expect("it is a valid pattern"));

/// Writes out each reference in a pattern.
pub fn expand(pattern: &str) -> String {
    let meaning = |reference: &Captures| {
        let name = &reference[1];
        let alternatives: Vec<_> = match VOCABULARY.words.get(name) {
            Some(words) => words.iter().map(|word| regex::escape(word)).collect(),
            None => VOCABULARY.terms[name].iter().map(|term| expand(term)).collect(),
        };
        format!("(?:{})", alternatives.join("|"))
    };
    REFERENCE.replace_all(pattern, meaning).into_owned()
}

/// A cue itself, or those that it stands for: `{send}*` is `send*`, `upload*` and so on.
pub fn cues(cue: &str) -> Vec<String> {
    match cue.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        Some((name, ending)) => {
            VOCABULARY.words[name].iter().map(|word| format!("{word}{ending}")).collect()
        }
        None => vec![cue.to_owned()],
    }
}
