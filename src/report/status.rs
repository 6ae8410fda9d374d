//! The result of `status` for one machine.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::render::Render;
use super::style::{BOLD, GREEN, PLAIN, Paths, RED, YELLOW, styled};
use super::view::Progress;
use super::wording;
use crate::base::error::Error;
use crate::base::text::{count, some_of};
use crate::model::Action;
use crate::tree::Digest;

#[derive(Serialize)]
pub struct StatusReport {
    #[serde(flatten)]
    pub brief: Brief,
    /// `None` if none was found.
    pub manifest: Option<PathBuf>,
    pub installed: Vec<Installed>,
    /// Why a part of it is not known.
    #[serde(skip)]
    pub failures: Vec<Error>,
}

/// All that an overview of many machines reads.
#[derive(Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Brief {
    pub host: String,
    pub labels: Vec<String>,
    pub home: PathBuf,
    /// When this was made.
    pub time: String,
    /// The commit that was last applied whole, and when this home first got it.
    pub revision: Option<String>,
    pub revision_since: Option<String>,
    pub dirty: bool,
    pub generation: u64,
    pub applied_at: Option<String>,
    /// When a `sync` last went through.
    pub synced_at: Option<String>,
    /// `None` if no plan could be made.
    pub drift: Option<bool>,
    pub changes: Vec<Drift>,
    pub review: Vec<Awaiting>,
    pub boards: Vec<BoardProgress>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Drift {
    pub address: String,
    pub action: Action,
    pub reason_code: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Awaiting {
    pub address: String,
    /// As in `review`.
    pub status: String,
    /// The same on two machines that have made the same change.
    pub fingerprint: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct BoardProgress {
    pub slug: String,
    pub progress: Progress,
}

/// A managed skill or plugin, as it was applied.
#[derive(Serialize)]
pub struct Installed {
    pub address: String,
    /// `skill` or `plugin`.
    pub kind: &'static str,
    pub source: String,
    pub revision: Option<String>,
    pub digest: Digest,
}

impl Render for StatusReport {
    fn text(&self, paths: &Paths) -> String {
        let Brief {
            host,
            labels,
            home,
            revision,
            dirty,
            generation,
            applied_at,
            synced_at,
            drift,
            changes,
            review,
            boards,
            ..
        } = &self.brief;
        let mut rows =
            vec![("Host", styled(BOLD, host)), ("Home", styled(PLAIN, paths.short(home)))];
        if !labels.is_empty() {
            rows.push(("Labels", styled(PLAIN, labels.join(", "))));
        }
        let remark = if *dirty { ", with changes that were not committed" } else { "" };
        rows.push((
            "Revision",
            styled(
                PLAIN,
                format!(
                    "{}{remark}",
                    revision.as_deref().map_or("not known", wording::short_revision)
                ),
            ),
        ));
        rows.push((
            "Generation",
            styled(
                PLAIN,
                applied_at
                    .as_ref()
                    .map_or("none yet".to_owned(), |time| format!("{generation}, from {time}")),
            ),
        ));
        rows.extend(synced_at.iter().map(|time| ("Last sync", styled(PLAIN, time))));
        rows.push((
            "Drift",
            match drift {
                None => styled(RED, "not known"),
                Some(false) => styled(GREEN, "none"),
                Some(true) if changes.is_empty() => styled(YELLOW, "the lock is stale"),
                Some(true) => styled(
                    YELLOW,
                    some_of(changes.iter().map(|change| change.address.clone()).collect()),
                ),
            },
        ));
        let awaiting =
            Vec::from_iter(review.iter().map(|item| format!("{} ({})", item.address, item.status)));
        rows.push((
            "To review",
            styled(PLAIN, if review.is_empty() { "nothing".to_owned() } else { some_of(awaiting) }),
        ));
        let of_kind =
            |kind| count(self.installed.iter().filter(|one| one.kind == kind).count(), kind);
        rows.push(("Installed", format!("{}, {}", of_kind("skill"), of_kind("plugin"))));
        rows.extend(boards.iter().map(|board| {
            (
                "Board",
                styled(PLAIN, format!("{}: {}", board.slug, wording::progress(&board.progress))),
            )
        }));
        rows.iter().map(|(label, text)| format!("{label:<10}  {text}\n")).collect()
    }
}
