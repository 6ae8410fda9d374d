//! `hermesctl review`

use std::fmt::Write;

use anstyle::Style;

use super::{Context, Exit, Output};
use crate::base::error::Result;
use crate::base::text::count;
use crate::cli::terminal::{self, BOLD, CYAN, DIM, GREEN, RED, YELLOW, short_path, styled};
use crate::engine::review::{self, Item, Review, Status};
use crate::hermes::home;
use crate::hermes::usage::Counts;
use crate::report::text::diffs;
use crate::resource::Kind;
use crate::survey::Goal;

/// Show what the agent edited, created or has waiting for approval
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hermesctl review --brief")]
pub struct Args {
    /// Leave out the diffs
    #[arg(long)]
    brief: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let site = context.site()?;
        let applied = site.latest()?.ledger.resources;
        let secrets = review::secrets(&site.root, &applied);
        let baseline = review::baseline(&site.root, applied)?;
        let mut goal = Goal::new(baseline, context.stored_content()?, "review");
        goal.profile = context.profile();
        let survey = context.survey(&mut goal)?;
        let mut profiles: Vec<_> =
            [None].into_iter().chain(home::profiles(&site.root)?.into_iter().map(Some)).collect();
        profiles.retain(|profile| goal.profile.as_ref().is_none_or(|only| only == profile));

        let mut review = Review::of(&survey.plan(&goal)?, &goal.content, &site.root, &profiles)?;
        review.mask(&secrets);
        if self.brief {
            review
                .items
                .iter_mut()
                .flat_map(|item| &mut item.files)
                .for_each(|file| file.diff = None);
        }
        self.output.print(&review, || {
            review.warnings.iter().for_each(terminal::warn);
            let items: Vec<_> = review.items.iter().map(text).collect();
            let body =
                if items.is_empty() { "Nothing to review.\n".into() } else { items.join("\n") };
            format!("Home {}\n\n{body}", styled(BOLD, short_path(&site.root)))
        })?;
        Ok(Exit::Done)
    }
}

fn text(item: &Item) -> String {
    let (style, status, link) = match item.status {
        Status::Edited => (YELLOW, "edited", "from"),
        Status::Created => (GREEN, "created", "by"),
        Status::Installed => (GREEN, "installed", "from"),
        Status::Removed => (RED, "removed", "from"),
        Status::Pending => (CYAN, "pending", "asked for in"),
    };
    let origin = styled(Style::new(), format!("{link} {}", item.origin));
    let mut text = format!(
        "{} {}  {origin}\n",
        styled(style, format!("{status:9}")),
        styled(BOLD, &item.address)
    );
    let address = crate::base::text::shell_word(&item.address.to_string());
    let hint = match (&item.id, item.status) {
        (Some(id), _) => {
            Some(format!("in a Hermes chat: /skills approve {id}, or /skills reject {id}"))
        }
        (_, Status::Removed) => Some(format!("restore it: hermesctl apply --target {address}")),
        _ if item.address.kind == Kind::Volume && item.status != Status::Edited => None,
        _ => Some(format!("keep it: hermesctl adopt {address}")),
    };
    let lines = [item.summary.clone(), item.counts.as_ref().map(uses)].into_iter().flatten();
    for line in
        lines.map(|line| styled(Style::new(), line)).chain(hint.map(|hint| styled(DIM, hint)))
    {
        let _ = writeln!(text, "{:10}{line}", "");
    }
    text + &diffs(&item.files)
}

fn uses(counts: &Counts) -> String {
    let times = |number: u64| count(number as usize, "time");
    let day = counts
        .last_used_at
        .as_ref()
        .map(|at| format!(", last on {}", at.split('T').next().unwrap_or(at)));
    let (used, viewed, patched) =
        (times(counts.use_count), times(counts.view_count), times(counts.patch_count));
    format!("used {used}{}; viewed {viewed}; patched {patched}", day.unwrap_or_default())
}
