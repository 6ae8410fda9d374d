//! What was last applied, from the states of a home and its volumes.

use crate::base::error::Result;
use crate::observe::{Layout, Observer};
use crate::resource::{Desired, Kind, Resource};
use crate::secret;
use crate::state::{Generation, Intent, Ledger, Site};
use crate::tree::stat_cache::StatCache;

/// One site's state.
pub struct Record {
    pub site: Site,
    /// Its ledger includes what an unfinished apply got done.
    pub latest: Generation,
    pub unfinished: Option<Intent>,
    /// How many resources that apply got done.
    pub salvaged: usize,
}

impl Record {
    pub fn read(site: Site, layout: &Layout) -> Result<Self> {
        // In this order, an apply that ends in between is seen twice, and not missed.
        let unfinished = site.intent()?;
        let mut latest = site.latest()?;
        let salvaged = match unfinished.as_ref().filter(|intent| intent.number > latest.number) {
            Some(intent) => salvage(intent, &mut latest.ledger, layout)?,
            None => 0,
        };
        Ok(Self { site, latest, unfinished, salvaged })
    }

    pub fn warning(&self) -> Option<String> {
        let root = self.site.root.display();
        let text =
            format!("an apply to {root} is running or was cut short; the next one tidies up");
        self.unfinished.as_ref().map(|_| text)
    }
}

/// Records as ours what is in place as the intent meant it. Nothing is taken on trust.
fn salvage(intent: &Intent, ledger: &mut Ledger, layout: &Layout) -> Result<usize> {
    let meant = Desired { resources: intent.resources.clone(), ..Desired::default() };
    let blank = Ledger { salt: intent.salt.clone(), ..Ledger::default() };
    let observed =
        Observer::new(layout, &meant, &blank, &StatCache::default()).observe(|_| true)?;
    ledger.salt.clone_from(&intent.salt);
    ledger.spent_tasks.retain(|task| !intent.retired_tasks.contains(task));

    let mut salvaged = 0;
    for (address, mut resource) in meant.resources {
        let (found, last) = (&observed.found[&address], ledger.resources.get(&address));
        let is_in_place = match &resource {
            // Hermes may have moved on with a task, and a board is written whole or not at all.
            Resource::Task { .. } if last.is_none() => found.state.is_some(),
            _ if found.state == Some(resource.state()) => true,
            _ => intent.merged.get(&address).is_some_and(|merged| found.digest() == Some(*merged)),
        };
        // Whatever else differs from the last record is found again by the next plan.
        if !is_in_place || last.is_some_and(|last| !last.is_superseded_by(&resource)) {
            continue;
        }
        if let (Resource::Skill(skill), Some(Resource::Skill(last))) = (&mut resource, last) {
            skill.protect |= last.protect;
        }
        ledger.priors.extend(intent.priors.get(&address).map(|it| (address.clone(), it.clone())));
        ledger.set_claimed(&address, intent.claimed.contains(&address));
        ledger.record(&address, &resource);
        salvaged += 1;
    }
    Ok(salvaged)
}

/// The home's ledger, in which each volume speaks for itself: another host may have written it.
pub fn combined(home: &Record, volumes: &[Record], layout: &Layout) -> Ledger {
    let mut ledger = home.latest.ledger.clone();
    ledger.resources.retain(|address, resource| {
        address.kind != Kind::Volume
            || matches!(resource, Resource::Volume { .. } if !layout.volumes.contains_key(&address.name))
    });
    ledger.claimed.retain(|address| address.kind != Kind::Volume);
    for volume in volumes.iter().map(|it| &it.latest.ledger) {
        ledger.resources.extend(volume.resources.clone());
        ledger.claimed.extend(volume.claimed.iter().cloned());
    }
    if ledger.salt.is_empty() {
        ledger.salt = secret::legacy_salt();
    }
    ledger
}
