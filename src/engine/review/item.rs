//! Puts one difference between the home and the baseline into words.

use crate::base::error::Result;
use crate::base::text::shell_word;
use crate::base::warning::Warning;
use crate::engine::describe::{self, Hunks};
use crate::kinds::skill::{self, Maker, SkillHistory};
use crate::model::{Action, OnEdit, Profile, Reason};
use crate::report::review::{Item, Status};
use crate::resource::{Adoption, Change, Ownership, Resource, Resources, Upstream, WhenUndeclared};
use crate::survey::Survey;
use crate::tree::Digest;
use crate::tree::diff::FileChange;

const NO_BASE: &str = "what was installed is no longer stored; try `hermesctl plan --diff`";
const NEWER_BUNDLED: &str = "Hermes's own version has changed too, and the diff has both changes";
pub const ANYBODY: &str = "the agent or a person";

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub survey: &'a Survey,
    /// What the manifest declares now, if there is one.
    pub declared: Option<&'a Resources>,
    pub upstream: &'a dyn Upstream,
}

/// `change` is what would restore the baseline.
pub fn of_change(change: &Change, context: Context) -> Option<Item> {
    let declared = context.declared.and_then(|declared| declared.get(change.address));
    if declared.is_some_and(|declared| change.observed.state == Some(declared.state())) {
        return None;
    }
    if change.action == Action::Create || change.reason == Reason::Removed {
        return removed(change, declared, context);
    }
    let is_edited = match change.reason {
        Reason::Edited | Reason::NotOurs | Reason::Merged | Reason::Overlap | Reason::Unfetched => {
            true
        }
        Reason::Outdated
            if change.last.is_none() && change.observed.ownership == Ownership::Replaceable =>
        {
            false
        }
        Reason::Outdated => !change.observed.is_as_applied(change.last),
        Reason::Blocked => {
            change.observed.content.is_some() && !change.observed.is_as_applied(change.last)
        }
        // An edit that stands may also have records to put right.
        Reason::Repair | Reason::Unrecorded | Reason::AsDesired | Reason::NewOrigin => {
            change.observed.digest().is_some()
                && change.observed.digest() != change.desired?.digest()
        }
        _ => false,
    };
    if !is_edited && change.action != Action::Unmanaged {
        return None;
    }
    let mut item = edited_or_created(change, is_edited, context)?;
    // The manifest may have moved on from the baseline, and then decides what can be advised.
    let desired = declared.or(change.desired);
    let lets_edit_stand = desired.is_some_and(|desired| {
        desired.on_edit() == OnEdit::Merge && merges_cleanly(change, desired, context.survey)
    }) && change.reason != Reason::NotOurs;
    let action = if is_edited && !lets_edit_stand { Action::Conflict } else { change.action };
    let as_declared = Change { desired, action, ..*change };
    item.hint = describe::adoption_hint(&as_declared);
    item.adoptable = item.hint.is_some() && is_adoptable(change);
    item.mergeable = item.adoptable && describe::needs_merge(&as_declared);
    if item.hint.is_none() {
        let obstacle = change.observed.check_copyable().err();
        item.summary = obstacle.map(|error| error.with_remedy()).or(item.summary);
        if change.observed.blocked.is_none() {
            item.hint = Some(format!(
                "drop it: hermesctl discard {}",
                shell_word(&change.address.to_string())
            ));
        }
    }
    Some(item)
}

/// Whether the edit and the manifest's version go together, as far as that is known without a fetch.
fn merges_cleanly(change: &Change, desired: &Resource, survey: &Survey) -> bool {
    let (base, wanted) = (change.observed.base(change.last), desired.digest());
    let tree = |digest: Option<Digest>| survey.content.cached(&digest?).ok()?;
    if base == wanted {
        return true;
    }
    match (tree(base), change.observed.read(), tree(wanted)) {
        (Some(base), Ok(edit), Some(source)) => desired.merge(&base, &edit, &source).is_ok(),
        _ => false,
    }
}

fn is_adoptable(change: &Change) -> bool {
    change.resource().is_none_or(|resource| resource.info().adoption == Adoption::Allowed)
}

fn source_of(resource: Option<&Resource>) -> Option<String> {
    resource?.origin().map(|origin| origin.source.clone())
}

