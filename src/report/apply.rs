//! The result of `apply` and `rollback`.

use serde::Serialize;

use super::style::{BOLD, Paths, styled};
use super::view::PlanView;
use crate::apply::Rescued;
use crate::base::text::count;
use crate::base::warning::Warning;

/// The plan's JSON, which has the `format` version, and then what came of it.
#[derive(Serialize)]
pub struct ApplyReport {
    #[serde(flatten)]
    pub plan: PlanView,
    pub applied: usize,
    pub changed: bool,
    pub generation: Option<u64>,
    pub rescued: Vec<Rescued>,
    /// The tasks that `--retry` unblocked.
    pub retried: Vec<String>,
    /// Tasks that Hermes changed after the plan was shown. The plan's warnings end with these.
    #[serde(skip)]
    pub raced: Vec<Warning>,
    /// A plugin changed, and Hermes loads plugins only when it starts.
    #[serde(skip)]
    pub needs_restart: bool,
    /// The home still differs from what is declared.
    #[serde(skip)]
    pub differs: bool,
}

impl ApplyReport {
    /// What follows the plan, which has been shown already.
    pub fn text(&self, paths: &Paths) -> String {
        let mut text = rescued_lines(&self.rescued, paths);
        if !self.plan.lock.is_empty() {
            text += "Updated hermes.lock.\n";
        }
        if let Some(generation) = self.generation {
            let changes = count(self.applied, "change");
            text += &styled(BOLD, format!("Applied {changes} as generation {generation}."));
            text += "\n";
        }
        for task in &self.retried {
            text += &format!("Unblocked {}, to run again.\n", styled(BOLD, task));
        }
        if self.needs_restart {
            text += "Plugins changed: restart Hermes for that to take effect.\n";
        }
        if self.plan.summary.conflict > 0 {
            text +=
                &format!("{} left to resolve.\n", count(self.plan.summary.conflict, "conflict"));
        }
        if text.is_empty() { text } else { format!("\n{text}") }
    }
}

pub fn rescued_lines(rescued: &[Rescued], paths: &Paths) -> String {
    let work = rescued.iter().filter(|rescued| rescued.is_work);
    work.map(|rescued| format!("Rescued {}\n", paths.short(&rescued.path))).collect()
}
