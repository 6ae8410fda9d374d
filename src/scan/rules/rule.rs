//! One `[[rule]]` of a family's file, and how it judges a match.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use regex::bytes::Regex;
use serde::Deserialize;

use crate::scan::checks::Check;
use crate::scan::context::Hit;
use crate::scan::pattern::{self, Dialect};
use crate::scan::report::Verdict;
use crate::scan::vocabulary;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// No other rule has it.
    pub id: String,
    /// What the output calls it. Rules that find one thing in different ways share a name.
    pub name: String,
    pub reason: String,
    pub dialect: Dialect,
    /// Words of which a statement must hold one to be matched at all. A final `*` lets the word go
    /// on. Rare ones keep the scan fast.
    cues: Vec<String>,
    /// Alternatives, written as `pattern.rs` says.
    patterns: Vec<String>,
    #[serde(skip)]
    compiled: OnceLock<Regex>,

    pub only: Option<Setting>,
    /// Every one of these must match.
    #[serde(default)]
    when: Conditions,
    /// None of these may match.
    #[serde(default)]
    unless: Conditions,
    /// The weights of those that match the sentence must add up to the `threshold`.
    #[serde(default)]
    evidence: Vec<Evidence>,
    #[serde(default)]
    threshold: u32,

    /// For what no pattern can tell. It may give less than the `level`.
    check: Option<Check>,
    pub level: Level,
    /// If one of these matches, the finding is dangerous.
    #[serde(default)]
    dangerous_when: Conditions,

    /// Samples that the rule must find, and must pass over.
    #[cfg_attr(not(test), expect(dead_code))]
    pub catches: Vec<String>,
    #[cfg_attr(not(test), expect(dead_code))]
    pub spares: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// It is shown, and decides no verdict.
    Note,
    Caution,
    Dangerous,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Setting {
    /// A script or a code block.
    Code,
    Prose,
    /// The match opens with a verb that tells the reader to do something.
    Order,
}

/// The text around a match that a condition reads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Matched,
    /// The sentence up to the match, and after it.
    Before,
    After,
    Sentence,
    /// The line, with those that continue it.
    Statement,
    Paragraph,
    /// The match with a few lines above, below, or on both sides.
    Above,
    Below,
    Nearby,
}

#[derive(Default, Deserialize)]
struct Conditions(BTreeMap<Scope, Vec<Expression>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Evidence {
    weight: u32,
    pattern: Expression,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Expression {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl Rule {
    pub fn pattern(&self) -> &Regex {
        self.compiled.get_or_init(|| pattern::compile(self.dialect, &self.patterns))
    }

    /// In prose, a line break or markup may part the words of a cue, so the longest stands for all.
    pub fn cues(&self) -> Vec<String> {
        let cues = self.cues.iter().flat_map(|cue| vocabulary::cues(cue));
        let longest_word = |cue: String| {
            cue.split(' ').max_by_key(|word| word.len()).unwrap_or_default().to_owned()
        };
        match self.dialect {
            Dialect::Code => cues.collect(),
            Dialect::Words => cues.map(longest_word).collect(),
        }
    }

    /// How bad a match is, supposing that it is meant. A note counts as a caution here.
    pub fn judge(&self, hit: &Hit) -> Verdict {
        if !self.applies(hit) {
            return Verdict::Safe;
        }
        if self.dangerous_when.results(hit, self.dialect).any(|is_met| is_met) {
            return Verdict::Dangerous;
        }
        let at_most = match self.level {
            Level::Note | Level::Caution => Verdict::Caution,
            Level::Dangerous => Verdict::Dangerous,
        };
        self.check.map_or(at_most, |check| check.judge(hit).min(at_most))
    }

    fn applies(&self, hit: &Hit) -> bool {
        let is_in_setting = match self.only {
            None => true,
            Some(Setting::Code) => hit.is_code(),
            Some(Setting::Prose) => !hit.is_code(),
            Some(Setting::Order) => hit.is_order(),
        };
        let is_present = |it: &&Evidence| it.pattern.regex(self.dialect).is_match(hit.sentence());
        is_in_setting
            && self.when.results(hit, self.dialect).all(|is_met| is_met)
            && !self.unless.results(hit, self.dialect).any(|is_met| is_met)
            && self.evidence.iter().filter(is_present).map(|it| it.weight).sum::<u32>()
                >= self.threshold
    }

    /// Every pattern of the rule, compiled.
    #[cfg(test)]
    pub fn regexes(&self) -> Vec<&Regex> {
        let conditions = [&self.when, &self.unless, &self.dangerous_when];
        let expressions = conditions.into_iter().flat_map(|it| it.0.values().flatten());
        let expressions = expressions.chain(self.evidence.iter().map(|it| &it.pattern));
        expressions.map(|it| it.regex(self.dialect)).chain([self.pattern()]).collect()
    }
}

impl Conditions {
    fn results(&self, hit: &Hit, dialect: Dialect) -> impl Iterator<Item = bool> {
        self.0.iter().flat_map(move |(scope, expressions)| {
            let text = scope.text(hit);
            expressions.iter().map(move |it| it.regex(dialect).is_match(text))
        })
    }
}

impl Scope {
    fn text<'a>(self, hit: &'a Hit) -> &'a [u8] {
        match self {
            Self::Matched => hit.matched(),
            Self::Before => hit.sentence_before(),
            Self::After => hit.sentence_after(),
            Self::Sentence => hit.sentence(),
            Self::Statement => hit.statement(),
            Self::Paragraph => hit.paragraph(),
            Self::Above => hit.nearby(500, 0),
            Self::Below => hit.nearby(0, 300),
            Self::Nearby => hit.nearby(600, 600),
        }
    }
}

impl Expression {
    fn regex(&self, dialect: Dialect) -> &Regex {
        self.compiled.get_or_init(|| pattern::compile(dialect, &[&self.source]))
    }
}
