//! Finds what the agent edited, created or has waiting for approval. It needs no manifest: the
//! home is compared with what was last applied.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::describe::{self, Hunks};
use super::workspace::Workspace;
use crate::base::error::Result;
use crate::base::text::shell_word;
use crate::base::warning::Warning;
use crate::hermes::home;
use crate::hermes::installed::Installed;
use crate::kinds::skill::{self, Maker, SkillHistory};
use crate::model::{Action, Address, PROFILE, Profile, Reason, Request, Unmanaged};
use crate::report::review::{Item, ReviewReport, Status};
use crate::resource::{Change, Desired, Resource};
use crate::survey::{Goal, OnUnreadable, ScanOptions, Survey};
use crate::{kinds, tree};

const NO_BASE: &str = "what was installed is no longer stored; try `hermesctl plan --diff`";
const NEWER_BUNDLED: &str = "Hermes's own version has changed too, and the diff has both changes";

pub struct Options {
    /// Show every changed line.
    pub diffs: bool,
}

pub fn run(workspace: &Workspace, options: Options) -> Result<ReviewReport> {
    let (root, cache_dir) = (workspace.root()?, workspace.cache_dir()?);
    let goal = baseline(workspace)?;
    let scan = ScanOptions {
        root: &root,
        cache_dir: Some(&cache_dir),
        environment: &workspace.environment,
        on_unreadable: OnUnreadable::Skip,
    };
    let survey = Survey::take(&goal, scan)?;
    let plan = survey.plan(&goal.request)?;
    // Hermes is only asked if a bundled skill was edited.
    let hermes = LazyCell::new(|| workspace.installed_hermes());
    let mut items: Vec<_> = plan
        .changes
        .iter()
        .filter_map(|change| item(change, &survey, &|| hermes.as_ref()))
        .collect();

    // Every entry of a broken file fails alike.
    let mut seen = HashSet::new();
    let unreadable = survey.unreadable.iter().filter(|error| seen.insert(error.to_string()));
    let mut warnings: Vec<_> = unreadable.map(|error| Warning::new("unreadable", error)).collect();
    for profile in survey.desired.profiles() {
        if workspace.profile.as_ref().is_none_or(|only| *only == profile) {
            add_pending_writes(&profile, &survey, &mut items, &mut warnings)?;
        }
    }
    items.sort_by(|a, b| (a.status, &a.address).cmp(&(b.status, &b.address)));

    let secrets = survey.values_to_mask()?;
    for item in &mut items {
        describe::mask(&mut item.files, &secrets);
        if let Some(summary) = &mut item.summary {
            secrets.mask(summary);
        }
        if !options.diffs {
            item.files.iter_mut().for_each(tree::diff::FileChange::hide_hunks);
        }
    }
    Ok(ReviewReport {
        home: root,
        items,
        warnings: warnings.iter().map(Warning::to_string).collect(),
        warning_details: warnings,
    })
}

/// What was last applied, as a goal that also reports what is undeclared in any profile.
fn baseline(workspace: &Workspace) -> Result<Goal> {
    let state_dir = workspace.state_dir()?;
    let mut resources = state_dir.latest()?.ledger.resources;
    for name in home::profiles(&state_dir.root)? {
        resources.entry(Address::top_level(PROFILE, name)).or_insert_with(kinds::bare_profile);
    }
    let desired = Desired { resources, unmanaged: Unmanaged::Report, ..Desired::default() };
    let request = Request { profile: workspace.profile.clone(), ..Request::default() };
    Ok(Goal::new(desired, workspace.stored_content()?, request))
}

