//! What the agent has done to a home since it was last applied, and what it is asking to do.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use crate::base::error::Result;
use crate::engine::describe;
use crate::hermes::discovery::{self, FoundSkill};
use crate::hermes::home;
use crate::hermes::pending::{self, Pending};
use crate::hermes::usage::Counts;
use crate::observe::{ProfileView, secrets_in_home};
use crate::plan::{Action, Change, Plan, Reason};
use crate::resolve::content::Content;
use crate::resource::{self, Address, Desired, Kind, Profile, Resource, Resources, Unmanaged};
use crate::secret::Known;
use crate::tree::diff::{self, FileChange};
use crate::tree::{Digest, Tree, disk};

const NO_BASE: &str = "what was installed is no longer stored; try `hermesctl plan --diff`";

#[derive(Default, Serialize)]
pub struct Review {
    pub items: Vec<Item>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Item {
    pub address: Address,
    pub status: Status,
    /// Where it came from, or who asks for the write.
    pub origin: String,
    /// Of a pending write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(flatten)]
    pub counts: Option<Counts>,
    pub files: Vec<FileChange>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Edited,
    Created,
    /// From Hermes's hub, and not declared.
    Installed,
    Removed,
    Pending,
}

/// What to compare a home with: the files and jobs that were applied, in every profile that it has.
pub fn baseline(root: &Path, mut applied: Resources) -> Result<Desired> {
    applied.retain(|address, resource| {
        resource.digest().is_some()
            || matches!(address.kind, Kind::Bundle | Kind::Cron | Kind::Volume)
    });
    for name in home::profiles(root)? {
        applied.insert(
            Address::new(&None, Kind::Profile, name),
            Resource::Profile { description: None },
        );
    }
    Ok(Desired { resources: applied, unmanaged: Unmanaged::Report, ..Desired::default() })
}

/// The secrets in the home, and every variable that was applied.
pub fn secrets(root: &Path, applied: &Resources) -> Known {
    let mut known = secrets_in_home(root);
    for (address, _) in resource::of_kind(applied, Kind::Env) {
        let view = ProfileView::new(root, address.owner());
        if let Some(entry) = view.env().ok().and_then(|env| env.get(&address.name)) {
            known.add(&address.name, &entry.value);
        }
    }
    known
}

impl Review {
    /// `plan` is the one that would restore the [`baseline`].
    pub fn of(plan: &Plan, content: &Content, root: &Path, profiles: &[Profile]) -> Result<Self> {
        let views: BTreeMap<_, _> =
            profiles.iter().map(|it| (it, ProfileView::new(root, it.as_deref()))).collect();
        let mut review = Self::default();
        for change in &plan.changes {
            review.items.extend(
                views.get(&change.address.profile).and_then(|view| item(change, view, content)),
            );
        }
        for (profile, view) in &views {
            let files = pending::files(&view.home)?;
            let skills = if files.is_empty() {
                Vec::new()
            } else {
                discovery::find(&view.skills, |_| false)
            };
            for file in files {
                match Pending::read(&file)
                    .and_then(|write| pending_item(write, profile, view, &skills))
                {
                    Ok(item) => review.items.push(item),
                    Err(error) => review.warnings.push(error.to_string()),
                }
            }
        }
        review.items.sort_by(|a, b| (a.status, &a.address).cmp(&(b.status, &b.address)));
        Ok(review)
    }

    pub fn mask(&mut self, secrets: &Known) {
        for item in &mut self.items {
            describe::mask(&mut item.files, secrets);
            item.summary.iter_mut().for_each(|summary| secrets.mask(summary));
        }
    }
}

fn item(change: &Change, view: &ProfileView, content: &Content) -> Option<Item> {
    let is_skill = change.address.kind == Kind::Skill;
    let path = change.found.path.as_ref();
    if path.is_none() && change.address.kind != Kind::Cron {
        return None;
    }
    let on_disk = path.filter(|_| is_skill).and_then(|it| FoundSkill::read(it, String::new()));
    let name = on_disk.map(|skill| skill.name).or_else(|| Some(change.last?.facts()?.name.clone()));
    let name = name.filter(|_| is_skill);
    let declared = || {
        change.last.and_then(Resource::origin).map_or("the manifest".into(), |it| it.source.clone())
    };
    let installed = || view.hub().ok()?.get(&change.address.name).filter(|_| is_skill)?.spelling();
    let is_seeded =
        || name.as_ref().is_some_and(|name| view.seeded().is_ok_and(|it| it.contains(name)));
    let base = change.last.map_or_else(|| recorded(change, view), Resource::digest);

    let (status, origin) = match (change.action, change.reason) {
        (Action::Create, _) => (Status::Removed, declared()),
        (_, Reason::Edited) => (Status::Edited, declared()),
        (Action::Unmanaged, _) if base.is_some() && base == change.found.digest() => return None,
        (Action::Unmanaged, _) if base.is_some() => {
            (Status::Edited, installed().unwrap_or_else(declared))
        }
        (Action::Unmanaged, _) if is_seeded() => (Status::Edited, "Hermes's bundled skills".into()),
        (Action::Unmanaged, _) => match installed() {
            Some(source) => (Status::Installed, source),
            None if name
                .as_ref()
                .is_some_and(|it| view.usage().is_ok_and(|usage| usage.is_agent_made(it))) =>
            {
                (Status::Created, "the agent's background review".into())
            }
            None => (Status::Created, "the agent or a person".into()),
        },
        _ => return None,
    };
    let files = match status {
        Status::Edited if base.is_none() && change.last.is_some() => describe::record(change),
        Status::Edited | Status::Created => describe::edits_since(base, change, content, true),
        _ => None,
    };
    let lacks_base = files.is_none() && base.is_some() && change.last.is_none();
    Some(Item {
        address: change.address.clone(),
        status,
        origin,
        id: None,
        summary: lacks_base.then(|| NO_BASE.into()),
        counts: name.and_then(|name| Some(view.usage().ok()?.counts(&name))),
        files: files.unwrap_or_default(),
    })
}

/// What Hermes's record says that we installed at this skill's place. It stands in for a lost state.
fn recorded(change: &Change, view: &ProfileView) -> Option<Digest> {
    let entry = view.hub().ok()?.get(&change.address.name)?;
    let place = view.skills.join(entry.install_path.as_ref()?);
    entry.digest().filter(|_| change.found.path.as_ref() == Some(&place))
}

fn pending_item(
    write: Pending,
    profile: &Profile,
    view: &ProfileView,
    skills: &[FoundSkill],
) -> Result<Item> {
    let Pending { id, summary, origin, payload } = write;
    let skill = skills.iter().find(|skill| skill.key() == payload.name);
    let tree = skill.map_or(Ok(Tree::default()), |skill| disk::read(&skill.path, &[]))?;
    let (before, after) = payload.effect(tree)?;
    Ok(Item {
        address: Address::new(profile, Kind::Skill, &payload.name),
        status: Status::Pending,
        origin,
        id: Some(id),
        summary: Some(if summary.is_empty() { payload.action } else { summary }),
        counts: skill.and_then(|skill| Some(view.usage().ok()?.counts(&skill.name))),
        files: diff::compare(&before, &after, true),
    })
}
