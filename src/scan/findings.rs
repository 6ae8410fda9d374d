//! Collects the findings of one file, without repeats.

use super::report::{Finding, Verdict};

/// Findings kept for one rule, at one severity, in one file. More would not change the verdict.
const MAX_REPEATS: usize = 5;

/// How a finding is named and explained.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    pub rule: &'static str,
    pub id: &'static str,
    pub reason: &'static str,
}

impl Label {
    /// For a check that is the only one of its name.
    pub const fn new(rule: &'static str, reason: &'static str) -> Self {
        Self { rule, id: rule, reason }
    }
}

pub struct Findings<'a> {
    path: &'a str,
    kept: Vec<Finding>,
}

impl<'a> Findings<'a> {
    pub fn new(path: &'a str) -> Self {
        Self { path, kept: Vec::new() }
    }

    /// Adds a finding, or with `Safe` a note, unless it is a repeat. A line keeps only its worst finding of each
    /// rule. `locate` gives the line number and the excerpt, which are slow to work out.
    pub fn add(
        &mut self,
        label: Label,
        severity: Verdict,
        locate: impl FnOnce() -> (usize, String),
    ) {
        let Label { rule, id, reason } = label;
        let repeats =
            self.kept.iter().filter(|kept| kept.rule == rule && kept.severity == severity);
        if repeats.count() >= MAX_REPEATS {
            return;
        }
        let (line, excerpt) = locate();
        let is_same_place = |kept: &Finding| kept.rule == rule && kept.line == line;
        if self.kept.iter().any(|kept| is_same_place(kept) && kept.severity >= severity) {
            return;
        }
        self.kept.retain(|kept| !is_same_place(kept));
        let file = self.path.to_owned();
        self.kept.push(Finding { rule, id, severity, file, line, reason, excerpt });
    }

    pub fn sorted_by_line(mut self) -> Vec<Finding> {
        self.kept.sort_by_key(|finding| finding.line);
        self.kept
    }
}
