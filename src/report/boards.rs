//! The results of `run` and `wait`.

use serde::Serialize;

use super::render::Render;
use super::style::{BOLD, DIM, Paths, styled};
use super::text::board_with;
use super::view::{BoardView, TaskView};
use crate::base::text::shell_word;

#[derive(Serialize)]
pub struct RunReport {
    pub graph: String,
    pub run: String,
    /// False if the run was there already.
    pub created: bool,
    pub board: BoardView,
}

impl RunReport {
    pub fn tasks_text(&self) -> String {
        board_with(&self.board, &Vec::from_iter(&self.board.tasks))
    }
}

impl Render for RunReport {
    fn text(&self, _paths: &Paths) -> String {
        let Self { graph, run, board, .. } = self;
        let what = if self.created {
            format!("Started run {run} of {graph}.")
        } else {
            format!("Run {run} of {graph} was started before; nothing was added.")
        };
        let hint =
            format!("Follow it with `hermesctl wait {} --run {}`.", board.slug, shell_word(run));
        format!("{}\n{}\n{}\n", self.tasks_text(), styled(BOLD, what), styled(DIM, hint))
    }
}

#[derive(Serialize)]
pub struct WaitReport {
    pub run: Option<String>,
    pub ending: Ending,
    /// The run's tasks, and any others that they wait for.
    pub board: BoardView,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Done,
    /// Nothing can go on without a person.
    Stuck,
    TimedOut,
    /// An apply archived some of its tasks before they ran.
    Abandoned,
}

impl Render for WaitReport {
    fn text(&self, _paths: &Paths) -> String {
        let is_shown =
            |task: &&TaskView| task.stop.is_some() || !matches!(task.state(), "done" | "todo");
        let shown = Vec::from_iter(self.board.tasks.iter().filter(is_shown));
        let mut text = board_with(&self.board, &shown);
        let verdict = match self.ending {
            Ending::Done => return text,
            Ending::Stuck => "Nothing can go on without a person.",
            Ending::TimedOut => "The time is up. Tasks start only while a Hermes gateway runs.",
            Ending::Abandoned => "An apply has archived tasks of this run before they ran.",
        };
        text += &format!("\n{}\n", styled(BOLD, verdict));
        for task in shown {
            let command = match (task.state(), &task.id) {
                ("failed", Some(id)) if *id != task.key => {
                    format!("hermesctl apply --retry {}", shell_word(&task.address))
                }
                ("failed" | "held", Some(id)) if task.status_after == "blocked" => {
                    format!("hermes kanban --board {} unblock {}", self.board.slug, shell_word(id))
                }
                _ => continue,
            };
            text += &format!("  {}\n", styled(DIM, format!("{}: {command}", task.key)));
        }
        text
    }
}
