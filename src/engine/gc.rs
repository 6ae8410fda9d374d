//! Drops old generations, and the stored content that only they need.

use std::collections::BTreeSet;

use tracing::debug;

use super::converge;
use super::ui::Ui;
use super::workspace::Workspace;
use crate::apply;
use crate::base::error::Result;
use crate::fs;
use crate::observe::Layout;
use crate::report::gc::GcReport;
use crate::resource::Resource;
use crate::state::Site;
use crate::tree::Digest;

pub struct Options {
    /// How many generations stay.
    pub keep: usize,
    /// Also delete rescued content, of which there is no other copy.
    pub delete_rescued: bool,
}

pub fn run(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<GcReport> {
    let home = workspace.site()?;
    let applied = home.latest()?.ledger.resources;
    let layout = Layout::new(&home.root, &applied);
    let mut report = GcReport::default();
    // One set for all sites, since the home's generations name trees in its volumes' stores.
    let mut wanted = BTreeSet::new();
    let mut locks = Vec::new();
    for site in [home].into_iter().chain(Site::volumes(&applied)?).filter(Site::has_lock) {
        locks.push(converge::lock(workspace, &site, ui)?);
        let mut just_rescued = Vec::new();
        apply::recover(&site, &layout, &mut just_rescued)?;
        converge::note_rescued(workspace, &just_rescued, ui);
        drop_generations(&site, options.keep, &mut wanted, &mut report)?;

        let rescues = fs::children(&site.rescued_dir())?.len();
        // Nobody has had the chance to look at what this very run rescued.
        if options.delete_rescued && just_rescued.is_empty() {
            fs::remove(&site.rescued_dir())?;
            report.rescues_dropped += rescues;
        } else {
            report.rescues_kept += rescues;
        }
    }
    Ok(report)
}

/// Adds the trees of the generations that stay to `wanted`, and then drops all other trees.
fn drop_generations(
    site: &Site,
    keep: usize,
    wanted: &mut BTreeSet<Digest>,
    report: &mut GcReport,
) -> Result<()> {
    let numbers = site.generation_numbers()?;
    let (dropped, kept) = numbers.split_at(numbers.len().saturating_sub(keep));
    debug!("{}: keeping generations {kept:?}, and dropping {dropped:?}", site.root.display());
    for number in kept {
        let resources = site.generation(*number)?.ledger.resources;
        wanted.extend(resources.values().filter_map(Resource::digest));
    }
    for number in dropped {
        fs::remove(&site.generation_path(*number))?;
    }
    report.generations_dropped += dropped.len();
    let wanted: Vec<_> = wanted.iter().copied().collect();
    report.bytes_freed += site.store().retain(&wanted, site.state_style())?;
    Ok(())
}
