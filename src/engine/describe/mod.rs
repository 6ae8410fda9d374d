//! Puts a plan into words. This is where secrets are masked, for every view.

mod boards;
mod files;
mod reasons;

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::base::error::Result;
use crate::hermes::config;
use crate::observe::ProfileView;
use crate::plan::{Action, Change, Plan, Reason};
use crate::report::view::{ChangeView, GraphView, PlanView, Summary};
use crate::resource::{Address, DEFAULT_PROFILE, Kind, Resource, State};
use crate::secret::{self, Known};
use crate::survey::{Goal, Survey};

pub use files::{edits_since, mask, record};

/// How much a view shows.
#[derive(Clone, Copy, Default)]
pub struct Detail {
    /// Every changed line, fetched if need be.
    pub diffs: bool,
    pub graph: bool,
}

pub fn describe(goal: &Goal, survey: &Survey, plan: &Plan, detail: Detail) -> Result<PlanView> {
    let listed: Vec<_> = plan.changes.iter().filter(|it| it.action != Action::None).collect();
    let mut files = files::of(&listed, goal, detail.diffs)?;
    if detail.diffs {
        let secrets = known_secrets(&listed, goal, survey);
        files.iter_mut().flatten().for_each(|files| mask(files, &secrets));
    }
    let changes = listed.par_iter().zip(files).map(|(change, files)| {
        let released = boards::released_by(change, plan);
        ChangeView {
            address: change.address.to_string(),
            action: change.action,
            reason: reasons::reason(change, &files, survey, &released),
            kind: change.address.kind.word(),
            profile: change.address.owner().unwrap_or(DEFAULT_PROFILE).to_owned(),
            runs_code: runs_code(change),
            held_by: change.held_by.map(Address::to_string),
            hints: reasons::hints(change, &goal.command),
            files: files.unwrap_or_default(),
        }
    });

    let mut graph = GraphView::default();
    if detail.graph {
        graph.nodes = plan.changes.iter().map(|it| (it.address.to_string(), it.action)).collect();
        graph.edges.clone_from(&plan.edges);
    }
    Ok(PlanView {
        format: 1,
        home: survey.layout.root.display().to_string(),
        drift: plan.has_drift() || !goal.lock_changes().is_empty(),
        summary: summary(plan),
        lock: goal.lock_changes().to_vec(),
        changes: changes.collect(),
        boards: boards::views(survey, plan),
        index_tokens: plan.applied().map(index_tokens).sum(),
        warnings: survey
            .warnings
            .iter()
            .cloned()
            .chain(plan.applied().filter_map(lost_secret))
            .collect(),
        graph,
    })
}

/// The declared variables, and the secrets of the top level and of each profile that changes.
fn known_secrets(changes: &[&Change], goal: &Goal, survey: &Survey) -> Known {
    let mut known = Known::default();
    for (address, value) in &goal.desired.secrets {
        known.add(&address.name, value.as_str().unwrap_or_default());
    }
    let owners: BTreeSet<_> = changes.iter().map(|it| it.address.owner()).chain([None]).collect();
    for view in owners.into_iter().map(|owner| ProfileView::new(&survey.layout.root, owner)) {
        view.env().iter().for_each(|env| env.add_secrets_to(&mut known));
    }
    known
}

fn summary(plan: &Plan) -> Summary {
    let mut summary = Summary::default();
    for change in &plan.changes {
        *match change.action {
            _ if change.held_by.is_some() => &mut summary.held,
            Action::Create => &mut summary.create,
            Action::Update => &mut summary.update,
            Action::Delete => &mut summary.delete,
            Action::Conflict => &mut summary.conflict,
            Action::Unmanaged => &mut summary.unmanaged,
            Action::Claim => &mut summary.claim,
            Action::Forget => &mut summary.forget,
            Action::Keep => &mut summary.keep,
            Action::None => &mut summary.unchanged,
        } += 1;
    }
    summary
}

fn runs_code(change: &Change) -> bool {
    let is_new = matches!(change.action, Action::Create | Action::Update);
    is_new
        && match change.desired {
            Some(Resource::Plugin(plugin)) => {
                change.replaces() || (plugin.enabled && change.reason == Reason::Repair)
            }
            Some(Resource::Switch { enabled }) => *enabled,
            Some(Resource::File { .. }) => {
                ["hooks", "scripts"].contains(&change.address.container())
            }
            Some(Resource::Setting { path, .. }) => config::holds_command(path),
            _ => false,
        }
}

fn index_tokens(change: &Change) -> i64 {
    let tokens = |side: Option<&Resource>| side?.facts().map(|facts| i64::from(facts.index_tokens));
    let is_skill = matches!(change.address.kind, Kind::Skill | Kind::Volume);
    let before = || {
        let on_disk = || {
            let skill = crate::hermes::discovery::FoundSkill::read(
                change.found.path.as_ref()?,
                String::new(),
            )?;
            Some(skill.frontmatter.index_tokens(&skill.name).into())
        };
        change.found.state.as_ref().and_then(|_| tokens(change.last).or_else(on_disk))
    };
    match is_skill && (change.replaces() || change.action == Action::Delete) {
        true => tokens(change.desired).unwrap_or(0) - before().unwrap_or(0),
        false => 0,
    }
}

/// A setting's old value is remembered, unless it is a secret.
fn lost_secret(change: &Change) -> Option<String> {
    let present = change.found.state.as_ref().and_then(State::value)?;
    let is_lost = change.address.kind == Kind::Config
        && change.replaces()
        && secret::is_sealed(present)
        && !change.found.is_as_applied(change.last);
    is_lost.then(|| {
        format!("{}: no copy is kept of what looks secret in its present value", change.address)
    })
}
