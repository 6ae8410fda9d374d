//! Many machines' status files as one overview. Only one file is in memory at a time.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::text::without_bom;
use crate::fs;
use crate::report::fleet::{FleetReport, Host, SharedEdit};
use crate::report::status::{Awaiting, Brief};
use crate::syntax::read_document;

/// So many of a host's drifted addresses are kept.
const ADDRESSES_KEPT: usize = 5;

pub struct Options {
    /// Files, or directories of `.json` files.
    pub paths: Vec<PathBuf>,
    /// The commit that every host should have, or its first digits.
    pub revision: Option<String>,
    /// In seconds.
    pub silent_after: i64,
}

/// A file that cannot be read is reported, and does not hide the others.
pub fn run(options: &Options) -> Result<FleetReport> {
    let (mut files, mut failures) = (Vec::new(), Vec::new());
    for path in &options.paths {
        if path.is_dir() {
            files.extend(
                fs::children(path)?
                    .into_iter()
                    .filter(|file| file.extension().is_some_and(|it| it == "json")),
            );
        } else {
            files.push(path.clone());
        }
    }
    if files.is_empty() {
        return Err(Error::new("there is no status file")
            .help("write one on each host, with `hermesctl status --format json`"));
    }
    let mut overview = Overview::default();
    for file in files {
        match read(&file) {
            Ok((brief, time)) => overview.add(brief, time),
            Err(error) => failures.push(error),
        }
    }
    Ok(FleetReport { failures, ..overview.finish(options) })
}

fn read(path: &Path) -> Result<(Brief, Timestamp)> {
    #[derive(Deserialize)]
    struct Head {
        format: u32,
    }
    let not_status = |cause: &dyn std::fmt::Display| {
        Error::new(format!("{} is not a machine's status: {cause}", path.display()))
            .help("write it again, with `hermesctl status --format json`")
    };
    let text = read_document(path)?;
    let text = without_bom(&text);
    if let newer @ 2.. =
        serde_json::from_str::<Head>(text).map_err(|cause| not_status(&cause))?.format
    {
        return Err(Error::newer_format(path.display(), newer));
    }
    let brief: Brief = serde_json::from_str(text).map_err(|cause| not_status(&cause))?;
    let time = brief
        .time
        .parse()
        .ok()
        .filter(|_| !brief.host.is_empty())
        .ok_or_else(|| not_status(&"it lacks a host or a time"))?;
    Ok((brief, time))
}

#[derive(Default)]
struct Overview {
    /// By host and home. Each has the time of its status, and the numbers of its edits.
    hosts: BTreeMap<(String, PathBuf), (Host, Timestamp, Vec<usize>)>,
    edits: HashMap<Awaiting, usize>,
    /// When any host first had each commit.
    first_seen: HashMap<String, String>,
}

impl Overview {
    /// Of two files from one home, the newer counts.
    fn add(&mut self, brief: Brief, time: Timestamp) {
        let key = (brief.host.clone(), brief.home.clone());
        if self.hosts.get(&key).is_some_and(|(_, other, _)| *other > time) {
            return;
        }
        if let Some((revision, since)) = brief.revision.clone().zip(brief.revision_since) {
            let first = self.first_seen.entry(revision).or_insert(since.clone());
            *first = since.min(first.clone());
        }
        let host = Host {
            host: brief.host,
            home: brief.home,
            labels: brief.labels,
            time: brief.time,
            revision: brief.revision,
            dirty: brief.dirty,
            generation: brief.generation,
            behind: false,
            silent: false,
            drift: brief.drift,
            changes: brief.changes.len(),
            drifted: brief
                .changes
                .iter()
                .take(ADDRESSES_KEPT)
                .map(|change| change.address.clone())
                .collect(),
            review: brief.review.len(),
            failed_tasks: brief
                .boards
                .iter()
                .fold(0, |sum, board| board.progress.failed.saturating_add(sum)),
        };
        let number_of = |edit| {
            let next = self.edits.len();
            *self.edits.entry(edit).or_insert(next)
        };
        let edits = brief.review.into_iter().map(number_of).collect();
        self.hosts.insert(key, (host, time, edits));
    }

    /// Unless one is named, the newest commit is the one that reached its first host last.
    fn finish(self, options: &Options) -> FleetReport {
        let newest = self
            .first_seen
            .into_iter()
            .max_by_key(|(revision, since)| (since.clone(), revision.clone()));
        let revision = options.revision.clone().or(newest.map(|(revision, _)| revision));
        let (mut hosts, mut hosts_of_edit, now) =
            (Vec::new(), vec![Vec::new(); self.edits.len()], Timestamp::now());
        for (mut host, time, edits) in self.hosts.into_values() {
            host.behind = revision.as_ref().is_some_and(|wanted| {
                !host.revision.as_ref().is_some_and(|own| own.starts_with(wanted))
            });
            host.silent = now.as_second() - time.as_second() > options.silent_after;
            edits.into_iter().for_each(|number| hosts_of_edit[number].push(host.host.clone()));
            hosts.push(host);
        }
        hosts.sort_by_key(|host| {
            (!host.silent, host.drift.is_some(), !host.behind, host.drift == Some(false))
        });
        let mut edits = Vec::from_iter(self.edits.into_iter().map(|(edit, number)| SharedEdit {
            edit,
            hosts: std::mem::take(&mut hosts_of_edit[number]),
        }));
        edits.retain(|shared| !shared.hosts.is_empty());
        edits.sort_by(|a, b| (b.hosts.len(), &a.edit).cmp(&(a.hosts.len(), &b.edit)));
        FleetReport { revision, hosts, edits, failures: Vec::new() }
    }
}
