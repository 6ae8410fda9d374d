//! The result of `audit`.

use std::fmt::Write;
use std::path::Path;

use anstyle::Style;
use serde::Serialize;

use super::render::Render;
use super::style::{BOLD, DIM, PLAIN, Paths, padded, styled, verdict_color};
use crate::base::error::Error;
use crate::base::text::count;
use crate::hermes::guard::Opinion;
use crate::scan::evaluator::Advice;
use crate::scan::{Finding, Report, Verdict};
use crate::tree::Digest;

/// The width of the column of verdicts, with the space after it.
const INDENT: usize = 10;

#[derive(Serialize)]
pub struct AuditReport {
    pub skills: Vec<Audited>,
    /// One for each skill that could not be read.
    #[serde(skip)]
    pub failures: Vec<Error>,
}

#[derive(Serialize)]
pub struct Audited {
    pub name: String,
    pub path: Option<String>,
    pub digest: Digest,
    #[serde(flatten)]
    pub report: Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hermes: Option<Opinion>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skillevaluator: Option<Vec<Advice>>,
}

impl AuditReport {
    pub fn is_safe(&self) -> bool {
        self.skills.iter().all(|skill| skill.report.verdict == Verdict::Safe)
    }

    /// Each finding, with its skill's name and directory.
    pub fn findings(&self) -> impl Iterator<Item = (&str, &Path, &Finding)> {
        self.skills.iter().flat_map(|skill| {
            let dir = Path::new(skill.path.as_ref().unwrap_or(&skill.name));
            skill.report.findings.iter().map(move |finding| (&*skill.name, dir, finding))
        })
    }
}

impl Render for AuditReport {
    fn text(&self, paths: &Paths) -> String {
        let skills = &self.skills;
        let counts = [Verdict::Safe, Verdict::Caution, Verdict::Dangerous].map(|verdict| {
            let number = skills.iter().filter(|skill| skill.report.verdict == verdict).count();
            format!("{number} {}", verdict.name())
        });
        let lines: String = skills.iter().map(|skill| skill.text(paths)).collect();
        let gap = if lines.is_empty() { "" } else { "\n" };
        format!("{lines}{gap}{}: {}.\n", count(skills.len(), "skill"), counts.join(", "))
    }
}

impl Audited {
    fn text(&self, paths: &Paths) -> String {
        let Report { verdict, findings, notes } = &self.report;
        let verdict_word = styled(verdict_color(*verdict), padded(verdict.name(), INDENT));
        let mut text = format!("{verdict_word}{}", styled(BOLD, &self.name));
        if let Some(path) = self.path.as_ref().filter(|path| **path != self.name) {
            let _ = write!(text, "  {}", styled(DIM, paths.short(path)));
        }
        let mut line = |style: Style, line: String| {
            let _ = write!(text, "\n{}{}", padded("", INDENT), styled(style, line));
        };
        for finding in findings {
            line(verdict_color(finding.severity), finding.to_string());
            if !finding.excerpt.is_empty() {
                line(DIM, format!("  {}", finding.excerpt));
            }
        }
        for note in notes {
            line(DIM, format!("note: {note}"));
        }
        if !findings.is_empty() {
            line(PLAIN, format!("digest: {}", self.digest));
        }
        if let Some(Opinion { verdict, rules }) = &self.hermes {
            let rules =
                if rules.is_empty() { String::new() } else { format!(" ({})", rules.join(", ")) };
            line(PLAIN, format!("Hermes: {verdict}{rules}"));
        }
        for advice in self.skillevaluator.iter().flatten() {
            line(PLAIN, format!("skillevaluator: {advice}"));
        }
        text + "\n"
    }
}
