//! The edits that keep Hermes's own records of skills true: its hub lock, and its usage file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::kind::{KIND, Skill, area};
use super::learning;
use crate::hermes::hub;
use crate::hermes::usage::{self, Usage};
use crate::model::Reason;
use crate::resource::{Change, Editing, FileEdit};
use crate::scan::Verdict;
use crate::source::Trust;

pub fn edits(editing: Editing<'_>) -> Vec<FileEdit<'_>> {
    let mut by_profile: BTreeMap<PathBuf, Vec<&Change>> = BTreeMap::new();
    for change in editing.of_kind(KIND) {
        by_profile.entry(area(change.address, editing.context.layout)).or_default().push(change);
    }
    let mut edits = Vec::new();
    for (skills_dir, changes) in by_profile {
        edits.extend(hub_edit(&skills_dir, &changes, editing));
        edits.extend(changes.iter().filter_map(|change| protection_edit(&skills_dir, change)));
        edits.extend(changes.iter().filter_map(|change| learning::usage_edit(&skills_dir, change)));
    }
    edits
}

fn hub_edit<'a>(
    skills_dir: &Path,
    changes: &[&'a Change<'a>],
    editing: Editing<'a>,
) -> Option<FileEdit<'a>> {
    let (mut installs, mut removals) = (Vec::new(), Vec::new());
    for change in changes {
        let contents = editing.hub_contents.get(change.address);
        if let Some((skill, contents)) = change.subject().desired_as::<Skill>().zip(contents) {
            installs.push(hub::Install {
                key: skill.key(),
                install_path: &skill.dir,
                digest: skill.digest,
                contents,
                source: &skill.origin.source,
                revision: skill.origin.revision.as_deref(),
                trust: skill.origin.trust.unwrap_or(Trust::Community).name(),
                verdict: skill.origin.verdict.map_or("n/a", Verdict::name),
            });
        }
        // If Hermes has installed its own in the place of ours, that entry is not ours to remove.
        let is_our_entry = change.observed.recorded.is_some()
            || matches!(change.reason, Reason::Unmanaged | Reason::Discarded | Reason::Denied);
        let learns = change.subject().desired_as::<Skill>().is_some_and(|skill| skill.learn);
        let hub = editing.context.files.read::<hub::Entries>(hub::path(skills_dir));
        let has_entry = hub.is_ok_and(|hub| hub.get(&change.address.name).is_some());
        if has_entry && (learns || (change.desired.is_none() && is_our_entry)) {
            removals.push(change.address.name.as_str());
        }
    }
    if installs.is_empty() && removals.is_empty() {
        return None;
    }

    let now = Timestamp::now();
    let mut log: String = installs.iter().map(|install| install.audit_line(now)).collect();
    log.extend(removals.iter().map(|key| hub::uninstall_audit_line(key, now)));
    let mut edit = FileEdit::new(hub::path(skills_dir), move |lock: &mut hub::LockFile| {
        lock.edit(&installs, &removals, now)
    });
    edit.log = Some((hub::audit_path(skills_dir), log));
    Some(edit)
}

fn protection_edit<'a>(skills_dir: &Path, change: &Change<'a>) -> Option<FileEdit<'a>> {
    let (desired, last) =
        (change.subject().desired_as::<Skill>(), change.subject().last_as::<Skill>());
    if !desired.into_iter().chain(last).any(|skill| skill.protect) {
        return None;
    }
    Some(FileEdit::new(usage::path(skills_dir), move |usage: &mut Usage| {
        // Its name may have changed, so the old record is cleared first.
        if let Some(skill) = last {
            usage.set_protection(skill.key(), &skill.facts.name, false);
        }
        if let Some(skill) = desired {
            usage.set_protection(skill.key(), &skill.facts.name, skill.protect);
        }
        Ok(())
    }))
}
