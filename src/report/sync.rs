//! The result of `sync`.

use std::path::PathBuf;

use serde::Serialize;

use super::apply::{ApplyReport, rescued_lines};
use super::init::{Skipped, skipped_lines};
use super::render::Render;
use super::style::Paths;
use crate::apply::Rescued;
use crate::base::error::Error;
use crate::base::text::{count, one_line};
use crate::model::Address;

#[derive(Default, Serialize)]
pub struct SyncReport {
    /// The checkout, if this run cloned it.
    pub cloned: Option<PathBuf>,
    /// The remote branch that the checkout follows, such as `origin/main`.
    pub upstream: Option<String>,
    /// How many of that branch's commits the checkout lacked.
    pub pulled: usize,
    /// What this run has committed.
    pub adopted: Vec<Lesson>,
    pub commit: Option<String>,
    /// How many commits went to the remote branch.
    pub pushed: usize,
    /// With `--propose`, the branch that has the commit.
    pub proposed: Option<String>,
    /// The commit that was applied, and what came of that.
    pub revision: Option<String>,
    pub apply: Option<ApplyReport>,
    /// What needs a person.
    pub waiting: Vec<Skipped>,
    /// What a later run takes by itself.
    pub deferred: Vec<Skipped>,
    /// How many other things `review` lists.
    pub to_review: usize,
    pub rescued: Vec<Rescued>,
    /// The steps that failed. The run went on without them.
    #[serde(skip)]
    pub failures: Vec<Error>,
}

#[derive(Clone, Serialize)]
pub struct Lesson {
    pub address: Address,
    pub change: LessonChange,
    /// Such as `SKILL.md +2 −1; used 4 times`.
    pub summary: String,
    /// The start of what it adds, for the commit message.
    #[serde(skip)]
    pub first_lines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LessonChange {
    Created,
    Edited,
    Removed,
}

impl LessonChange {
    pub fn word(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Edited => "edited",
            Self::Removed => "removed",
        }
    }
}

impl Lesson {
    pub fn line(&self) -> String {
        let line = format!("{} {}", self.change.word(), self.address);
        one_line(&if self.summary.is_empty() { line } else { format!("{line}: {}", self.summary) })
    }
}

pub fn lesson_lines(lessons: &[Lesson]) -> String {
    lessons.iter().map(|lesson| format!("  {}\n", lesson.line())).collect()
}

impl SyncReport {
    pub fn needs_a_person(&self) -> bool {
        !self.waiting.is_empty() || self.apply.as_ref().is_some_and(|apply| apply.differs)
    }

    fn git_lines(&self, paths: &Paths) -> String {
        let (mut text, upstream) =
            (String::new(), one_line(self.upstream.as_deref().unwrap_or_default()));
        if let Some(dir) = &self.cloned {
            text += &format!("Cloned into {}.\n", paths.short(dir));
        }
        if self.pulled > 0 {
            text += &format!("Pulled {} from {upstream}.\n", count(self.pulled, "commit"));
        }
        if let Some(commit) = &self.commit {
            let commit = commit.get(..7).unwrap_or(commit);
            text += &match &self.proposed {
                Some(branch) => {
                    format!("Proposed {commit} on {}, for a pull request:\n", one_line(branch))
                }
                None => format!("Committed {commit}:\n"),
            };
            text += &lesson_lines(&self.adopted);
            if self.upstream.is_none() {
                text += "The branch follows no remote one; `git push --set-upstream` shares it.\n";
            }
        }
        if self.pushed > 0 {
            text += &format!("Pushed {} to {upstream}.\n", count(self.pushed, "commit"));
        }
        text
    }
}

impl Render for SyncReport {
    fn text(&self, paths: &Paths) -> String {
        let mut text = self.apply.as_ref().map_or(String::new(), |apply| apply.text(paths));
        let done = self.git_lines(paths) + &rescued_lines(&self.rescued, paths);
        if !done.is_empty() {
            text += &format!("\n{done}");
        }
        text += &skipped_lines("Not shared yet:", &self.deferred);
        text += &skipped_lines("Waiting for you:", &self.waiting);
        if self.to_review > 0 {
            text += &format!(
                "\n`hermesctl review` lists {} that `sync` does not carry.\n",
                count(self.to_review, "thing")
            );
        }
        if self.apply.is_none() { text.trim_start().to_owned() } else { text }
    }
}
