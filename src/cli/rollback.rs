//! `hermesctl rollback`

use std::collections::BTreeSet;

use super::converge::Converge;
use super::plan::Selection;
use super::{Context, Exit};
use crate::apply;
use crate::base::error::{Error, Result};
use crate::cli::terminal::short_path;
use crate::resource::Desired;
use crate::state::{Generation, Ledger, RECOVERY, Site};
use crate::survey::Goal;

/// Go back to an earlier generation; needs no source, cache or network
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl rollback
  hermesctl rollback 3 --yes")]
pub struct Args {
    /// The generation; 0 is the home before any apply [default: the previous one]
    #[arg(value_name = "N")]
    number: Option<u64>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    converge: Converge,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let site = context.site()?;
        let latest = site.latest()?;
        let old = match self.number {
            _ if latest.number == 0 => {
                return Err(Error::new(format!(
                    "nothing has been applied to {}",
                    site.root.display()
                ))
                .help("check `--home`; there is nothing to roll back"));
            }
            Some(number) => generation(&site, number)?,
            None => previous(&site, latest.number)?,
        };

        let desired = as_it_was(&site, &old, &latest)?;
        let mut goal =
            Goal::new(desired, context.stored_content()?, &format!("rollback to {}", old.number));
        for dir in apply::rescues_since(&site, old.number)? {
            let dir = short_path(&dir);
            goal.warnings.push(format!("what was displaced into {dir} is not put back"));
        }
        goal.command = format!("rollback {}", old.number);
        (goal.profile, goal.request) = (context.profile(), self.selection.into());
        // No generation holds a secret's value.
        for (address, resource) in goal.desired.resources.iter().filter(|(_, it)| it.holds_secret())
        {
            if latest.ledger.resources.get(address) != Some(resource) && goal.includes(address) {
                goal.warnings
                    .push(format!("{address}: a secret cannot be rolled back, and stays as it is"));
            }
            goal.frozen.insert(address.clone());
        }
        self.converge.run(goal, None, context)
    }
}

/// The old generation's resources, and what has been claimed since, which was in the home then.
fn as_it_was(site: &Site, old: &Generation, latest: &Generation) -> Result<Desired> {
    let mut desired = Desired { resources: old.ledger.resources.clone(), ..Desired::default() };
    let mut seen: BTreeSet<_> = desired.resources.keys().cloned().collect();
    for number in site.generation_numbers()?.into_iter().filter(|number| *number > old.number) {
        let Ledger { resources, claimed, .. } = site.generation(number)?.ledger;
        for (address, resource) in resources {
            if !seen.insert(address.clone()) || !claimed.contains(&address) {
                continue;
            }
            let now = latest.ledger.resources.get(&address);
            if now.is_some_and(|now| now.state() == resource.state()) {
                desired.spared.insert(address);
            } else {
                desired.resources.insert(address, resource);
            }
        }
    }
    Ok(desired)
}

fn generation(site: &Site, number: u64) -> Result<Generation> {
    if number == 0 { Ok(Generation::default()) } else { site.generation(number) }
}

/// Half an apply is nothing to go back to.
fn previous(site: &Site, mut number: u64) -> Result<Generation> {
    loop {
        number -= 1;
        let earlier = generation(site, number)?;
        if earlier.cause != RECOVERY {
            return Ok(earlier);
        }
    }
}
