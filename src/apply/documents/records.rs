//! The edits that keep Hermes's own records of skills and plugins true.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::{Batch, Document, Phase};
use crate::hermes::plugins::Provenance;
use crate::hermes::usage::{self, Usage};
use crate::hermes::{bundled, discovery, home, hub};
use crate::plan::{Action, Change, Reason};
use crate::resource::{Address, BundledSkills, Kind, Resource};
use crate::scan::Verdict;
use crate::source::Trust;

pub fn hub_lock<'a>(
    batch: &Batch<'a>,
    contents: &'a HashMap<&Address, hub::Contents>,
) -> Option<Document<'a>> {
    let skills = batch.pick(|change| change.address.kind == Kind::Skill)?;
    let installs = skills.iter().filter_map(|change| {
        let (skill, contents) = (change.desired?.as_skill()?, contents.get(change.address)?);
        Some(hub::Install {
            key: skill.key(),
            install_path: &skill.dir,
            digest: skill.digest,
            contents,
            source: &skill.origin.source,
            revision: skill.origin.revision.as_deref(),
            trust: skill.origin.trust.unwrap_or(Trust::Community).name(),
            verdict: skill.origin.verdict.map_or("n/a", Verdict::name),
        })
    });
    // If Hermes has installed its own in the place of ours, that entry is not ours to remove.
    let is_unlisted = |change: &&&Change| {
        let is_ours = change.found.recorded.is_some() || change.reason == Reason::Unmanaged;
        change.desired.is_none() && is_ours
    };
    let removals: Vec<_> = skills.iter().filter(is_unlisted).map(|it| &*it.address.name).collect();
    let installs: Vec<_> = installs.collect();
    if installs.is_empty() && removals.is_empty() {
        return None;
    }

    let (now, skills) = (Timestamp::now(), home::skills_dir(&batch.home));
    let removed = removals.iter().map(|key| hub::uninstall_audit_line(key, now));
    let log = installs.iter().map(|install| install.audit_line(now)).chain(removed).collect();
    let path = hub::path(&skills);
    let edit = move |text: Option<&str>| hub::edit(text, &path, &installs, &removals, now);
    let document = batch.document(hub::path(&skills), edit).locked_beside();
    Some(Document { log: Some((hub::audit_path(&skills), log)), ..document })
}

pub fn usage<'a>(batch: &Batch<'a>) -> Option<Document<'a>> {
    let changes = batch.pick(|change| {
        let sides = [change.desired, change.last].into_iter().flatten();
        change.address.kind == Kind::Skill
            && sides.filter_map(Resource::as_skill).any(|it| it.protect)
    })?;
    let path = usage::path(&home::skills_dir(&batch.home));
    let document = batch.document(path.clone(), move |text| {
        let mut usage = Usage::parse(text, &path)?;
        for change in &changes {
            for (side, protect) in [(change.last, false), (change.desired, true)] {
                if let Some(skill) = side.and_then(Resource::as_skill) {
                    usage.set_protection(skill.key(), &skill.facts.name, protect && skill.protect);
                }
            }
        }
        usage.render().map(Some)
    });
    Some(document.locked_beside())
}

pub fn provenance<'a>(batch: &Batch<'a>) -> Option<Document<'a>> {
    fn pin(side: Option<&Resource>) -> Option<(&str, &str)> {
        side?.as_plugin()?.pin()
    }
    let changes = batch.pick(|change| {
        let is_stray = change.address.kind == Kind::Plugin && change.reason == Reason::Unmanaged;
        is_stray || pin(change.desired).or(pin(change.last)).is_some()
    })?;
    let path = Provenance::path(&batch.home);
    let document = batch.document(path.clone(), move |text| {
        let mut records = Provenance::parse(text, &path)?;
        let changed = changes.iter().filter(|it| records.set(&it.address.name, pin(it.desired)));
        (changed.count() > 0).then(|| records.render()).transpose()
    });
    Some(document.locked_beside())
}

pub fn bundled_manifest<'a>(batch: &Batch<'a>) -> Option<Document<'a>> {
    batch.pick(|change| {
        let unbundles = change.desired == Some(&Resource::Marker(BundledSkills::Remove));
        change.reason == Reason::Bundled || (unbundles && change.action != Action::Claim)
    })?;
    let skills = home::skills_dir(&batch.home);
    let path = Some(bundled::manifest_path(&skills)).filter(|path| path.exists())?;
    let document = batch.document(path, move |text| {
        let present = discovery::find(&skills, |_| false).into_iter().map(|skill| skill.name);
        let present: HashSet<_> = present.collect();
        Ok(text.map(|text| bundled::without_missing(text, |name| present.contains(name))))
    });
    Some(document.in_phase(Phase::Last))
}
