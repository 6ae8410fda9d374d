//! The result of `inspect`.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::Serialize;

use super::render::Render;
use super::style::{BOLD, PLAIN, Paths, column, padded, styled, verdict_color};
use crate::base::text::{count, one_line, printable};
use crate::scan;
use crate::source::Trust;
use crate::tree::Digest;

/// The width of the column of field names.
const LABEL_WIDTH: usize = 10;

#[derive(Serialize)]
pub struct InspectReport {
    pub source: String,
    /// A local source has none.
    pub trust: Option<Trust>,
    pub commit: Option<String>,
    pub version: Option<String>,
    #[serde(flatten)]
    pub contents: Contents,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Contents {
    Skills(Vec<Item>),
    Plugins(Vec<Item>),
}

/// One skill or plugin.
#[derive(Serialize)]
pub struct Item {
    pub name: String,
    pub description: String,
    pub digest: Digest,
    #[serde(flatten)]
    pub scan: scan::Report,
    pub reach: scan::Reach,
    pub index_tokens: u32,
    pub requires_env: Vec<String>,
    pub files: Vec<ListedFile>,
    /// Of the file that is shown.
    pub text: Option<String>,
}

#[derive(Serialize)]
pub struct ListedFile {
    pub path: String,
    pub bytes: usize,
    pub executable: bool,
}

impl Render for InspectReport {
    fn text(&self, _: &Paths) -> String {
        let revision = self.commit.clone().or(self.version.clone());
        let mut sections = vec![fields([
            ("Source", self.source.clone()),
            ("Revision", revision.unwrap_or_default()),
            ("Trust", self.trust.map(Trust::name).unwrap_or_default().to_owned()),
        ])];
        let (Contents::Skills(items) | Contents::Plugins(items)) = &self.contents;
        sections.extend(items.iter().map(Item::render));
        sections.join("\n")
    }
}

impl Item {
    fn reach_lines(&self) -> String {
        let scan::Reach { hosts, variables, credential_files, programs, installs } = &self.reach;
        let all = |names: &BTreeSet<String>| Vec::from_iter(names.iter().cloned()).join(", ");
        fields([
            ("Hosts", all(hosts)),
            ("Reads", all(variables)),
            ("Opens", all(credential_files)),
            ("Runs", all(programs)),
            ("Installs", all(installs)),
        ])
    }

    fn render(&self) -> String {
        let mut text = format!("{}\n", styled(BOLD, &self.name));
        text += &fields([
            ("About", self.description.split_whitespace().collect::<Vec<_>>().join(" ")),
            ("Needs", self.requires_env.join(", ")),
            ("Digest", self.digest.to_string()),
        ]);
        let verdict = styled(verdict_color(self.scan.verdict), self.scan.verdict.name());
        let _ = writeln!(text, "{}{verdict}", padded("Scan", LABEL_WIDTH));
        for finding in &self.scan.findings {
            let _ = writeln!(text, "  {finding}\n    {}", one_line(&finding.excerpt));
        }
        for note in &self.scan.notes {
            let _ = writeln!(text, "  note: {note}\n    {}", one_line(&note.excerpt));
        }
        text += &self.reach_lines();
        text += &fields([("Files", self.files.len().to_string())]);
        // A collection is shown in brief.
        let Some(shown) = &self.text else { return text };
        let width = column(self.files.iter().map(|file| &file.path));
        for ListedFile { path, bytes, executable } in &self.files {
            let (path, size) = (padded(path, width), count(*bytes, "byte"));
            let mode = if *executable { ", executable" } else { "" };
            let _ = writeln!(text, "  {path}  {size}{mode}");
        }
        format!("{text}\n{}\n", printable(shown.replace("\r\n", "\n").trim_end()))
    }
}

/// A line for each field that has a value.
fn fields<const N: usize>(fields: [(&str, String); N]) -> String {
    let filled = fields.into_iter().filter(|(_, value)| !value.is_empty());
    filled
        .map(|(name, value)| format!("{}{}\n", padded(name, LABEL_WIDTH), styled(PLAIN, value)))
        .collect()
}
