//! `hermesctl gc`

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Context, Exit, Output};
use crate::apply;
use crate::base::error::Result;
use crate::base::text::count;
use crate::cli::terminal::{self, short_path};
use crate::engine::converge;
use crate::fs;
use crate::observe::Layout;
use crate::resource::Resource;
use crate::state::Site;
use crate::tree::Digest;

/// Drop old generations, and the stored content that only they need
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hermesctl gc --keep 3")]
pub struct Args {
    /// How many generations stay
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    keep: u32,
    /// Also delete rescued content, of which there is no other copy
    #[arg(long)]
    rescued: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Default, Serialize)]
struct Report {
    generations_dropped: usize,
    bytes_freed: u64,
    rescues_dropped: usize,
    rescues_kept: usize,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let (home, mut report) = (context.site()?, Report::default());
        let applied = home.latest()?.ledger.resources;
        let layout = Layout::new(&home.root, &applied);
        // The home's generations name trees that are in its volumes' stores.
        let mut wanted = BTreeSet::new();
        let mut locks = Vec::new();
        for site in [home].into_iter().chain(Site::volumes(&applied)?).filter(Site::has_lock) {
            locks.push(converge::lock(context, &site, &self.output.ui(context))?);
            let mut rescued = Vec::new();
            apply::recover(&site, &layout, &mut rescued)?;
            rescued.iter().for_each(|path| terminal::note(format!("Rescued {}", short_path(path))));
            self.collect(&site, &mut wanted, rescued.is_empty(), &mut report)?;
        }
        self.output.print_old(&report, || report.text())?;
        Ok(Exit::Done)
    }

    fn collect(
        &self,
        site: &Site,
        wanted: &mut BTreeSet<Digest>,
        is_tidy: bool,
        report: &mut Report,
    ) -> Result<()> {
        let numbers = site.generation_numbers()?;
        let (dropped, kept) = numbers.split_at(numbers.len().saturating_sub(self.keep as usize));
        for number in kept {
            wanted.extend(
                site.generation(*number)?.ledger.resources.values().filter_map(Resource::digest),
            );
        }
        dropped.iter().try_for_each(|number| fs::remove(&site.generation_path(*number)))?;
        report.generations_dropped += dropped.len();
        report.bytes_freed +=
            site.store().retain(&Vec::from_iter(wanted.iter().copied()), site.state_style())?;

        let rescues = fs::children(&site.rescued_dir())?.len();
        // Nobody has had the chance to look at what this very run rescued.
        if self.rescued && is_tidy {
            fs::remove(&site.rescued_dir())?;
            report.rescues_dropped += rescues;
        } else {
            report.rescues_kept += rescues;
        }
        Ok(())
    }
}

impl Report {
    fn text(&self) -> String {
        let generations = count(self.generations_dropped, "generation");
        let mut text = format!(
            "Dropped {generations}, and freed {}.\n",
            indicatif::HumanBytes(self.bytes_freed)
        );
        if self.rescues_dropped > 0 {
            text +=
                &format!("Deleted what was rescued in {}.\n", count(self.rescues_dropped, "run"));
        }
        if self.rescues_kept > 0 {
            text += &format!(
                "Kept what was rescued in {}; `--rescued` deletes it.\n",
                count(self.rescues_kept, "run")
            );
        }
        text
    }
}
