//! What `apply`, `rollback` and `adopt` share: lock, plan, ask, and carry the plan out.

use std::path::Path;

use tracing::debug;

use super::consent::Consent;
use super::describe::Detail;
use super::hermes_compat;
use super::home_locks::{Locks, layout, note_rescued, state_dirs};
use super::plan::{self, Hermes};
use super::ui::Ui;
use super::workspace::Workspace;
use crate::apply::{self, Outcome, Run, StoreCheck};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::shell_word;
use crate::base::warning::Warning;
use crate::kinds::plugin;
use crate::plan::Plan;
use crate::report::apply::ApplyReport;
use crate::report::view::PlanView;
use crate::resource::Raced;
use crate::survey::{Cause, Goal, Survey};

#[derive(Clone, Copy)]
pub struct Options {
    pub approval: Approval,
    pub detail: Detail,
}

impl Options {
    pub fn brief(approval: Approval) -> Self {
        Self { approval, detail: Detail::default() }
    }
}

/// What must happen before a plan is carried out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Approval {
    /// The plan is shown, and somebody must say yes to it.
    Ask,
    /// The plan is shown; the yes was given beforehand.
    Given,
    /// Nothing: the plan only finishes what the command was asked to do.
    NotNeeded,
}

/// Makes the home match the goal. With `consent`, the plan must be exactly that one.
pub fn run(
    workspace: &Workspace,
    goal: Goal,
    consent: Option<Consent>,
    options: Options,
    ui: &dyn Ui,
) -> Result<ApplyReport> {
    let mut outcome = Outcome::default();
    let result = converge(workspace, goal, consent, options, ui, &mut outcome);
    outcome.warnings.iter().for_each(|warning| ui.warn(warning));
    if result.is_err() {
        note_rescued(workspace, &outcome.rescued, ui);
    }
    result
}

/// Brings our records in line for those of the goal's resources that need nothing written.
pub fn claim(workspace: &Workspace, mut goal: Goal, ui: &dyn Ui) -> Result<()> {
    let survey = workspace.survey(&goal)?;
    let plan = survey.plan(&goal.request)?;
    let claims = plan.applied().filter(|change| !change.action.writes());
    let only = Some(claims.map(|change| change.address.clone()).collect());
    goal.request.only = only;
    let consent = Consent::of(&survey.plan(&goal.request)?);
    let options = Options::brief(Approval::NotNeeded);
    run(workspace, goal, Some(consent), options, ui)?;
    Ok(())
}