fn removed(change: &Change, declared: Option<&Resource>, context: Context) -> Option<Item> {
    // What was never applied is only yet to come, and what has left the manifest is not missed.
    let in_home = context.survey.home.latest.ledger.resources.get(change.address);
    let applied = change.last.or(in_home).map(|last| last.state());
    if (applied.is_none() && change.reason != Reason::Removed)
        || (context.declared.is_some() && declared.is_none())
    {
        return None;
    }
    let origin = source_of(change.resource()).unwrap_or("the manifest".into());
    let mut item = Item::new(change.address, Status::Removed, origin);
    item.counts = SkillHistory::of(change, context.survey.context()).counts;
    let address = shell_word(&change.address.to_string());
    let is_left_to_agent = change.reason == Reason::Removed;
    let force = if is_left_to_agent { " --force" } else { "" };
    let mut hint = format!("restore it: hermesctl apply{force} --target {address}");
    if change.observed.ownership == Ownership::Archived {
        item.summary = Some("the curator archived it, or merged it into another skill".into());
    }
    let is_as_applied = declared
        .is_none_or(|declared| declared.digest().is_none() || Some(declared.state()) == applied);
    if is_as_applied
        && is_adoptable(change)
        && change.resource()?.info().when_undeclared != WhenUndeclared::Keep
    {
        item.adoptable = true;
        item.is_deleted_by_agent =
            is_left_to_agent && change.observed.ownership == Ownership::Removed;
        hint += &format!("; or drop it everywhere: hermesctl adopt {address}");
    }
    item.hint = Some(hint);
    Some(item)
}

fn edited_or_created(change: &Change, is_edited: bool, context: Context) -> Option<Item> {
    let survey = context.survey;
    let SkillHistory { maker, installed_by_us, counts } =
        SkillHistory::of(change, survey.context());
    let released = survey.last.released.get(change.address);
    let base = match change.last {
        Some(last) => last.digest(),
        None => installed_by_us.or(released.map(|released| released.digest)),
    };
    let base = base.or_else(|| change.desired?.digest());
    let source = source_of(change.resource()).or(released.map(|released| released.source.clone()));
    let source = source.unwrap_or("the manifest".into());

    let mut original = None;
    if matches!(maker, Maker::Bundled) && base.is_none() {
        let hermes = context.upstream.installed_hermes();
        original =
            hermes.and_then(|hermes| skill::bundled_original(change, hermes, survey.context()));
    }
    let (status, origin) = match maker {
        _ if is_edited => (Status::Edited, source),
        Maker::Unknown | Maker::BackgroundReview if released.is_some() => (Status::Edited, source),
        // Without a state, only Hermes's record says that it is ours.
        _ if base.is_some() && base == change.observed.digest() => match context.declared {
            Some(declared) if !declared.contains_key(change.address) => {
                (Status::Installed, "an earlier manifest".into())
            }
            _ => return None,
        },
        Maker::Hub(source) if base.is_some() => (Status::Edited, source),
        _ if base.is_some() => (Status::Edited, source),
        Maker::Bundled => (Status::Edited, "Hermes's bundled skills".into()),
        Maker::Hub(source) => (Status::Installed, source),
        Maker::BackgroundReview => (Status::Created, "the agent's background review".into()),
        Maker::Unknown => (Status::Created, ANYBODY.into()),
    };

    let is_value = change.resource().is_some() && base.is_none();
    let files = match (status, &original) {
        (Status::Installed, _) => None,
        _ if is_value => edited_fields(change),
        (_, Some((tree, _))) => describe::edits_of(tree, change, Hunks::Shown),
        (_, None) => describe::edits_since(base, change, &survey.content, Hunks::Shown),
    };
    let summary = match files {
        None if is_value => edited_value(change),
        _ if released.is_some() => Some("no longer declared".into()),
        _ if matches!(original, Some((_, false))) => Some(NEWER_BUNDLED.into()),
        None if base.is_some() && change.last.is_none() => Some(NO_BASE.into()),
        _ if change.reason == Reason::NotOurs => {
            Some("the manifest declares another of this name".into())
        }
        _ => None,
    };
    Some(Item {
        summary,
        counts,
        files: files.unwrap_or_default(),
        ..Item::new(change.address, status, origin)
    })
}

/// From what was applied to what is there, even for a kind that a plan would simply overwrite.
fn edited_fields(change: &Change) -> Option<Vec<FileChange>> {
    describe::fields_changed(&Change { action: Action::Conflict, ..*change })
}

fn edited_value(change: &Change) -> Option<String> {
    let resource = change.resource()?;
    Some(describe::difference(resource, resource.state().value()?, change.observed.value()?))
}

pub fn add_pending_writes(
    profile: &Profile,
    survey: &Survey,
    items: &mut Vec<Item>,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    for write in skill::pending_writes(profile, survey.context())? {
        match write {
            Ok(write) => items.push(Item {
                hint: Some(format!(
                    "in a Hermes chat: /skills approve {0}, or /skills reject {0}",
                    write.id
                )),
                id: Some(write.id),
                summary: Some(write.summary),
                counts: write.counts,
                files: write.files,
                ..Item::new(&write.address, Status::Pending, write.origin)
            }),
            Err(error) => warnings.push(Warning::new("unreadable-pending-write", error)),
        }
    }
    Ok(())
}
