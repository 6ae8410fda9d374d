//! What `apply` and `rollback` share: lock, plan, ask, execute, and say what happened.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::Serialize;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::{Context, Exit, Format, Output};
use crate::apply::{self, Outcome, Run};
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::cli::terminal::{self, BOLD, short_path, styled};
use crate::engine::describe::{Detail, describe};
use crate::engine::saved_plan::Consent;
use crate::fs::Lock;
use crate::observe::Layout;
use crate::plan::{Action, Plan};
use crate::report::text;
use crate::report::view::PlanView;
use crate::resource::Kind;
use crate::state::Site;
use crate::survey::{Goal, Survey};

#[derive(clap::Args)]
pub struct Converge {
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Show every changed line
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    output: Output,
    #[arg(skip)]
    quiet: bool,
}

/// The plan's JSON, and then what came of it.
#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    plan: &'a PlanView,
    applied: usize,
    changed: bool,
    generation: Option<u64>,
    rescued: &'a [PathBuf],
}

/// Takes a site's lock, and says for whom it waits.
pub fn lock(site: &Site) -> Result<Lock> {
    site.lock(|holder| {
        let holder = if holder.is_empty() { "another hermesctl" } else { holder };
        terminal::note(format!(
            "Waiting for {holder}, which has locked {}",
            short_path(&site.root)
        ));
    })
}

/// The locks that are held, by their sites' places in the list.
struct Locks<'a> {
    sites: &'a [Site],
    held: BTreeMap<usize, Lock>,
}

impl Locks<'_> {
    /// Locks the sites that have a lock already, and those that `must_have` one. Always from
    /// nothing and in one order, so that two runs cannot wait for each other.
    fn take(
        &mut self,
        must_have: &[PathBuf],
        layout: &Layout,
        rescued: &mut Vec<PathBuf>,
    ) -> Result<()> {
        self.held.clear();
        for (at, site) in self.sites.iter().enumerate() {
            if site.has_lock() || must_have.contains(&site.root) {
                self.held.insert(at, lock(site)?);
                apply::recover(site, layout, rescued)?;
            }
        }
        Ok(())
    }

    fn holds(&self, root: &PathBuf) -> bool {
        self.held.keys().any(|at| self.sites[*at].root == *root)
    }

    fn sign(&mut self) -> Result<()> {
        self.held.iter_mut().try_for_each(|(at, lock)| self.sites[*at].sign(lock))
    }
}

impl Converge {
    /// With `consent`, the plan must be exactly that one.
    pub fn run(&self, goal: Goal, consent: Option<Consent>, context: &Context) -> Result<Exit> {
        let mut outcome = Outcome::default();
        let exit = self.converge(goal, consent, context, &mut outcome);
        if exit.is_err() {
            terminal::tell(rescued_lines(&outcome.rescued));
        }
        exit
    }

    fn converge(
        &self,
        mut goal: Goal,
        mut consent: Option<Consent>,
        context: &Context,
        outcome: &mut Outcome,
    ) -> Result<Exit> {
        let layout = Layout::new(&context.root()?, &goal.desired.resources);
        let mut sites = Site::volumes(&goal.desired.resources)?;
        sites.insert(0, context.site()?);
        // A run that finds nothing to do creates nothing, not even a lock.
        let mut locks = Locks { sites: &sites, held: BTreeMap::new() };
        locks.take(&[], &layout, &mut outcome.rescued)?;

        let mut was_asked = false;
        loop {
            let survey = context.survey(&mut goal)?;
            let plan = survey.plan(&goal)?;
            consent.iter().try_for_each(|consent| consent.check(&plan))?;
            let written: Vec<_> =
                apply::written_sites(&survey, &plan).map(|it| it.site.root.clone()).collect();
            let has_work = !written.is_empty() || !goal.lock_changes().is_empty();
            if has_work {
                locks.sign()?;
            }
            if has_work && !self.yes && !was_asked {
                self.ask(&goal, &survey, &plan)?;
                // The answer can take minutes, and holds for this plan alone.
                (was_asked, consent) = (true, Some(Consent::of(&plan)));
            } else if written.iter().all(|root| locks.holds(root)) {
                let view = describe(&goal, &survey, &plan, self.detail())?;
                if !was_asked && !self.output.is_json() && !self.quiet {
                    terminal::print(text::render(&view))?;
                    view.warnings.iter().for_each(terminal::warn);
                }
                if written.is_empty() {
                    goal.save_lock()?;
                    locks
                        .holds(&layout.root)
                        .then(|| apply::refresh(&goal, &survey, &plan))
                        .transpose()?;
                } else {
                    let interrupted = &*catch_interrupts()?;
                    apply::execute(
                        Run { goal: &goal, survey: &survey, plan: &plan, interrupted },
                        outcome,
                    )?;
                }
                return if self.quiet { Ok(Exit::Done) } else { self.report(view, &plan, outcome) };
            } else {
                apply::rehearse_settings(&goal, &survey, &plan)?;
                locks.take(&written, &layout, &mut outcome.rescued)?;
            }
        }
    }