/// Plans again after each wait, for an answer or for a lock, since the home can change meanwhile.
/// A first apply on a terminal thus takes three rounds: it asks, it creates the lock, it writes.
fn converge(
    workspace: &Workspace,
    goal: Goal,
    mut consent: Option<Consent>,
    options: Options,
    ui: &dyn Ui,
    outcome: &mut Outcome,
) -> Result<ApplyReport> {
    let (layout, state_dirs) = (layout(workspace, &goal)?, state_dirs(workspace, &goal)?);
    // A run that finds nothing to do creates nothing, not even a lock.
    let mut locks = Locks::new(workspace, &state_dirs, ui);
    locks.take(&[], &layout, outcome)?;

    let cache_dir = workspace.cache_dir()?;
    if let Cause::Rollback { .. } = goal.cause {
        // If it finds damage, it advises an apply, which must then find that too.
        for state_dir in &state_dirs {
            StoreCheck::new(state_dir, &cache_dir).forget();
        }
    }

    let mut was_asked = false;
    loop {
        // A `gc` that held the lock before us may have dropped the generation, and its content.
        if let Cause::Rollback { to: to @ 1.. } = goal.cause {
            state_dirs[0].generation(to)?;
        }
        let survey = workspace.survey(&goal)?;
        let plan = survey.plan(&goal.request)?;
        check_secrets_are_read(&survey, &plan)?;
        if let Some(consent) = &consent {
            consent.check(&plan)?;
        }
        let written: Vec<_> = apply::written_records(&survey, &plan)
            .iter()
            .map(|record| record.state_dir.root.clone())
            .collect();
        let has_work = !written.is_empty() || !goal.lock_changes().is_empty();
        if has_work {
            locks.sign()?;
        }

        let view = |detail| plan::view(workspace, &goal, &survey, &plan, detail, Hermes::Asked);
        if has_work && options.approval == Approval::Ask && !was_asked {
            apply::dry_run(&survey, &plan)?;
            let with_diffs = || view(Detail { diffs: true, ..options.detail });
            if !ui.confirm(&view(options.detail)?, &with_diffs)? {
                return Err(Error::new("nothing was changed")
                    .of_kind(ErrorKind::NotConfirmed)
                    .help("answer `y` to go ahead"));
            }
            debug!("planning again, to check that the plan is still the one that was agreed to");
            was_asked = true;
            consent = Some(Consent::of(&plan));
            continue;
        }
        if !written.iter().all(|root| locks.holds(root)) {
            apply::dry_run(&survey, &plan)?;
            debug!("the plan writes where no lock is held: locking, and planning again");
            locks.take(&written, &layout, outcome)?;
            continue;
        }

        let view = view(options.detail)?;
        if !was_asked && options.approval != Approval::NotNeeded {
            ui.show_plan(&view)?;
        }
        let sound_stores = mend_stores(&survey, &locks, &cache_dir, outcome);
        if written.is_empty() {
            debug!("the plan changes no resource, so there is no new generation");
            goal.save_lock()?;
            if locks.holds(&layout.root) {
                apply::refresh(&goal, &survey, &plan)?;
            }
        } else {
            debug!("carrying out the plan");
            let interrupted = &*ui.catch_interrupts()?;
            apply::execute(
                Run {
                    goal: &goal,
                    survey: &survey,
                    plan: &plan,
                    interrupted,
                    note: &|text| ui.note(text),
                    config_version: &|| hermes_compat::config_version(workspace, &goal.desired),
                },
                outcome,
            )?;
        }
        sound_stores.iter().for_each(StoreCheck::remember);
        let mut report = report(view, &plan, outcome);
        report.plan.keep_warnings(|warning| !workspace.presentation.silences(warning.code));
        return Ok(report);
    }
}

/// An unread secret is a mask, which must be neither written nor recorded as its value.
fn check_secrets_are_read(survey: &Survey, plan: &Plan) -> Result<()> {
    let mut unread =
        plan.applied().filter(|change| survey.desired.unread.contains_key(change.address));
    let Some(change) = unread.find(|change| change.action.writes() || change.last.is_none()) else {
        return Ok(());
    };
    let target = shell_word(&change.address.to_string());
    Err(Error::new("its secret comes from a command, which only `apply` and `sync` run")
        .about(change.address)
        .help(format!("use `hermesctl apply --force --target {target}`")))
}

/// Returns the checks of those locked stores that now have every applied tree.
fn mend_stores<'a>(
    survey: &'a Survey,
    locks: &Locks,
    cache_dir: &Path,
    outcome: &mut Outcome,
) -> Vec<StoreCheck<'a>> {
    let mut sound = Vec::new();
    for record in survey.records().filter(|record| locks.holds(&record.state_dir.root)) {
        let check = StoreCheck::new(&record.state_dir, cache_dir);
        match check.mend(survey) {
            Ok(true) => sound.push(check),
            Ok(false) => {}
            Err(error) => {
                let text = format!("{error}; a rollback may lack stored content");
                outcome.warnings.push(Warning::new("store-not-checked", text));
            }
        }
    }
    sound
}

fn report(mut view: PlanView, plan: &Plan, outcome: &Outcome) -> ApplyReport {
    let mut differs = plan.has_conflicts();
    let mut raced = Vec::new();
    for Raced { address, has_started } in &outcome.raced {
        let (code, what) =
            if *has_started { ("task-started", "started") } else { ("task-edited", "was edited") };
        let message = format!("{address}: it {what} since the plan was made, and stays as it is");
        raced.push(Warning::new(code, message));
        differs |= !has_started;
    }
    view.add_warnings(raced.clone());
    view.add_warnings(outcome.warnings.clone());

    let applied = plan.applied().count().saturating_sub(raced.len());
    let needs_restart =
        plan.applied().any(|change| change.address.kind == plugin::KIND && change.action.writes());
    ApplyReport {
        applied,
        changed: applied > 0 || !view.lock.is_empty(),
        generation: outcome.generation,
        rescued: outcome.rescued.clone(),
        retried: Vec::new(),
        plan: view,
        raced,
        needs_restart,
        differs,
    }
}
