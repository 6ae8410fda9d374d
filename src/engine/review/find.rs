//! Compares the home with what was last applied. A manifest adds what it ignores, and what it
//! declares that is yet to be applied.

use std::collections::HashSet;

use super::{item, undeclared};
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::engine::describe;
use crate::engine::upstream::Sources;
use crate::engine::workspace::Workspace;
use crate::hermes::home;
use crate::kinds;
use crate::manifest::Manifest;
use crate::model::{Address, AddressPattern, KindId, PROFILE, Request, Unmanaged};
use crate::report::review::Item;
use crate::resolve::{PinningMode, Resolved};
use crate::resource::{Desired, Ledger, Resources};
use crate::survey::{Goal, OnUnreadable, Survey, SurveyOptions};

pub struct Findings {
    pub items: Vec<Item>,
    pub warnings: Vec<Warning>,
    /// The manifest's `policy.ignore`.
    pub ignore: Vec<AddressPattern>,
}

impl Findings {
    pub fn is_ignored(&self, item: &Item) -> bool {
        self.ignore.iter().any(|pattern| pattern.matches(&item.address))
    }

    pub fn without_ignored(mut self) -> Self {
        let mut items = std::mem::take(&mut self.items);
        items.retain(|item| !self.is_ignored(item));
        Self { items, ..self }
    }
}

/// Undeclared things are looked for only among the kinds that are `wanted`.
pub fn find(workspace: &Workspace, wanted: &dyn Fn(&KindId) -> bool) -> Result<Findings> {
    let mut warnings = Vec::new();
    let (manifest, resolved) = read_manifest(workspace).unwrap_or_else(|error| {
        warnings.push(Warning::new(
            "unreadable",
            format!("{error}; the home is reviewed without its manifest"),
        ));
        (Manifest::default(), None)
    });
    let last = workspace.state_dir()?.latest()?.ledger;
    let mut findings = compare(workspace, &manifest, resolved.as_ref(), last, wanted)?;
    findings.warnings.splice(..0, warnings);
    Ok(findings)
}

/// What differs and is not ignored, for a caller that has read the manifest and the state already.
pub fn differences(
    workspace: &Workspace,
    manifest: &Manifest,
    resolved: &Resolved,
    last: Ledger,
) -> Result<Vec<Item>> {
    Ok(compare(workspace, manifest, Some(resolved), last, &|_| true)?.without_ignored().items)
}

fn compare(
    workspace: &Workspace,
    manifest: &Manifest,
    resolved: Option<&Resolved>,
    last: Ledger,
    wanted: &dyn Fn(&KindId) -> bool,
) -> Result<Findings> {
    let declared = resolved.map(|resolved| &resolved.desired.resources);
    let goal = baseline(workspace, resolved, last)?;
    let (root, stats) = (workspace.root()?, workspace.stat_cache()?);
    let scan = SurveyOptions {
        root: &root,
        stats: Some(&stats),
        environment: &workspace.environment,
        on_unreadable: OnUnreadable::Skip,
    };
    let survey = Survey::take(&goal, scan)?;
    // Every entry of a broken file fails alike.
    let mut seen = HashSet::new();
    let unreadable = survey.unreadable.iter().filter(|error| seen.insert(error.to_string()));
    let mut warnings: Vec<_> = unreadable.map(|error| Warning::new("unreadable", error)).collect();

    let upstream = Sources::without_fetching(workspace, manifest);
    let context = item::Context { survey: &survey, declared, upstream: &upstream };
    let plan = survey.plan(&goal.request)?;
    let mut items: Vec<_> =
        plan.changes.iter().filter_map(|change| item::of_change(change, context)).collect();
    for profile in survey.desired.profiles() {
        if workspace.profile.as_ref().is_none_or(|only| *only == profile) {
            undeclared::add(&profile, wanted, manifest, context, &mut items);
            item::add_pending_writes(&profile, &survey, &mut items, &mut warnings)?;
        }
    }
    items.sort_by(|a, b| (a.status, &a.address).cmp(&(b.status, &b.address)));

    let secrets = survey.values_to_mask()?;
    for item in &mut items {
        describe::mask(&mut item.files, &secrets);
        item.summary.iter_mut().for_each(|summary| secrets.mask(summary));
    }
    Ok(Findings { items, warnings, ignore: manifest.policy.ignore.clone() })
}

fn read_manifest(workspace: &Workspace) -> Result<(Manifest, Option<Resolved>)> {
    if workspace.find_manifest()?.is_none() {
        return Ok((Manifest::default(), None));
    }
    let manifest = workspace.manifest()?;
    let resolved = workspace.resolve_ungated(&manifest, PinningMode::Report)?;
    Ok((manifest, Some(resolved)))
}

/// What was last applied, as a goal that also reports what is undeclared in any profile.
fn baseline(workspace: &Workspace, resolved: Option<&Resolved>, last: Ledger) -> Result<Goal> {
    let (mut resources, content) = match resolved {
        Some(resolved) => (resolved.desired.resources.clone(), resolved.content.clone()),
        None => (Resources::new(), workspace.stored_content()?),
    };
    // These cannot be compared without reading their secrets, or without running their tasks.
    resources.retain(|_, resource| !resource.holds_secret() && resource.run_key().is_none());
    resources.extend(last.resources);
    for name in home::profiles(&workspace.root()?)? {
        resources.entry(Address::top_level(PROFILE, name)).or_insert_with(kinds::bare_profile);
    }
    let desired = Desired { resources, unmanaged: Unmanaged::Report, ..Desired::default() };
    let request = Request { profile: workspace.profile.clone(), ..Request::default() };
    Ok(Goal::new(desired, content, request))
}