    fn detail(&self) -> Detail {
        Detail { diffs: self.diff, graph: false }
    }

    fn ask(&self, goal: &Goal, survey: &Survey, plan: &Plan) -> Result<()> {
        apply::rehearse_settings(goal, survey, plan)?;
        let view = describe(goal, survey, plan, self.detail())?;
        match self.output.is_json() {
            true => terminal::tell(text::render(&view)),
            false => terminal::print(text::render(&view))?,
        }
        view.warnings.iter().for_each(terminal::warn);
        if !terminal::can_ask() {
            return Err(Error::new("there are changes to make, and no terminal to ask on")
                .help("pass `--yes` to make them"));
        }
        terminal::tell("\n");
        let declined = || Error::new("nothing was changed").help("answer `y` to go ahead");
        terminal::confirm("Make these changes?")?.then_some(()).ok_or_else(declined)
    }

    fn report(&self, mut view: PlanView, plan: &Plan, outcome: &Outcome) -> Result<Exit> {
        let applied = plan.applied().count().saturating_sub(outcome.overtaken.len());
        let overtaken = outcome.overtaken.iter().map(|(address, is_settled)| {
            let what = if *is_settled { "started" } else { "was edited" };
            format!("{address}: it {what} since the plan was made, and stays as it is")
        });
        let exit =
            Exit::differs_if(plan.has_conflicts() || outcome.overtaken.iter().any(|it| !it.1));
        if self.output.is_json() {
            view.warnings.extend(overtaken);
            let changed = applied > 0 || !view.lock.is_empty();
            let (generation, rescued) = (outcome.generation, &outcome.rescued[..]);
            terminal::print_json(&Report { plan: &view, applied, changed, generation, rescued })?;
            return Ok(exit);
        }

        overtaken.for_each(terminal::warn);
        let mut text = rescued_lines(&outcome.rescued);
        if !view.lock.is_empty() {
            text += "Updated hermes.lock.\n";
        }
        if let Some(generation) = outcome.generation {
            let done = format!("Applied {} as generation {generation}.", count(applied, "change"));
            text += &(styled(BOLD, done) + "\n");
        }
        if plan.applied().any(|it| it.address.kind == Kind::Plugin && it.action.writes()) {
            text += "Plugins changed: restart Hermes for that to take effect.\n";
        }
        if plan.has_conflicts() {
            text += &format!("{} left to resolve.\n", count(view.summary.conflict, "conflict"));
        }
        terminal::print(if text.is_empty() { text } else { format!("\n{text}") })?;
        Ok(exit)
    }
}

pub fn rescued_lines(rescued: &[PathBuf]) -> String {
    rescued.iter().map(|path| format!("Rescued {}\n", short_path(path))).collect()
}

/// A first signal stops the apply if it has changed nothing yet, and otherwise lets it finish,
/// which is quick. A second one ends it at once, as a crash would.
fn catch_interrupts() -> Result<Arc<AtomicBool>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&interrupted))
            .and_then(|_| signal_hook::flag::register(signal, Arc::clone(&interrupted)))
            .map_err(Error::new)?;
    }
    Ok(interrupted)
}

/// Records as ours those of the goal's resources that are as it says, and changes no other.
pub fn claim(mut goal: Goal, context: &Context) -> Result<()> {
    let survey = context.survey(&mut goal)?;
    let plan = survey.plan(&goal)?;
    let claims = plan.applied().filter(|change| change.action == Action::Claim);
    let only = Some(claims.map(|change| change.address.clone()).collect());
    goal.request.only = only;
    let consent = Consent::of(&survey.plan(&goal)?);
    let silent =
        Converge { yes: true, diff: false, output: Output { format: Format::Text }, quiet: true };
    silent.run(goal, Some(consent), context).map(drop)
}
