//! Finds what the agent edited, created or has waiting for approval. It needs no manifest.

use super::review::{self, Review};
use super::workspace::Workspace;
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::hermes::home;
use crate::report::review::{Item, ReviewReport, Status};
use crate::survey::Goal;

pub struct Options {
    /// Show every changed line.
    pub diffs: bool,
}

pub fn run(workspace: &Workspace, options: Options) -> Result<ReviewReport> {
    let site = workspace.site()?;
    let applied = site.latest()?.ledger.resources;
    let secrets = review::secrets(&site.root, &applied);
    let baseline = review::baseline(&site.root, applied)?;
    let mut goal = Goal::new(baseline, workspace.stored_content()?, "review");
    goal.profile = workspace.profile.clone();
    let survey = workspace.survey(&mut goal)?;
    let mut profiles = vec![None];
    profiles.extend(home::profiles(&site.root)?.into_iter().map(Some));
    if let Some(only) = &workspace.profile {
        profiles.retain(|profile| profile == only);
    }

    let mut review = Review::of(&survey.plan(&goal)?, &goal.content, &site.root, &profiles)?;
    review.mask(&secrets);
    if !options.diffs {
        for file in review.items.iter_mut().flat_map(|item| &mut item.files) {
            file.hide_hunks();
        }
    }
    let details = review.warnings.iter().map(|text| Warning::new("unreadable-pending-write", text));
    Ok(ReviewReport {
        home: site.root,
        items: review.items.into_iter().map(item).collect(),
        warning_details: details.collect(),
        warnings: review.warnings,
    })
}

fn item(item: review::Item) -> Item {
    let review::Item { address, status, origin, id, summary, counts, files } = item;
    let status = match status {
        review::Status::Edited => Status::Edited,
        review::Status::Created => Status::Created,
        review::Status::Installed => Status::Installed,
        review::Status::Removed => Status::Removed,
        review::Status::Pending => Status::Pending,
    };
    Item { address, status, origin, id, summary, counts, files }
}
