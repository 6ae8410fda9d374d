//! The result of `lint`.

use std::fmt::Write;
use std::path::PathBuf;

use serde::Serialize;

use super::render::Render;
use super::style::{BOLD, PLAIN, Paths, RED, YELLOW, styled};
use crate::base::error::Error;
use crate::base::text::count;
use crate::scan::lint::{Level, Problem};

/// The code that silences the notes about what nothing refers to.
pub const UNREFERENCED: &str = "unreferenced";

#[derive(Default, Serialize)]
pub struct LintReport {
    pub manifests: Vec<Linted>,
    pub skills: Vec<Linted>,
    /// How many problems are of the level `error`.
    pub errors: usize,
    /// How many problems are of the level `warning`.
    pub warnings: usize,
    /// Sources and patches that no machine uses. They do no harm, and fail no run.
    pub unreferenced: Vec<PathBuf>,
    /// One for each skill that could not be read.
    #[serde(skip)]
    pub failures: Vec<Error>,
}

#[derive(Serialize)]
pub struct Linted {
    pub name: String,
    pub path: String,
    pub problems: Vec<Problem>,
}

impl LintReport {
    fn all(&self) -> impl Iterator<Item = &Linted> {
        self.manifests.iter().chain(&self.skills)
    }

    pub fn count(&self, level: Level) -> usize {
        self.all()
            .flat_map(|linted| &linted.problems)
            .filter(|problem| problem.level == level)
            .count()
    }
}

impl Render for LintReport {
    fn text(&self, paths: &Paths) -> String {
        let mut text = String::new();
        for Linted { path, problems, .. } in self.all().filter(|linted| !linted.problems.is_empty())
        {
            let _ = writeln!(text, "{}", styled(BOLD, paths.short(path)));
            for problem in problems {
                let level = match problem.level {
                    Level::Error => styled(RED, "error  "),
                    Level::Warning => styled(YELLOW, "warning"),
                };
                let _ = writeln!(text, "  {level}  {}", styled(PLAIN, problem));
            }
            text.push('\n');
        }
        if !self.unreferenced.is_empty() {
            let heading = styled(BOLD, "Nothing refers to these; declare or delete them");
            let _ = writeln!(text, "{heading} [{UNREFERENCED}]");
            text.extend(self.unreferenced.iter().map(|path| format!("  {}\n", paths.short(path))));
            text.push('\n');
        }
        let manifests = match self.manifests.len() {
            0 => String::new(),
            number => format!("{} and ", count(number, "manifest")),
        };
        format!(
            "{text}Checked {manifests}{}: {}, {}.\n",
            count(self.skills.len(), "skill"),
            count(self.errors, "error"),
            count(self.warnings, "warning"),
        )
    }
}
