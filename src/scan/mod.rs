//! The threat scanner that gates third-party skills. `docs/security.md` says what it can catch.

mod context;
mod cues;
mod document;
mod encoded;
mod engine;
pub mod evaluator;
mod excerpt;
mod flow;
pub mod lint;
mod pattern;
mod rules;
pub mod sarif;
mod unicode;

use std::fmt::{self, Display};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::base::text::one_line;
use crate::tree::Tree;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Report {
    pub verdict: Verdict,
    /// The worst first, then by file and line. Empty exactly when the verdict is safe.
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Safe,
    Caution,
    Dangerous,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Safe => "safe",
            Self::Caution => "caution",
            Self::Dangerous => "dangerous",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    /// The verdict that this finding alone would give.
    pub severity: Verdict,
    pub file: String,
    pub line: usize,
    pub reason: &'static str,
    /// Short, printable, and with anything like a credential masked.
    pub excerpt: String,
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}: {}", one_line(&self.file), self.line, self.rule, self.reason)
    }
}

pub fn scan(tree: &Tree) -> Report {
    let files: Vec<_> = tree.iter().collect();
    let mut findings: Vec<_> = files
        .par_iter()
        .flat_map_iter(|(path, file)| engine::scan_file(path, &file.bytes))
        .collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let verdict = findings.first().map_or(Verdict::Safe, |worst| worst.severity);
    Report { verdict, findings }
}
