//! `hermesctl audit`

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anstyle::Style;
use clap::ValueEnum;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;
use tempfile::TempDir;

use super::subjects::{self, Subject};
use super::{Context, Exit};
use crate::base::error::{Error, IoContext, Result, collect_all};
use crate::base::text::count;
use crate::cli::terminal::{self, BOLD, DIM, GREEN, RED, YELLOW, short_path, styled};
use crate::fs;
use crate::hermes::guard::{self, Opinion};
use crate::scan::evaluator::{self, Advice};
use crate::scan::{self, Report, Verdict, sarif};
use crate::tree::{Digest, Tree, disk};

/// Scan skills for threats, and exit with 2 if there are findings
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl audit
  hermesctl audit ~/.hermes/skills --hermes
  hermesctl audit skills --format sarif > audit.sarif

If `skillevaluator` is on PATH, its findings are added as advice.")]
pub struct Args {
    /// Skills, or directories of skills [default: the manifest's skills, as patched]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Add the verdict of the installed Hermes's own scanner
    #[arg(long)]
    hermes: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

#[derive(Serialize)]
struct Audited {
    name: String,
    path: Option<String>,
    digest: Digest,
    #[serde(flatten)]
    report: Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    hermes: Option<Opinion>,
    #[serde(skip_serializing_if = "Option::is_none")]
    skillevaluator: Option<Vec<Advice>>,
    /// Other scanners read this copy, so that they judge the same bytes.
    #[serde(skip)]
    copy: Option<TempDir>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let evaluator = evaluator::find().filter(|_| !matches!(self.format, Format::Sarif));
        let audit =
            |subject, tree| Audited::new(subject, &tree, self.hermes || evaluator.is_some());
        let (mut skills, unread) = if self.paths.is_empty() {
            let resolved = context.resolve_ungated(&context.manifest()?, context.pinning())?;
            let declared = subjects::declared(context, &resolved);
            (subjects::examine_declared(declared, &resolved.content, audit)?, Vec::new())
        } else {
            let found = collect_all(self.paths.iter().map(|path| subjects::find(path)))?;
            subjects::examine_on_disk(found.into_iter().flatten().collect(), audit)
        };
        if self.hermes {
            let copies: Vec<_> = skills.iter().filter_map(Audited::copy).collect();
            for (skill, opinion) in skills.iter_mut().zip(guard::scan(&context.root()?, &copies)?) {
                skill.hermes = Some(opinion);
            }
        }
        if let Some(program) = &evaluator {
            skills.par_iter_mut().for_each(|skill| skill.ask_evaluator(program));
        }
        match self.format {
            Format::Text => terminal::print(text(&skills)),
            Format::Json => terminal::print_json(&json!({ "format": 1, "skills": skills })),
            Format::Sarif => terminal::print_json(&sarif::log(skills.iter().flat_map(|skill| {
                let dir = Path::new(skill.path.as_ref().unwrap_or(&skill.name));
                skill.report.findings.iter().map(move |finding| (&*skill.name, dir, finding))
            }))),
        }?;
        Error::all(unread)?;
        Ok(Exit::differs_if(skills.iter().any(|skill| skill.report.verdict != Verdict::Safe)))
    }
}

impl Audited {
    fn new(Subject { name, path }: Subject, tree: &Tree, needs_copy: bool) -> Result<Self> {
        let copy = needs_copy.then(|| -> Result<_> {
            let copy = tempfile::tempdir().cannot("write to", &std::env::temp_dir())?;
            disk::write(&copy.path().join(&name), tree, fs::FileStyle::of_home(copy.path())?)?;
            Ok(copy)
        });
        Ok(Self {
            copy: copy.transpose()?,
            path: path.map(|path| path.to_string_lossy().into_owned()),
            digest: tree.digest(),
            report: scan::scan(tree),
            hermes: None,
            skillevaluator: None,
            name,
        })
    }

    fn copy(&self) -> Option<PathBuf> {
        Some(self.copy.as_ref()?.path().join(&self.name))
    }

    /// It is only advice, so its failure is only a warning.
    fn ask_evaluator(&mut self, program: &Path) {
        let advice = self.copy().map(|copy| evaluator::advise(program, &copy)).transpose();
        self.skillevaluator = advice.unwrap_or_else(|error| {
            terminal::warn(format!("no advice from skillevaluator on {}: {error}", self.name));
            None
        });
    }

    fn text(&self) -> String {
        let Report { verdict, findings } = &self.report;
        let verdict_word = styled(colour(*verdict), format!("{:9}", verdict.name()));
        let mut text = format!("{verdict_word} {}", styled(BOLD, &self.name));
        if let Some(path) = self.path.as_ref().filter(|path| **path != self.name) {
            let _ = write!(text, "  {}", styled(DIM, short_path(Path::new(path))));
        }
        let mut line = |style: Style, line: String| {
            let _ = write!(text, "\n{:10}{}", "", styled(style, line));
        };
        for finding in findings {
            line(colour(finding.severity), finding.to_string());
            if !finding.excerpt.is_empty() {
                line(DIM, format!("  {}", finding.excerpt));
            }
        }
        if !findings.is_empty() {
            line(Style::new(), format!("digest: {}", self.digest));
        }
        if let Some(Opinion { verdict, rules }) = &self.hermes {
            let rules =
                if rules.is_empty() { String::new() } else { format!(" ({})", rules.join(", ")) };
            line(Style::new(), format!("Hermes: {verdict}{rules}"));
        }
        for advice in self.skillevaluator.iter().flatten() {
            line(Style::new(), format!("skillevaluator: {advice}"));
        }
        text + "\n"
    }
}

fn colour(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Safe => GREEN,
        Verdict::Caution => YELLOW,
        Verdict::Dangerous => RED,
    }
}

fn text(skills: &[Audited]) -> String {
    let counts = [Verdict::Safe, Verdict::Caution, Verdict::Dangerous].map(|verdict| {
        let number = skills.iter().filter(|skill| skill.report.verdict == verdict).count();
        format!("{number} {}", verdict.name())
    });
    let lines: String = skills.iter().map(Audited::text).collect();
    let gap = if lines.is_empty() { "" } else { "\n" };
    format!("{lines}{gap}{}: {}.\n", count(skills.len(), "skill"), counts.join(", "))
}
