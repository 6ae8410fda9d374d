//! Builds the view that every format of a plan is drawn from.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::files::{self, Hunks};
use super::{boards, reasons};
use crate::apply;
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::kinds::board::{self, BoardForecast};
use crate::kinds::skill;
use crate::model::{Action, Address, Profile};
use crate::plan::{Edge, Plan};
use crate::report::view::{ChangeView, GraphView, PlanView, Summary};
use crate::resource::Change;
use crate::survey::{Goal, Survey};

/// How much a view shows.
#[derive(Clone, Copy, Default)]
pub struct Detail {
    /// Every changed line, fetched if need be.
    pub diffs: bool,
    /// A line for each change and warning, however many are alike.
    pub unfolded: bool,
    pub graph: bool,
}

pub fn describe(goal: &Goal, survey: &Survey, plan: &Plan, detail: Detail) -> Result<PlanView> {
    let boards = board::forecasts(&plan.changes, survey.context())?;
    let mut graph = GraphView::default();
    if detail.graph {
        let nodes = plan.changes.iter().map(|change| (change.address.to_string(), change.action));
        graph.nodes = nodes.collect();
        graph.edges = plan.edges.iter().map(|Edge { first, then }| (*first, *then)).collect();
    }
    let mut view = PlanView {
        format: 1,
        host: goal.machine.as_ref().map(|machine| machine.host.clone()),
        labels: goal.machine.iter().flat_map(|machine| machine.labels.clone()).collect(),
        overlays: goal.machine.iter().flat_map(|machine| machine.overlays.clone()).collect(),
        home: survey.layout.root.display().to_string(),
        drift: plan.has_drift() || !goal.lock_changes().is_empty(),
        summary: summary(plan),
        lock: goal.lock_changes().to_vec(),
        changes: change_views(goal, survey, plan, &boards, detail)?,
        boards: boards
            .into_iter()
            .map(|board| boards::planned(board, survey.context().known))
            .collect(),
        index_tokens: plan.applied().map(skill::index_tokens).sum(),
        warnings: Vec::new(),
        warning_details: Vec::new(),
        fingerprint: String::new(),
        is_unfolded: detail.unfolded || detail.diffs,
        graph,
    };
    let is_retried = |warning: &&Warning| {
        let mut retried = goal.request.retries.iter();
        warning.code == "settled-task"
            && retried.any(|task| warning.subject == Some(task.to_string()))
    };
    view.add_warnings(survey.warnings.iter().filter(|warning| !is_retried(warning)).cloned());
    view.add_warnings(apply::kept_secret_warnings(survey, plan));
    Ok(view)
}

fn change_views(
    goal: &Goal,
    survey: &Survey,
    plan: &Plan,
    boards: &[BoardForecast],
    detail: Detail,
) -> Result<Vec<ChangeView>> {
    let listed: Vec<_> =
        plan.changes.iter().filter(|change| change.action != Action::None).collect();
    let hunks = if detail.diffs { Hunks::Shown } else { Hunks::Counted };
    let mut files = files::of(&listed, &survey.content, hunks)?;
    let mut source_files = vec![None; listed.len()];
    if detail.diffs {
        source_files =
            listed.iter().map(|change| files::source_changes(change, &survey.content)).collect();
        let secrets = survey.values_to_mask()?;
        for files in files.iter_mut().chain(&mut source_files).flatten() {
            files::mask(files, &secrets);
        }
    }
    let tasks = boards.iter().flat_map(|board| &board.tasks);
    let releases: HashMap<_, _> = tasks.map(|task| (&task.address, &task.releases[..])).collect();

    let holding: HashSet<_> = listed.iter().filter_map(|change| change.held_by).collect();
    let views =
        listed.par_iter().zip(files).zip(source_files).map(|((change, files), source_files)| {
            let releases = releases.get(change.address).copied().unwrap_or_default();
            let owner =
                change.address.owner().map_or(Profile::Default, |name| Profile::Named(name.into()));
            ChangeView {
                address: change.address.to_string(),
                action: change.action,
                reason: reasons::reason(change, &files, &survey.last, releases),
                reason_code: change.reason.code(),
                kind: change.address.kind.word,
                profile: owner.to_string(),
                runs_code: runs_code(change),
                blocks_a_change: change.action == Action::Conflict
                    && (change.last.map(|it| it.state()) != change.desired.map(|it| it.state())
                        || holding.contains(change.address)),
                held_by: change.held_by.map(Address::to_string),
                hints: reasons::hints(change, goal.cause),
                files: files.unwrap_or_default(),
                source_files: source_files.unwrap_or_default(),
            }
        });
    Ok(views.collect())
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
    matches!(change.action, Action::Create | Action::Update)
        && change.desired.is_some_and(|desired| desired.runs_code(change.address, change.reason))
}