/// `change` is what would restore the baseline.
fn item<'a>(
    change: &Change,
    survey: &Survey,
    hermes: &dyn Fn() -> Option<&'a Installed>,
) -> Option<Item> {
    let is_edited = change.reason == Reason::Edited
        || (change.reason == Reason::Outdated && !change.observed.is_as_applied(change.last));
    if !is_edited && !matches!(change.action, Action::Create | Action::Unmanaged) {
        return None;
    }
    let SkillHistory { maker, installed_by_us, counts } =
        SkillHistory::of(change, survey.context());
    let released = survey.last.released.get(change.address);
    let base = change.last.map_or(installed_by_us, Resource::digest);
    let base = base.or(released.map(|released| released.digest));
    let declared_source =
        change.last.and_then(Resource::origin).map(|origin| origin.source.clone());
    let declared_source = declared_source
        .or(released.map(|released| released.source.clone()))
        .unwrap_or("the manifest".into());

    let mut original = None;
    if matches!(maker, Maker::Bundled) && base.is_none() && change.last.is_none() {
        original =
            hermes().and_then(|hermes| skill::bundled_original(change, hermes, survey.context()));
    }

    let (status, origin) = match maker {
        _ if change.action == Action::Create => (Status::Removed, declared_source),
        _ if is_edited => (Status::Edited, declared_source),
        Maker::Unknown | Maker::BackgroundReview if released.is_some() => {
            (Status::Edited, declared_source)
        }
        // Without a state, only Hermes's record says that it is ours.
        _ if base.is_some() && base == change.observed.digest() => return None,
        Maker::Hub(source) if base.is_some() => (Status::Edited, source),
        _ if base.is_some() => (Status::Edited, declared_source),
        Maker::Bundled => (Status::Edited, "Hermes's bundled skills".into()),
        Maker::Hub(source) => (Status::Installed, source),
        Maker::BackgroundReview => (Status::Created, "the agent's background review".into()),
        Maker::Unknown => (Status::Created, "the agent or a person".into()),
    };
    let is_value = change.last.is_some() && base.is_none();
    let files = match status {
        Status::Edited if is_value => edited_fields(change),
        Status::Edited | Status::Created => match &original {
            Some((tree, _)) => describe::edits_of(tree, change, Hunks::Shown),
            None => describe::edits_since(base, change, &survey.content, Hunks::Shown),
        },
        _ => None,
    };
    let summary = match files {
        None if is_value && status == Status::Edited => edited_value(change),
        _ if released.is_some() => Some("no longer declared".into()),
        _ if matches!(original, Some((_, false))) => Some(NEWER_BUNDLED.into()),
        None if base.is_some() && change.last.is_none() => Some(NO_BASE.into()),
        _ => None,
    };
    let hint = if status == Status::Removed {
        let address = shell_word(&change.address.to_string());
        Some(format!("restore it: hermesctl apply --target {address}"))
    } else {
        describe::adoption_hint(change)
    };
    let (address, files) = (change.address.clone(), files.unwrap_or_default());
    Some(Item { address, status, origin, id: None, summary, counts, files, hint })
}

/// From what was applied to what is there, even for a kind that a plan would simply overwrite.
fn edited_fields(change: &Change) -> Option<Vec<tree::diff::FileChange>> {
    describe::fields_changed(&Change { action: Action::Conflict, ..*change })
}

fn edited_value(change: &Change) -> Option<String> {
    let last = change.last?;
    Some(describe::difference(last, last.state().value()?, change.observed.value()?))
}

fn add_pending_writes(
    profile: &Profile,
    survey: &Survey,
    items: &mut Vec<Item>,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    for write in skill::pending_writes(profile, survey.context())? {
        match write {
            Ok(write) => items.push(Item {
                address: write.address,
                status: Status::Pending,
                origin: write.origin,
                hint: Some(format!(
                    "in a Hermes chat: /skills approve {0}, or /skills reject {0}",
                    write.id
                )),
                id: Some(write.id),
                summary: Some(write.summary),
                counts: write.counts,
                files: write.files,
            }),
            Err(error) => warnings.push(Warning::new("unreadable-pending-write", error)),
        }
    }
    Ok(())
}
