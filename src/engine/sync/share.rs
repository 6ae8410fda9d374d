//! Carries the home's lessons to the branch, or to a proposal.

use super::choose::{Choice, choose};
use super::message;
use super::propose::Proposal;
use super::state::{Run, STASH_ADVICE};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::count;
use crate::engine::adopt::{AdoptMode, Bounds, Carried, carry_what_can_be};
use crate::engine::review;
use crate::manifest::Manifest;
use crate::report::init::Skipped;
use crate::report::sync::{Lesson, lesson_lines};
use crate::resolve::PinningMode;

/// What one round made of the home's lessons.
pub enum Sharing {
    /// The branch is at this commit, here and on the remote.
    Published(String),
    /// The branch is as it was.
    Unpublished,
    PushFailed(Error),
}

impl Run<'_> {
    /// Adopts, commits and pushes on top of `tip`, which the worktree holds.
    pub fn share(&mut self, tip: &str, is_online: bool) -> Result<Sharing> {
        let manifest = self.committed.manifest()?;
        self.check_lock(&manifest)?;
        let mut found = review::select(&self.committed, &[])?.items;
        found.retain(|item| !self.uncommitted.contains(&item.address));
        let Choice { items, mut waiting, deferred, to_review, lessons } = choose(found, &manifest);
        let bounds = Bounds {
            repository: self.worktree.dir().to_owned(),
            submodules: self.worktree.submodules()?,
        };
        let (manner, mut carried) =
            (AdoptMode { overlay: None, unasked: Some(&bounds) }, Carried::default());
        let targets = Vec::from_iter(items.iter().map(|item| item.address.clone()));
        carry_what_can_be(&self.committed, &targets, manner, &mut carried, self.ui)?;

        waiting.append(&mut carried.refused);
        self.report.waiting =
            waiting.iter().map(|(address, error)| Skipped::new(address, error)).collect();
        (self.report.deferred, self.report.to_review, self.unshared) =
            (deferred, to_review, lessons);
        let lessons = message::lessons(&carried.adopted, &items);
        if lessons.is_empty() {
            // Whatever was adopted is in its source already, so no push stands before its record.
            self.journal.record_at_once(&carried, self.ui)?;
            self.count_as_shared(&carried);
        }
        if !is_online {
            let later = Error::new("the remote was not reached").of_kind(ErrorKind::Network);
            self.report
                .deferred
                .extend(lessons.iter().map(|lesson| Skipped::new(&lesson.address, &later)));
            return Ok(Sharing::Unpublished);
        }
        let sharing = if self.options.propose {
            self.propose(tip, &carried, lessons)
        } else {
            self.publish(tip, &carried, lessons)
        };
        match sharing {
            // The others' lessons can still be applied.
            Err(error) if error.kind() != ErrorKind::NotConfirmed => {
                self.report.failures.push(error);
                Ok(Sharing::Unpublished)
            }
            sharing => sharing,
        }
    }

    /// A pin that `sync` made up would be one that nobody has agreed to.
    fn check_lock(&self, manifest: &Manifest) -> Result<()> {
        let changes = self.committed.resolve_ungated(manifest, PinningMode::Report)?.lock.changes;
        if changes.is_empty() {
            return Ok(());
        }
        Err(Error::new(format!("the committed hermes.lock is stale\n{}", changes.join("\n")))
            .of_kind(ErrorKind::Stale)
            .help("run `hermesctl lock`, and commit the result"))
    }

    fn count_as_shared(&mut self, carried: &Carried) {
        for adopted in &carried.adopted {
            self.unshared.remove(&adopted.address);
        }
    }

    fn agree(&mut self, lessons: &[Lesson], question: &str) -> Result<bool> {
        self.is_agreed = self.is_agreed || self.ui.agree(&lesson_lines(lessons), question)?;
        Ok(self.is_agreed)
    }

    fn publish(&mut self, tip: &str, carried: &Carried, lessons: Vec<Lesson>) -> Result<Sharing> {
        let (checkout, id) = (self.checkout, message::new_id());
        let commit =
            self.worktree.commit(&message::write(&lessons, &self.committed.identity.host, &id))?;
        let new_tip = commit.as_deref().unwrap_or(tip);
        let (ahead, question) = match (&checkout.upstream, checkout.upstream_tip()) {
            (None, _) => (0, "Commit this?".to_owned()),
            (Some(upstream), theirs) => {
                let ahead = checkout.git.count(theirs.as_deref().unwrap_or_default(), new_tip)?;
                (ahead, format!("Push {} to {}?", count(ahead, "commit"), upstream.label()))
            }
        };
        if (ahead == 0 && commit.is_none()) || !self.agree(&lessons, &question)? {
            return Ok(Sharing::Unpublished);
        }

        if commit.is_some() {
            self.journal.write(&id, tip, carried)?;
        }
        match &checkout.upstream {
            Some(upstream) => {
                if let Err(error) = checkout.push(upstream, new_tip, &upstream.remote_ref, None) {
                    let help = "nothing is lost, and the next run tries again; if the branch is protected, use `--propose`";
                    return Ok(Sharing::PushFailed(error.help(help)));
                }
            }
            None => checkout.fast_forward(new_tip).map_err(|error| error.help(STASH_ADVICE))?,
        }
        (self.report.adopted, self.report.commit, self.report.pushed) =
            (lessons, commit.clone(), ahead);
        self.report.rescued.clone_from(&carried.rescued);
        self.count_as_shared(carried);
        self.journal.settle(new_tip, self.ui)?;
        Ok(Sharing::Published(new_tip.to_owned()))
    }

    fn propose(&mut self, tip: &str, carried: &Carried, lessons: Vec<Lesson>) -> Result<Sharing> {
        let id = message::new_id();
        let Some(mut commit) =
            self.worktree.commit(&message::write(&lessons, &self.committed.identity.host, &id))?
        else {
            return Ok(Sharing::Unpublished);
        };
        let proposal = Proposal::find(self.checkout, &self.committed.identity.host)?;
        if let Some(earlier) = proposal.same_as(&commit) {
            commit = earlier.to_owned();
        } else if let Err(error) = proposal.check_is_ours() {
            self.wait(&proposal.branch, &error);
            return Ok(Sharing::Unpublished);
        } else if self.agree(&lessons, &format!("Push this to {}?", proposal.branch))? {
            self.journal.write(&id, tip, carried)?;
            proposal
                .push(&commit)
                .map_err(|error| error.help("nothing is lost, and the next run tries again"))?;
        } else {
            return Ok(Sharing::Unpublished);
        }
        (self.report.adopted, self.report.commit, self.report.proposed) =
            (lessons, Some(commit), Some(proposal.branch));
        Ok(Sharing::Unpublished)
    }
}
