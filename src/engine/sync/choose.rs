//! Sorts what a review finds by what `sync` is to do about it.

use std::collections::BTreeSet;

use crate::base::error::{Error, ErrorKind};
use crate::base::text::{count, shell_word};
use crate::kinds;
use crate::manifest::Manifest;
use crate::model::Address;
use crate::report::init::Skipped;
use crate::report::review::{Item, Status};

/// More deletions than this in one run look like an accident.
const DELETIONS: usize = 10;

#[derive(Default)]
pub struct Choice {
    /// To be adopted, if they pass the rules for what nobody has read.
    pub items: Vec<Item>,
    /// These need a person.
    pub waiting: Vec<(Address, Error)>,
    /// These need nobody: their time has not come.
    pub deferred: Vec<Skipped>,
    /// How many differences `sync.adopt` does not cover.
    pub to_review: usize,
    /// The edits and new things that it does cover, whatever becomes of them.
    pub lessons: BTreeSet<Address>,
}

pub fn choose(items: Vec<Item>, manifest: &Manifest) -> Choice {
    let (rules, mut choice) = (&manifest.sync, Choice::default());
    let deletions = items.iter().filter(|item| item.is_deleted_by_agent).count();
    for item in items {
        let address = item.address.clone();
        let is_allowed = rules.adopt.iter().any(|pattern| pattern.matches(&address));
        let is_lesson = match item.status {
            Status::Edited | Status::Created | Status::Installed => true,
            // The curator archives by this machine's use alone, which says nothing of the others.
            Status::Removed => item.is_deleted_by_agent,
            Status::Pending => false,
        };
        if !is_allowed || !is_lesson {
            choice.to_review += 1;
            continue;
        }
        if item.status != Status::Removed {
            choice.lessons.insert(address.clone());
        }

        let uses = item.counts.as_ref().map_or(0, |counts| counts.use_count);
        if item.status == Status::Created
            && address.kind == kinds::skill::KIND
            && uses < rules.min_uses
        {
            let reason = format!(
                "it was used {}, and `min_uses` is {}",
                count(uses as usize, "time"),
                rules.min_uses
            );
            choice.deferred.push(Skipped {
                address: address.to_string(),
                reason,
                reason_code: "min-uses",
            });
        } else if item.status == Status::Removed && deletions > DELETIONS {
            let word = shell_word(&address.to_string());
            let error = Error::new(format!("{deletions} skills were deleted at once")).help(
                format!("`hermesctl adopt {word}` drops it everywhere, and `discard` restores it"),
            );
            choice.waiting.push((address, error.of_kind(ErrorKind::Refused)));
        } else if item.adoptable {
            choice.items.push(item);
        } else {
            choice.waiting.push((address, item.why_not_adoptable()));
        }
    }
    choice
}
