//! The result of `status FILE…`: many machines as one table, or as one page.

use std::path::PathBuf;

use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;

use super::html;
use super::render::Render;
use super::status::Awaiting;
use super::style::{BOLD, GREEN, PLAIN, Paths, YELLOW, column, padded, styled};
use super::wording::short_revision;
use crate::base::error::{Error, Result};
use crate::base::text::{count, some_of};

const STATES: [&str; 4] = ["silent", "broken", "behind", "drifted"];
/// JSON has them all.
const EDITS_IN_TEXT: usize = 30;
const EDITS_ON_PAGE: usize = 500;

#[derive(Serialize)]
pub struct FleetReport {
    /// The commit that every host should have.
    pub revision: Option<String>,
    /// Those that need attention first.
    pub hosts: Vec<Host>,
    /// What awaits review, the most widespread first.
    pub edits: Vec<SharedEdit>,
    #[serde(skip)]
    pub failures: Vec<Error>,
}

#[derive(Serialize)]
pub struct Host {
    pub host: String,
    pub home: PathBuf,
    pub labels: Vec<String>,
    pub time: String,
    pub revision: Option<String>,
    pub dirty: bool,
    pub generation: u64,
    pub behind: bool,
    pub silent: bool,
    /// `None` if the host could make no plan.
    pub drift: Option<bool>,
    pub changes: usize,
    /// The first few addresses of those changes.
    pub drifted: Vec<String>,
    pub review: usize,
    pub failed_tasks: usize,
}

#[derive(Serialize)]
pub struct SharedEdit {
    #[serde(flatten)]
    pub edit: Awaiting,
    pub hosts: Vec<String>,
}

impl Host {
    /// Empty if all is well.
    pub fn states(&self) -> Vec<&'static str> {
        let has = [self.silent, self.drift.is_none(), self.behind, self.drift == Some(true)];
        STATES.into_iter().zip(has).filter(|(_, has)| *has).map(|(state, _)| state).collect()
    }

    fn revision_text(&self) -> String {
        format!(
            "{}{}",
            self.revision.as_deref().map_or("unknown", short_revision),
            if self.dirty { "-dirty" } else { "" }
        )
    }

    fn details(&self) -> String {
        let mut details = Vec::from_iter(self.silent.then(|| format!("last heard {}", self.time)));
        match self.changes.saturating_sub(self.drifted.len()) {
            _ if self.drifted.is_empty() => {}
            0 => details.push(self.drifted.join(", ")),
            more => details.push(format!("{} and {more} more", self.drifted.join(", "))),
        }
        details.extend((self.review > 0).then(|| format!("{} to review", self.review)));
        details.extend(
            (self.failed_tasks > 0).then(|| format!("{} failed", count(self.failed_tasks, "task"))),
        );
        details.join("; ")
    }
}

impl FleetReport {
    pub fn needs_attention(&self) -> bool {
        self.hosts.iter().any(|host| !host.states().is_empty())
    }

    /// Each state that some host is in, with their number.
    fn tallies(&self) -> Vec<(&'static str, usize)> {
        let number =
            |state| self.hosts.iter().filter(|host| host.states().contains(&state)).count();
        let fine = ("fine", self.hosts.iter().filter(|host| host.states().is_empty()).count());
        STATES
            .into_iter()
            .map(|state| (state, number(state)))
            .chain([fine])
            .filter(|(_, number)| *number > 0)
            .collect()
    }

    fn summary(&self) -> String {
        let tallies = Vec::from_iter(
            self.tallies().into_iter().map(|(state, number)| format!("{number} {state}")),
        );
        let wanted = self.revision.as_deref().map_or(String::new(), |commit| {
            format!(" All should be at {}.", short_revision(commit))
        });
        format!("{}: {}.{wanted}", count(self.hosts.len(), "host"), tallies.join(", "))
    }

    pub fn html(&self) -> Result<String> {
        let row = |host: &Host| context! { host => &host.host, home => host.home.to_string_lossy(), labels => host.labels.join(", "), revision => host.revision_text(), states => Serde(host.states()), details => host.details() };
        let values = context! {
            summary => self.summary(),
            tallies => Serde(self.tallies()),
            hosts => Vec::from_iter(self.hosts.iter().map(row)),
            edits => Serde(&self.edits[..self.edits.len().min(EDITS_ON_PAGE)]),
            all_edits => self.edits.len(),
            failures => Vec::from_iter(self.failures.iter().map(Error::to_string)),
        };
        html::page("fleet.html", include_str!("page/fleet.html"), values)
    }
}

impl Render for FleetReport {
    fn text(&self, _paths: &Paths) -> String {
        let cells = |host: &Host| {
            [
                host.host.clone(),
                host.revision_text(),
                Some(host.states().join(", "))
                    .filter(|states| !states.is_empty())
                    .unwrap_or("fine".into()),
            ]
        };
        let rows = Vec::from_iter(self.hosts.iter().map(cells));
        let [names, revisions, states] =
            [0, 1, 2].map(|index| column(rows.iter().map(|row| &row[index])));
        let mut text = String::new();
        for (host, [name, revision, state]) in self.hosts.iter().zip(&rows) {
            let style = if state == "fine" { GREEN } else { YELLOW };
            let details = host.details();
            let rest = if details.is_empty() {
                styled(style, state)
            } else {
                format!("{}  {}", styled(style, padded(state, states)), styled(PLAIN, details))
            };
            text += &format!("{}  {}  {rest}\n", padded(name, names), padded(revision, revisions));
        }
        if !self.edits.is_empty() {
            text += "\nTo review\n";
        }
        let shown = &self.edits[..self.edits.len().min(EDITS_IN_TEXT)];
        let width = column(shown.iter().map(|shared| &shared.edit.address));
        for SharedEdit { edit, hosts } in shown {
            text += &format!(
                "  {}  {}\n",
                padded(&edit.address, width),
                styled(PLAIN, format!("{} on {}", edit.status, some_of(hosts.clone())))
            );
        }
        if self.edits.len() > shown.len() {
            text += &format!(
                "  and {} more, which `--format json` has\n",
                self.edits.len() - shown.len()
            );
        }
        format!("{text}\n{}\n", styled(BOLD, self.summary()))
    }
}
