//! `sync --propose`: keeps a branch with one commit of all that this machine has to offer.

use crate::base::error::{Error, ErrorKind, Result};
use crate::repo::checkout::{Checkout, Upstream};

/// Its log has every commit that this checkout has proposed.
const PROPOSALS: &str = "refs/hermesctl/proposed";

pub struct Proposal<'a> {
    checkout: &'a Checkout,
    upstream: &'a Upstream,
    pub branch: String,
    /// Where the remote has that branch.
    tip: Option<String>,
}

impl<'a> Proposal<'a> {
    pub fn find(checkout: &'a Checkout, host: &str) -> Result<Self> {
        let Some(upstream) = &checkout.upstream else {
            return Err(Error::new(format!(
                "the branch {} follows no remote one",
                checkout.branch
            ))
            .help("push it with `git push --set-upstream`"));
        };
        let name: String = host
            .chars()
            .map(|c| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '-' })
            .collect();
        let branch = format!("hermes/{name}");
        let tip = checkout.ask_remote(upstream, &format!("refs/heads/{branch}"))?;
        Ok(Self { checkout, upstream, branch, tip })
    }

    /// The branch's commit, if that has the same files as `commit`. A push would then only disturb
    /// its reviewers.
    pub fn same_as(&self, commit: &str) -> Option<&str> {
        let files = |commit: &str| {
            self.checkout.git.run(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).ok()
        };
        self.tip.as_deref().filter(|tip| files(tip) == files(commit))
    }

    /// Fails if replacing the branch would lose a commit that is not ours.
    pub fn check_is_ours(&self) -> Result<()> {
        let (git, Some(tip)) = (&self.checkout.git, &self.tip) else { return Ok(()) };
        let ours = git.run(&["rev-list", "--walk-reflogs", PROPOSALS, "--"]).unwrap_or_default();
        if ours.lines().any(|commit| commit == tip)
            || git.contains(&self.upstream.tracking_ref, tip)
        {
            return Ok(());
        }
        Err(Error::new("it has a commit that this checkout did not make")
            .of_kind(ErrorKind::Refused)
            .help("merge or delete that branch; the next run then proposes what is left"))
    }

    pub fn push(&self, commit: &str) -> Result<()> {
        self.checkout.git.run(&["update-ref", "--create-reflog", PROPOSALS, commit])?;
        let lease = self.tip.as_deref().unwrap_or_default();
        self.checkout.push(
            self.upstream,
            commit,
            &format!("refs/heads/{}", self.branch),
            Some(lease),
        )
    }
}
