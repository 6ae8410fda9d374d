//! `hermesctl vendor`

use std::collections::BTreeMap;

use serde_json::json;

use super::{Context, Exit, Output};
use crate::base::error::Result;
use crate::base::text::count;
use crate::cli::terminal::short_path;
use crate::repo::vendor::Vendor;

/// Copy all pinned content to vendor/ beside the manifest
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hermesctl vendor && hermesctl apply --locked --offline")]
pub struct Args {
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let (manifest, mut resolved) = context.load(context.pinning())?;
        // What is there may be the very copy that needs restoring.
        resolved.content.vendor = None;
        let vendor = Vendor::beside(&manifest.path);

        let trees = resolved.lock.lockfile.pins().flat_map(|(_, pin)| &pin.trees);
        let trees: BTreeMap<_, _> =
            trees.map(|it| (Vendor::name(&it.key, &it.unpatched()), it.unpatched())).collect();
        let mut missing = Vec::new();
        for (name, digest) in &trees {
            missing.extend((!vendor.holds(name, digest)?).then_some((name, *digest)));
        }
        let (names, digests): (Vec<_>, Vec<_>) = missing.into_iter().unzip();
        let copied =
            resolved.content.each(&digests, |at, tree| vendor.put(names[at], &tree))?.len();
        let total = trees.len();
        let removed = vendor.finish(trees)?;
        resolved.lock.save()?;

        let report =
            json!({ "vendor": vendor.dir, "trees": total, "copied": copied, "removed": removed });
        self.output.print_old(&report, || {
            let (dir, total) = (short_path(&vendor.dir), count(total, "tree"));
            format!("{dir} holds {total}: {copied} copied, {removed} removed.\n")
        })?;
        Ok(Exit::Done)
    }
}
