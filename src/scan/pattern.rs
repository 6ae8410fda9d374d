//! Regular expressions over lower-case text, with a shared vocabulary, compiled on first use.
//!
//! A pattern is a list of alternatives. In it, `{name}` stands for an entry of the vocabulary, a
//! space for whatever may separate two words, and ` … ` for a few words of the same sentence.

use std::ops::Deref;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::vocabulary;

/// What a pattern is written for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Code,
    /// Natural language, where markup and commas may also separate words.
    Words,
}

pub struct Pattern {
    dialect: Dialect,
    alternatives: &'static [&'static str],
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub const fn code(alternatives: &'static [&'static str]) -> Self {
        Self { dialect: Dialect::Code, alternatives, compiled: OnceLock::new() }
    }

    pub const fn words(alternatives: &'static [&'static str]) -> Self {
        Self { dialect: Dialect::Words, alternatives, compiled: OnceLock::new() }
    }
}

pub fn compile(dialect: Dialect, alternatives: &[impl AsRef<str>]) -> Regex {
    let source = Vec::from_iter(alternatives.iter().map(AsRef::as_ref)).join("|");
    let source = vocabulary::expand(&source.replace(" … ", " (?:{word} ){0,7}?"));
    let space = match dialect {
        Dialect::Code => r"(?:[\t\x20]|[\\`]\r?\n)+",
        Dialect::Words => r#"[\s*_`"',>]+"#,
    };
    RegexBuilder::new(&source.replace(' ', space))
        .unicode(false)
        .dot_matches_new_line(true)
        .build()
        .expect("a built-in pattern is valid")
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.compiled.get_or_init(|| compile(self.dialect, self.alternatives))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A static is compiled when a skill first needs it, and nothing lists them but the source.
    #[test]
    fn every_static_pattern_compiles() {
        let literal = r##"(?s)r#"(.*?)"#|r"([^"]*)"|"([^"\\]*)""##;
        let call = format!(r"^(code|words)\(&\[((?:[\s,]|{literal})*?)\]\)");
        let [literal, call] = [literal, &call].map(|source| regex::Regex::new(source).unwrap());
        let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src/scan"));
        let files = files.into_iter().map(Result::unwrap).filter(|file| file.file_type().is_file());
        let mut compiled = 0;
        for file in files {
            let source = std::fs::read_to_string(file.path()).unwrap();
            let source = source.split("#[cfg(test)]").next().unwrap();
            for rest in source.split(" Pattern::").skip(1) {
                let call = call.captures(rest).unwrap_or_else(|| panic!("unread: {rest:.80}"));
                let dialect = if &call[1] == "code" { Dialect::Code } else { Dialect::Words };
                let alternatives = literal.captures_iter(&call[2]).map(|it| it.extract::<1>().1[0]);
                compile(dialect, &Vec::from_iter(alternatives));
                compiled += 1;
            }
        }
        assert!(compiled > 30, "{compiled}");
    }
}
