//! The result of `diff`, which `history N` and `lock --upgrade` use too.

use serde::Serialize;

use super::markdown::{self, Room};
use super::render::Render;
use super::style::{BOLD, PLAIN, Paths, YELLOW, column, padded, styled};
use super::{text, wording};
use crate::base::text::count;
use crate::base::warning::Warning;
use crate::model::Action;
use crate::scan::Reach;
use crate::tree::diff::FileChange;

pub const EVERYONE: &str = "*";
const NAMES_SHOWN: usize = 12;

#[derive(Serialize)]
pub struct DiffReport {
    /// The commit that the working tree is compared with.
    pub base: Option<String>,
    pub changed: bool,
    /// How the lock differs, a line each.
    pub pins: Vec<String>,
    /// The pressing ones first.
    pub groups: Vec<Group>,
    pub warnings: Vec<String>,
    pub warning_details: Vec<Warning>,
}

/// The changes that the same machines get.
#[derive(Serialize)]
pub struct Group {
    /// Overlays, two of them joined by ` + `, or `*` for every machine.
    pub to: Vec<String>,
    pub except: Vec<String>,
    /// The one system on which they get it, if not on all.
    pub os: Option<&'static str>,
    /// Its changes run code, loosen a rule or start a task.
    pub pressing: bool,
    pub changes: Vec<Difference>,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Difference {
    /// Of a resource, or a rule such as `policy.unmanaged`.
    pub address: String,
    pub is_rule: bool,
    /// What an apply does in a home that has not drifted.
    pub action: Action,
    pub reason: String,
    pub runs_code: bool,
    pub loosens: bool,
    pub starts_task: bool,
    /// What a skill or plugin reaches that it did not before.
    pub reach: Reach,
    pub files: Vec<FileChange>,
}

impl Difference {
    pub fn plain(address: String, action: Action, reason: String) -> Self {
        Self {
            address,
            is_rule: false,
            action,
            reason,
            runs_code: false,
            loosens: false,
            starts_task: false,
            reach: Reach::default(),
            files: Vec::new(),
        }
    }

    pub fn is_pressing(&self) -> bool {
        !self.marks().is_empty()
    }

    fn marks(&self) -> String {
        let marks = [
            (self.runs_code, "  [runs code]"),
            (self.loosens, "  [loosens a rule]"),
            (self.starts_task, "  [starts a task]"),
        ];
        marks.into_iter().filter(|(has, _)| *has).map(|(_, mark)| mark).collect()
    }
}

/// A line for each, and its changed lines.
pub fn lines(changes: &[Difference]) -> String {
    let width = column(changes.iter().map(|change| &change.address));
    let line = |change: &Difference| {
        let head = format!("{} {}", wording::symbol(change.action), padded(&change.address, width));
        let (head, reason) =
            (styled(text::color(change.action), head), styled(PLAIN, &change.reason));
        format!(
            "  {head}  {reason}{}\n{}",
            styled(YELLOW.bold(), change.marks()),
            text::diffs(&change.files)
        )
    };
    changes.iter().map(line).collect()
}

impl Group {
    fn who(&self) -> String {
        let names = |names: &[String]| match names.len().saturating_sub(NAMES_SHOWN) {
            0 => names.join(", "),
            more => format!("{} and {more} more", names[..NAMES_SHOWN].join(", ")),
        };
        let mut who = if self.to.iter().any(|name| name == EVERYONE) {
            "every machine".to_owned()
        } else {
            names(&self.to)
        };
        if let Some(os) = self.os {
            who += &format!(" on {os}");
        }
        if !self.except.is_empty() {
            who += &format!(", but not {}", names(&self.except));
        }
        who
    }
}

impl DiffReport {
    pub fn new(pins: Vec<String>, groups: Vec<Group>) -> Self {
        let changed = !pins.is_empty() || !groups.is_empty();
        Self {
            base: None,
            changed,
            pins,
            groups,
            warnings: Vec::new(),
            warning_details: Vec::new(),
        }
    }

    pub fn add_warnings(&mut self, warnings: impl IntoIterator<Item = Warning>) {
        for warning in warnings {
            self.warnings.push(warning.to_string());
            self.warning_details.push(warning);
        }
    }

    pub fn hide_diffs(&mut self) {
        let changes = self.groups.iter_mut().flat_map(|group| &mut group.changes);
        changes.flat_map(|change| &mut change.files).for_each(FileChange::hide_hunks);
    }

    fn summary(&self) -> String {
        let changes = || self.groups.iter().flat_map(|group| &group.changes);
        let mut parts = vec![if self.groups.is_empty() {
            "No machine changes".to_owned()
        } else {
            count(changes().count(), "change")
        }];
        if let pressing @ 1.. = changes().filter(|change| change.is_pressing()).count() {
            parts.push(format!("{pressing} to look at first"));
        }
        if !self.pins.is_empty() {
            parts.push(format!("{} changed", count(self.pins.len(), "pin")));
        }
        let against =
            self.base.as_ref().map_or(String::new(), |commit| format!(", against {:.7}", commit));
        format!("{}{against}.", parts.join(", "))
    }

    /// `notes` are further headings, each with its lines.
    pub fn markdown(&self, title: &str, notes: &[(&str, &[String])]) -> String {
        let mut out = format!("### {title}\n\n**{}**\n", self.summary());
        let own = [("Pins", &self.pins[..]), ("Warnings", &self.warnings[..])];
        let notes: String = notes
            .iter()
            .chain(&own)
            .map(|(heading, lines)| markdown::notes(heading, lines))
            .collect();
        let (mut room, mut listed, mut left_out) =
            (Room::beside(out.len() + notes.len()), Vec::new(), 0);
        for group in &self.groups {
            let lead = if group.pressing { "Look first, for" } else { "For" };
            let heading = format!("\n<h4>{lead} {}</h4>\n", markdown::code(&group.who()));
            let (width, has_room) = (
                column(group.changes.iter().map(|change| &change.address)),
                room.take(&(heading.clone() + "```diff```")),
            );
            let mut lines = String::new();
            for change in &group.changes {
                let (address, reason) = (
                    padded(&markdown::clipped(&change.address), width),
                    markdown::clipped(&change.reason),
                );
                let line = format!(
                    "{} {address}  {reason}{}\n",
                    wording::symbol(change.action),
                    change.marks()
                );
                if has_room && room.take(&line) {
                    lines += &line;
                    listed.push((change.address.as_str(), &change.files[..]));
                } else {
                    left_out += 1;
                }
            }
            if !lines.is_empty() {
                out += &(heading + &markdown::block("diff", &lines));
            }
        }
        out += &(markdown::left_out(left_out, "change", "json") + &notes);
        markdown::show_diffs(&listed, "json", &mut room, &mut out);
        out
    }
}

impl Render for DiffReport {
    fn text(&self, _paths: &Paths) -> String {
        let mut sections =
            Vec::from_iter(self.groups.iter().map(|group| {
                format!("For {}\n{}", styled(BOLD, group.who()), lines(&group.changes))
            }));
        if !self.pins.is_empty() {
            sections.push(format!(
                "Pins\n{}",
                self.pins
                    .iter()
                    .map(|line| format!("  {}\n", styled(PLAIN, line)))
                    .collect::<String>()
            ));
        }
        sections.push(styled(BOLD, self.summary()) + "\n");
        sections.join("\n")
    }
}
